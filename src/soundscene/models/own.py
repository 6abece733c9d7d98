"""A user's own network: any torch module in a file of their project."""

import contextlib
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from soundscene.common.errors import SoundsceneError, suggest
from soundscene.models import graph
from soundscene.models.network import Network
from soundscene.models.recipe import Architecture, NetworkBlock

_TRIAL_BATCH = 5
#: The project's modules that a network last imported. They are read anew, in case of an edit.
_helpers: list[str] = []


def _is_beside(name: str, path: Path, project: Path) -> bool:
    top = name.partition(".")[0]
    places = [folder / entry for folder in (path.parent, project) for entry in (top, f"{top}.py")]
    file = Path(vars(sys.modules[name]).get("__file__") or "")
    return any(file.is_relative_to(place) for place in places)


@contextlib.contextmanager
def _blamed_on(kind: str, doing: str) -> Iterator[None]:
    """Tell a failure of the user's code in one message, with its line in their file."""
    try:
        yield
    except SoundsceneError:
        raise
    except Exception as error:
        name = Path(kind.rpartition(":")[0]).name
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).name == name]
        where = f" at line {lines[-1]}" if lines else ""
        cause = str(error).strip().partition("\n")[0]
        raise SoundsceneError(
            f"{kind} failed{where} {doing}: {type(error).__name__}: {cause}"
        ) from error


def find_class(kind: str, project: Path) -> type[nn.Module]:
    """Run the file that ``kind`` names. It can import its neighbours, and from the project."""
    file, _, name = kind.rpartition(":")
    path = project / file
    module = types.ModuleType(f"soundscene_own_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path += [folder for folder in map(str, (path.parent, project)) if folder not in sys.path]
    for stale in _helpers:
        sys.modules.pop(stale, None)
    before = set(sys.modules)
    with _blamed_on(kind, "while it was imported"):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    _helpers[:] = [name for name in set(sys.modules) - before if _is_beside(name, path, project)]
    modules = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, nn.Module)
    }
    if name not in modules:
        raise SoundsceneError(f"{file} has no torch module named {name}. {suggest(name, modules)}")
    return modules[name]


class _WithEmbedding(nn.Module):
    """Gives a module's logits, and the input of the last dense layer that it ran."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, sequences: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        seen: list[torch.Tensor] = []
        with contextlib.ExitStack() as hooks:
            for layer in self.module.modules():
                if isinstance(layer, nn.Linear):
                    hook = layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
                    hooks.callback(hook.remove)
            logits = self.module(sequences)
        vectors = [values for values in seen if values.ndim == 2]
        has_one = vectors and vectors[-1].shape[0] == logits.shape[0]
        return logits, vectors[-1] if has_one else logits


class OwnNetwork(Network):
    """Trains like any network. It is saved as its graph, which needs none of the user's code."""

    def __init__(
        self, module_class: type[nn.Module], arguments: dict[str, Any], architecture: Architecture
    ) -> None:
        super().__init__()
        self.kind = architecture.network["kind"]
        self.trial = torch.randn(_TRIAL_BATCH, architecture.frames, architecture.bands)
        with _blamed_on(self.kind, "while it was built"):
            self.module = module_class(**arguments)
        with _blamed_on(self.kind, f"on input of shape {tuple(self.trial.shape)}"), torch.no_grad():
            shape = tuple(self.module.eval()(self.trial).shape)  # this also sizes any lazy layers
        if shape != (_TRIAL_BATCH, architecture.classes):
            raise SoundsceneError(
                f"{self.kind} must map (batch, frames, bands) to (batch, classes), here "
                f"{(_TRIAL_BATCH, architecture.classes)}. It gives {shape}."
            )
        if not any(weight.requires_grad for weight in self.parameters()):
            raise SoundsceneError(f"{self.kind} has no parameters to train.")
        self.for_saving(architecture.network)  # find out now, and not after hours of training

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        with _blamed_on(self.kind, "in training"):
            return self.module(sequences)

    def multiply_adds(self, frames: int) -> int:
        device = next(self.parameters()).device
        with FlopCounterMode(display=False) as counter:
            self.module.eval()(self.trial.to(device))
        return counter.get_total_flops() // (2 * _TRIAL_BATCH)

    @torch.no_grad()
    def for_saving(self, block: NetworkBlock) -> tuple[NetworkBlock, Network]:
        module = _WithEmbedding(self.module.cpu()).eval()
        with _blamed_on(self.kind, "while it was traced to be saved"):
            saved = graph.capture(module, self.trial)
            for batch in (self.trial[:1], self.trial[1:]):
                if not torch.allclose(saved(batch), self.module(batch), rtol=1e-3, atol=1e-3):
                    raise SoundsceneError(
                        f"{self.kind} cannot be saved: its graph gives other answers than it does. "
                        "Is it random in eval mode?"
                    )
        return {"kind": "graph", "steps": saved.steps, "outputs": saved.outputs}, saved
