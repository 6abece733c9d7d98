"""One ONNX file, from waveform to probabilities."""

import importlib.util
import json
import logging
import warnings
from pathlib import Path

import numpy as np
import scipy.fft
import torch
from torch import nn

from soundscene import files
from soundscene.errors import SoundsceneError
from soundscene.features import frontend
from soundscene.features.settings import Features
from soundscene.models import settings
from soundscene.models.classifier import wrapped
from soundscene.prediction.model import Model


class _FrontEnd(nn.Module):
    """`frontend.log_mels` and `frontend.derive`, in operations that every ONNX runtime has."""

    def __init__(self, features: Features, filterbank: np.ndarray) -> None:
        super().__init__()
        self.features = features
        waves = scipy.fft.rfft(np.diag(frontend.taper(features)).astype(float))
        self.waves = nn.Buffer(torch.tensor(np.c_[waves.real, waves.imag]).float())
        self.filterbank = nn.Buffer(torch.tensor(filterbank))
        self.cosines = nn.Buffer(
            torch.tensor(scipy.fft.dct(np.eye(features.bands), norm="ortho")).float()
        )

    def _slope(self, frames: torch.Tensor, width: int) -> torch.Tensor:
        ramp = torch.arange(width) - width // 2
        around = (torch.arange(frames.shape[0])[:, None] + ramp).clamp(0, frames.shape[0] - 1)
        return (frames[around] * (ramp / ramp.square().sum())[:, None]).sum(1)

    def forward(self, waveform: torch.Tensor) -> torch.Tensor:
        size, hop = self.features.fft, self.features.hop
        edge, length = size // 2 * self.features.centred, torch.sym_max(waveform.shape[0], size)
        reflected = length - 1 - (length - 1 - torch.arange(-edge, length + edge).abs()).abs()
        samples = waveform[wrapped(reflected, waveform)]
        starts = torch.arange((length + 2 * edge - size) // hop + 1) * hop
        real, imaginary = (samples[starts[:, None] + torch.arange(size)] @ self.waves).chunk(2, 1)
        spectrum = (real.square() + imaginary.square()) ** (self.features.power / 2)
        # ONNX optimizers take the addition of a tiny constant for that of zero, and drop it.
        frames = (spectrum @ self.filterbank / self.features.floor + 1).log()
        frames = frames + np.log(self.features.floor)
        if not (mfcc := self.features.mfcc):
            return frames
        if mfcc.range_db:
            frames = torch.maximum(frames, frames.max() - mfcc.range_db * np.log(10) / 10)
        cepstrum = frames @ self.cosines[:, mfcc.first : mfcc.last + 1]
        if not mfcc.delta_width:
            return cepstrum
        deltas = self._slope(cepstrum, mfcc.delta_width)
        return torch.cat([cepstrum, deltas, self._slope(deltas, mfcc.delta_width)], 1)


class _Whole(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.ensemble = model.description.ensemble
        self.classifiers = nn.ModuleDict(model.classifiers)
        self.front_ends = nn.ModuleDict(
            {
                f"{name}_": _FrontEnd(end.features, model.filterbanks[name])
                for name, end in model.description.front_ends.items()
            }
        )

    def forward(self, waveform: torch.Tensor) -> torch.Tensor:
        frames = {name[:-1]: front_end(waveform) for name, front_end in self.front_ends.items()}
        members = []
        for member in self.ensemble:
            parts = [p.weight * self.classifiers[p.name](frames[p.front_end]) for p in member.parts]
            members.append((member.sharpness * torch.stack(parts).sum(0)).softmax(0))
        return torch.stack(members).mean(0)


def export(model: Model, out: Path) -> None:
    """Write a graph from ``waveform`` (mono float32, any length) to ``probabilities``."""
    about = model.description
    if about.ready_made:
        raise SoundsceneError(
            "This model was trained on ready-made log-mels, so it has no path from a waveform."
        )
    for network in (part.blueprint.network for part in about.ensemble[0].parts):
        if isinstance(network, settings.Gmm | settings.Svm):
            raise SoundsceneError(
                f"Only networks and modern can be exported, not a {network.kind}."
            )
    rate, *others = {end.features.rate for end in about.front_ends.values()}
    if others:
        raise SoundsceneError("The fused models listen at different rates; one waveform has one.")
    if not importlib.util.find_spec("onnxscript"):
        raise SoundsceneError("Export needs the extra soundscene[onnx].")

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Whole(model).eval(),
            (torch.zeros(rate * 300),),
            input_names=["waveform"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "samples"},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props.update(
        labels=json.dumps(about.labels), sample_rate=str(rate), trained_on=about.trained_on
    )
    files.write_bytes(out, program.model_proto.SerializeToString())
