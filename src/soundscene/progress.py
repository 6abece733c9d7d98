"""Messages and progress, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


class _Log:
    """Gives each state of a bar a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def bar(title: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """A progress bar with the time left. It shows only for slow work, and seldom in a log."""
    if not sys.stderr.isatty():
        options |= {"file": _Log(), "mininterval": 20, "maxinterval": 60}
    return tqdm(items, title, delay=2, smoothing=0, ncols=90, leave=False, **options)
