"""When a recording began, from its metadata or its name. Its date on disk says nothing."""

import contextlib
import re
import struct
import zoneinfo
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

from soundscene.common.errors import SoundsceneError, suggest

_OFFSET = r"(?P<sign>[+-])(?P<hours>[01]?\d)(?:[:-]?(?P<minutes>[0-5]\d))?"
#: A date and a time, in ISO 8601's order, with any of the separators that file names have.
_STAMP = (
    r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)[-_T $]?"
    r"(?P<hour>\d\d)[-_.:]?(?P<minute>\d\d)[-_.:]?(?P<second>\d\d)(?P<fraction>\.\d+)?(?!\d)"
)
_IN_METADATA = re.compile(rf"{_STAMP} ?(?:(?P<utc>Z)|{_OFFSET})?")
# In a name, "-01" is more often a take's number than a zone, so a zone needs its minutes.
_WITH_MINUTES = r"(?=[+-][01]\d[:-]?(?:00|30|45)(?!\d))"
_IN_A_NAME = re.compile(
    rf"{_STAMP}(?:[ _]?(?P<utc>Z|UTC)(?![A-Za-z]))?(?:{_WITH_MINUTES}{_OFFSET})?"
)
_AUDIOMOTH_COMMENT = re.compile(
    r"Recorded at (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?P<fraction>\.\d+)? "
    rf"(?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{{4}})(?P<utc> )(?:\(UTC(?:{_OFFSET})?\))?"
)
#: The date and time alone, or after the device's number. T marks a triggered recording.
_AUDIOMOTH_NAME = re.compile(r"(?:[0-9A-F]{16}_)?\d{8}_\d{6}T?\.(?:wav|flac)", re.IGNORECASE)
#: Its first firmware wrote the seconds since 1970 in hexadecimal. These are from 2016 to 2029.
_OLD_AUDIOMOTH_NAME = re.compile(r"(5[7-9A-F]|6[0-9A-F])[0-9A-F]{6}\.WAV")
_BEXT_DATE, _BEXT_TIME = slice(320, 330), slice(330, 338)  # bytes, by EBU Tech 3285


def _offset(found: re.Match[str]) -> timezone:
    size = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    return timezone(-size if found["sign"] == "-" else size)


def zone(name: str) -> tzinfo:
    """From a name such as Europe/Helsinki, or an offset such as +02:00 or UTC-3."""
    if found := re.fullmatch(f"(?:UTC|GMT)?{_OFFSET}", name.strip(), re.IGNORECASE):
        return _offset(found)
    known = {key.lower(): key for key in zoneinfo.available_timezones()}
    if (key := name.strip().lower().replace(" ", "_")) in known:
        return zoneinfo.ZoneInfo(known[key])
    hint = suggest(key, known)
    hint = hint if hint.startswith("Did") else "Give one like Europe/Helsinki, UTC or +02:00."
    raise SoundsceneError(f"There is no time zone {name}. {hint}")


def _time(found: re.Match[str] | None) -> datetime | None:
    if not found:
        return None
    stated = _offset(found) if found["sign"] else UTC if found["utc"] else None
    fields = (int(found[name]) for name in ("year", "month", "day", "hour", "minute", "second"))
    try:
        time = datetime(*fields, tzinfo=stated)  # type: ignore[misc, arg-type]
    except ValueError:
        return None
    # A recorder whose clock was never set counts from 1970.
    return time + timedelta(seconds=float(found["fraction"] or 0)) if time.year > 1970 else None


def _chunks(path: Path) -> dict[bytes, bytes]:
    """A WAV file's GUANO and Broadcast Wave chunks."""
    from wavinfo import riff_parser

    # wavinfo meets a header that is cut off, or is no WAV's, with any of these.
    faults = (OSError, EOFError, AssertionError, AttributeError, KeyError, struct.error)
    with contextlib.suppress(*faults), path.open("rb") as file:
        chunks = riff_parser.parse_chunk(file).children
        wanted = [chunk for chunk in chunks if getattr(chunk, "ident", "") in (b"guan", b"bext")]
        return {chunk.ident: chunk.read_data(file) for chunk in wanted}
    return {}


def _comment(path: Path) -> str:
    import soundfile

    with contextlib.suppress(OSError, soundfile.LibsndfileError), path.open("rb") as file:
        return soundfile.SoundFile(file).comment
    return ""


def _in_metadata(path: Path) -> Iterator[datetime | None]:
    if path.suffix.lower() not in (".wav", ".wave", ".bwf", ".rf64", ".flac"):
        return
    yield _time(_AUDIOMOTH_COMMENT.search(_comment(path)))
    chunks = {ident: content.decode("latin-1") for ident, content in _chunks(path).items()}
    for stamp in re.findall(r"^\s*Timestamp\s*:(.*)", chunks.get(b"guan", ""), re.MULTILINE):
        yield _time(_IN_METADATA.search(stamp))
    if bext := chunks.get(b"bext"):
        yield _time(_IN_METADATA.search(f"{bext[_BEXT_DATE]} {bext[_BEXT_TIME]}"))


def _in_name(name: str) -> datetime | None:
    if _OLD_AUDIOMOTH_NAME.fullmatch(name) and not name[:8].isdecimal():
        return datetime.fromtimestamp(int(name[:8], 16), UTC)
    # A prefix of digits, such as a serial number, can look like the start of a stamp.
    candidates = (_time(_IN_A_NAME.match(name, start)) for start in range(len(name)))
    time = next(filter(None, candidates), None)
    return time.replace(tzinfo=UTC) if time and _AUDIOMOTH_NAME.fullmatch(name) else time


def start(path: Path) -> datetime | None:
    """The time has no zone if the recording states none. Metadata beats the name."""
    stated, named = next(filter(None, _in_metadata(path)), None), _in_name(path.name)
    # Broadcast Wave has no place for a zone, so such recorders put it in the name.
    if stated and named and stated == named.replace(tzinfo=None):
        return stated if _AUDIOMOTH_NAME.fullmatch(path.name) else named
    return stated or named


def later(time: datetime, seconds: float, shown_in: tzinfo | None) -> datetime:
    """So many real seconds after ``time``. One without a zone is read in ``shown_in``."""
    stated = time.tzinfo or shown_in
    if stated is None:
        return time + timedelta(seconds=seconds)
    # Adding in UTC keeps the seconds real across a change to summer time.
    moved = time.replace(tzinfo=stated).astimezone(UTC) + timedelta(seconds=seconds)
    return moved.astimezone(shown_in or stated)
