"""Extract every clip's features, and check the recordings on the way."""

from typing import Any

from soundscene.common import files, progress, spreadsheet
from soundscene.data import checks
from soundscene.data.sources import Source
from soundscene.frontends.features import Features
from soundscene.pipeline import front_end_files, paths, stored_datasets, stored_features


def run(source: dict[str, Any], features: dict[str, Any], frame_rate: float, key: Any) -> None:
    """``key`` is there to rerun this stage when a library changes."""
    origin, clips = Source(**source), spreadsheet.read(paths.CLIPS)
    folder = stored_datasets.provide(origin, files.read_json(paths.DATA))
    blocks = {name: Features(**block) for name, block in features.items()}
    front_ends, _, survey = stored_features.extract(
        clips, folder, blocks, frame_rate, paths.FEATURES, is_public=origin.is_public
    )
    front_end_files.write(front_ends)
    spreadsheet.write(paths.SURVEY, survey)
    rates = [block.sample_rate for block in blocks.values()]
    progress.say(checks.describe(clips.join(survey), rates))
