"""CLAP's two networks (Wu et al., 2023), as transformers defines them.

Importing this takes seconds, so it happens only for what `clap` has not cached yet.
"""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import tokenizers
import torch
import transformers
from onnxruntime import quantization
from torch.nn import functional

_MOST_TOKENS = 77


def _load(tower: Any, folder: Path) -> Any:
    # Each tower would report the other's weights as unused.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with torch.random.fork_rng([]):
        return tower.from_pretrained(folder, use_safetensors=True, local_files_only=True).eval()


class _AudioTower(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.tower = _load(transformers.ClapAudioModelWithProjection, folder)
        # Fusion is for sound longer than a window. Without it, one copy of the log-mels is read.
        encoder = self.tower.audio_model.audio_encoder
        encoder.enable_fusion = encoder.patch_embed.enable_fusion = False

    def forward(self, decibels: torch.Tensor) -> torch.Tensor:
        pooled = self.tower.audio_model(input_features=decibels[None, None]).pooler_output
        projected = functional.normalize(self.tower.audio_projection(pooled))
        return torch.cat([pooled, projected], 1)[0]


def export_audio_tower(folder: Path, window: tuple[int, int], out: Path) -> None:
    """Write an ONNX graph for one window of (frame, band), with 8-bit weights where they do."""
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # The newer exporter cannot follow this network's choice of attention windows.
        tower, example = _AudioTower(folder).eval(), (torch.zeros(window),)
        torch.onnx.export(tower, example, out, input_names=["decibels"], dynamo=False)
    graph = onnx.load(out)
    # The three layers that merge patches cause half of the error, and little of the work.
    exact = [node.name for node in graph.graph.node if "downsample" in node.name]
    logging.disable(logging.WARNING)
    try:
        quantization.quantize_dynamic(
            graph,
            out,
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=exact,
            per_channel=True,
            reduce_range=True,  # or sums overflow on processors without VNNI
        )
    finally:
        logging.disable(logging.NOTSET)


@torch.no_grad()
def text_vectors(folder: Path, texts: Sequence[str]) -> list[list[float]]:
    """A unit vector for each text."""
    tower = _load(transformers.ClapTextModelWithProjection, folder)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(_MOST_TOKENS)
    tokenizer.no_padding()
    vectors = [tower(torch.tensor([tokenizer.encode(text).ids])).text_embeds for text in texts]
    return functional.normalize(torch.cat(vectors)).tolist()
