"""Fetch, generate or find the recordings, and list them."""

from typing import Any

from soundscene.common import files, spreadsheet
from soundscene.data.sources import Source
from soundscene.pipeline import paths, stored_datasets


def run(source: dict[str, Any]) -> None:
    clips = stored_datasets.list_clips(Source(**source), files.read_json(paths.DATA))
    spreadsheet.write(paths.CLIPS, clips)
