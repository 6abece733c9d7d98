"""``soundscene predict``."""

import functools
import sys
from collections.abc import Iterator
from pathlib import Path

from soundscene.cli import output
from soundscene.common import files, progress
from soundscene.common.errors import SoundsceneError, printable
from soundscene.data import folders
from soundscene.inference.model import Model, side_by_side
from soundscene.inference.timeline import SMOOTH
from soundscene.pipeline.publishing import load

#: A recording's rows, or why it has none.
Outcome = list[output.Row] | SoundsceneError


def _expand(paths: list[Path]) -> tuple[list[Path], list[str]]:
    """The recordings that the paths name, and what is wrong with any folder."""
    found, faults = [], []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        contents = folders.scan(path)
        found += [path / name for name in contents.recordings]
        faults += [f"{path / name}: {cause}" for name, cause in contents.unreadable.items()]
        if not contents.recordings and not contents.unreadable:
            faults.append(f"{path}: there are no recordings in it")
    return found, faults


def _predictions(model: Model, paths: list[Path], unknown: bool) -> Iterator[Outcome]:
    classify = functools.partial(model.classify, unknown=unknown)
    for path, answer in zip(paths, model.each(classify, paths), strict=True):
        if isinstance(answer, SoundsceneError):
            yield answer
        else:
            yield [{"file": str(path), **answer._asdict()}]


def _timelines(
    model: Model, paths: list[Path], unknown: bool, smooth: float, picture: Path | None
) -> Iterator[Outcome]:
    def rows(path: Path) -> list[output.Row]:
        timeline = model.timeline(path, smooth=smooth, unknown=unknown)
        if picture:
            from soundscene.reports import strip

            files.write_bytes(picture, strip.draw(timeline, path.name))
        return [{"file": str(path), **segment._asdict()} for segment in timeline]

    return side_by_side(rows, paths)


def run(
    model: Path,
    paths: list[Path],
    format: str,
    timeline: bool,
    smooth: float | None,
    picture: Path | None,
    unknown: bool,
) -> None:
    if not timeline and (picture or smooth is not None or format == "audacity"):
        raise SoundsceneError("--picture, --smooth and --format audacity go with --timeline.")
    paths, faults = _expand(paths)
    if len(paths) > 1 and (picture or format == "audacity"):
        raise SoundsceneError("A picture or Audacity labels describe one file. Give just one.")
    if picture and picture.suffix.lower() != ".png":
        raise SoundsceneError(f"--picture would overwrite {picture}. Give a name ending in .png.")
    loaded = load(model)
    if "synthetic" in loaded.description.trained_on:
        progress.say("This model knows only the demo's synthetic scenes.")

    if timeline:
        columns = ["file", "start", "end", "label", "probability"]
        outcomes = _timelines(loaded, paths, unknown, SMOOTH if smooth is None else smooth, picture)
    else:
        columns = ["file", "label", "probability"]
        outcomes = _predictions(loaded, paths, unknown)
    for fault in faults:
        progress.say(f"error: {printable(fault)}")
    failed, total = len(faults), len(faults) + len(paths)
    texts = {"file": [*map(str, paths), ""], "label": [*loaded.labels, loaded.silence, "unknown"]}
    with output.FORMATS[format](columns, texts) as write:
        for outcome in outcomes:
            if isinstance(outcome, SoundsceneError):
                progress.say(f"error: {printable(str(outcome))}")
                failed += 1
            else:
                for row in outcome:
                    write(row)
    if failed:
        sys.exit(f"{failed} of {total} files could not be used." if total > 1 else 1)
