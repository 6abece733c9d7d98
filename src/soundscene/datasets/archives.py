"""Downloading and unpacking the archives of a public dataset, once for all experiments."""

import csv
import hashlib
import shutil
import time
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from filelock import FileLock

from soundscene import environment, progress
from soundscene.errors import SoundsceneError, listing

LIST = Path(__file__).with_suffix(".csv")
ATTEMPTS = 5  # in a row that bring no new byte
FIRST_PAUSE = 1.0  # seconds; it doubles each time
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


def _download(archive: Archive, part: Path) -> None:
    """Append the rest of the archive to ``part``. Raises ConnectionError when out of attempts."""
    import requests

    failures = most = 0
    part.touch()
    while True:
        have = part.stat().st_size
        headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
        try:
            with requests.get(archive.url, headers=headers, stream=True, timeout=60) as response:
                if response.status_code == 416:  # nothing is left
                    return
                if 400 <= response.status_code < 500 and response.status_code not in (408, 429):
                    raise ConnectionError(f"HTTP {response.status_code}")
                response.raise_for_status()
                have = have if response.status_code == 206 else 0  # the host may ignore the range
                meter = progress.bar(
                    archive.name[-30:], total=archive.size, initial=have, unit="B", unit_scale=True
                )
                with meter, part.open("ab" if have else "wb") as file:
                    for chunk in response.iter_content(1 << 16):
                        meter.update(file.write(chunk))
                return
        except requests.RequestException as error:
            failures = 1 if part.stat().st_size > most else failures + 1
            most = max(most, part.stat().st_size)
            if failures == ATTEMPTS:
                raise ConnectionError(type(error).__name__) from None
            time.sleep(FIRST_PAUSE * 2 ** (failures - 1))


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


def home(dataset: str) -> Path:
    return environment.store() / "datasets" / dataset


def provide(dataset: str, terms: str) -> Path:
    """The unpacked dataset. Its folder gets its name only when it is whole."""
    shelf, folder = environment.store() / "archives", home(dataset)
    unfinished = folder.with_suffix(".part")
    shelf.mkdir(parents=True, exist_ok=True)
    with FileLock(environment.store() / "locks" / dataset):
        if folder.exists():
            return folder
        unfinished.mkdir(parents=True, exist_ok=True)
        wanted = [a for a in listed(dataset) if not (unfinished / f".{a.name}").exists()]
        present = {a: sum(p.stat().st_size for p in shelf.glob(f"{a.name}*")) for a in wanted}
        to_fetch = sum(max(a.size - present[a], 0) for a in wanted)
        needed, free = to_fetch + _GROWTH * sum(a.size for a in wanted), shutil.disk_usage(shelf)[2]
        progress.say(f"{dataset}: {to_fetch / 1e9:.1f} GB to download. Licence: {terms}.")
        if needed > free:
            raise SoundsceneError(
                f"{dataset} needs {needed / 1e9:.1f} GB in {environment.store()}, which has "
                f"{free / 1e9:.1f} GB free. Make room, or set SOUNDSCENE_STORE to another disk."
            )
        for number, archive in enumerate(wanted):
            _unpack(_obtain(archive, shelf, wanted[number:]), unfinished)
            (unfinished / f".{archive.name}").touch()
        return unfinished.replace(folder)
