"""Carrying out one job, from features to weights and test scores."""

import contextlib
import platform
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from soundscene.common import environment
from soundscene.common.errors import SoundsceneError
from soundscene.models.classifier import Classifier
from soundscene.models.network import Examples, Fitted
from soundscene.training import trainer
from soundscene.training.jobs import Clips, Job
from soundscene.training.sequences import Sequences

#: Is told how many epochs are done, and how many are expected.
Reporter = Callable[[float, int], None]
_CPU = torch.device("cpu")


@contextlib.contextmanager
def computing(threads: int) -> Iterator[None]:
    """Set torch up for a job. Its threads and random numbers are as before afterwards."""
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # such tiny numbers are many times slower to compute with
    try:
        with (
            torch.random.fork_rng([]),
            torch.enable_grad(),
            torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
            threadpool_limits(threads),
        ):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads_before)


def _accuracy(classifier: Classifier, job: Job, clips: Clips) -> float:
    """In percent, averaged over classes."""
    predicted = classifier.score([job.bank.clip(row) for row in clips.rows]).argmax(1)
    right = predicted == clips.labels
    return float(100 * np.mean([right[clips.labels == n].mean() for n in np.unique(clips.labels)]))


def _planned_epochs(job: Job, sequences: Sequences) -> int:
    training = job.training
    assert training is not None
    if job.epochs:
        return job.epochs
    if training.validation:
        return training.validation.most_epochs
    if training.budget:
        steps_an_epoch = len(trainer.batch_edges(len(sequences), training.batch)) + 1
        return training.budget.epochs(steps_an_epoch)
    assert training.epochs is not None
    return training.epochs


def _examples(job: Job, classifier: Classifier, sequences: Sequences) -> Examples:
    return Examples(
        read=lambda numbers: classifier.normalize(sequences.read(torch.from_numpy(numbers))),
        labels=job.fitted.labels[sequences.clips],
        locations=job.fitted.locations[sequences.clips],
        seed=job.name.seed,
        mean=classifier.mean,
        std=classifier.std,
        name_vectors=job.bank.name_vectors,
    )


def _sequences(job: Job, device: torch.device) -> Sequences:
    shape = job.architecture
    return Sequences(job.bank, job.fitted.rows, shape.frames, shape.hop, device)


def _solve(job: Job, classifier: Classifier) -> tuple[dict[str, Any], np.ndarray | None]:
    """Fit a network in one go. Returns its record, and any held-out logits of the clips."""
    assert isinstance(classifier.network, Fitted)
    began, sequences = time.perf_counter(), _sequences(job, _CPU)
    logits = classifier.network.fit(_examples(job, classifier, sequences))
    record = {"curve": [], "cut_short": False, "seconds": time.perf_counter() - began}
    if logits is None:
        return record, None
    return record, pd.DataFrame(logits.numpy()).groupby(sequences.clips).mean().to_numpy()


def _learn(
    job: Job,
    classifier: Classifier,
    device: torch.device,
    checkpoint: Path | None,
    report: Reporter,
) -> dict[str, Any]:
    classifier.network.prepare(_examples(job, classifier, _sequences(job, _CPU)))
    classifier.to(device)
    clips, sequences = job.fitted, _sequences(job, device)

    def measure() -> dict[str, float]:
        assert job.validation is not None
        return {
            "training": _accuracy(classifier, job, clips),
            "validation": _accuracy(classifier, job, job.validation),
        }

    assert job.training is not None
    planned = _planned_epochs(job, sequences)
    epochs = min(planned, job.max_epochs or planned)
    loop = trainer.Trainer(classifier, job.training, sequences, clips.labels, job.name.seed, epochs)
    if sequences.are_on_a_gpu and environment.tuned_step():
        loop.tune()
    history = loop.run(checkpoint, report, measure if job.validation else None)
    cut_short = len(history.curve) == epochs < planned
    record = {"curve": history.curve, "cut_short": cut_short, "seconds": history.seconds}
    if device.type == "cuda":
        precision = "bfloat16" if loop.replayed else "float32"
        record["hardware"] = f"{torch.cuda.get_device_name(device)} in {precision}"
    return record


def train(
    job: Job, device: torch.device, checkpoint: Path | None, report: Reporter
) -> tuple[Classifier, dict[str, Any], np.ndarray]:
    """The trained classifier, ready to be saved, its record, and `Result.held_out`."""
    torch.manual_seed(job.name.seed)
    classifier = Classifier(job.architecture, job.project)
    classifier.mean[:] = torch.tensor(job.mean)
    classifier.std[:] = torch.tensor(job.std)
    if job.training:
        record, held_out = _learn(job, classifier, device, checkpoint, report), None
    else:
        record, held_out = _solve(job, classifier)

    shape = job.architecture
    if held_out is None:
        held_out = np.zeros((0, shape.classes), np.float32)
    sequences_a_second = job.bank.frame_rate / shape.hop
    record |= {
        "parameters": sum(weight.numel() for weight in classifier.parameters()),
        "multiply_adds": round(classifier.network.multiply_adds(shape.frames) * sequences_a_second),
        "hardware": record.get("hardware", platform.machine()),
    }
    block, classifier.network = classifier.network.for_saving(shape.network)
    if block is not shape.network:
        classifier.cpu()  # a graph runs where it was traced
    classifier.architecture = shape.model_copy(update={"network": block})
    record["architecture"] = classifier.architecture.model_dump(mode="json")
    return classifier, record, held_out


def score(job: Job, classifier: Classifier) -> np.ndarray:
    """The log-probabilities of the job's test clips."""
    scores = classifier.score([job.bank.clip(row) for row in job.test])
    finite_weights = all(weight.isfinite().all() for weight in classifier.parameters())
    if not (finite_weights and np.isfinite(scores).all()):
        raise SoundsceneError("Training diverged: the scores are not finite. Lower training.rate.")
    return scores
