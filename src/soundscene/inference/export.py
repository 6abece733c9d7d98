"""One ONNX file, from waveform to probabilities."""

import importlib.util
import json
import logging
import warnings
from pathlib import Path

import torch
from torch import nn

from soundscene.audio import sound
from soundscene.common import files
from soundscene.common.errors import SoundsceneError
from soundscene.inference.model import Model
from soundscene.models.classifier import wrapped

_NOT_EXPORTED = ("gmm", "svm")


class _Whole(nn.Module):
    """`Model.predict` of one waveform, in torch operations."""

    def __init__(self, model: Model, rate: int) -> None:
        super().__init__()
        self.model, self.rate = model, rate
        self.classifiers = nn.ModuleDict(model.classifiers)

    def _is_silent(self, waveform: torch.Tensor) -> torch.Tensor:
        """`sound.is_silent` of every block."""
        starts = torch.arange((waveform.shape[0] - 1) // sound.BLOCK + 1) * sound.BLOCK
        blocks = waveform[wrapped(starts[:, None] + torch.arange(sound.BLOCK), waveform)]
        power = (blocks - blocks.mean(1, keepdim=True)).square().mean(1)
        is_hiss = (blocks[:, 1:] - blocks[:, :-1]).square().mean(1) >= power
        limits = torch.where(is_hiss, sound.FAINT, sound.NOTHING)
        return (power / limits).max() <= 1

    def forward(self, waveform: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        frames = {
            name: front_end.finish(front_end.log_mels_of_tensor(waveform), torch)
            for name, front_end in self.model.front_ends.items()
        }
        probabilities, unfamiliarities = [], []
        for member in self.model.description.ensemble:
            judged = [self.classifiers[p.name](frames[p.front_end]) for p in member.parts]
            scores = [p.weight * found for p, (found, _) in zip(member.parts, judged, strict=True)]
            probabilities.append((torch.stack(scores).sum(0) / member.temperature).softmax(0))
            unfamiliarities.append(torch.stack([unfamiliar for _, unfamiliar in judged]).max())
        is_silent = self._is_silent(waveform)
        of_silence = torch.tensor(self.model.probabilities_of_silence, dtype=torch.float32)
        return (
            torch.where(is_silent, of_silence, torch.stack(probabilities).mean(0)),
            (torch.stack(unfamiliarities).mean() > 0.5) & ~is_silent,
        )


def export(model: Model, out: Path) -> None:
    """Write a graph from a mono float32 ``waveform`` to ``probabilities`` and ``unknown``."""
    about = model.description
    rate, *others = {front_end.sample_rate for front_end in model.front_ends.values()}
    if rate is None:
        raise SoundsceneError(
            "This model was trained on ready-made log-mels, so it has no path from a waveform."
        )
    for kind in (part.architecture.network["kind"] for part in about.parts):
        if kind in _NOT_EXPORTED:
            raise SoundsceneError(f"Only networks and modern can be exported, not a {kind}.")
    if any(settings.features.encoder for settings in about.front_ends.values()):
        raise SoundsceneError("A model with a pretrained encoder cannot be exported.")
    if others:
        raise SoundsceneError("The fused models listen at different rates; one waveform has one.")
    if not importlib.util.find_spec("onnxscript"):
        raise SoundsceneError("Export needs the extra soundscene[onnx].")

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Whole(model, rate).eval(),
            (torch.zeros(rate * 300),),
            input_names=["waveform"],
            output_names=["probabilities", "unknown"],
            dynamic_shapes=({0: "samples"},),
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    from onnxscript import optimizer

    # Its full optimizer would double the wait, and a runtime rewrites the graph for itself.
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props.update(
        labels=json.dumps(about.labels), sample_rate=str(rate), trained_on=about.trained_on
    )
    files.write_bytes(out, program.model_proto.SerializeToString())
