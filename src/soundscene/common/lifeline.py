"""Ending a process when the one that it works for is gone, even after kill -9."""

import os
import signal
import threading
import time

import psutil


def follow(leader: psutil.Process) -> None:
    """End this process as soon as ``leader`` ends."""

    def watch() -> None:
        try:
            while leader.is_running() and leader.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def serve(stage: int) -> None:
    """Make this process a worker of ``stage``, which also handles Ctrl-C for it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    follow(psutil.Process(stage))
