"""Fingerprints of code, so that a result is redone exactly when the code behind it changes.

A fingerprint covers some files and all that they import from this package, or from their own
project. Comments, docstrings and layout are left out.
"""

import ast
import contextlib
import functools
import importlib.metadata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from soundscene.common import files, memo
from soundscene.common.errors import SoundsceneError

PACKAGE = Path(__file__).parents[1]
#: These do no arithmetic. The registry's one relevant line is part of a job's key instead.
_INERT = {
    PACKAGE / name for name in ("common/errors.py", "common/progress.py", "models/registry.py")
}
_OWN_DIGEST = files.file_digest(Path(__file__))

Reader = Callable[[Path], bytes]


def _imported_names(tree: ast.Module) -> Iterator[str]:
    """Dotted names, also from within functions. A relative one starts with its dots."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (module + alias.name for alias in node.names)


def _analyse(source: bytes) -> tuple[str, list[str]]:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            # A string that stands alone does nothing, wherever it is.
            node.body = [
                line
                for line in node.body
                if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
            ]
    return files.digest(ast.unparse(tree)), sorted(set(_imported_names(tree)))


@functools.cache
def _analysed(source: bytes) -> tuple[str, list[str]]:
    """A digest of what the code does, and the names that it imports."""
    return memo.remembered([_OWN_DIGEST, source.decode("latin-1")], lambda: _analyse(source))


def _resolve(name: str, importer: Path, folders: list[Path]) -> list[Path]:
    """The files behind a dotted name, if it is ours or lies in one of a user's ``folders``."""
    dots = len(name) - len(name.lstrip("."))
    parts = name.lstrip(".").split(".")
    if dots:
        roots = [importer.parents[dots - 1]]
    elif parts[0] == "soundscene":
        roots = [PACKAGE.parent] if len(parts) > 2 else []
    else:
        roots = [] if importer.is_relative_to(PACKAGE) else folders
    found: list[Path] = []
    for root in roots:
        for length in range(1, len(parts) + 1):
            module = root.joinpath(*parts[:length])
            found += filter(Path.is_file, (module / "__init__.py", Path(f"{module}.py")))
    # Our own packages' __init__.py hold nothing that their modules use.
    return found[-1:] if parts[0] == "soundscene" else found


def sources(
    entries: Iterable[Path], project: Path | None = None, read: Reader = Path.read_bytes
) -> dict[Path, str]:
    """A digest of each entry, of all that it imports, and of their data files."""
    found: dict[Path, str] = {}
    waiting = list(entries)
    folders = [entry.parent for entry in waiting if not entry.is_relative_to(PACKAGE)]
    folders += [project] if project else []
    while waiting:
        path = waiting.pop()
        if path in found or path in _INERT:
            continue
        if path.suffix != ".py":
            found[path] = files.digest(read(path).decode().splitlines())
            continue
        try:
            found[path], names = _analysed(read(path))
        except SyntaxError as error:
            raise SoundsceneError(f"{path}, line {error.lineno}: {error.msg}.") from None
        waiting += [file for name in names for file in _resolve(name, path, folders)]
        if path.is_relative_to(PACKAGE):
            waiting += filter(Path.exists, (path.with_suffix(".csv"), path.with_suffix(".html")))
    return found


def fingerprint(
    entries: Iterable[Path], project: Path | None = None, read: Reader = Path.read_bytes
) -> str:
    """The same for a checkout and an installed package."""
    return files.digest(sorted(sources(entries, project, read).values()))


def imported_packages(entries: Iterable[Path], project: Path | None, read: Reader) -> set[str]:
    """The top-level names that the entries' `sources` import."""
    modules = [path for path in sources(entries, project, read) if path.suffix == ".py"]
    return {name.partition(".")[0] for path in modules for name in _analysed(read(path))[1]}


@functools.cache
def versions(*libraries: str) -> dict[str, str]:
    """The releases of some libraries, without a build's tag such as ``+cpu``.

    A host that only trains has no audio library, and so no release of one.
    """
    found = {}
    for name in libraries:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[name] = importlib.metadata.version(name).partition("+")[0]
    return found
