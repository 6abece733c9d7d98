"""A timeline drawn over its recording's spectrogram."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.patches import Patch

from soundscene.prediction.timeline import SILENT, Timeline
from soundscene.report.plots import drawing, short


def draw(timeline: Timeline, title: str, path: Path) -> None:
    end = timeline[-1].end
    unit, seconds = ("minutes", 60) if end > 600 else ("seconds", 1)
    labels = dict.fromkeys(segment.label for segment in timeline)
    palette = matplotlib.colormaps["tab10" if len(labels) <= 10 else "tab20"]
    colours = {k: "0.85" if k == SILENT else palette(n % 20) for n, k in enumerate(labels)}
    with drawing(path, 11, 4) as figure:
        scenes, sound = figure.subplots(2, sharex=True, height_ratios=[1, 7])
        spans = [(s.start / seconds, (s.end - s.start) / seconds) for s in timeline]
        scenes.broken_barh(spans, (0, 1), facecolors=[colours[s.label] for s in timeline])
        scenes.set_title(title)
        scenes.set_axis_off()
        picture = timeline.spectrogram[:: len(timeline.spectrogram) // 4000 + 1].T
        box = (0, end / seconds, 0, len(picture))
        sound.imshow(picture, "magma", aspect="auto", origin="lower", extent=box)
        sound.vlines(np.array(spans)[1:, 0], 0, len(picture), "white", linewidth=0.7)
        sound.set(xlabel=unit, ylabel="mel band")
        patches = [Patch(color=colour) for colour in colours.values()]
        figure.legend(patches, map(short, colours), loc="outside right upper")
