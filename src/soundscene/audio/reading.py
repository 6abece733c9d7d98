"""Decoding any recording into a stream of mono blocks, so that its length does not matter."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from soundscene.datasets.folders import FFMPEG
from soundscene.errors import SoundsceneError

RATES = range(2_000, 768_001)
_BLOCK = 1 << 16
# Only real containers: ffmpeg would also follow a playlist that is named like one.
_CONTAINERS = "mov,aac,amr,ogg,matroska,asf,caf,mp3,wav,flac"


class Sound(NamedTuple):
    rate: int
    blocks: Iterable[np.ndarray]  # float32: (sample, channel)
    seconds: float | None  # as the header says, if it does


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        return False  # or soundfile seeks after each read, which makes MP3 click


def _blocks(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
    while len(block := file.read(_BLOCK, "float32", always_2d=True)):
        yield block


def _checked_to_the_end(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
    """libsndfile reads what there is of a cut-off file, and only notes the loss in its log."""
    count = 0
    for block in _blocks(file):
        count += len(block)
        yield block
    log = file.extra_info
    sizes = re.findall(r"(?:data|riff|SSND|Data Size) *: (\d+) \(should be (\d+)\)", log)
    # A program that writes to a pipe cannot know the size, and claims about 2 or 4 GB.
    promised = [(int(said), int(real)) for said, real in sizes if not 0 < -int(said) % 2**31 < 9000]
    if (
        any(said > real + 1 for said, real in promised)
        or count < file.frames < 2**62
        or re.search("lacks an end-of-stream|without an End-Of-Stream|truncated|not match", log)
    ):
        raise SoundsceneError(f"it is cut off after {count / file.samplerate:.1f} s")


def _piped(path: Path) -> int:
    """A pipe that carries an MP3 file's sound.

    Given the file itself, libsndfile guesses the length of an MP3 that does not state it, and
    stops there, which can lose most of a recording.
    """
    source, (outlet, inlet) = path.open("rb"), os.pipe()
    while (tag := source.read(10)).startswith(b"ID3"):  # a large one is too much for a pipe
        source.seek(sum(byte << 7 * n for n, byte in enumerate(tag[:5:-1])), os.SEEK_CUR)
    source.seek(-len(tag), os.SEEK_CUR)

    def feed() -> None:
        with contextlib.suppress(BrokenPipeError), source, open(inlet, "wb") as pipe:
            shutil.copyfileobj(source, pipe)

    threading.Thread(target=feed, daemon=True).start()
    return outlet


@contextlib.contextmanager
def _through_ffmpeg(path: Path) -> Iterator[Sound]:
    if not shutil.which("ffmpeg"):
        raise SoundsceneError(f"install ffmpeg to read {path.suffix.lower()} files")
    command = ["ffmpeg", "-nostdin", "-v", "error", "-xerror", "-format_whitelist", _CONTAINERS]
    command += ["-i", f"file:{path}", "-map", "0:a:0", "-c:a", "pcm_f32be", "-f", "au", "-"]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, bufsize=0) as ffmpeg,
    ):
        assert ffmpeg.stdout is not None
        # libsndfile closes what it cannot open, so it gets a descriptor of its own.
        pipe = os.dup(ffmpeg.stdout.fileno())
        with contextlib.suppress(soundfile.LibsndfileError), _Stream(pipe) as file:
            yield Sound(file.samplerate, _blocks(file), None)
        if ffmpeg.wait() or log.tell():
            log.seek(0)
            cause = log.readline().decode(errors="replace").rpartition("] ")[2].strip()
            raise SoundsceneError(f"ffmpeg cannot decode it ({cause})")


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Sound]:
    """Open a recording. Errors, also those while reading, give the cause without the name."""
    try:
        if not path.stat().st_size:
            raise SoundsceneError("it is empty")
        if path.suffix.lower() in FFMPEG:
            with _through_ffmpeg(path) as sound:
                yield sound
        else:
            if (file := _Stream(path)).format == "MP3":
                file.close()
                file = _Stream(_piped(path))
            with file:
                seconds = file.frames / file.samplerate if file.frames < 2**62 else None
                yield Sound(file.samplerate, _checked_to_the_end(file), seconds)
    except soundfile.LibsndfileError as error:
        raise SoundsceneError(f"it cannot be decoded ({error.error_string.rstrip('.')})") from None
    except (FileNotFoundError, PermissionError) as error:
        raise SoundsceneError(f"it cannot be opened ({error.strerror})") from None


def from_array(samples: np.ndarray, rate: float) -> Sound:
    """Samples as soundfile, librosa or scipy give them: the shorter axis is the channel."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi" or samples.dtype == np.int64:
        raise SoundsceneError(
            f"audio must be floats, int16 or int32 on one or two axes, not {samples.dtype} of "
            f"shape {samples.shape}"
        )
    samples = np.atleast_2d(samples)
    samples = samples.T if len(samples) < samples.shape[1] else samples
    scale = np.float32(-1 / np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1)
    starts = range(0, len(samples) if samples.size else 0, _BLOCK)
    blocks = (samples[start : start + _BLOCK].astype(np.float32) * scale for start in starts)
    return Sound(round(rate), blocks, None)


def mono(sound: Sound) -> Iterator[np.ndarray]:
    """The mean of the channels. Refuses sound that would give no finite features."""
    if sound.rate not in RATES:
        raise SoundsceneError(f"its rate, {sound.rate} Hz, is outside {RATES[0]} to {RATES[-1]}")
    block = None
    for block in sound.blocks:
        with np.errstate(invalid="ignore", over="ignore"):
            mean = block @ np.full(block.shape[1], 1 / block.shape[1], np.float32)
        if not np.abs(mean).max() < 1e10:
            raise SoundsceneError("it holds samples that are infinite, huge or not a number")
        yield mean
    if block is None:
        raise SoundsceneError("it holds no samples")


def resampled(blocks: Iterable[np.ndarray], rate: int, target: int) -> Iterator[np.ndarray]:
    if rate == target:
        yield from blocks
        return
    stream = soxr.ResampleStream(rate, target, 1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
