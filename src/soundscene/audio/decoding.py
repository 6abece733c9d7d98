"""Opening a recording of any format. libsndfile decodes the plain ones, and FFmpeg the rest."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from soundscene.audio import containers
from soundscene.audio.sound import BLOCK, Sound
from soundscene.common.errors import SoundsceneError

_UNKNOWN = 2**48  # libsndfile gives a vast number of frames where it cannot tell
# Only real containers are allowed: FFmpeg would also follow a playlist that is named like one.
_CONTAINERS = "mov,aac,amr,ogg,matroska,asf,caf,mp3,wav,flac,wv,ape"
_SLACK = 0.5  # seconds by which a compressed file may fall short of the length that it states


class _Forward(soundfile.SoundFile):
    def seekable(self) -> bool:
        return False  # or soundfile seeks after each read, which fails where a header overstates


def _pcm_blocks(file: _Forward, doubts: list[str]) -> Iterator[np.ndarray]:
    # numpy turns 16 bits into floats several times faster than libsndfile does.
    count, kind = 0, "int16" if file.subtype == "PCM_16" else "float32"
    # Reading on past the stated end would take a trailing tag for damaged sound.
    while len(block := file.read(min(BLOCK, file.frames - count), kind, always_2d=True)):
        count += len(block)
        yield block * np.float32(2**-15) if kind == "int16" else block
    if file.format == "FLAC" and file.frames == 2 * count:
        doubts.append("its header states twice its length")  # as Frontier Labs recorders write
    elif count < file.frames < _UNKNOWN:
        raise SoundsceneError(f"it is cut off after {count / file.samplerate:.1f} s")


def _blocks_of_24_bits(source: BinaryIO) -> Iterator[np.ndarray]:
    """Field recorders' usual format, which neither library unpacks half as fast."""
    source.seek(0)
    with _Forward(source) as header:  # reading it leaves the file at the first sample
        frames, channels = header.frames, header.channels
    for start in range(0, frames, BLOCK):
        count = min(BLOCK, frames - start) * channels
        raw = np.zeros(1 + 3 * count, np.uint8)
        source.readinto(raw[1:])  # type: ignore[attr-defined]
        # Each sample with the byte before it is an int32, whose lowest byte is then dropped.
        samples = np.ndarray(count, "<i4", raw, strides=3).copy()
        samples >>= 8
        floats = samples.astype(np.float32)
        floats *= 2.0**-23
        yield floats.reshape(-1, channels)


@contextlib.contextmanager
def _through_sndfile(path: Path, source: BinaryIO, signature: bytes) -> Iterator[Sound]:
    name = str(path) if os.name == "nt" else os.fsencode(path)  # a POSIX name need not be text
    try:
        with _Forward(name) as file:
            doubts = containers.check_size(source, file.frames)
            if file.subtype == "PCM_24" and signature in (b"RIFF", b"RF64"):
                blocks = _blocks_of_24_bits(source)
            else:
                blocks = _pcm_blocks(file, doubts)
            seconds = file.frames / file.samplerate if file.frames < _UNKNOWN else None
            yield Sound(file.samplerate, blocks, seconds, doubts)
    except soundfile.LibsndfileError as error:
        raise SoundsceneError(f"it cannot be decoded ({error.error_string.rstrip('.')})") from None


def _stated_seconds(container: Any, stream: Any) -> float | None:
    """The length that a file states, but not one that FFmpeg guessed from the bit rate."""
    kind = container.format.name
    has_length_tag = bool(stream.start_time)  # the tag of an MP3 file also gives its start
    if kind in ("aac", "amr") or (kind == "mp3" and not has_length_tag):
        return None
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1:
        return (container.duration - max(container.start_time or 0, 0)) / 1e6
    return None


def _compressed_blocks(container: Any, stream: Any, doubts: list[str]) -> Iterator[np.ndarray]:
    import av

    rate, stated = stream.codec_context.rate, _stated_seconds(container, stream)
    to_blocks = av.AudioResampler("flt", rate=rate, frame_size=BLOCK)
    sizes: set[int] = set()  # of the packets before the last
    last_size = count = 0

    def converted(frame: Any) -> Iterator[np.ndarray]:
        nonlocal count
        try:
            blocks = to_blocks.resample(frame)
        except ValueError:
            raise SoundsceneError("its rate or channels change part-way. Was it joined?") from None
        for block in blocks:
            count += block.samples
            yield block.to_ndarray().reshape(block.samples, -1)

    is_mp3, failure = container.format.name == "mp3", None
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            if not is_mp3:
                raise
            failure = error  # padding or a tag, unless more sound follows
            continue
        if failure and frames:
            raise failure
        if packet.size:
            sizes.add(last_size)
            last_size = packet.size
        for frame in frames:
            yield from converted(frame)
    yield from converted(None)

    if stated and not failure and count / rate < stated - min(_SLACK, 0.1 + stated / 50):
        raise SoundsceneError(f"it is cut off after {count / rate:.1f} of its {stated:.1f} s")
    # MP3 frames come in a few fixed sizes, so a last one of another size is a fragment.
    if is_mp3 and not sizes & {last_size - 1, last_size, last_size + 1}:
        doubts += [] if stated else ["its last frame is not whole"]


@contextlib.contextmanager
def _through_ffmpeg(path: Path, source: BinaryIO, signature: bytes) -> Iterator[Sound]:
    import av

    doubts = containers.check_ogg(source) if signature == b"OggS" else []
    options = {"format_whitelist": _CONTAINERS}
    source.seek(0)
    try:
        with av.open(source, "r", options=options) as container:
            # An iPhone also writes a spatial track, for which FFmpeg has no decoder.
            tracks = [track for track in container.streams.audio if track.codec_context]
            if not tracks:
                raise SoundsceneError("it has no sound track that can be decoded")
            track: Any = tracks[0]
            blocks = _compressed_blocks(container, track, doubts)
            yield Sound(track.codec_context.rate, blocks, _stated_seconds(container, track), doubts)
    except av.FFmpegError as error:
        raise SoundsceneError(f"it cannot be decoded ({error.strerror})") from None


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Sound]:
    """Open a recording. Errors, also those while reading, give the cause without the name."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise SoundsceneError("it is not an ordinary file")
        source = path.open("rb")
    except OSError as error:
        raise SoundsceneError(f"it cannot be opened ({error.strerror})") from None
    with source:
        if not (signature := source.read(4)):
            raise SoundsceneError("it is empty")
        is_plain = containers.is_pcm_or_flac(signature)
        if signature == b"OggS" and not containers.check_ogg(source):
            # PyAV takes Vorbis a small packet at a time, which threads share badly.
            is_plain = containers.is_one_vorbis_stream(source)
        decode = _through_sndfile if is_plain else _through_ffmpeg
        with decode(path, source, signature) as sound:
            yield sound
