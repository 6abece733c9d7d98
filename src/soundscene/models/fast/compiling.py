"""How the kernels of this folder are compiled, cached and spread over cores."""

import functools
import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import numba
import platformdirs
import torch
from numba.core import caching

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_VERSION = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:16]


class ByContent(caching.UserWideCacheLocator):
    """Files machine code under the text of this whole folder.

    Numba's own rule misses an edit to a kernel that another one calls, and would compile afresh
    in the temporary copy of every queued experiment.
    """

    def get_cache_path(self) -> str:
        return str(platformdirs.user_cache_path("soundscene") / _VERSION)

    def get_source_stamp(self) -> str:
        return _VERSION


def kernel(signature: str | None = None) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function to machine code that is cached on disk and releases the GIL."""

    locators = f"{__name__}.ByContent,InTreeCacheLocator"  # the second, where home is read-only

    def compile_(function: Callable[..., Any]) -> Any:
        with mock.patch.object(numba.config, "CACHE_LOCATOR_CLASSES", locators):
            return numba.njit(signature, cache=True, nogil=True, error_model="numpy")(function)

    return compile_


@functools.cache
def _helpers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count)


def in_parallel(function: Callable[..., Any], count: int, *arguments: Any) -> list[Any]:
    """Call ``function(first, last, *arguments)`` on shares of ``range(count)``, one a thread.

    These threads sleep while they wait. OpenMP's spin, which collapses on a busy machine.
    """
    threads = max(1, min(torch.get_num_threads(), count))
    edges = [count * share // threads for share in range(threads + 1)]
    others = [
        _helpers(torch.get_num_threads() - 1).submit(function, first, last, *arguments)
        for first, last in zip(edges[1:-1], edges[2:], strict=True)
    ]
    return [function(0, edges[1], *arguments), *(other.result() for other in others)]
