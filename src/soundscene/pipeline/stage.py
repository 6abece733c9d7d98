"""What every stage script runs inside."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from soundscene import files, fingerprints, lifeline
from soundscene.errors import SoundsceneError, told_plainly


@contextlib.contextmanager
def running(script: str) -> Iterator[dict[str, Any]]:
    """Yield the settings that ``config`` wrote for ``script``, and guard the stage's result."""
    path = Path(script).resolve()

    def check_code() -> None:
        # DVC would file the result under the fingerprint, and later restore it for that code.
        if fingerprints.fingerprint(path) != settings["code"]:
            raise SoundsceneError(f"The code of {path.stem} changed after config ran. Run again.")

    # A stage that outlived DVC could overwrite the outputs of the next run.
    if "DVC_ROOT" in os.environ and (parent := psutil.Process().parent()):
        lifeline.follow(parent.name().endswith("sh") and parent.parent() or parent)
    with told_plainly():
        settings = files.read_json(Path("config", f"{path.stem}.json"))
        check_code()
        yield settings
        check_code()
