"""Running training jobs side by side, in local processes or on a Dask cluster."""

import contextlib
import os
import re
from collections.abc import Iterator
from concurrent import futures

import loky

from soundscene.common import environment, lifeline
from soundscene.common.errors import SoundsceneError

#: glibc keeps freed memory, rather than have each step fault it in again; idle threads sleep.
TUNING = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_ARENA_MAX": "1",
    "OMP_WAIT_POLICY": "PASSIVE",
}


def thread_counts(jobs: int, cores: int) -> list[int]:
    """One thread a job while there are jobs for all cores. Those left over share all cores."""
    left = jobs % cores
    return [1] * (jobs - left) + [cores // max(left, 1)] * left


@contextlib.contextmanager
def _local(count: int) -> Iterator[futures.Executor]:
    executor = loky.ProcessPoolExecutor(
        count, initializer=lifeline.serve, initargs=(os.getpid(),), env=TUNING
    )
    try:
        yield executor
    except loky.BrokenProcessPool as error:
        cause = re.search(r"exit codes of the workers are \{(.*)\}", str(error))
        raise SoundsceneError(
            f"A training worker died: {cause[1] if cause else error}. After SIGKILL the usual "
            "cause is lack of memory; try a lower SOUNDSCENE_WORKERS. Run again to resume."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[futures.Executor]:
    try:
        import distributed
    except ImportError:
        raise SoundsceneError("SOUNDSCENE_SCHEDULER needs the extra soundscene[cluster].") from None
    with distributed.Client(address) as client:
        try:
            yield client.get_executor(pure=False)
        except distributed.KilledWorker as error:
            raise SoundsceneError(f"{error} Run again to resume.") from None


def pool(jobs: int) -> contextlib.AbstractContextManager[futures.Executor]:
    """Workers for so many jobs: the cluster's if one is named, or else a process for each core."""
    address = environment.scheduler()
    return _cluster(address) if address else _local(min(jobs, environment.workers()))
