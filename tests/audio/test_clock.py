"""When a recording began."""

import struct
from datetime import datetime

import pytest
import soundfile

from projects import save, scene
from soundscene import SoundsceneError
from soundscene.audio import clock


def start_of(path):
    found = clock.start(path)
    return found and found.isoformat()


def with_chunk(path, ident, content, **options):
    wav = save(path, scene("low", 0.1), **options).read_bytes()
    wav += ident + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)
    path.write_bytes(b"RIFF" + struct.pack("<I", len(wav) - 8) + wav[8:])
    return path


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20250501_063000.WAV", "2025-05-01T06:30:00+00:00"),
        ("24F319055FDF2F5B_20250501_063000T.WAV", "2025-05-01T06:30:00+00:00"),
        ("5AFCA1B0.WAV", "2018-05-16T21:25:04+00:00"),
        ("SMA01234_20250501_063000.wav", "2025-05-01T06:30:00"),
        ("S4A20191_20250501_063000_000.wav", "2025-05-01T06:30:00"),
        ("POND__0__20250501$063000.wav", "2025-05-01T06:30:00"),
        ("20250501_063000.m4a", "2025-05-01T06:30:00"),
        ("20250501T063000+1000_REC.flac", "2025-05-01T06:30:00+10:00"),
        ("pond 2025-05-01T06-30-00Z.wav", "2025-05-01T06:30:00+00:00"),
        ("2025-05-01T06:30:00-03:30.wav", "2025-05-01T06:30:00-03:30"),
        ("2025-05-01 06.30.00-01.wav", "2025-05-01T06:30:00"),
        ("2025-05-01_06-30-00_Zoo.wav", "2025-05-01T06:30:00"),
        ("20251301_063000.wav", None),
        ("19700101_000010.WAV", None),
        ("60000001.WAV", None),
        ("walk 2025-05-01.wav", None),
    ],
)
def test_names(name, expected, tmp_path):
    assert start_of(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("zone", "offset"),
    [("", "+00:00"), ("(UTC) ", "+00:00"), ("(UTC+2) ", "+02:00"), ("(UTC-3:30) ", "-03:30")],
)
def test_an_audiomoths_header_beats_its_name(zone, offset, tmp_path):
    with soundfile.SoundFile(path := tmp_path / "20250501_063000.WAV", "w", 8000, 1) as file:
        file.comment = f"Recorded at 06:30:00 01/05/2025 {zone}by AudioMoth 24F319055FDF2F5B at"
        file.write(scene("low", 0.1))
    assert start_of(path) == f"2025-05-01T06:30:00{offset}"


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        ("2025-05-01T06:30:00", "2025-05-01T06:30:00"),
        ("2025-05-01 06:30:00-5:00", "2025-05-01T06:30:00-05:00"),
        ("2025-05-01T06:30:00.250Z", "2025-05-01T06:30:00.250000+00:00"),
    ],
)
def test_guano(stamp, expected, tmp_path):
    text = f"GUANO|Version: 1.0\nTimestamp: {stamp}\nMake: x".encode()
    assert start_of(with_chunk(tmp_path / "a.wav", b"guan", text, subtype="FLOAT")) == expected


def test_broadcast_wave_takes_a_zone_from_its_name(tmp_path):
    bext = (b"\0" * 320 + b"2025:05:0106-30-00").ljust(602, b"\0")
    assert start_of(with_chunk(tmp_path / "a.wav", b"bext", bext)) == "2025-05-01T06:30:00"
    named = with_chunk(tmp_path / "20250501T063000+0200.wav", b"bext", bext)
    assert start_of(named) == "2025-05-01T06:30:00+02:00"


def test_a_damaged_header_and_a_date_on_disk_give_no_time(tmp_path):
    whole = with_chunk(tmp_path / "a.wav", b"junk", b"12").read_bytes()
    for length in (0, 3, 10, 30, len(whole)):
        (tmp_path / "a.wav").write_bytes(whole[:length])
        assert start_of(tmp_path / "a.wav") is None


def test_seconds_stay_real_across_summer_time():
    later = clock.later(datetime(2025, 3, 30, 2, 30), 3600, clock.zone("europe/helsinki"))
    assert later.isoformat() == "2025-03-30T04:30:00+03:00"


def test_zones():
    assert str(clock.zone("-05:00")) == str(clock.zone("UTC-5")) == "UTC-05:00"
    with pytest.raises(SoundsceneError, match="Did you mean europe/helsinki"):
        clock.zone("Europe/Helsingi")
