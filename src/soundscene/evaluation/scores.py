"""The figures of a run: few enough to read in ``dvc metrics diff``, and only those measured."""

import statistics
from pathlib import Path
from typing import Any

import pandas as pd

from soundscene import files, spreadsheet
from soundscene.evaluation import metrics, predictions, uncertainty
from soundscene.features.bank import ABOUT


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


def records(run: Path) -> dict[str, list[dict[str, Any]]]:
    return {phase: files.read_json(run / phase / "records.json") for phase in ("nonfull", "full")}


def summarize(run: Path, table: pd.DataFrame, data: str) -> dict[str, Any]:
    """The content of scores.json. ``data`` describes the dataset."""
    is_full, is_final = table.phase == "full", table.fold == "final"
    blocks: dict[str, dict[str, float]] = {}
    if len(rows := table[~is_full & ~is_final]):
        blocks["nonfull"] = {"accuracy": metrics.accuracy(rows), **_folds(rows)}
    if len(rows := table[is_full & ~is_final]):
        blocks["full"] = {**_overall(rows), **_folds(rows)}
        rows = rows.merge(spreadsheet.read(run / "clips.csv")[["file", "device"]])
        if rows.device.any():
            blocks["device"] = metrics.accuracy_by(rows, "device")
    if len(rows := table[is_full & is_final]):
        blocks["evaluation"] = _overall(rows)

    scores: dict[str, Any] = {"data": data}
    for name, block in blocks.items():
        scores[name] = {k: round(v, 3 if k == "log_loss" else 2) for k, v in block.items()}
    if epochs := files.read_json(run / "epochs.json"):
        scores["converged_epoch"] = next(iter(epochs.values())) if len(epochs) == 1 else epochs
    banks = [files.read_json(path) for path in sorted(run.glob(f"features/*/{ABOUT}"))]
    if banks[0]["ready_made"]:
        derived = ", MFCCs derived from them" if any(b["features"]["mfcc"] for b in banks) else ""
        scores["input"] = f"ready-made log-mels, {banks[0]['bands']} bands{derived}"
    if cut := [phase for phase, jobs in records(run).items() if any(j["cut_short"] for j in jobs)]:
        scores["cut_short"] = f"{' and '.join(cut)}, by max_epochs"
    return scores


def cost(run: Path) -> dict[str, Any]:
    """The size of one system, and the time that all the run's jobs took together."""
    nonfull, full = records(run).values()
    one = {job["model"]: job for job in full}.values()  # the last job of each fused model
    return {
        "parameters": sum(job["parameters"] for job in one),
        "multiply_adds_per_second": sum(job["multiply_adds"] for job in one),
        "training_seconds": round(sum(job["seconds"] for job in nonfull + full)),
        "hardware": ", ".join(sorted({job["hardware"] for job in nonfull + full})),
    }


def per_class(table: pd.DataFrame) -> pd.DataFrame:
    """Each class's accuracy in each phase and on the evaluation set, where measured."""
    is_final = table.fold == "final"
    columns = {
        name: metrics.accuracy_by(rows, "label")
        for name, rows in (
            ("nonfull", table[(table.phase == "nonfull") & ~is_final]),
            ("full", table[(table.phase == "full") & ~is_final]),
            ("evaluation", table[(table.phase == "full") & is_final]),
        )
        if len(rows)
    }
    result = pd.DataFrame(columns, pd.Index(metrics.classes(table), name="label"))
    result["accuracy"] = pd.Series(metrics.accuracy_by(predictions.headline(table), "label"))
    return result.round(2).reset_index()


def describe(scores: dict[str, Any]) -> str:
    """The scores as a few lines of text."""
    lines = [f"Accuracy in % on {scores['data']}"]
    for name in ("nonfull", "full", "evaluation"):
        if block := scores.get(name):
            line = f"  {name:<11}{block['accuracy']:5.1f}"
            if "ci_low" in block:
                line += f"  95% interval {block['ci_low']:.1f} to {block['ci_high']:.1f}"
            if "sd" in block:
                line += f"  s.d. over seeds {block['sd']:.2f}"
            if folds := [f"{value:.1f}" for key, value in block.items() if key.startswith("fold")]:
                line += f"  folds {' '.join(folds)}"
            lines.append(line)
    if len(lines) == 1:
        lines.append("  not measured: no fold was run, and there is no evaluation set")
    if "device" in scores:
        lines.append(
            "  by device: " + ", ".join(f"{k} {v:.1f}" for k, v in scores["device"].items())
        )
    lines += [
        f"  {k.replace('_', ' ')}: {scores[k]}" for k in ("input", "cut_short") if k in scores
    ]
    return "\n".join(lines)
