"""The confusion matrix and the training curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from soundscene.reports.drawing import Picture
from soundscene.training.jobs import Result


def _nothing(axes: Any, reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", transform=axes.transAxes)
    axes.set_axis_off()


def confusion(table: pd.DataFrame, labels: list[str], title: str) -> bytes:
    """All folds and seeds pooled, in percent of each true class, like Valenti's Fig. 3."""
    side = min(3.2 + 0.3 * len(labels), 18)
    with Picture(max(side, 5.5), side, [title, *labels]) as picture:
        axes = picture.figure.subplots()
        picture.figure.suptitle(f"{picture.legible(title)}\nfull training, % of each true class")
        if table.empty:
            _nothing(axes, "No clips were tested.")
            return picture.png()
        shares = 100 * pd.crosstab(table.label, table.predicted, normalize="index")
        shares = shares.reindex(index=labels, columns=labels, fill_value=0).to_numpy()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        axes.set(xlabel="predicted", ylabel="true")
        if len(labels) > 100:
            return picture.png()
        names = [picture.label(label) for label in labels]
        axes.set_xticks(range(len(labels)), names, rotation=45, ha="right")
        axes.set_yticks(range(len(labels)), names)
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour)
        return picture.png()


def points(results: Sequence[Result]) -> pd.DataFrame:
    """One row for each epoch of each job."""
    rows = [
        {"name": str(result.name), **result.name._asdict(), **point}
        for result in results
        for point in result.record["curve"]
    ]
    columns = ["name", "model", "split", "epoch", "loss", "training", "validation"]
    return pd.DataFrame(rows, columns=columns)


def curves(
    checks: pd.DataFrame, full: pd.DataFrame, converged: Mapping[str, Mapping[str, int]], title: str
) -> bytes:
    """``checks`` are the `points` where non-full training was validated."""
    colours = {split: f"C{n}" for n, split in enumerate(full.split.unique())}
    panels = max(1, (len(checks) > 0) + (len(full) > 0))
    with Picture(1 + 4.5 * panels, 4) as picture:
        picture.figure.suptitle(title)
        panes = picture.figure.subplots(1, panels, squeeze=False)[0]
        if full.empty:
            _nothing(panes[0], "This model is solved in one go, so it has no curves.")
            return picture.png()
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
        return picture.png()
