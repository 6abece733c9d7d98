"""Writing the values that stages pass on, and reading them back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import safetensors.numpy

from soundscene.common import files, spreadsheet
from soundscene.data.dataset import Dataset
from soundscene.data.splits import Split
from soundscene.frontends.bank import Bank
from soundscene.pipeline import paths
from soundscene.training.jobs import JobName, Result


def read_survey() -> pd.DataFrame:
    return pd.read_csv(paths.SURVEY, dtype={"doubt": str}, keep_default_na=False)


def write_splits(dataset: Dataset) -> None:
    splits = {name: split._asdict() for name, split in dataset.splits.items()}
    files.write_json(paths.SPLITS, {"locations": dataset.locations.tolist(), "splits": splits})


def read_splits() -> dict[str, Split]:
    return {name: Split(**rows) for name, rows in files.read_json(paths.SPLITS)["splits"].items()}


def read_dataset() -> Dataset:
    locations = np.array(files.read_json(paths.SPLITS)["locations"])
    return Dataset(spreadsheet.read(paths.CLIPS), locations, read_splits())


def read_banks() -> dict[str, Bank]:
    return {folder.name: Bank.open(folder) for folder in sorted(paths.FEATURES.glob("[a-z]*"))}


def write_results(phase: str, results: Sequence[Result]) -> None:
    folder = paths.RUN / phase
    for result in results:
        files.write_bytes(
            folder / f"{result.name}.safetensors", safetensors.numpy.save(result.weights)
        )
        files.write_array(folder / f"{result.name}.npy", result.scores)
        files.write_array(folder / f"{result.name}.held_out.npy", result.held_out)
    files.write_json(folder / "records.json", [r.name._asdict() | r.record for r in results])


def read_results(phase: str, *, with_weights: bool = False) -> list[Result]:
    folder, results = paths.RUN / phase, []
    for record in files.read_json(folder / "records.json"):
        name = JobName(*(record.pop(field) for field in JobName._fields))
        weights = (
            safetensors.numpy.load_file(folder / f"{name}.safetensors") if with_weights else {}
        )
        scores, held_out = (np.load(folder / f"{name}{end}") for end in (".npy", ".held_out.npy"))
        results.append(Result(name, record, weights, scores, held_out))
    return results
