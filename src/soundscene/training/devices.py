"""Choosing the processor that a job runs on, and sharing GPUs between jobs."""

import contextlib
import itertools
import re
import time
from collections.abc import Iterator, Sequence

import filelock
import platformdirs
import torch

from soundscene.common.errors import SoundsceneError
from soundscene.common.progress import say
from soundscene.models.classifier import BATCH_FRAMES
from soundscene.training.jobs import Job

_CPU = torch.device("cpu")
_MOST_JOBS_A_CARD = 8
_CONTEXT = 2**30  # bytes that CUDA and cuDNN take in each process
#: Bytes for each value of a batch: cnn2's 128 first maps, in float32, about six times over.
_ACTIVATIONS = 3_000


def has_kernels(capability: tuple[int, int], built_for: Sequence[str]) -> bool:
    """Whether a torch that lists these architectures, such as ``sm_86``, can run on a card."""
    for name in built_for:
        if found := re.match(r"(sm|compute)_(\d+)(\d)", name):
            version = int(found[2]), int(found[3])
            # Machine code serves its own generation. PTX is compiled for any later one too.
            if version <= capability and (found[1] == "compute" or version[0] == capability[0]):
                return True
    return False


def _cards(asked: str, tell: bool) -> list[int]:
    """The GPUs that torch can use. Finding them takes none of their memory."""
    if asked == "cpu":
        return []
    usable, causes = [], []
    for card in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        capability = torch.cuda.get_device_capability(card)
        if torch.version.hip or has_kernels(capability, torch.cuda.get_arch_list()):
            usable.append(card)
        else:
            causes.append(f"this torch has no kernels for the {torch.cuda.get_device_name(card)}")
    if torch.backends.mps.is_available():
        causes.append("training does not use Apple's GPU")
    if asked == "cuda" and not usable:
        cause = causes[0] if causes else "torch finds no GPU"
        raise SoundsceneError(f"SOUNDSCENE_DEVICE is cuda, but {cause}. Use auto or cpu.")
    if causes and tell:
        say(f"Training on {'the other GPUs' if usable else 'the CPU'}: {causes[0]}.")
    return usable


def jobs_that_fit(job: Job, card_bytes: int) -> int:
    """How many jobs like this one share a card. One is always tried."""
    assert job.training is not None
    shape = job.architecture
    values = max(job.training.batch * shape.frames, BATCH_FRAMES) * shape.bands
    needed = _CONTEXT + min(job.bank.frames.nbytes, card_bytes // 4) + _ACTIVATIONS * values
    return min(max(card_bytes // needed, 1), _MOST_JOBS_A_CARD)


def _places(job: Job, cards: list[int]) -> list[tuple[int, int]]:
    """(place, card), in an order that fills the cards evenly."""
    sizes = {card: torch.cuda.get_device_properties(card).total_memory for card in cards}
    return sorted((n, card) for card in cards for n in range(jobs_that_fit(job, sizes[card])))


def capacity(jobs: Sequence[Job], asked: str) -> int | None:
    """How many of these jobs the GPUs hold at once, or None if they run on the CPU."""
    cards = _cards(asked, tell=False)
    return min((len(_places(job, cards)) for job in jobs if job.training and cards), default=None)


def _take_a_place(places: list[tuple[int, int]], stack: contextlib.ExitStack) -> int:
    """Wait for a free place. The locks are this user's on this machine, and end with a process."""
    folder = platformdirs.user_cache_path("soundscene") / "gpus"
    for attempt, (number, card) in enumerate(itertools.cycle(places), 1):
        name = f"{torch.cuda.get_device_properties(card).uuid}-{number}"
        with contextlib.suppress(filelock.Timeout):
            stack.enter_context(filelock.FileLock(folder / name, timeout=0))
            break
        if attempt % len(places) == 0:
            time.sleep(0.5)
    return card


@contextlib.contextmanager
def reserved(job: Job, asked: str, *, tell: bool) -> Iterator[torch.device]:
    """``asked`` is ``auto``, ``cpu`` or ``cuda``. One job of a run may ``tell`` of idle GPUs."""
    cards = _cards(asked, tell)
    if not cards or job.training is None:
        yield _CPU
        return
    with contextlib.ExitStack() as stack:
        card = _take_a_place(_places(job, cards), stack)
        stack.enter_context(torch.cuda.device(card))
        stack.callback(torch.cuda.empty_cache)
        try:
            yield torch.device("cuda", card)
        except RuntimeError as error:
            if "out of memory" not in str(error):
                raise
            raise SoundsceneError(
                f"the {torch.cuda.get_device_name(card)} ran out of memory. Lower "
                "SOUNDSCENE_WORKERS, seq_len or training.batch, and run again to resume."
            ) from None
