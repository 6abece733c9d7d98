"""Running the jobs that the store lacks. It keeps every finished training, under its own key."""

import contextlib
import functools
import importlib
import shutil
from collections.abc import Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock

from soundscene.common import environment, files, progress
from soundscene.common.errors import SoundsceneError
from soundscene.models.recipe import Architecture
from soundscene.pipeline import fingerprints, keys
from soundscene.training import workers
from soundscene.training.jobs import Job, JobName, Result


@dataclass
class Task:
    """A job, with where and how it runs. None of that is part of its key."""

    job: Job
    code: dict[str, Any]  # the code and libraries that the key stands for
    folder: Path
    device: str
    is_first: bool = False  # of those that are run; it speaks for them all
    threads: int = 1

    @property
    def record(self) -> Path:
        """Exists once the weights do."""
        return self.folder / "record.json"

    @property
    def weights(self) -> Path:
        return self.folder / "weights.safetensors"

    @property
    def held_out(self) -> Path:
        return self.folder / "held_out.npy"

    @functools.cached_property
    def scores(self) -> Path:
        """Other test clips are scored by the same weights, and train nothing again."""
        return self.folder / f"scores-{self.job.bank.digest(self.job.test)}.npy"

    @property
    def thread_count(self) -> Path:
        """Holds the job's number of threads, so that a resumed job rounds as it did before."""
        return self.folder / "threads.json"

    @property
    def progress(self) -> Path:
        """Holds the epochs done and expected, for whoever shows the time left."""
        return self.folder / "progress.json"

    @property
    def is_done(self) -> bool:
        return all(path.exists() for path in (self.record, self.weights, self.scores))

    def share_done(self) -> float:
        if self.record.exists():
            return 1.0
        try:
            done, expected = files.read_json(self.progress)
        except OSError:  # it is not there yet, or is being replaced
            return 0.0
        return done / expected


#: Each of our files as this process imported it. A cluster's worker outlives many edits.
_as_imported = functools.cache(Path.read_bytes)


def _load_code(task: Task) -> None:
    """Import all that the job will run, and make sure that it is what the key stands for."""
    kind, project = task.job.architecture.network["kind"], task.job.project
    package = fingerprints.PACKAGE

    def read(path: Path) -> bytes:
        return _as_imported(path) if path.is_relative_to(package) else path.read_bytes()

    if keys.of_training(kind, project, read) != task.code:
        raise SoundsceneError(
            "its code or libraries are not those that this run began with. Run again, and "
            "restart any cluster's workers. Finished trainings are kept."
        )
    for path in fingerprints.sources(keys.training_files(kind, project), project, read):
        if path.is_relative_to(package):
            parts = path.relative_to(package.parent).with_suffix("").parts
            importlib.import_module(".".join(parts).removesuffix(".__init__"))


def _carry_out(task: Task) -> None:
    from soundscene.models.classifier import Classifier  # only workers need torch
    from soundscene.training import devices, learning

    def report(done: float, expected: int) -> None:
        workers.stop_if_abandoned()
        with contextlib.suppress(PermissionError):  # Windows replaces no file that is being read
            files.write_json(task.progress, [done, expected])

    job, checkpoint = task.job, task.folder / "checkpoint.pt"
    with (
        learning.computing(task.threads),
        devices.reserved(job, task.device, tell=task.is_first) as device,
    ):
        if task.record.exists() and task.weights.exists():
            architecture = Architecture(**files.read_json(task.record)["architecture"])
            classifier = Classifier.restore(architecture, safetensors.numpy.load_file(task.weights))
        else:
            classifier, record, held_out = learning.train(job, device, checkpoint, report)
            # A later run may have replaced the features under a job that nobody waits for.
            workers.stop_if_abandoned()
            files.write_bytes(task.weights, safetensors.numpy.save(classifier.weights()))
            files.write_array(task.held_out, held_out)
            files.write_json(task.record, record)
        files.write_array(task.scores, learning.score(job, classifier))
    checkpoint.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        task.progress.unlink()


def _result(task: Task) -> Result:
    weights = safetensors.numpy.load_file(task.weights)
    record = files.read_json(task.record)
    return Result(task.job.name, record, weights, np.load(task.scores), np.load(task.held_out))


def work(task: Task) -> tuple[Result, bool]:
    """What a worker does. Returns the result, and whether it had to train.

    The result travels back by itself, as the worker's files may take a while to be seen elsewhere.
    """
    try:
        _load_code(task)
        with FileLock(task.folder / "lock"):  # another run may be at the same job
            was_trained = task.record.exists()
            if not task.is_done:
                _carry_out(task)
            return _result(task), not was_trained
    except SoundsceneError as error:
        raise SoundsceneError(f"{task.job.name}: {error}") from None


def _at_once(tasks: list[Task]) -> int:
    """Each process that has used a GPU keeps some of its memory, so there must not be too many."""
    asked = tasks[0].device
    if asked == "cpu" or not shutil.which("nvidia-smi"):  # which spares importing torch
        return len(tasks)
    from soundscene.training import devices

    return min(len(tasks), devices.capacity([task.job for task in tasks], asked) or len(tasks))


def _run_all(tasks: list[Task], title: str) -> dict[JobName, Result]:
    """The first failure stops them all."""
    thread_counts = workers.thread_counts(len(tasks), environment.workers())
    for task, threads in zip(tasks, thread_counts, strict=True):
        if not task.thread_count.exists():
            files.write_json(task.thread_count, threads)
        task.threads = files.read_json(task.thread_count)
    tasks[0].is_first, results = True, {}
    begun = sum(task.share_done() for task in tasks if not task.record.exists())
    if begun:
        progress.say(f"Resuming at {begun / len(tasks):.0%}.")
    with (
        workers.pool(_at_once(tasks)) as executor,
        progress.share_bar(title, len(tasks), begun) as meter,
    ):
        running = {executor.submit(work, task): task for task in tasks}
        while running:
            for future in futures.wait(running, 1, futures.FIRST_COMPLETED).done:
                task = running.pop(future)
                results[task.job.name], was_trained_now = future.result()
                if was_trained_now:
                    record = results[task.job.name].record
                    epochs = f"{len(record['curve'])} epochs, " if record["curve"] else ""
                    progress.say(f"Trained {task.job.name}: {epochs}{record['seconds']:.0f} s")
            unfinished = sum(task.share_done() for task in running.values())
            progress.advance(meter, len(results) + unfinished)
    return results


def run(jobs: Sequence[Job], codes: Mapping[str, dict[str, Any]] | None = None) -> list[Result]:
    """``codes`` has each model's `keys.of_training`, as it was when the run began."""
    if codes is None:
        one_of_each = {job.name.model: job for job in jobs}
        codes = {
            model: keys.of_training(job.architecture.network["kind"], job.project)
            for model, job in one_of_each.items()
        }
    tasks = []
    for job in jobs:
        code = codes[job.name.model]
        folder = environment.store() / "trainings" / files.digest([job.identity(), code])
        tasks.append(Task(job, code, folder, environment.device()))
    if stored := sum(task.record.exists() for task in tasks):
        progress.say(f"{stored} of {len(tasks)} trainings were in the store.")
    waiting = [task for task in tasks if not task.is_done]
    fresh = _run_all(waiting, "Training") if waiting else {}
    results = [fresh.get(task.job.name) or _result(task) for task in tasks]
    for result in results:
        del result.record["seconds"]  # a result must be the same bytes each time
    return results
