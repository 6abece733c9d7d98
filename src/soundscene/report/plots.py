"""The confusion matrix and the training curves."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from soundscene import files, spreadsheet
from soundscene.evaluation import metrics, predictions, scores

_STYLE: Any = {
    "text.parse_math": False,  # a label with dollar signs is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 9,
}


@contextlib.contextmanager
def drawing(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this many inches, and save it as a PNG."""
    # The default font lacks some scripts; their letters show as boxes.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        yield (figure := Figure((width, height), layout="constrained"))
        figure.savefig(png := io.BytesIO(), format="png", dpi=120, metadata={"Software": None})
    files.write_bytes(path, png.getvalue())


def short(label: str) -> str:
    return label if len(label) <= 28 else f"{label[:27]}…"


def _nothing(axes: Any, reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", transform=axes.transAxes)
    axes.set_axis_off()


def confusion(table: pd.DataFrame, title: str, path: Path) -> None:
    """All folds and seeds pooled, in percent of each true class, like Valenti's Fig. 3."""
    labels = metrics.classes(table)
    side = min(3.2 + 0.3 * len(labels), 18)
    with drawing(path, max(side, 5.5), side) as figure:
        axes = figure.subplots()
        figure.suptitle(f"{title}\nfull training, % of each true class")
        if table.empty:
            _nothing(axes, "No clips were tested.")
            return
        shares = 100 * pd.crosstab(table.label, table.predicted, normalize="index")
        shares = shares.reindex(index=labels, columns=labels, fill_value=0).to_numpy()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        axes.set(xlabel="predicted", ylabel="true")
        if len(labels) > 100:
            return
        axes.set_xticks(range(len(labels)), map(short, labels), rotation=45, ha="right")
        axes.set_yticks(range(len(labels)), map(short, labels))
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour)


def _points(jobs: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [{**job, **point} for job in jobs for point in job["curve"]]
    columns = ["name", "model", "split", "epoch", "loss", "training", "validation"]
    return pd.DataFrame(rows, columns=columns)


def curves(
    checks: pd.DataFrame, full: pd.DataFrame, converged: dict[str, Any], title: str, path: Path
) -> None:
    colours = {split: f"C{n}" for n, split in enumerate(full.split.unique())}
    panels = max(1, (len(checks) > 0) + (len(full) > 0))
    with drawing(path, 1 + 4.5 * panels, 4) as figure:
        figure.suptitle(title)
        panes = figure.subplots(1, panels, squeeze=False)[0]
        if full.empty:
            _nothing(panes[0], "This model is solved in one go, so it has no curves.")
            return
        for (model, split), job in checks.groupby(["model", "split"]):
            panes[0].plot(job.epoch, job.validation, ".-", color=colours[split], markersize=3)
            panes[0].plot(job.epoch, job.training, ":", color=colours[split])
            chosen = job[job.epoch == converged[model][split]]
            panes[0].plot(chosen.epoch, chosen.validation, "o", color=colours[split])
        if len(checks):
            panes[0].set(title="Non-full: validation, training (dotted), converged (dot)")
            panes[0].set(ylabel="clip accuracy, %")
        lines = {}
        for (_, split), job in full.groupby(["name", "split"], sort=False):
            (lines[split],) = panes[-1].plot(job.epoch, job.loss, ".-", color=colours[split], ms=3)
        panes[-1].set(title="Full training", ylabel="loss", ylim=0)
        panes[-1].legend(lines.values(), lines)
        for axes in panes:
            axes.set_xlabel("epoch")
            axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5], integer=True, min_n_ticks=1))


def write_all(run: Path, table: pd.DataFrame, title: str, out: Path) -> None:
    """The two pictures, and the same facts as CSV files for ``dvc plots``."""
    tested = predictions.headline(table)
    nonfull, full = map(_points, scores.records(run).values())
    checks = nonfull.dropna(subset="validation")
    confusion(tested, title, out / "confusion.png")
    curves(checks, full, files.read_json(run / "epochs.json"), title, out / "curves.png")
    # DVC's template counts rows. Sorted and without names, they say nothing of any one clip.
    pairs = pd.DataFrame({"actual": tested.label, "predicted": tested.predicted})
    spreadsheet.write(out / "confusion.csv", pairs.sort_values(["actual", "predicted"]))
    accuracy = checks.groupby("epoch").validation.mean().rename("accuracy")
    spreadsheet.write(out / "validation.csv", accuracy.reset_index())
    spreadsheet.write(out / "loss.csv", full.groupby("epoch").loss.mean().reset_index())
