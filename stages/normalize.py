"""Measure each band over the clips that each model will train on."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene import files, splits
from soundscene.features import normalization
from soundscene.features.bank import Bank
from soundscene.pipeline import stage

with stage.running(__file__):
    every_split, banks = splits.read(Path("splits.json")), sorted(Path("features").glob("[a-z]*"))
    scales = {bank.name: normalization.statistics(Bank.open(bank), every_split) for bank in banks}
    files.write_json(Path("normalization.json"), scales)
