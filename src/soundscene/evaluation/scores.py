"""The figures of a run: few enough to read in ``dvc metrics diff``, and only those measured."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from soundscene.data.dataset import Dataset
from soundscene.evaluation import metrics, predictions, uncertainty
from soundscene.training import convergence
from soundscene.training.jobs import Result

UNKNOWN_LOCATIONS = "not known, so the accuracy is too high if clips come from the same places"


def _overall(table: pd.DataFrame) -> dict[str, float]:
    figures = {"accuracy": metrics.accuracy(table)}
    if table.seed.nunique() > 1:
        figures["sd"] = statistics.stdev(metrics.accuracy_by(table, "seed").values())
    figures["ci_low"], figures["ci_high"] = uncertainty.interval(table)
    figures["log_loss"] = metrics.log_loss(table)
    figures["calibration_error"] = metrics.calibration_error(table)
    return figures


def _folds(table: pd.DataFrame) -> dict[str, float]:
    by_fold = metrics.accuracy_by(table, "fold")
    return {f"fold{fold}": by_fold[fold] for fold in sorted(by_fold, key=int)}


def summarize(table: pd.DataFrame, dataset: Dataset) -> dict[str, Any]:
    """A block of figures for each section of the predictions, and by device where that is known."""
    sections, blocks = predictions.sections(table), {}
    if (rows := sections.get("nonfull")) is not None:
        blocks["nonfull"] = {"accuracy": metrics.accuracy(rows), **_folds(rows)}
    if (rows := sections.get("full")) is not None:
        blocks["full"] = {**_overall(rows), **_folds(rows)}
        if dataset.clips.device.any():
            rows = rows.merge(dataset.clips[["file", "device"]])
            blocks["device"] = metrics.accuracy_by(rows, "device")
    if (rows := sections.get("evaluation")) is not None:
        blocks["evaluation"] = _overall(rows)

    scores: dict[str, Any] = {}
    for name, block in blocks.items():
        scores[name] = {key: round(x, 3 if key == "log_loss" else 2) for key, x in block.items()}
    if untested := dataset.untested_classes:
        scores["not_tested"] = (
            f"{', '.join(untested)}: heard at one location, so not tested on a new one"
        )
    if blocks and not dataset.locations_are_known:
        scores["locations"] = UNKNOWN_LOCATIONS
    return scores


def schedule(
    results: Mapping[str, Sequence[Result]], converged_epochs: Mapping[str, Mapping[str, int]]
) -> dict[str, Any]:
    """What the scores say about the length of training. ``results`` is by phase."""
    notes: dict[str, Any] = {}
    if len(converged_epochs) == 1:
        (notes["converged_epoch"],) = converged_epochs.values()
    elif converged_epochs:
        notes["converged_epoch"] = converged_epochs
    cut = [phase for phase, jobs in results.items() if any(j.record["cut_short"] for j in jobs)]
    if cut:
        notes["cut_short"] = f"{' and '.join(cut)}, by max_epochs"
    if any(map(convergence.is_too_short, results.get("nonfull", []))):
        notes["cut_short"] += "; too few checks to read the converged epoch, so it is the cap"
    return notes


def cost(full: Sequence[Result]) -> dict[str, Any]:
    """The size of one system, and what it was trained on."""
    last_of_each_model = {result.name.model: result.record for result in full}.values()
    return {
        "parameters": sum(record["parameters"] for record in last_of_each_model),
        "multiply_adds_per_second": sum(record["multiply_adds"] for record in last_of_each_model),
        "hardware": ", ".join(sorted({result.record["hardware"] for result in full})),
    }


def per_class(table: pd.DataFrame) -> pd.DataFrame:
    """Each class's accuracy in each phase and on the evaluation set, where measured."""
    sections = predictions.sections(table)
    columns = {name: metrics.accuracy_by(rows, "label") for name, rows in sections.items()}
    result = pd.DataFrame(columns, pd.Index(metrics.classes(table), name="label"))
    result["accuracy"] = pd.Series(metrics.accuracy_by(predictions.headline(table), "label"))
    return result.round(2).reset_index()


def _line(name: str, block: dict[str, float]) -> str:
    line = f"  {name:<11}{block['accuracy']:5.1f}"
    if "ci_low" in block:
        line += f"  95% interval {block['ci_low']:.1f} to {block['ci_high']:.1f}"
    if "sd" in block:
        line += f"  s.d. over seeds {block['sd']:.2f}"
    if folds := [f"{value:.1f}" for key, value in block.items() if key.startswith("fold")]:
        line += f"  folds {' '.join(folds)}"
    return line


def describe(scores: dict[str, Any]) -> str:
    """The scores as a few lines of text."""
    lines = [_line(key, scores[key]) for key in ("nonfull", "full", "evaluation") if key in scores]
    lines = lines or ["  not measured: no fold was run, and there is no evaluation set"]
    if "device" in scores:
        by_device = (f"{device} {value:.1f}" for device, value in scores["device"].items())
        lines.append(f"  by device: {', '.join(by_device)}")
    for key in ("not_tested", "locations", "input", "cut_short"):
        if key in scores:
            lines.append(f"  {key.replace('_', ' ')}: {scores[key]}")
    return "\n".join([f"Accuracy in % on {scores['data']}", *lines])
