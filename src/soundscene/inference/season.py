"""A folder of results, one for each recording, that a later run goes on with."""

import contextlib
import json
import os
import threading
from pathlib import Path
from typing import Any, NamedTuple, Self

import filelock
import xxhash

from soundscene.common import files
from soundscene.common.errors import SoundsceneError

_ABOUT, _JOURNAL, _LOCK = (f".soundscene/{name}" for name in ("about.json", "done.jsonl", "lock"))
_ENDS = 1 << 16  # bytes


class _Note(NamedTuple):
    """What the journal knows of one result."""

    recording: str  # its `state`
    result: str  # a digest


_BEGUN = _Note("", "")


def _absolute(path: Path) -> Path:
    """Links are not followed, so that results mirror the folders as the user sees them."""
    return Path(os.path.abspath(path))


def _root(paths: list[Path]) -> Path:
    """The folder whose layout the results mirror. A relative path to a file is kept as typed."""
    if all(not p.is_dir() and not p.anchor and ".." not in p.parts for p in paths):
        return Path.cwd()
    folders = [_absolute(path if path.is_dir() else path.parent) for path in paths]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        raise SoundsceneError("With --out, all recordings must be on one drive.") from None


def state(recording: Path) -> str:
    """Changes when a recording does. Reading all of a season again would take hours."""
    try:
        status = recording.stat()
        with recording.open("rb") as file:
            start = file.read(_ENDS)
            file.seek(max(status.st_size - _ENDS, 0))
            ends = xxhash.xxh3_64_hexdigest(start + file.read(_ENDS))
    except OSError:
        return "unreadable"
    return f"{status.st_size} {status.st_mtime_ns} {ends}"


class Season(contextlib.ExitStack):
    """The folder ``out``, for results of ``paths`` that are made with these ``settings``.

    Use it in a ``with`` block, during which no other run can write there.
    """

    def __init__(self, out: Path, paths: list[Path], settings: dict[str, Any], ending: str) -> None:
        super().__init__()
        self.out, self.ending, self.root = out, ending, _root(paths)
        self._paths, self._settings, self._writing = paths, settings, threading.Lock()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as opening:
            try:
                opening.enter_context(filelock.FileLock(self.out / _LOCK, timeout=0))
            except filelock.Timeout:
                raise SoundsceneError(f"Another run is writing to {self.out}.") from None
            self._notes = self._read_journal()
            if (self.out / _ABOUT).exists():
                self._go_on_from(files.read_json(self.out / _ABOUT))
            about = {"settings": self._settings, "ending": self.ending, "root": str(self.root)}
            files.write_text(self.out / _ABOUT, json.dumps(about, indent=2))
            self.push(opening.pop_all())
        return self

    def _go_on_from(self, about: dict[str, Any]) -> None:
        if not any((self.out / f"{key}{about['ending']}").exists() for key in self._notes):
            self._notes.clear()  # there is no result that a new one could be mixed with
            files.write_text(self.out / _JOURNAL, "")
            return
        theirs = about["settings"]
        if differing := [key for key, value in self._settings.items() if value != theirs.get(key)]:
            raise SoundsceneError(
                f"{self.out} holds results of another {' and '.join(differing)}, and they would "
                "be mixed with these. Name a new folder, or delete that one."
            )
        root = Path(about["root"])
        if all(_absolute(path).is_relative_to(root) for path in self._paths):
            self.root = root
        elif root.exists():  # or else the recordings have been moved
            raise SoundsceneError(
                f"{self.out} mirrors {root}, and these recordings lie elsewhere. Name a new "
                "folder. To keep several sites in one, give the folder that holds them all."
            )

    def _read_journal(self) -> dict[str, _Note]:
        journal = self.out / _JOURNAL
        text = journal.read_text("ascii") if journal.exists() else ""
        whole, _, _ = text.rpartition("\n")  # a crash can leave part of a line
        notes = {key: _Note(*note) for key, note in map(json.loads, whole.splitlines())}
        files.write_text(journal, "".join(f"{json.dumps(entry)}\n" for entry in notes.items()))
        return notes

    def _key(self, recording: Path) -> str:
        return _absolute(recording).relative_to(self.root).as_posix()

    def _note(self, recording: Path, note: _Note) -> None:
        with self._writing, (self.out / _JOURNAL).open("a", encoding="ascii") as journal:
            journal.write(f"{json.dumps([self._key(recording), note])}\n")

    def result(self, recording: Path) -> Path:
        return self.out / f"{self._key(recording)}{self.ending}"

    def is_done(self, recording: Path) -> bool:
        note = self._notes.get(self._key(recording), _BEGUN)
        return self.result(recording).exists() and note.recording == state(recording)

    def begin(self, recording: Path) -> None:
        """Remove any outdated result, which must not outlive a failure."""
        result, note = self.result(recording), self._notes.get(self._key(recording))
        # Labels that were corrected by ear are worth far more than a new result.
        if (
            result.exists()
            and note != _BEGUN
            and (not note or note.result != files.file_digest(result))
        ):
            raise SoundsceneError(
                f"{recording}: {result} is in the way, and is not as this command wrote it. "
                "Move it away."
            )
        self._note(recording, _BEGUN)
        result.unlink(missing_ok=True)

    def finish(self, recording: Path, state_before: str, text: str) -> None:
        result = self.result(recording)
        files.write_bytes(result, text.encode(errors="backslashreplace"))
        self._note(recording, _Note(state_before, files.file_digest(result)))
