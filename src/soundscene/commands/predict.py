"""``soundscene predict``."""

import csv
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from soundscene import environment, progress, spreadsheet, threads
from soundscene.datasets import folders
from soundscene.errors import SoundsceneError
from soundscene.prediction.model import Model, load
from soundscene.prediction.timeline import SMOOTH

Row = dict[str, Any]
_GROUP_BYTES, _GROUP_FILES = 64 * 2**20, 32  # classified as one batch


def _expand(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (names := folders.recordings(path)):
        raise SoundsceneError(f"There are no recordings in {path}.")
    return [path / name for name in names]


def _groups(paths: list[Path]) -> list[list[Path]]:
    most = min(_GROUP_FILES, math.ceil(len(paths) / environment.workers()))
    groups, room = list[list[Path]](), 0
    for path in paths:
        if room <= 0 or len(groups[-1]) == most:
            groups.append([])
            room = _GROUP_BYTES
        groups[-1].append(path)
        room -= path.stat().st_size if path.is_file() else 0
    return groups


def _classify(model: Model, paths: list[Path]) -> list[Row | SoundsceneError]:
    heard, failures = [], []
    for path in paths:
        try:
            heard.append((path, model.log_mels(path)))
        except SoundsceneError as error:
            failures.append(error)
    answers = zip(heard, model.answers([frames for _, frames in heard]), strict=True)
    return [*({"file": str(path), **answer._asdict()} for (path, _), answer in answers), *failures]


def _printable(text: str) -> str:
    """A file name must not move the terminal's cursor, or break a line of labels."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _table(rows: list[Row], columns: list[str]) -> Iterator[str]:
    def shown(name: str, value: Any) -> str:
        if name in ("start", "end"):
            return f"{value // 3600:.0f}:{value // 60 % 60:02.0f}:{value % 60 // 1:02.0f}"
        return f"{value:.3f}" if name == "probability" else _printable(value)

    lines = [columns, *([shown(name, row[name]) for name in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _write(rows: list[Row], columns: list[str], format: str) -> None:
    if format == "json":
        print(json.dumps(rows, indent=2))
    elif format == "csv":
        cells = ([spreadsheet.guarded(row[name]) for name in columns] for row in rows)
        quoting = spreadsheet.quoting(row["file"] for row in rows)
        csv.writer(sys.stdout, lineterminator="\n", quoting=quoting).writerows([columns, *cells])
    elif format == "audacity":
        for row in rows:
            print(f"{row['start']:.6f}\t{row['end']:.6f}\t{_printable(row['label'])}")
    elif rows:
        print(*_table(rows, columns), sep="\n")


def run(
    model: Path,
    paths: list[Path],
    format: str,
    timeline: bool,
    smooth: float | None,
    picture: Path | None,
) -> None:
    if not timeline and (picture or smooth is not None or format == "audacity"):
        raise SoundsceneError("--picture, --smooth and --format audacity go with --timeline.")
    paths = [found for path in paths for found in _expand(path)]
    if len(paths) > 1 and (picture or format == "audacity"):
        raise SoundsceneError("A picture or Audacity labels describe one file. Give just one.")
    if picture and picture.suffix.lower() != ".png":
        raise SoundsceneError(f"--picture would overwrite {picture}. Give a name ending in .png.")
    loaded = load(model)
    if "synthetic" in loaded.description.trained_on:
        progress.say("This model knows only the demo's synthetic scenes.")

    def follow(group: list[Path]) -> list[Row | SoundsceneError]:
        segments = loaded.timeline(group[0], smooth=SMOOTH if smooth is None else smooth)
        if picture:
            from soundscene.report import strip

            strip.draw(segments, _printable(group[0].name), picture)
        return [{"file": str(group[0]), **segment._asdict()} for segment in segments]

    groups = [[path] for path in paths] if timeline else _groups(paths)
    torch.set_num_threads(max(1, environment.workers() // len(groups)))
    rows, failed = [], 0
    work = follow if timeline else lambda group: _classify(loaded, group)
    for results in threads.each(work, groups, "Listening"):
        for result in results if isinstance(results, list) else [results]:
            if isinstance(result, SoundsceneError):
                progress.say(f"error: {_printable(str(result))}")
                failed += 1
            else:
                rows.append(result)
    _write(rows, ["file", *["start", "end"] * timeline, "label", "probability"], format)
    if failed:
        sys.exit(f"{failed} of {len(paths)} files could not be used." if len(paths) > 1 else 1)
