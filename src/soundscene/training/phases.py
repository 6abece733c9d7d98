"""A phase of training: all its models, splits and seeds, resumable from the store."""

import itertools
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from soundscene import environment, files, fingerprints, numbering, progress, splits, spreadsheet
from soundscene.errors import SoundsceneError
from soundscene.features.bank import ABOUT
from soundscene.models.settings import Recipe
from soundscene.settings import Settings
from soundscene.training import workers
from soundscene.training.order import Order


class Plan(Settings):
    phase: splits.Phase
    models: dict[str, Recipe]
    seq_len: float | None  # None if no model uses it
    seeds: list[int]
    epochs: int | None
    max_epochs: int | None


def _orders(plan: Plan, run: Path) -> list[Order]:
    clips, every_split = spreadsheet.read(run / "clips.csv"), splits.read(run / "splits.json")
    _, labels, places = numbering.number(clips)
    scales = files.read_json(run / "normalization.json")
    converged = files.read_json(run / "epochs.json") if plan.phase == "full" else {}
    orders = []
    for (model, recipe), (name, split), seed in itertools.product(
        plan.models.items(), every_split.items(), plan.seeds
    ):
        epochs = plan.epochs or converged.get(model, {}).get(name)
        if plan.phase == "nonfull":
            assert recipe.training and recipe.training.validation
            epochs = recipe.training.validation.most_epochs
            if not split.validation:
                raise SoundsceneError(
                    f"{model} holds out locations to validate on, but in {name} no class has two "
                    "to train on. Record each class at a third location, or use -S model=modern."
                )
        order = Order(
            model=model,
            split=name,
            seed=seed,
            recipe=recipe,
            seq_len=plan.seq_len,
            epochs=epochs,
            max_epochs=plan.max_epochs,
            bank=(run / "features" / recipe.features).resolve(),
            scale=scales[recipe.features][name][plan.phase],
            labels=labels,
            places=places,
            fitted=split.fitted(plan.phase),
            validation=split.validation if plan.phase == "nonfull" else [],
            test=split.test,
        )
        orders.append(order)
    return orders


def train(plan: Plan, run: Path) -> None:
    """Train from the files of the folder ``run``, into its subfolder named after the phase."""
    orders, out = _orders(plan, run), run / plan.phase
    code = fingerprints.fingerprint(Path(__file__).with_name("job.py"))
    inputs = [run / name for name in ("clips.csv", "splits.json", "normalization.json")]
    inputs += sorted({order.bank / ABOUT for order in orders})
    facts = [plan.model_dump(), [o.epochs for o in orders], [*map(files.file_digest, inputs)]]
    key = files.digest([*facts, fingerprints.fingerprint(Path(__file__))])
    work, lock = environment.store() / "work" / key, FileLock(environment.store() / "locks" / key)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress.say("Waiting for another run of the same training to end.")
        lock.acquire()
    try:
        if not (work / "threads.json").exists():  # a resumed run must round as it did before
            counts = workers.thread_counts(len(orders), environment.workers())
            files.write_json(work / "threads.json", counts)
        for number, threads in enumerate(files.read_json(work / "threads.json")):
            order = orders[number]
            order.code, order.folder, order.device = code, work / order.name, environment.device()
            order.number, order.threads = number, threads
        workers.run_all(orders, f"Training, {plan.phase}")

        out.mkdir(exist_ok=True)
        records = []
        for order in orders:
            shutil.copyfile(order.folder / "weights.safetensors", out / f"{order.name}.safetensors")
            shutil.copyfile(order.folder / "scores.npy", out / f"{order.name}.npy")
            who = {key: getattr(order, key) for key in ("name", "model", "split", "seed")}
            records.append(who | files.read_json(order.record))
        files.write_json(out / "records.json", records)
        shutil.rmtree(work)
    finally:
        lock.release()
