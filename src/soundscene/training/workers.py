"""Running training jobs side by side, in local processes or on a Dask cluster."""

import contextlib
import os
import re
from collections.abc import Iterator
from concurrent import futures

import loky

from soundscene import environment, files, lifeline, progress
from soundscene.errors import SoundsceneError
from soundscene.training.order import Order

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


def _run(order: Order) -> None:
    from soundscene.training import job  # only workers need torch

    try:
        job.run(order)
    except SoundsceneError as error:
        raise SoundsceneError(f"{order.name}: {error}") from None


@contextlib.contextmanager
def _local(count: int) -> Iterator[futures.Executor]:
    pool = loky.ProcessPoolExecutor(
        count, initializer=lifeline.serve, initargs=(os.getpid(),), env=TUNING
    )
    try:
        yield pool
    except loky.BrokenProcessPool as error:
        cause = re.search(r"exit codes of the workers are \{(.*)\}", str(error))
        raise SoundsceneError(
            f"A training worker died: {cause[1] if cause else error}. After SIGKILL the usual "
            "cause is lack of memory; try a lower SOUNDSCENE_WORKERS. Run again to resume."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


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


def _share_done(order: Order) -> float:
    if order.record.exists():
        return 1.0
    done, expected = files.read_json(order.progress) if order.progress.exists() else (0, 1)
    return done / expected


def run_all(orders: list[Order], title: str) -> None:
    """Run the unfinished orders. The first failure stops them all."""
    if not (waiting := [order for order in orders if not order.record.exists()]):
        return
    if (done := sum(map(_share_done, orders))) > 0:
        progress.say(f"Resuming at {done / len(orders):.0%}.")
    address = environment.scheduler()
    pool = _cluster(address) if address else _local(min(len(waiting), environment.workers()))
    look = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, about {remaining} left"
    meter = progress.bar(title, total=len(orders), initial=done, bar_format=look, miniters=0)
    with pool as executor, meter:
        running = {executor.submit(_run, order): order for order in waiting}
        while running:
            for future in futures.wait(running, 1, futures.FIRST_COMPLETED).done:
                future.result()
                record = files.read_json((order := running.pop(future)).record)
                epochs = f"{len(record['curve'])} epochs, " if record["curve"] else ""
                progress.say(f"Trained {order.name}: {epochs}{record['seconds']:.0f} s")
            meter.update(max(0, sum(map(_share_done, orders)) - meter.n - 1e-9))
