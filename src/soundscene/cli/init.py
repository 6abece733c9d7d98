"""``soundscene init``."""

from pathlib import Path

from soundscene.common.progress import say
from soundscene.pipeline import project


def run(folder: Path) -> None:
    for note in project.create(folder):
        say(note)
    say(
        f"Made {folder}. In it, `dvc repro` runs a synthetic demo. For your own recordings, put "
        "one folder for each class in data/own and run:\n"
        "  dvc exp run -S dataset=own -S model=modern"
    )
