"""The cells that are finished. They are kept in Git, so that any machine goes on from them."""

import json
import math
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from soundscene.common import environment, files
from soundscene.common.progress import say
from soundscene.pipeline import cells, params, recordings
from soundscene.pipeline.cells import Cell, Choices, Record
from soundscene.reports import tables

FILE = "cells.jsonl"


def _worth(record: Record) -> tuple[float, bool, int]:
    """A result that is nearer to the paper's procedure replaces one that is further from it."""
    return record["shortened_to"] or math.inf, record["input"] == "audio", len(record["seeds"])


def read(folder: Path) -> dict[tuple[str, str], Record]:
    """By cell and phase. Of several lines for one, as after joining two files, the best counts."""
    text = (folder / FILE).read_text("utf-8") if (folder / FILE).exists() else ""
    records = sorted(map(json.loads, filter(str.strip, text.splitlines())), key=_worth)
    return {(record["cell"], record["phase"]): record for record in records}


def _keep(folder: Path, record: Record) -> None:
    with FileLock(environment.store() / "locks" / FILE):
        records = read(folder) | {(record["cell"], record["phase"]): record}
        lines = [json.dumps(records[key], separators=(",", ":")) for key in sorted(records)]
        files.write_text(folder / FILE, "\n".join([*lines, ""]))


def _stands(kept: Record | None, cell: Cell, chosen: Choices) -> bool:
    """Whether a kept result is better than the one that is asked for, or just the same."""
    if kept is None or chosen.edition == "stand-in":
        return False
    wanted = cell.making()
    if _worth(kept) != _worth(wanted):
        return _worth(kept) > _worth(wanted)
    compared = ["settings", "code"] if chosen.earlier_code == "redo" else ["settings"]
    if any(kept[key] != wanted[key] for key in compared):
        return False
    # A download is pinned by its checksums. A folder can be compared only where it is.
    is_at_hand = bool(cell.log_mels) and recordings.resolve(str(cell.log_mels)).is_dir()
    return not is_at_hand or kept["data"] == cells.data_digest(cell.clips()[0])


def write_tables(paper: Path, edition: str) -> None:
    """All of them, as one cell can stand in several."""
    records = read(paper / edition)
    for (name, phase), record in records.items():
        today = Cell.of(paper, Choices(edition=edition), name, phase).making()  # type: ignore[arg-type]
        record["by_earlier_code"] = record["code"] != today["code"]
    tables.render(params.read_yaml(paper / "tables.yaml"), records, paper / edition)


def complete(paper: Path, chosen: Choices, wanted: Iterable[tuple[str, str]]) -> None:
    """Run those of these cells that need it. The tables are written anew after each."""
    folder = paper / chosen.edition
    for name, phase in wanted:
        cell = Cell.of(paper, chosen, name, phase)
        if not cell.has_data:
            say(f"Cell {name} needs {cell.settings.dataset}, which log_mels does not give.")
        elif _stands(read(folder).get((name, phase)), cell, chosen):
            say(f"Cell {name}, {phase}, is finished.")
        else:
            say(f"Cell {name}, {phase}")
            _keep(folder, cell.run())
            write_tables(paper, chosen.edition)
    write_tables(paper, chosen.edition)
