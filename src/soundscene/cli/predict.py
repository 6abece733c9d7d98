"""``soundscene predict``."""

import csv
import functools
import sys
from collections.abc import Iterator
from pathlib import Path

from soundscene.audio import clock as clocks
from soundscene.cli import models, timelines
from soundscene.common import progress
from soundscene.common.errors import SoundsceneError, listing, printable
from soundscene.data import folders
from soundscene.inference.model import Model
from soundscene.inference.timeline import SMOOTH, UNKNOWN, check_smooth
from soundscene.reports import rows

STREAM = Path("-")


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


def _predictions(model: Model, paths: list[Path], unknown: bool) -> Iterator[timelines.Outcome]:
    classify = functools.partial(model.classify, unknown=unknown)
    for path, answer in zip(paths, model.each(classify, paths), strict=True):
        if isinstance(answer, SoundsceneError):
            yield answer
        else:
            yield [{"file": str(path), **answer._asdict()}]


def _refuse_clashes(
    recordings: list[Path], form: rows.Format, picture: Path | None, out: Path | None, clock: bool
) -> None:
    if STREAM in recordings and (len(recordings) > 1 or picture or out):
        raise SoundsceneError("A stream (-) goes alone, and without --picture or --out.")
    if len(recordings) > 1 and (picture or (form.is_a_label_file and not out)):
        raise SoundsceneError(
            "A picture, or labels for Audacity or Raven, describe one file. Give just one, or "
            "add --out FOLDER for the labels."
        )
    if picture and picture.suffix.lower() != ".png":
        raise SoundsceneError(f"--picture would overwrite {picture}. Give a name ending in .png.")
    if picture and out:
        raise SoundsceneError("Give --picture or --out, not both.")
    if clock and form.is_a_label_file:
        raise SoundsceneError("Labels for Audacity or Raven have no place for --clock.")


def _print(
    outcomes: Iterator[timelines.Outcome], form: rows.Format, columns: list[str], texts: rows.Texts
) -> int:
    """Returns how many recordings failed."""
    failed = 0
    with form.writer(sys.stdout, columns, texts) as write:
        for outcome in outcomes:
            if isinstance(outcome, SoundsceneError):
                progress.say(f"error: {printable(str(outcome))}")
                failed += 1
            else:
                for row in outcome:
                    write(row)
    return failed


def run(
    model: Path,
    paths: list[Path],
    format: str | None,
    timeline: bool,
    smooth: float | None,
    picture: Path | None,
    unknown: bool,
    labels: str | None,
    out: Path | None,
    clock: bool,
    timezone: str | None,
) -> None:
    format = format or ("csv" if out else "table")
    form, (recordings, faults) = rows.FORMATS[format], _expand(paths)
    of_timelines = (picture, smooth is not None, out, clock, timezone, STREAM in paths)
    if not timeline and (any(of_timelines) or form.is_a_label_file):
        raise SoundsceneError(
            "--picture, --smooth, --out, --clock, --timezone, a stream (-) and the formats "
            "audacity and raven go with --timeline."
        )
    _refuse_clashes(recordings, form, picture, out, clock)
    check_smooth(smooth := SMOOTH if smooth is None else smooth)
    zone = clocks.zone(timezone) if timezone else None
    names = (
        None
        if labels is None
        else next(csv.reader([labels.replace("\n", ",")], skipinitialspace=True))
    )
    loaded = models.open_model(model, names)
    if "synthetic" in loaded.description.trained_on:
        progress.say("This model knows only the demo's synthetic scenes.")

    has_clock = (clock or bool(out or timezone)) and not form.is_a_label_file
    maker = timelines.Maker(loaded, smooth, unknown, has_clock, zone)
    texts = {
        "file": [*map(str, recordings), ""],
        "label": [*loaded.labels, loaded.silence, UNKNOWN],
    }
    if out:
        failures = faults + timelines.into_folder(maker, paths, recordings, out, format, texts)
        if failures:
            sys.exit(f"{len(failures)} file(s) could not be used:{listing(failures, most=None)}")
        return

    columns = maker.columns if timeline else ["file", "label", "probability"]
    if recordings == [STREAM]:
        outcomes = timelines.of_standard_input(maker)
    elif timeline:
        outcomes = timelines.of_files(maker, recordings, picture)
    else:
        outcomes = _predictions(loaded, recordings, unknown)
    for fault in faults:
        progress.say(f"error: {printable(fault)}")
    failed, total = len(faults) + _print(outcomes, form, columns, texts), len(faults + recordings)
    maker.mention_unclear_times()
    if failed:
        sys.exit(f"{failed} of {total} files could not be used." if total > 1 else 1)
