"""Mistakes that a user can mend, and how they are told."""

import contextlib
import difflib
import sys
from collections.abc import Iterable, Iterator


class SoundsceneError(Exception):
    """Something is wrong with the input, the settings or the machine. The message says what."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence naming the choice nearest to ``word``, or all of them."""
    choices = list(choices)
    if nearest := difflib.get_close_matches(str(word).lower(), choices, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(choices)}."


def listing(lines: Iterable[str], most: int | None = 20) -> str:
    """Indented lines to end a message with."""
    lines = list(lines)
    if most is not None and len(lines) > most:
        lines[most:] = [f"... and {len(lines) - most} more"]
    return "".join(f"\n  {line}" for line in lines)


@contextlib.contextmanager
def told_plainly() -> Iterator[None]:
    """End the program with one message, not a traceback, when the fault is not in the code."""
    try:
        yield
    except BrokenPipeError:
        sys.exit(141)
    except (SoundsceneError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory. SOUNDSCENE_WORKERS=1 runs one job at a time.")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
