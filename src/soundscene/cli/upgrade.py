"""``soundscene upgrade``."""

from pathlib import Path

from soundscene.common.progress import say
from soundscene.pipeline import project


def run() -> None:
    notes = project.upgrade(Path.cwd())
    for note in notes:
        say(note)
    if notes:
        say("Your settings, recordings and model are kept. Commit this with `git commit -a`.")
    else:
        say("This project is up to date.")
