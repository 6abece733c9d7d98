"""One training, from features to test scores. It runs in a worker, here or on a cluster."""

import io
import platform
import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from threadpoolctl import threadpool_limits

from soundscene import files, fingerprints
from soundscene.errors import SoundsceneError
from soundscene.features.bank import Bank
from soundscene.models import settings
from soundscene.models.classifier import Classifier
from soundscene.models.network import Fitted
from soundscene.training.order import Order
from soundscene.training.sequences import Sequences
from soundscene.training.trainer import Trainer

_CODE = fingerprints.fingerprint(Path(__file__))  # as imported: a cluster's worker lives long


def _device(order: Order) -> torch.device:
    available = order.device != "cpu" and torch.cuda.is_available()
    if order.device == "cuda" and not available:
        raise SoundsceneError("SOUNDSCENE_DEVICE is cuda, but torch finds no GPU. Use auto or cpu.")
    if not available or order.recipe.training is None:
        return torch.device("cpu")
    return torch.device("cuda", order.number % torch.cuda.device_count())


def _blueprint(order: Order, bank: Bank) -> settings.Blueprint:
    recipe = order.recipe
    frames = recipe.frames or round((recipe.seconds or order.seq_len or 0) * bank.frame_rate)
    if recipe.seconds:
        frames = min(frames, int(np.percentile(bank.lengths[order.fitted], 90)))
    frames = max(frames, settings.fewest_frames(recipe.network))
    return settings.Blueprint(
        network=recipe.network,
        values=bank.frames.shape[1],
        frames=frames,
        hop=recipe.hop or frames,
        classes=int(order.labels.max()) + 1,
        decision=recipe.decision,
    )


def _learn(order: Order, classifier: Classifier, bank: Bank, seed: int) -> dict[str, Any]:
    shape, training = classifier.blueprint, order.recipe.training
    sequences = Sequences(bank, order.fitted, shape.frames, shape.hop, classifier.mean.device)
    if isinstance(classifier.network, Fitted):
        began = time.perf_counter()
        classifier.network.fit(
            lambda numbers: classifier.normalize(sequences.read(torch.from_numpy(numbers))),
            order.labels[sequences.clips],
            order.places[sequences.clips],
            seed,
        )
        return {"curve": [], "cut_short": False, "seconds": time.perf_counter() - began}

    def accuracy(clips: list[int]) -> float:
        labels = order.labels[clips]
        right = classifier.score([bank.clip(number) for number in clips]).argmax(1) == labels
        return float(100 * np.mean([right[labels == label].mean() for label in np.unique(labels)]))

    def measure() -> dict[str, float]:
        return {"training": accuracy(order.fitted), "validation": accuracy(order.validation)}

    assert training is not None
    trainer = Trainer(classifier, training, sequences, order.labels, seed)
    fixed = training.budget.epochs(len(trainer.edges) + 1) if training.budget else training.epochs
    planned = order.epochs or fixed
    assert planned is not None
    epochs = min(planned, order.max_epochs or planned)
    history = trainer.run(
        epochs,
        order.folder / "checkpoint.pt",
        lambda done, total: files.write_json(order.progress, [done, total]),
        measure if order.validation else None,
    )
    return history | {"cut_short": len(history["curve"]) == epochs < planned}


def run(order: Order) -> None:
    """Leave weights, test scores and, last, a record in the order's folder."""
    if order.code != _CODE:
        raise SoundsceneError("A worker has other code than this run. Restart it from this code.")
    torch.set_num_threads(order.threads)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.deterministic = True
    seed = int(files.digest([order.seed, order.split])[:7], 16)
    torch.manual_seed(seed)
    bank, device = Bank.open(order.bank), _device(order)
    classifier = Classifier(blueprint := _blueprint(order, bank))
    classifier.mean[:], classifier.std[:] = (torch.tensor(order.scale[k]) for k in ("mean", "std"))
    if order.recipe.common_scale:
        classifier.std[:] = classifier.std.square().mean().sqrt()
    with threadpool_limits(order.threads):
        record = _learn(order, classifier.to(device), bank, seed)
        scores = classifier.score([bank.clip(number) for number in order.test])
    if not np.isfinite(scores).all():
        raise SoundsceneError("Training diverged: the scores are not finite. Lower training.rate.")

    weights = {name: value.cpu().contiguous() for name, value in classifier.state_dict().items()}
    files.write_bytes(order.folder / "weights.safetensors", safetensors.torch.save(weights))
    np.save(saved := io.BytesIO(), scores)
    files.write_bytes(order.folder / "scores.npy", saved.getvalue())
    each_second = bank.frame_rate / blueprint.hop
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    record |= {
        "blueprint": blueprint.model_dump(),
        "parameters": sum(weight.numel() for weight in classifier.parameters()),
        "multiply_adds": round(classifier.network.multiply_adds(blueprint.frames) * each_second),
        "hardware": hardware,
        "threads": order.threads,
    }
    files.write_json(order.record, record)
