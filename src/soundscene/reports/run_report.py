"""A run's report: what was trained, how well it does, and what to record next."""

import datetime
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.image
import numpy as np
import pandas as pd
import soundfile

from soundscene.audio import ranges
from soundscene.audio.sound import resampled
from soundscene.data import checks, splits
from soundscene.evaluation import advice, metrics, predictions
from soundscene.frontends.base import FrontEnd, Signal
from soundscene.reports import pages

MISTAKES = 12
EXCERPT_SECONDS = 10
_EXCERPT_RATE = 32000


def _as_mp3(samples: np.ndarray, rate: float) -> str:
    """Made loud enough to hear."""
    samples = np.concatenate(list(resampled([samples], rate, _EXCERPT_RATE)))
    samples *= 0.5 / np.abs(samples).max(initial=1e-3)
    soundfile.write(encoded := io.BytesIO(), samples, _EXCERPT_RATE, format="MP3")
    return pages.embedded("audio/mpeg", encoded.getvalue())


def _excerpt(front_end: FrontEnd, folder: Path, clip: str, seconds: float) -> dict[str, str]:
    """A clip's start as a picture and as sound. A dataset is not downloaded again for these."""
    file, (start, _) = ranges.parse(clip)
    if not (folder / file).exists():
        return {}
    wanted = ranges.Range(start, start + min(seconds, EXCERPT_SECONDS))
    with front_end.opened(folder / file, None) as signal:
        values = np.concatenate(list(ranges.Cutter(signal.blocks, signal.rate).take(wanted)))
    log_mels = np.concatenate(list(front_end.log_mels(Signal(signal.rate, iter([values])))))
    matplotlib.image.imsave(png := io.BytesIO(), log_mels.T, cmap="magma", origin="lower")
    sound = {"sound": _as_mp3(values, signal.rate)} if front_end.sample_rate else {}
    return {"picture": pages.embedded("image/png", png.getvalue()), **sound}


def _mistakes(tested: pd.DataFrame, clips: pd.DataFrame) -> list[dict[str, Any]]:
    """The most confident mistake of each of the worst locations."""
    wrong = tested.assign(confidence=metrics.probabilities(tested).max(axis=1))
    wrong = wrong[wrong.label != wrong.predicted].sort_values("confidence", ascending=False)
    worst = wrong.drop_duplicates("location").head(MISTAKES)
    return worst.merge(clips[["file", "seconds"]]).to_dict("records")


def _flattened(settings: dict[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    """Each setting under the name that ``dvc exp run -S`` takes."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{within}{key}.")
        elif isinstance(value, list):
            yield f"{within}{key}", ", ".join(map(str, value))
        elif value is not None:
            yield f"{within}{key}", str(value).lower() if isinstance(value, bool) else str(value)


def render(
    table: pd.DataFrame,
    clips: pd.DataFrame,
    folder: Path,
    front_ends: list[FrontEnd],
    *,
    model: str,
    trained: datetime.date | None,
    scores: dict[str, Any],
    cost: dict[str, Any],
    pictures: dict[str, bytes],
    settings: dict[str, Any],
) -> str:
    """The page for a table of predictions. ``clips`` includes the survey's columns."""
    tested = predictions.headline(table)
    classes = advice.by_class(tested, checks.sizes(clips))
    mistakes = _mistakes(tested, clips)
    for mistake in mistakes:
        mistake |= _excerpt(front_ends[0], folder, mistake["file"], mistake["seconds"])
    data = "your own recordings" if scores["data"] == "own" else scores["data"]
    rates = [front_end.settings.features.sample_rate for front_end in front_ends]
    return pages.render(
        __file__,
        title=f"Telling {len(classes)} scenes apart, in {data}",
        model=model,
        trained=trained and f"{trained.day} {trained:%B %Y}",
        clips=len(clips),
        hours=clips.seconds.sum() / 3600,
        location_count=len(set(splits.locations(clips))),
        verdict=advice.verdict(scores, len(classes)),
        caveats=advice.caveats(scores),
        to_record=advice.next_recordings(classes, locations_are_known=clips.location.any()),
        classes=classes,
        locations=advice.by_location(tested),
        mistakes=mistakes,
        seconds=EXCERPT_SECONDS,
        cautions=checks.cautions(clips, rates),
        scores=scores,
        cost=cost,
        pictures={name: pages.embedded("image/png", png) for name, png in pictures.items()},
        settings=list(_flattened(settings)),
    )
