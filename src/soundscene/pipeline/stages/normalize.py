"""Measure each band over the clips that each model will train on."""

from soundscene.common import files
from soundscene.pipeline import paths, run_folder
from soundscene.training import normalization


def run() -> None:
    splits, banks = run_folder.read_splits(), run_folder.read_banks()
    statistics = {name: normalization.statistics(bank, splits) for name, bank in banks.items()}
    files.write_json(paths.NORMALIZATION, statistics)
