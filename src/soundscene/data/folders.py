"""Finding the recordings in a folder."""

import collections
import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from soundscene.audio.formats import SUFFIXES
from soundscene.common.errors import SoundsceneError

MOST_CLIPS = 2_000_000
#: Hidden files, and what operating systems and Excel leave behind.
_CLUTTER = (
    *(".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX", "@eaDir"),
    *("$RECYCLE.BIN", "System Volume Information", "lost+found"),
)


@dataclass
class Contents:
    """What a folder holds at any depth, by relative paths with forward slashes."""

    recordings: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # folders and links, with the cause
    aliases: dict[str, str] = field(default_factory=dict)  # links to folders found by another path
    linked: set[str] = field(default_factory=set)  # links to folders that were followed


def loosely(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def scan(folder: Path) -> Contents:
    """List ``folder``. Links are followed last, so a subfolder is found under its own name."""
    contents, visited = Contents(), dict[str, str]()
    real_folders, links = collections.deque([""]), collections.deque[str]()
    while real_folders or links:
        is_link = not real_folders
        inside = (real_folders or links).popleft()
        first_path = visited.setdefault(os.path.realpath(folder / inside), inside)
        if first_path != inside:
            contents.aliases[inside] = first_path
            continue
        if is_link:
            contents.linked.add(inside)
        try:
            entries = sorted(os.scandir(folder / inside), key=lambda entry: entry.name)
        except OSError as error:
            contents.unreadable[inside or "."] = f"it cannot be opened ({error.strerror})"
            continue
        for entry in entries:
            name = f"{inside}/{entry.name}" if inside else entry.name
            if entry.name.startswith(_CLUTTER):
                continue
            if entry.is_symlink() and not os.path.exists(entry):
                contents.unreadable[name] = "it is a link that leads nowhere"
            elif entry.is_dir():
                (links if entry.is_symlink() else real_folders).append(name)
            elif name.lower().endswith(SUFFIXES):
                contents.recordings.append(name)
            else:
                contents.others.append(name)
        if len(contents.recordings) > MOST_CLIPS:
            raise SoundsceneError(f"{folder} holds over {MOST_CLIPS:,} recordings, the limit.")
    contents.recordings.sort()
    return contents
