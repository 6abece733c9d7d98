"""Finding the recordings in a folder, and noticing when they change."""

import os
import time
from pathlib import Path

from soundscene import environment, files, progress
from soundscene.errors import SoundsceneError, listing

MANIFEST = "manifest.csv"
MOST_CLIPS = 2_000_000

#: What libsndfile decodes, what needs ffmpeg, and ready-made log-mels.
SNDFILE = {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".ogg", ".oga", ".mp3"}
SNDFILE |= {".aif", ".aiff", ".aifc", ".au"}
FFMPEG = {".m4a", ".mp4", ".aac", ".3gp", ".3ga", ".amr", ".opus", ".webm", ".wma", ".mov", ".caf"}
FFMPEG |= {".m4b", ".mkv", ".mka", ".mp2", ".wv", ".ape"}
LOG_MELS = ".npy"
SUFFIXES = (*SNDFILE, *FFMPEG, LOG_MELS)
_CLUTTER = (
    ".",
    "Thumbs.db",
    "desktop.ini",
    "__MACOSX",
    "@eaDir",
    "$RECYCLE.BIN",
    "System Volume Information",
)


def resolve(typed: str) -> Path:
    """The folder that ``data`` names in params.yaml."""
    return environment.project() / Path(typed).expanduser()


def recordings(folder: Path, others: list[str] | None = None) -> list[str]:
    """Relative paths of the recordings at any depth, sorted. Other files go to ``others``."""

    def refuse(error: OSError) -> None:
        raise error

    found, seen = [], set()
    for parent, children, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # links can form a loop
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(name for name in children if not name.startswith(_CLUTTER))
        inside = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        for name in (name for name in names if not name.startswith(_CLUTTER)):
            if name.lower().endswith(SUFFIXES):
                found.append(inside + name)
            elif others is not None:
                others.append(inside + name)
        if len(found) > MOST_CLIPS:
            raise SoundsceneError(f"{folder} holds over {MOST_CLIPS:,} recordings, the limit.")
    if garbled := [ascii(name) for name in found if name != name.encode(errors="replace").decode()]:
        raise SoundsceneError(f"These names are not valid UTF-8. Rename them:{listing(garbled)}")
    return sorted(found)


def manifest(folder: Path) -> Path | None:
    """The folder's manifest, in any letter case."""
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == MANIFEST), None)


def contents(folder: Path, names: list[str]) -> list[str]:
    """A digest of each file. Files that the system says are untouched are not read again."""
    memo = environment.store() / "digests" / f"{files.digest(str(folder))}.json"
    before = files.read_json(memo) if memo.exists() else {}
    after, digests, settled = {}, [], time.time_ns() - 2 * 10**9
    for name in progress.bar("Reading", names, unit=" files"):
        try:
            status = os.stat(f"{folder}/{name}")
            key = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {name}"
            digests.append(before.get(key) or files.file_digest(folder / name))
        except OSError:
            digests.append("unreadable")  # it is named later, along with any other damaged file
            continue
        if status.st_ctime_ns < settled:  # a younger file could change within one clock tick
            after[key] = digests[-1]
    if after.keys() - before.keys():
        files.write_json(memo, after)
    return digests


def fingerprint(folder: Path) -> str:
    """Changes when a recording or the manifest is added, removed, renamed or edited."""
    names = recordings(folder) + [path.name for path in [manifest(folder)] if path]
    return files.digest([names, contents(folder, names)])
