"""Telling a whole file from a cut-off one. Decoders read what there is, and do not say."""

import os
import struct
from typing import BinaryIO

from soundscene.common.errors import SoundsceneError

#: For each kind of header: the fields that add up to the file's size, and what they leave out.
_SIZES = {
    b"RIFF": ("<4xI", 8),
    b"RIFX": (">4xI", 8),
    b"FORM": (">4xI", 8),
    b"RF64": ("<20xQ", 8),
    b"riff": ("<16xQ", 0),
    b".snd": (">4xII", 0),
}
#: A program that writes to a pipe cannot know the size, and claims one of these, plus its header.
#: They are those of SoX for AIFF, GStreamer, SoX for WAV, arecord and LAME, and ffmpeg.
_PLACEHOLDERS = (0x7F00_0000, 0x7FFF_0000, 0x7FFF_F000, 2**31, 2**32, 2**64)
_LONGEST_HEADER = 128
_SLOPPY = 64  # bytes by which writers miscount
_SMALL_OGG = 8 << 20  # bytes
_LONGEST_OGG_PAGE = 65_307


def is_pcm_or_flac(signature: bytes) -> bool:
    """Whether a file's first four bytes are those of WAV, AIFF, AU, FLAC or their kin."""
    return signature in _SIZES or signature == b"fLaC"


def is_one_vorbis_stream(file: BinaryIO) -> bool:
    """Whether an Ogg file is plain Vorbis, with one start and one end, and small enough to tell."""
    file.seek(0)
    content = file.read(_SMALL_OGG + 1)
    starts, ends = (
        content.count(b"OggS\0\2"),
        content.count(b"OggS\0\4") + content.count(b"OggS\0\5"),
    )
    return len(content) <= _SMALL_OGG and b"\1vorbis" in content[:64] and starts == ends == 1


def _refuse_leftover(rest: BinaryIO) -> None:
    """Whatever follows the sound may be a tag or padding, but not more sound."""
    following = rest.read(1 << 20)
    if following.startswith(b"ID3"):
        # A tag states its size in bytes 6 to 9, seven bits to a byte.
        size = sum(byte << 7 * place for place, byte in enumerate(following[9:5:-1]))
        following = following[10 + size :]
    if b"APETAGEX" not in following[:4096] and len(following.strip(b"\0")) > 4096:
        raise SoundsceneError(
            "it goes on past the end that its header gives. Was it joined, or never closed?"
        )


def check_ogg(file: BinaryIO) -> list[str]:
    """Refuse an Ogg file that ends within a page. Returns any doubt that is left."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _LONGEST_OGG_PAGE))
    page = file.read().rpartition(b"OggS\0")[2]  # flags, 20 more bytes, then segment sizes
    segments = page[21] if len(page) > 21 else 0
    if len(page) < 22 + segments + sum(page[22 : 22 + segments]):
        raise SoundsceneError("it is cut off: its last page is not whole")
    # Messaging apps save whole voice notes without this flag.
    ends_the_stream = page[0] & 4
    return [] if ends_the_stream else ["it has no end-of-stream flag"]


def check_size(file: BinaryIO, frames: int) -> list[str]:
    """Refuse a file that is not the size its header states. Returns any doubt that is left.

    libsndfile has found ``frames`` in it.
    """
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(28).ljust(28, b"\0")
    if header[:4] not in _SIZES:
        return []
    layout, uncounted = _SIZES[header[:4]]
    stated = sum(struct.unpack_from(layout, header)) + uncounted
    piped = any(-1 <= stated - claim <= _LONGEST_HEADER for claim in _PLACEHOLDERS)
    # libsndfile reads on to the claimed size, or in an AU file to the end.
    if piped and (stated >= size or header.startswith(b".snd")):
        return ["its header gives no length"]
    if stated > size + _SLOPPY:
        raise SoundsceneError(f"it is cut off: {size:,} of its {stated:,} bytes are there")
    if stated >= frames:  # or else libsndfile has seen through the header already
        file.seek(stated)
        _refuse_leftover(file)
    return []
