"""Fingerprints of code, so that a result is redone exactly when the code behind it changes."""

import ast
import functools
from pathlib import Path

from soundscene import files

_PACKAGE = Path(__file__).parent


@functools.cache
def _imports(source: str) -> set[str]:
    """The dotted names that ``source`` imports from this package, also inside functions."""
    return {
        f"{node.module}.{alias.name}"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("soundscene")
        for alias in node.names
    }


def sources(entry: Path) -> dict[Path, str]:
    """The text of ``entry``, of all it imports from this package, and of their data files."""
    found: dict[Path, str] = {}
    waiting = [entry]
    while waiting:
        path = waiting.pop()
        if path in found or not path.is_file():
            continue
        found[path] = path.read_text("utf-8")
        if path.suffix != ".py":
            continue
        waiting += [path.with_suffix(".csv"), path.with_suffix(".html")]
        for name in _imports(found[path]):
            module = _PACKAGE
            for part in name.split(".")[1:]:
                module /= part
                waiting += [module / "__init__.py", module.with_suffix(".py")]
    return found


def fingerprint(entry: Path) -> str:
    """The same for a checkout and an installed package, whatever their line endings."""
    return files.digest(sorted(sources(entry).values()))
