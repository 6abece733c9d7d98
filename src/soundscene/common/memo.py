"""Small answers that are slow to work out, kept in the user's cache folder."""

import contextlib
from collections.abc import Callable
from typing import Any

import platformdirs

from soundscene.common import files


def remembered(question: Any, work_out: Callable[[], Any]) -> Any:
    """``work_out()``, which must depend on ``question`` alone. Both must fit in JSON."""
    path = platformdirs.user_cache_path("soundscene") / "memo" / files.digest(question)
    with contextlib.suppress(OSError, ValueError):
        return files.read_json(path)
    answer = work_out()
    with contextlib.suppress(OSError):  # the home folder may be read-only
        files.write_json(path, answer)
    return answer
