"""Decoding any recording into a stream of mono blocks, so that its length does not matter."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

import numpy as np
import soundfile
import soxr

from soundscene.audio import containers
from soundscene.datasets.folders import FFMPEG
from soundscene.errors import SoundsceneError

RATES = range(2_000, 768_001)
_BLOCK = 1 << 16
_UNKNOWN = 2**48  # libsndfile gives a vast number of frames where it cannot tell
# Only real containers: ffmpeg would also follow a playlist that is named like one.
_CONTAINERS = "mov,aac,amr,ogg,matroska,asf,caf,mp3,wav,flac,wv,ape"


class Sound(NamedTuple):
    rate: int
    blocks: Iterable[np.ndarray]  # float32: (sample, channel)
    seconds: float | None  # as the header says, if it does


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        return False  # or soundfile seeks after each read, which makes MP3 click


def _blocks(file: _Stream, at_the_end: Callable[[], None]) -> Iterator[np.ndarray]:
    count = 0
    while len(block := file.read(_BLOCK, "float32", always_2d=True)):
        count += len(block)
        yield block
    at_the_end()
    if count < file.frames < _UNKNOWN:
        raise SoundsceneError(f"it is cut off after {count / file.samplerate:.1f} s")


def _blocks_of_24_bits(file: _Stream, source: BinaryIO) -> Iterator[np.ndarray]:
    """Field recorders' usual format, faster than by libsndfile's byte-wise loop.

    libsndfile has read the header, and left ``source`` at the first sample.
    """
    for start in range(0, file.frames, _BLOCK):
        count = min(_BLOCK, file.frames - start) * file.channels
        raw = np.zeros(1 + 3 * count, np.uint8)
        source.readinto(raw[1:])  # type: ignore[attr-defined]
        # Each sample with the byte before it is an int32, whose lowest byte is then dropped.
        samples = np.ndarray(count, "<i4", raw, strides=3).copy()
        samples >>= 8
        floats = samples.astype(np.float32)
        floats *= 2.0**-23
        yield floats.reshape(-1, file.channels)


def _decoder(source: IO[bytes]) -> _Stream:
    return _Stream(os.dup(source.fileno()))  # libsndfile closes even what it cannot open


def _piped(source: BinaryIO) -> BinaryIO:
    """A pipe that carries an MP3 file's sound, and closes the file when done.

    Given the file itself, libsndfile guesses the length of an MP3 that does not state it, and
    stops there, which can lose most of a recording.
    """
    outlet, inlet = os.pipe()

    def feed() -> None:
        with contextlib.suppress(BrokenPipeError), source, open(inlet, "wb") as pipe:
            while (start := source.read(10)).startswith(b"ID3"):  # a large tag defeats it too
                source.seek(containers.id3_size(start) - 10, os.SEEK_CUR)
            pipe.write(start)
            shutil.copyfileobj(source, pipe)

    threading.Thread(target=feed, daemon=True).start()
    return open(outlet, "rb")


@contextlib.contextmanager
def _through_sndfile(path: Path) -> Iterator[Sound]:
    with contextlib.ExitStack() as stack:
        source: BinaryIO = stack.enter_context(path.open("rb"))
        file = stack.enter_context(_decoder(source))
        if file.format == "MP3":
            source = stack.enter_context(_piped(path.open("rb")))
            file = stack.enter_context(_decoder(source))
        with path.open("rb") as whole:
            signature = whole.read(4)
            containers.refuse_partial(whole, file.frames)

        def at_the_end() -> None:
            if file.format in ("MP3", "OGG"):  # of several joined, only the first is decoded
                containers.refuse_leftover(source)

        seconds = file.frames / file.samplerate if file.frames < _UNKNOWN else None
        blocks = _blocks(file, at_the_end)
        if file.subtype == "PCM_24" and signature in (b"RIFF", b"RF64"):
            blocks = _blocks_of_24_bits(file, source)
        yield Sound(file.samplerate, blocks, seconds)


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

        def at_the_end() -> None:
            if ffmpeg.wait() or log.tell():
                log.seek(0)
                cause = log.readline().decode(errors="replace").rpartition("] ")[2].strip()
                raise SoundsceneError(f"ffmpeg cannot decode it ({cause})")

        assert ffmpeg.stdout is not None
        try:
            file = _decoder(ffmpeg.stdout)
        except soundfile.LibsndfileError:
            ffmpeg.stdout.close()
            at_the_end()
            raise
        with file:
            yield Sound(file.samplerate, _blocks(file, at_the_end), None)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Sound]:
    """Open a recording. Errors, also those while reading, give the cause without the name."""
    decoding = _through_ffmpeg if path.suffix.lower() in FFMPEG else _through_sndfile
    try:
        if not path.stat().st_size:
            raise SoundsceneError("it is empty")
        with decoding(path) as sound:
            yield sound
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
