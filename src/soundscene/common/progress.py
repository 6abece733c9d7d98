"""Messages and progress, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from soundscene.common.errors import printable_lines


class _Log:
    """Gives each state of a bar a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


def print_in_utf8() -> None:
    """Windows would write to a file or a pipe in its own code page, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]


def say(message: str) -> None:
    tqdm.write(printable_lines(message), file=sys.stderr)


def bar(title: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """A progress bar with the time left. It shows only for slow work, and seldom in a log."""
    if not sys.stderr.isatty():
        options |= {"file": _Log(), "mininterval": 20, "maxinterval": 60}
    return tqdm(items, title, delay=2, smoothing=0, ncols=90, leave=False, **options)


def share_bar(title: str, total: float, done: float = 0) -> tqdm:
    """A bar for work that is counted in fractions, such as trainings."""
    look = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, about {remaining} left"
    return bar(title, total=total, initial=done, bar_format=look, miniters=0)


def hours_bar(title: str, total: float) -> tqdm:
    look = "{desc}: {percentage:3.0f}%|{bar}| {n:.1f} of {total:.1f} hours, about {remaining} left"
    return bar(title, total=total + 1e-6, bar_format=look, miniters=0)


def advance(meter: tqdm, done: float) -> None:
    """Move a bar on to ``done``, but never back, nor past its end by rounding."""
    meter.update(max(0, done - meter.n - 1e-9))
