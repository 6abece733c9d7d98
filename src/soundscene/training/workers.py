"""Running training jobs side by side, in local processes or on a Dask cluster."""

import contextlib
import ctypes
import os
import platform
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import Any

from soundscene.common import environment, processes
from soundscene.common.errors import SoundsceneError

#: The numbers under which a running process changes its allocator, from glibc's malloc.h.
_MALLOPT = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_MAX_": -4, "MALLOC_ARENA_MAX": -8}
_one_at_a_time = threading.Lock()


def thread_counts(jobs: int, cores: int) -> list[int]:
    """One thread a job while there are jobs for all cores. Those left over share all cores."""
    left = jobs % cores
    return [1] * (jobs - left) + [cores // max(left, 1)] * left


def _as_our_worker(function: Callable[..., Any], *arguments: Any) -> Any:
    """A cluster's worker was not started by us, so it gets our settings with each job."""
    os.environ.update(processes.TUNING)
    if platform.libc_ver()[0] == "glibc":
        for name, number in _MALLOPT.items():
            ctypes.CDLL(None).mallopt(number, int(processes.TUNING[name]))
    with _one_at_a_time:  # jobs in one process would share torch's random numbers
        return function(*arguments)


def stop_if_abandoned() -> None:
    """Dask lets a running task go on after its client has gone, and only marks it."""
    if not (worker := sys.modules.get("distributed.worker")):
        return
    if key := getattr(worker.thread_state, "key", None):
        task = worker.get_worker().state.tasks.get(key)
        if task is None or task.state == "cancelled":
            raise SoundsceneError("the run that asked for it has ended.")


class _Cluster(futures.Executor):
    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> futures.Future:
        return self._executor.submit(_as_our_worker, function, *arguments)


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[futures.Executor]:
    try:
        import distributed
    except ImportError:
        raise SoundsceneError("SOUNDSCENE_SCHEDULER needs the extra soundscene[cluster].") from None
    with distributed.Client(address) as client:
        try:
            yield _Cluster(client)
        except distributed.KilledWorker as error:
            raise SoundsceneError(f"{error} Run again to resume.") from None


def pool(jobs: int) -> contextlib.AbstractContextManager[futures.Executor]:
    """Workers for so many jobs: the cluster's if one is named, or else a process for each core."""
    address = environment.scheduler()
    return _cluster(address) if address else processes.pool(min(jobs, environment.workers()))
