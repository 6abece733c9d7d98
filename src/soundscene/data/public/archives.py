"""Downloading and unpacking the archives of a public dataset, once for all experiments."""

import csv
import hashlib
import importlib.metadata
import shutil
import time
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from soundscene.common import progress
from soundscene.common.errors import SoundsceneError, listing

if TYPE_CHECKING:
    import requests

LIST = Path(__file__).with_suffix(".csv")
ATTEMPTS = 10  # in a row that bring no new byte
FIRST_PAUSE = 1.0  # seconds; it doubles each time, so the attempts span over eight minutes
LONGEST_PAUSE = 3600  # seconds that a host may ask for
_GROWTH = 1.6  # unpacked size over packed size, generously


class Archive(NamedTuple):
    """A row of archives.csv."""

    name: str
    size: int  # for progress and disk estimates only: some published sizes are stale
    md5: str  # empty where none is published
    member: str  # if given, the MD5 is this file's, as the host rebuilds the archive around it
    url: str


def listed(dataset: str) -> list[Archive]:
    with LIST.open() as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] == dataset]
    for row in rows:
        row["url"] += row["name"] if row["url"].endswith("/") else ""
    return [Archive(r["name"], int(r["size"]), r["md5"], r["member"], r["url"]) for r in rows]


def _intact(archive: Archive, path: Path) -> bool:
    try:
        if archive.member:
            with zipfile.ZipFile(path) as packed:
                names = [name for name in packed.namelist() if name.endswith(archive.member)]
                return [hashlib.md5(packed.read(n)).hexdigest() for n in names] == [archive.md5]
        if archive.md5:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "md5").hexdigest() == archive.md5
    except (zipfile.BadZipFile, zlib.error):
        return False
    # Without a checksum, a zip still has those of its members, which unpacking verifies.
    is_zip = archive.name.endswith(".zip")
    return zipfile.is_zipfile(path) if is_zip else path.stat().st_size == archive.size


def _request_rest(archive: Archive, part: Path) -> None:
    """Ask once for the bytes that ``part`` lacks, and append what comes."""
    import requests

    have = part.stat().st_size
    headers = {
        "Range": f"bytes={have}-",
        "Accept-Encoding": "identity",
        # Zenodo refuses the name that requests gives by default.
        "User-Agent": f"soundscene/{importlib.metadata.version('soundscene')}",
    }
    with requests.get(archive.url, headers=headers, stream=True, timeout=60) as response:
        if response.status_code == 416:  # nothing is left
            return
        response.raise_for_status()
        if response.status_code != 206:  # the host ignored the range
            have = 0
        meter = progress.bar(
            archive.name[-30:], total=archive.size, initial=have, unit="B", unit_scale=True
        )
        with meter, part.open("ab" if have else "wb") as file:
            for chunk in response.iter_content(1 << 16):
                meter.update(file.write(chunk))


def _asked_pause(response: "requests.Response | None") -> float | None:
    """The seconds that a response's Retry-After asks for, as a number or as a date."""
    import urllib3

    if response is None or "Retry-After" not in response.headers:
        return None
    try:
        return urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
    except urllib3.exceptions.InvalidHeader:
        return None


def _download(archive: Archive, part: Path) -> None:
    """Append the rest of the archive to ``part``. Raises ConnectionError when out of attempts."""
    import requests

    failures = most_bytes = 0
    part.touch()
    while True:
        try:
            return _request_rest(archive, part)
        except requests.RequestException as error:
            status = 0 if error.response is None else error.response.status_code
            cause = f"HTTP {status}" if status else type(error).__name__
            asked = _asked_pause(error.response)
        made_progress = part.stat().st_size > most_bytes
        most_bytes = max(most_bytes, part.stat().st_size)
        failures = 1 if made_progress else failures + 1

        is_final = 400 <= status < 500 and status not in (408, 429) and asked is None
        pause = max(asked or 0, FIRST_PAUSE * 2 ** (failures - 1))
        if pause > LONGEST_PAUSE:
            raise ConnectionError(f"{cause}; the host asks to wait {pause / 3600:.1f} hours")
        if is_final or failures == ATTEMPTS:
            raise ConnectionError(cause)
        if pause >= 4:
            progress.say(f"{archive.name}: {cause}. Trying again in {pause:.0f} s.")
        time.sleep(pause)


def _obtain(archive: Archive, shelf: Path, wanted: list[Archive]) -> Path:
    path, part = shelf / archive.name, shelf / f"{archive.name}.part"
    if path.exists():
        if not _intact(archive, path):
            raise SoundsceneError(f"{path} fails its checksum. Remove it to download it afresh.")
        return path
    try:
        _download(archive, part)
    except ConnectionError as error:
        missing = [f"{a.name} from {a.url}" for a in wanted if not (shelf / a.name).exists()]
        raise SoundsceneError(
            f"Could not download {archive.name} ({error}). Run again to resume, or fetch these "
            f"files yourself and put them in {shelf}:{listing(missing, most=None)}"
        ) from None
    if not _intact(archive, part):
        part.unlink()
        raise SoundsceneError(f"{archive.url} failed its checksum. Run again to fetch it afresh.")
    return part.replace(path)


def _unpack(path: Path, folder: Path) -> None:
    if path.suffix != ".zip":
        shutil.copyfile(path, folder / path.name)
        return
    try:
        with zipfile.ZipFile(path) as packed:
            for name in packed.namelist():
                if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                    raise SoundsceneError(f"{path} would unpack {name!r} outside its folder.")
            for name in progress.bar("Unpacking", packed.namelist(), unit=" files"):
                packed.extract(name, folder)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise SoundsceneError(f"{path} is damaged ({error}). Remove it and run again.") from None


def home(dataset: str, store: Path) -> Path:
    return store / "datasets" / dataset


def _announce(dataset: str, terms: str, wanted: list[Archive], shelf: Path) -> None:
    """Say what is about to be fetched, and refuse if the disk cannot hold it."""
    to_fetch = 0
    for archive in wanted:
        present = sum(path.stat().st_size for path in shelf.glob(f"{archive.name}*"))
        to_fetch += max(archive.size - present, 0)
    progress.say(f"{dataset}: {to_fetch / 1e9:.1f} GB to download. Licence: {terms}.")
    needed = to_fetch + _GROWTH * sum(archive.size for archive in wanted)
    _, _, free = shutil.disk_usage(shelf)
    if needed > free:
        raise SoundsceneError(
            f"{dataset} needs {needed / 1e9:.1f} GB in {shelf.parent}, which has "
            f"{free / 1e9:.1f} GB free. Make room, or set SOUNDSCENE_STORE to another disk."
        )


def provide(dataset: str, terms: str, store: Path) -> Path:
    """The unpacked dataset. Its folder gets its name only when it is whole."""
    shelf, folder = store / "archives", home(dataset, store)
    unfinished = folder.with_suffix(".part")
    shelf.mkdir(parents=True, exist_ok=True)
    with FileLock(store / "locks" / dataset):
        if folder.exists():
            return folder
        unfinished.mkdir(parents=True, exist_ok=True)
        wanted = [a for a in listed(dataset) if not (unfinished / f".{a.name}").exists()]
        _announce(dataset, terms, wanted, shelf)
        for number, archive in enumerate(wanted):
            _unpack(_obtain(archive, shelf, wanted[number:]), unfinished)
            (unfinished / f".{archive.name}").touch()
        return unfinished.replace(folder)
