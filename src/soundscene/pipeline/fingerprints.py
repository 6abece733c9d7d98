"""Fingerprints of code, so that a result is redone exactly when the code behind it changes.

A fingerprint covers some files and all that they import from this package, or from their own
project. Comments, docstrings and layout are left out.
"""

import ast
import functools
import importlib.metadata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from soundscene.common import files
from soundscene.common.errors import SoundsceneError
from soundscene.pipeline import memo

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


def _resolve(name: str, importer: Path, project: Path | None) -> Path | None:
    """The file that defines a dotted name, if it is ours or the project's."""
    dots = len(name) - len(name.lstrip("."))
    parts = name.lstrip(".").split(".")
    if dots:
        roots = [importer.parents[dots - 1]]
    elif parts[0] == "soundscene":
        roots = [PACKAGE.parent] if len(parts) > 2 else []
    elif project and not importer.is_relative_to(PACKAGE):
        roots = [importer.parent, project]
    else:
        return None
    for root in roots:
        for length in range(len(parts), 0, -1):
            module = root.joinpath(*parts[:length])
            for path in (module.with_name(f"{module.name}.py"), module / "__init__.py"):
                if path.is_file():
                    return path
    return None


def sources(
    entries: Iterable[Path], project: Path | None = None, read: Reader = Path.read_bytes
) -> dict[Path, str]:
    """A digest of each entry, of all that it imports, and of their data files."""
    found: dict[Path, str] = {}
    waiting = list(entries)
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
        waiting += filter(None, (_resolve(name, path, project) for name in names))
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
    """The releases of some libraries, without a build's tag such as ``+cpu``."""
    return {name: importlib.metadata.version(name).partition("+")[0] for name in libraries}
