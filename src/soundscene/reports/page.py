"""A run's report: one HTML page that needs no network."""

import base64
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib.image
import numpy as np
import pandas as pd
import soundfile

from soundscene.audio import decoding, formats
from soundscene.audio.sound import mono, resampled
from soundscene.evaluation import metrics, predictions
from soundscene.evaluation.scores import per_class

MISTAKES = 12
EXCERPT_SECONDS = 10
_EXCERPT_RATE = 32000


class Example(NamedTuple):
    """A clip to show."""

    frames: np.ndarray
    frame_rate: float
    path: Path  # it need not exist: a dataset is not downloaded again for an excerpt


def _embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _excerpt(path: Path) -> str:
    """The start of a recording, made loud enough to hear."""
    samples = np.zeros(0, np.float32)
    with decoding.opened(path) as sound:
        for block in resampled(mono(sound), sound.rate, _EXCERPT_RATE):
            samples = np.concatenate([samples, block])
            if len(samples) >= EXCERPT_SECONDS * _EXCERPT_RATE:
                break
    samples = samples[: EXCERPT_SECONDS * _EXCERPT_RATE]
    samples *= 0.5 / np.abs(samples).max(initial=1e-3)
    soundfile.write(encoded := io.BytesIO(), samples, _EXCERPT_RATE, format="MP3")
    return _embedded("audio/mpeg", encoded.getvalue())


def _spectrogram(frames: np.ndarray) -> str:
    matplotlib.image.imsave(png := io.BytesIO(), frames.T, cmap="magma", origin="lower")
    return _embedded("image/png", png.getvalue())


def _mistakes(table: pd.DataFrame, look_up: Callable[[str], Example]) -> list[dict[str, Any]]:
    """The most confident mistake of each of the worst locations."""
    wrong = table.assign(confidence=metrics.probabilities(table).max(axis=1))
    wrong = wrong[wrong.label != wrong.predicted].sort_values("confidence", ascending=False)
    rows = wrong.drop_duplicates("location").head(MISTAKES).to_dict("records")
    for row in rows:
        frames, frame_rate, path = look_up(row["file"])
        row["picture"] = _spectrogram(frames[: round(EXCERPT_SECONDS * frame_rate)])
        if path.exists() and not formats.holds_log_mels(path):
            row["sound"] = _excerpt(path)
    return rows


def render(
    table: pd.DataFrame,
    *,
    model: str,
    scores: dict[str, Any],
    cost: dict[str, Any],
    cautions: list[str],
    pictures: dict[str, bytes],
    settings: dict[str, Any],
    look_up: Callable[[str], Example],
) -> str:
    """The page for a table of predictions. ``look_up`` finds a clip by its file's name."""
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True).render(
        model=model,
        scores=scores,
        cost=cost,
        cautions=cautions,
        pictures={name: _embedded("image/png", png) for name, png in pictures.items()},
        classes=per_class(table).drop(columns="accuracy").set_index("label"),
        mistakes=_mistakes(predictions.headline(table), look_up),
        seconds=EXCERPT_SECONDS,
        settings={key: json.dumps(value) for key, value in settings.items()},
    )
