"""A timeline drawn over its recording's spectrogram."""

from datetime import datetime, tzinfo
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from soundscene.audio import clock
from soundscene.inference.timeline import Timeline
from soundscene.reports import colours
from soundscene.reports.drawing import Picture

_HERTZ = (100, 500, 1000, 2000, 4000, 8000, 16000, 32000, 64000, 128000)
#: Seconds between the marks of the time axis.
_STEPS = (1, 2, 5, 10, 15, 30, *(60 * n for n in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)))
_MOST_MARKS, _MOST_COLUMNS = 8, 2000


def _mark_time(axes: Any, seconds: float, start: datetime | None, zone: tzinfo | None) -> None:
    days = 86400 * (seconds // 86400 // _MOST_MARKS + 1)
    step = next((step for step in _STEPS if seconds / step <= _MOST_MARKS), days)
    if start is None:
        marks = np.arange(0, seconds + 1e-6, step)
        unit, texts = "minutes:seconds", [f"{mark // 60:.0f}:{mark % 60:02.0f}" for mark in marks]
        if step >= 60:
            unit, texts = "minutes", [f"{mark / 60:.0f}" for mark in marks]
    else:
        first = clock.later(start, 0, zone)
        since_midnight = 3600 * first.hour + 60 * first.minute + first.second
        marks = np.arange(-since_midnight % step, seconds + 1e-6, step)
        look = "%H:%M:%S" if step < 60 else "%H:%M" if seconds < 86400 else "%d %b\n%H:%M"
        texts = [clock.later(start, mark, zone).strftime(look) for mark in marks]
        unit = f"clock time, from {first:%Y-%m-%d %H:%M:%S %Z}"
    axes.set_xticks(marks, texts)
    axes.set(xlabel=unit, xlim=(0, seconds))


def _mark_frequency(axes: Any, hertz: list[float] | None) -> None:
    if hertz is None:
        axes.set_ylabel("mel band")
        return
    marks = [mark for mark in _HERTZ if hertz[0] <= mark <= hertz[-1]]
    heights = np.interp(marks, hertz, np.arange(len(hertz)) + 0.5)
    axes.set_yticks(heights, [f"{mark:,}" for mark in marks])
    axes.set_ylabel("hertz")


def draw(timeline: Timeline, title: str, start: datetime | None, zone: tzinfo | None) -> bytes:
    """With a ``start``, the time axis is the clock's."""
    end, palette = timeline[-1].end, colours.of(segment.label for segment in timeline)
    starts, ends, labels, confidences = map(np.array, zip(*timeline, strict=True))
    height = 4.6 + 0.25 * (len(palette) // 4)
    with Picture(9, min(height, 12), [title, *palette], font_size=12) as picture:
        scenes, sound = picture.figure.subplots(2, sharex=True, height_ratios=[1, 2.6])
        fills = [palette[label] for label in labels]
        scenes.bar(starts, 1, ends - starts, align="edge", color=fills, alpha=0.25)
        scenes.bar(starts, confidences, ends - starts, align="edge", color=fills)
        scenes.set(ylabel="confidence", ylim=(0, 1), yticks=(0, 0.5, 1))
        scenes.set_title(picture.legible(title))

        spectrogram = timeline.spectrogram
        columns = np.array_split(spectrogram, min(len(spectrogram), _MOST_COLUMNS))
        image = np.array([column.mean(axis=0) for column in columns]).T
        # Digital silence lies so far down that it would take up the whole scale of colours.
        top = image.max()
        options = {"vmin": max(image.min(), np.median(image[-1]) - 3), "vmax": top}
        box = (0, end, 0, len(image))
        sound.imshow(image, "magma", aspect="auto", origin="lower", extent=box, **options)
        if len(timeline) <= 60:
            sound.vlines(starts[1:], 0, len(image), "white", linewidth=0.7)
        _mark_time(sound, end, start, zone)
        _mark_frequency(sound, timeline.hertz)

        patches = [Patch(color=colour) for colour in palette.values()]
        names = list(map(picture.label, palette))
        across = 4 if max(map(len, names)) <= 18 else 3
        picture.figure.legend(patches, names, loc="outside lower center", ncols=across)
        return picture.png()
