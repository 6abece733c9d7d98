"""Sound that arrives through a pipe, for as long as it lasts."""

import contextlib
import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import Any, BinaryIO

import av
import numpy as np

from soundscene.audio.sound import Sound
from soundscene.common.errors import SoundsceneError

_OPTIONS = {
    "format_whitelist": "wav,w64,au,aiff,caf,flac,ogg,mp3,aac,matroska",
    # A recorder cannot know its length, and its header's claim runs out after a few hours.
    "ignore_length": "1",
    # FFmpeg would otherwise wait for several seconds of sound before it gives any.
    "probesize": "8192",
    "max_size": "4096",
}
_BLOCKS_A_SECOND = 4


class Pipe:
    """A stream that is only read forward, and that can be ended early."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.is_ended = stream, False
        self.began: datetime | None = None  # when its first bytes were read

    def read(self, most: int) -> bytes:
        content = b"" if self.is_ended else self._stream.read1(most)  # type: ignore[attr-defined]
        if content and not self.began:
            self.began = datetime.now().astimezone().replace(microsecond=0)
        return content


def _blocks(container: Any, rate: int) -> Iterator[np.ndarray]:
    to_blocks = av.AudioResampler("flt", rate=rate, frame_size=rate // _BLOCKS_A_SECOND)
    for packet in container.demux(audio=0):
        # A stream that is stopped ends within a packet, and that is no fault.
        with contextlib.suppress(av.InvalidDataError):
            for frame in packet.decode():
                for block in to_blocks.resample(frame):
                    yield block.to_ndarray().reshape(block.samples, -1)
    for block in to_blocks.resample(None):
        yield block.to_ndarray().reshape(block.samples, -1)


@contextlib.contextmanager
def opened(pipe: Pipe) -> Iterator[Sound]:
    try:
        with warnings.catch_warnings():
            # Two of the options are WAV's alone, and the format is not known beforehand.
            warnings.filterwarnings("ignore", "The demuxer did not use these options")
            container = av.open(pipe, "r", container_options=_OPTIONS)
        with container:
            if not container.streams.audio:
                raise SoundsceneError("The stream has no sound track.")
            rate = container.streams.audio[0].codec_context.rate
            yield Sound(rate, _blocks(container, rate), None, [])
    except av.FFmpegError as error:
        cause = f"cannot be decoded ({error.strerror})" if pipe.began else "is empty"
        raise SoundsceneError(
            f"The stream {cause}. Send it with a header, as `arecord -t wav`, `sox ... -t wav -` "
            "and `ffmpeg ... -f wav -` do."
        ) from None
