"""What the benchmarks share: timing in fresh processes, and printing ratios."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

from soundscene.common import environment
from soundscene.pipeline import params

ROOT = Path(__file__).parents[1]
PARAMS = params.read(params.DEFAULTS)
CORES = environment.workers()

#: Prepares some work, and returns a function that does it once and says how many units it did.
Setup = Callable[..., Callable[[], int]]


def _measure(setup: Setup, arguments: tuple, threads: int, start: Any, results: Any) -> None:
    import threadpoolctl
    import torch

    torch.set_num_threads(threads)
    work = setup(*arguments)
    work()  # compiling and first allocations are not timed
    threadpoolctl.threadpool_limits(threads)
    start.wait()
    began, units = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < 3:
        units += work()
    results.put(units / elapsed)


def rate(setup: Setup, *arguments: Any, processes: int = 1, env: dict | None = None) -> float:
    """Units a second, from ``processes`` that run side by side and share all cores."""
    context = multiprocessing.get_context("spawn")
    shared = (CORES // processes, context.Barrier(processes), results := context.Queue())
    with mock.patch.dict(os.environ, env or {}):
        for _ in range(processes):
            context.Process(target=_measure, args=(setup, arguments, *shared), daemon=True).start()
    total = sum(results.get(timeout=900) for _ in range(processes))
    for child in multiprocessing.active_children():
        child.join()
    return total


def timed(command: Sequence[Any], **options: Any) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process, less files that it only maps."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL, **options)
    while process.poll() is None:
        try:
            for member in [process, *process.children(recursive=True)]:
                memory = member.memory_info()
                peak = max(peak, memory.rss - memory.shared)
            process.wait(0.1)
        except psutil.Error:
            pass
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.perf_counter() - began, peak / 1e6


def row(*cells: Any) -> None:
    texts = (f"{cell:.3g}" if isinstance(cell, float) and cell < 100 else cell for cell in cells)
    print(
        "|",
        " | ".join(f"{t:.0f}" if isinstance(t, float) else str(t) for t in texts),
        "|",
        flush=True,
    )
