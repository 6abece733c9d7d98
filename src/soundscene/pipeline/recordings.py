"""Where a run's recordings are, and whether they have changed."""

import os
import time
from pathlib import Path

from soundscene.common import environment, files, progress
from soundscene.common.errors import SoundsceneError
from soundscene.data import annotations, folders, sheets
from soundscene.data.sources import Source
from soundscene.pipeline.params import Params

_CLOCK_TICK = 2 * 10**9  # nanoseconds, on the coarsest file systems


def resolve(typed: str) -> Path:
    """The folder that ``data`` names in params.yaml."""
    return environment.project() / Path(typed).expanduser()


def digests(folder: Path, names: list[str]) -> list[str]:
    """A digest of each file. Files that the system says are untouched are not read again."""
    memo = environment.store() / "digests" / f"{files.digest(str(folder))}.json"
    before = files.read_json(memo) if memo.exists() else {}
    after, found = {}, []
    settled = time.time_ns() - _CLOCK_TICK
    for name in progress.bar("Reading", names, unit=" files"):
        try:
            status = os.stat(f"{folder}/{name}")
            key = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {name!a}"
            found.append(before.get(key) or files.file_digest(folder / name))
        except OSError:
            found.append("unreadable")  # it is named later, along with any other damaged file
            continue
        if status.st_ctime_ns < settled:  # a younger file could change within one clock tick
            after[key] = found[-1]
    if after.keys() - before.keys():
        files.write_json(memo, after)
    return found


def fingerprint(folder: Path) -> str:
    """Changes when a recording, a table or a link is added, removed, renamed or edited."""
    contents = folders.scan(folder)
    names = contents.recordings + sorted(
        {*sheets.tables(contents.others), *annotations.candidates(contents.others)}
    )
    return files.digest([names, digests(folder, names), contents.unreadable, contents.aliases])


def source(params: Params) -> Source:
    if params.dataset != "own":
        return Source(name=params.dataset, synthesis=params.datasets[params.dataset].synthesis)
    if not (folder := resolve(params.data)).is_dir():
        raise SoundsceneError(
            f"data: there is no folder {folder}. Make it, with one subfolder of recordings for "
            "each class, or name another with -S data=..."
        )
    return Source(name="own", content=fingerprint(folder))
