"""Working through many files on all cores."""

import collections
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from soundscene import environment, progress
from soundscene.errors import SoundsceneError

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(
    function: Callable[[Item], Result], items: Sequence[Item], title: str
) -> Iterator[Result | SoundsceneError]:
    """Yield ``function(item)`` in order, or its refusal, so that one bad file stops no other."""

    def attempt(item: Item) -> Result | SoundsceneError:
        try:
            return function(item)
        except SoundsceneError as error:
            return error.with_traceback(None)

    workers = environment.workers()
    pending: collections.deque[Future[Result | SoundsceneError]] = collections.deque()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(workers) as pool:
        for item in progress.bar(title, items, unit=""):
            pending.append(pool.submit(attempt, item))
            if len(pending) > 4 * workers:  # results wait in memory
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
