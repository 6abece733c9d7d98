"""Reading timelines back from the CSV or JSON files that ``predict`` wrote."""

import json
import posixpath
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from soundscene.common import spreadsheet
from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.progress import say
from soundscene.data import folders, manifest, marks, sheets
from soundscene.evaluation.shares import Scene

_COLUMNS = {"file", "start", "end", "label"}


def _names(cells: list[str]) -> list[str]:
    return [manifest.bare(cell).replace("starttime", "start_time") for cell in cells]


def _rows(path: Path) -> dict[int, dict[str, Any]] | None:
    """A result's rows by their number, or None if the file is something else."""
    if path.suffix.lower() == ".json":
        try:
            rows = json.loads(path.read_bytes())
        except ValueError as error:
            raise SoundsceneError(f"{path} is not valid JSON: {error}") from None
        are_rows = isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
        is_a_result = are_rows and all(row.keys() >= _COLUMNS for row in rows)
        return dict(enumerate(rows, 1)) if is_a_result else None
    if not (sheet := sheets.read(path, lambda cells: set(_names(cells)) >= _COLUMNS)):
        return None
    first, (header, *body) = sheet
    names = _names(header)
    return {
        number: dict(zip(names, map(spreadsheet.unguarded, cells), strict=False))
        for number, cells in enumerate(body, first + 1)
        if "".join(cells).strip() and _names(cells) != names
    }


def _scene(site: str, row: dict[str, Any]) -> Scene:
    start, end = (marks.seconds(str(row.get(column, ""))) for column in ("start", "end"))
    if not 0 <= end - start < 1e9 or not (label := manifest.tidy(str(row.get("label", "")))):
        raise ValueError("it needs a label, and an end after its start.")
    stamp = str(row.get("start_time") or "").strip()
    try:
        return Scene(site, label, end - start, datetime.fromisoformat(stamp) if stamp else None)
    except ValueError:
        raise ValueError(f"{stamp!r} is not a time like 2025-05-01T06:30:00+02:00.") from None


def _sites(rows: dict[int, dict[str, Any]], within: str) -> dict[int, str]:
    """A site is a recording's folder: as the results mirror it, or else as the rows name it."""
    if within:
        return dict.fromkeys(rows, within)
    named = {
        n: str(row.get("file", "")).replace("\\", "/").split("/")[:-1] for n, row in rows.items()
    }
    shared = len(posixpath.commonprefix(list(named.values())))
    return {n: "/".join(parts[shared:] or parts[-1:]) or "." for n, parts in named.items()}


def scenes(results: Path) -> Iterator[Scene]:
    """Of a folder of results, or of one file."""
    if not results.exists():
        raise SoundsceneError(f"There is no {results}.")
    names = [results.name]
    if results.is_dir():
        names = sorted(
            n for n in folders.scan(results).others if n.lower().endswith((".csv", ".json"))
        )
    folder, others = results if results.is_dir() else results.parent, []
    for name in names:
        if (rows := _rows(folder / name)) is None:
            others.append(name)
            continue
        for number, site in _sites(rows, posixpath.dirname(name)).items():
            try:
                yield _scene(site, rows[number])
            except ValueError as error:
                raise SoundsceneError(f"{folder / name}, row {number}: {error}") from None
    if len(others) == len(names):
        raise SoundsceneError(
            f"{results} holds no timelines in CSV or JSON. `soundscene predict MODEL RECORDINGS "
            "--timeline --out FOLDER` writes them."
        )
    if others:
        say(f"{len(others)} file(s) are no timelines, and are left out:{listing(others, 3)}")
