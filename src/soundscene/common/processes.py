"""Worker processes on this machine, which end when their caller does."""

import contextlib
import os
import pickle
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures

import loky

from soundscene.common import lifeline
from soundscene.common.errors import SoundsceneError

#: glibc keeps freed memory, rather than have each step fault it in again; idle threads sleep.
TUNING = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_ARENA_MAX": "1",
    "OMP_WAIT_POLICY": "PASSIVE",
}


def _start(caller: int, pickled: bytes) -> None:
    lifeline.serve(caller)
    if prepare := pickle.loads(pickled):
        prepare()


@contextlib.contextmanager
def pool(
    count: int, prepare: Callable[[], None] | None = None, env: Mapping[str, str] | None = None
) -> Iterator[futures.Executor]:
    """``count`` workers. Each starts with the variables ``env``, and first calls ``prepare``."""
    # Jobs differ in size and workers keep freed memory, which loky takes for a leak.
    warnings.filterwarnings("ignore", "A worker was restarted")
    # Unpickling can import torch. Left to loky, that would hold up the start of the next worker.
    arguments = (os.getpid(), pickle.dumps(prepare))
    executor = loky.ProcessPoolExecutor(
        count, initializer=_start, initargs=arguments, env=TUNING | dict(env or {})
    )
    try:
        yield executor
    except loky.BrokenProcessPool as error:
        cause = re.search(r"exit codes of the workers are \{(.*)\}", str(error))
        raise SoundsceneError(
            f"A worker died: {cause[1] if cause else error}. After SIGKILL the usual "
            "cause is lack of memory; try a lower SOUNDSCENE_WORKERS. Run again to resume."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)
