"""Fetch, generate or find the recordings, and list them."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene import spreadsheet
from soundscene.datasets import catalog
from soundscene.datasets.settings import Source
from soundscene.pipeline import stage

with stage.running(__file__) as settings:
    spreadsheet.write(Path("clips.csv"), catalog.list_clips(Source(**settings["source"])))
