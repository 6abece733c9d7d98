"""Sharing the timelines of many files between the cores."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from soundscene.common import environment, processes
from soundscene.inference.timeline import Timeline

#: From a file to its timeline.
Listener = Callable[[Path], Timeline]
#: Threads wait for each other's Python. From this much sound on, processes repay their start.
_MANY_HOURS = 2.0
_listen: Listener  # of this worker


def _keep(listen: Listener) -> None:
    global _listen
    _listen = listen


def _timeline_and_warnings(path: Path) -> tuple[Timeline, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        return _listen(path), [str(warning.message) for warning in caught]


@contextlib.contextmanager
def for_threads(listen: Listener, hours: Sequence[float]) -> Iterator[Listener]:
    """``listen``, for a thread on each core to call on files of these lengths."""
    count = min(environment.workers(), len(hours))
    if count < 2 or sum(hours) < _MANY_HOURS:
        yield listen
        return
    cores_each = str(environment.workers() // count)
    limits = ["SOUNDSCENE_WORKERS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"]
    env = dict.fromkeys(limits, cores_each) | {"OPENBLAS_NUM_THREADS": "1"}
    with processes.pool(count, functools.partial(_keep, listen), env) as executor:

        def in_a_worker(path: Path) -> Timeline:
            timeline, messages = executor.submit(_timeline_and_warnings, path).result()
            for message in messages:
                warnings.warn(message, stacklevel=1)
            return timeline

        yield in_a_worker
