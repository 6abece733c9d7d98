"""Messages and progress, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def bar(title: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """A progress bar with the time left. It shows only for slow work, and seldom in a log."""
    interval = 0.2 if sys.stderr.isatty() else 20
    return tqdm(items, title, delay=2, mininterval=interval, smoothing=0.02, ncols=100, **options)
