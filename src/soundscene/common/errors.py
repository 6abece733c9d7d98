"""Mistakes that a user can mend, and how they are told."""

import contextlib
import difflib
import sys
import warnings
from collections.abc import Iterable, Iterator


class SoundsceneError(Exception):
    """Something is wrong with the input, the settings or the machine. The message says what."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence naming the choice nearest to ``word``, or all of them."""
    choices = list(choices)
    if nearest := difflib.get_close_matches(str(word).lower(), choices, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(choices)}."


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or break a line. An escape code becomes \\x1b."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def listing(lines: Iterable[str], most: int | None = 20) -> str:
    """Indented lines to end a message with."""
    lines = list(lines)
    if most is not None and len(lines) > most:
        lines[most:] = [f"... and {len(lines) - most} more"]
    return "".join(f"\n  {printable(line)}" for line in lines)


@contextlib.contextmanager
def told_plainly() -> Iterator[None]:
    """End the program with one message, not a traceback, when the fault is not in the code."""

    def show_warning(message: Warning | str, *where: object) -> None:
        print(printable_lines(f"warning: {message}"), file=sys.stderr)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning  # type: ignore[assignment]
            yield
    except BrokenPipeError:
        sys.exit(141)
    except (SoundsceneError, OSError) as error:
        sys.exit(printable_lines(f"error: {error}"))
    except MemoryError:
        sys.exit("error: out of memory. SOUNDSCENE_WORKERS=1 runs one job at a time.")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
