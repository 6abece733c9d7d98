"""A run's report: one HTML page that needs no network."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.image
import numpy as np
import pandas as pd
import soundfile

from soundscene import files, spreadsheet
from soundscene.audio import reading
from soundscene.datasets import catalog, folders
from soundscene.datasets.settings import Source
from soundscene.evaluation import metrics, predictions, scores
from soundscene.features.bank import Bank

MISTAKES = 12
EXCERPT_SECONDS = 10
_EXCERPT_RATE = 32000


def _embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _excerpt(path: Path) -> str:
    """The start of a recording, made loud enough to hear."""
    samples = np.zeros(0, np.float32)
    with reading.opened(path) as sound:
        for block in reading.resampled(reading.mono(sound), sound.rate, _EXCERPT_RATE):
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


def _mistakes(run: Path, table: pd.DataFrame, source: Source) -> list[dict[str, Any]]:
    """The most confident mistake of each of the worst locations."""
    wrong = table.assign(confidence=metrics.probabilities(table).max(axis=1))
    wrong = wrong[wrong.label != wrong.predicted].sort_values("confidence", ascending=False)
    names = pd.Index(spreadsheet.read(run / "clips.csv").file)
    bank, found = Bank.open(min(run.glob("features/[a-z]*"))), []
    for row in wrong.drop_duplicates("location").head(MISTAKES).to_dict("records"):
        frames = bank.clip(names.get_loc(row["file"]))[: round(EXCERPT_SECONDS * bank.frame_rate)]
        row["picture"] = _spectrogram(frames)
        path = catalog.provide(source, download=False) / row["file"]  # not gigabytes for an excerpt
        if path.suffix.lower() != folders.LOG_MELS and path.exists():
            row["sound"] = _excerpt(path)
        found.append(row)
    return found


def render(
    run: Path, results: Path, table: pd.DataFrame, source: Source, model: str, settings: Any
) -> str:
    """``results`` is the folder of the run's scores and pictures."""
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True
    )
    return template.render(
        model=model,
        scores=files.read_json(results / "scores.json"),
        cost=files.read_json(results / "cost.json"),
        confusion=_embedded("image/png", (results / "confusion.png").read_bytes()),
        curves=_embedded("image/png", (results / "curves.png").read_bytes()),
        classes=scores.per_class(table).drop(columns="accuracy").set_index("label"),
        mistakes=_mistakes(run, predictions.headline(table), source),
        seconds=EXCERPT_SECONDS,
        settings={key: json.dumps(value) for key, value in settings.items()},
    )
