"""A figure on which users' text stays legible text, in any script."""

import contextlib
import importlib.util
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import matplotlib
from matplotlib import font_manager, ft2font
from matplotlib.figure import Figure

from soundscene.common.errors import printable
from soundscene.common.progress import say

_STYLE: Any = {
    "text.parse_math": False,  # a label with dollar signs is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LONGEST_LABEL = 28


def _font_files() -> Iterator[str]:
    """Matplotlib's own font, the Japanese one that we depend on, then all of the system's."""
    yield font_manager.findfont("DejaVu Sans")
    package = importlib.util.find_spec("matplotlib_fontja")  # importing it would restyle all plots
    if package and package.origin:
        yield from map(str, Path(package.origin).parent.glob("fonts/*.ttf"))
    yield from sorted(
        font_manager.findSystemFonts(), key=lambda path: ("Regular" not in path, path)
    )


def _fonts_for(letters: set[str]) -> tuple[list[str], set[str]]:
    """Families that together have these letters, and the letters that no font has."""
    families = []
    for path in _font_files():
        # Some fonts, such as those of coloured emoji, cannot be scaled.
        with contextlib.suppress(RuntimeError, NotImplementedError):
            font = ft2font.FT2Font(path)
            found = {letter for letter in letters if font.get_char_index(ord(letter))}
            if found and "Last Resort" not in font.family_name:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                letters = letters - found
        if not letters:
            break
    return families, letters


class Picture(contextlib.ExitStack):
    """A figure of so many inches, with fonts for ``texts``. Draw on it within a ``with`` block."""

    def __init__(
        self, width: float, height: float, texts: Iterable[str] = (), font_size: float = 9
    ) -> None:
        super().__init__()
        self._size = (width, height)
        families, self._missing = _fonts_for(set(printable("".join(["a", *texts]))))
        self._style = _STYLE | {"font.family": families, "font.size": font_size}
        if self._missing:
            say("No font here has some letters of the names, so they are drawn as their codes.")

    def __enter__(self) -> Self:
        self.enter_context(matplotlib.rc_context(self._style))
        self.figure = Figure(self._size, layout="constrained")
        return self

    def legible(self, text: str) -> str:
        letters = printable(text)
        return "".join(ascii(one)[1:-1] if one in self._missing else one for one in letters)

    def label(self, text: str) -> str:
        text = self.legible(text)
        return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"

    def png(self) -> bytes:
        content = io.BytesIO()
        self.figure.savefig(content, format="png", dpi=120, metadata={"Software": None})
        return content.getvalue()
