"""Accuracy against the number of training clips a class, on a folder's own folds.

python benchmarks/few_clips.py FOLDER

Each fold draws its few clips once, from as many locations as it can, and is tested whole.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import row

import soundscene
from soundscene.data.dataset import Dataset
from soundscene.data.splits import Split
from soundscene.evaluation import metrics, predictions
from soundscene.pipeline import (
    params,
    recordings,
    selection,
    stored_datasets,
    stored_features,
    stored_trainings,
)
from soundscene.training import phases

MODELS, COUNTS = ("clap", "modern", "modern_clap"), (1, 2, 5, "all")


def thinned(dataset: Dataset, count: int | str) -> Dataset:
    splits = {}
    for seed, (name, split) in enumerate(dataset.splits.items()):
        clips = dataset.clips.iloc[split.train].sample(frac=1, random_state=seed)
        clips = clips.iloc[np.argsort(clips.groupby("location").cumcount(), kind="stable")]
        kept = split.train if count == "all" else sorted(clips.groupby("label").head(count).index)
        splits[name] = Split(kept, [], split.test)
    return Dataset(dataset.clips, dataset.locations, splits)


def from_names(dataset: Dataset, bank: object) -> float:
    """`soundscene.pretrained`, on the embeddings that are at hand."""
    (classifier,) = soundscene.pretrained(dataset.classes).classifiers.values()
    tables = []
    for name, split in dataset.splits.items():
        answers = classifier.score([bank.clip(row) for row in split.test]).argmax(1)
        table = pd.DataFrame({"label": dataset.labels[split.test], "predicted": answers})
        tables.append(table.assign(fold=name, seed=0))
    return metrics.accuracy(pd.concat(tables))


def main(folder: str) -> None:
    def settings(model: str) -> params.Params:
        return params.read(params.DEFAULTS, {"dataset": "own", "data": folder, "model": model})

    project, chosen = Path.cwd(), settings("modern_clap")
    clips = stored_datasets.list_clips(recordings.source(chosen), folder)
    folds = [int(name.removeprefix("fold")) for name in clips if name.startswith("fold")]
    with tempfile.TemporaryDirectory() as scratch:
        features = selection.select(chosen, project).features
        _, banks, survey = stored_features.extract(
            clips, Path(folder), features, 50, Path(scratch), is_public=False
        )
        dataset = Dataset.split(clips, survey, folds, 0.2)
        row("Clips a class", *MODELS)
        row(0, from_names(dataset, banks["clap"]), "", "")
        for count in COUNTS:
            few, figures = thinned(dataset, count), []
            for model in MODELS:
                system, _, _, plan = selection.select(settings(model), project)
                results = phases.train([plan], few, banks, project, stored_trainings.run)
                figures.append(metrics.accuracy(predictions.table(results, system, few)))
            row(count, *figures)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
