"""What dvc.yaml runs: ``python -m soundscene.pipeline STAGE``."""

import importlib
import os
import sys
import time


def hold_dvc_lock() -> object:
    """Keep other DVC commands out of the project until this process ends.

    DVC lets go of its lock while a stage runs. A second `dvc exp run` would then reset the
    project's files under the first, and only afterwards be refused.
    """
    import zc.lockfile

    while "DVC_ROOT" in os.environ and os.path.isdir(".dvc/tmp"):
        try:
            return zc.lockfile.LockFile(".dvc/tmp/lock")
        except zc.lockfile.LockError:
            time.sleep(0.05)
    return None


def prefer_the_checkouts_library() -> None:
    """DVC runs a queued experiment in a copy of the checkout, which must run its own code."""
    source = os.path.realpath("src")
    if os.path.isdir(f"{source}/soundscene/pipeline") and not __file__.startswith(source + os.sep):
        sys.path.insert(0, source)
        for name in [name for name in sys.modules if name.partition(".")[0] == "soundscene"]:
            del sys.modules[name]


if __name__ == "__main__":
    lock = hold_dvc_lock()
    prefer_the_checkouts_library()
    importlib.import_module("soundscene.pipeline.running").run(*sys.argv[1:])
