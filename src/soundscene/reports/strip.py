"""A timeline drawn over its recording's spectrogram."""

import matplotlib
import numpy as np
from matplotlib.patches import Patch

from soundscene.inference.timeline import Timeline
from soundscene.reports.drawing import Picture

_GREYS = {"silence": "0.85", "unknown": "0.35"}


def draw(timeline: Timeline, title: str) -> bytes:
    end = timeline[-1].end
    unit, seconds = ("minutes", 60) if end > 600 else ("seconds", 1)
    labels = dict.fromkeys(segment.label for segment in timeline)
    palette = matplotlib.colormaps["tab10" if len(labels) <= 10 else "tab20"]
    colours = {
        label: _GREYS.get(label.lower()) or palette(number % 20)
        for number, label in enumerate(labels)
    }
    with Picture(11, 4, [title, *labels]) as picture:
        scenes, sound = picture.figure.subplots(2, sharex=True, height_ratios=[1, 7])
        spans = [(s.start / seconds, (s.end - s.start) / seconds) for s in timeline]
        scenes.broken_barh(spans, (0, 1), facecolors=[colours[s.label] for s in timeline])
        scenes.set_title(picture.legible(title))
        scenes.set_axis_off()
        image = timeline.spectrogram[:: len(timeline.spectrogram) // 4000 + 1].T
        box = (0, end / seconds, 0, len(image))
        sound.imshow(image, "magma", aspect="auto", origin="lower", extent=box)
        sound.vlines(np.array(spans)[1:, 0], 0, len(image), "white", linewidth=0.7)
        sound.set(xlabel=unit, ylabel="mel band")
        patches = [Patch(color=colour) for colour in colours.values()]
        picture.figure.legend(patches, map(picture.label, colours), loc="outside right upper")
        return picture.png()
