"""Working through many files on all cores."""

import collections
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from soundscene.common import environment, progress
from soundscene.common.errors import SoundsceneError

Item = TypeVar("Item")
Result = TypeVar("Result")
_local = threading.local()


def cores() -> int:
    """How many cores this thread may keep busy: all, or its share of those of `each`."""
    return getattr(_local, "cores", None) or environment.workers()


def attempt(function: Callable[..., Result], *arguments: object) -> Result | SoundsceneError:
    """The function's result or its refusal, so that one bad file stops no other."""
    try:
        return function(*arguments)
    except SoundsceneError as error:
        return error.with_traceback(None)


def each(
    function: Callable[[Item], Result], items: Sequence[Item], title: str | None
) -> Iterator[Result | SoundsceneError]:
    """Yield `attempt` of each item, in order and as soon as it is known.

    With a ``title``, a progress bar is shown.
    """
    workers = environment.workers()
    share = max(1, workers // max(len(items), 1))
    pending: collections.deque[Future[Result | SoundsceneError]] = collections.deque()
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_local, "cores", share))
    try:
        with threadpool_limits(1, "blas"):
            for item in progress.bar(title, items, unit="") if title else items:
                pending.append(pool.submit(attempt, function, item))
                # Results wait in memory, so only a few items are begun ahead of their turn.
                while pending and (pending[0].done() or len(pending) > 4 * workers):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
