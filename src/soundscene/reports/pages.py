"""What all our pages share. Each is one HTML file that needs no network."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from soundscene.common.errors import SoundsceneError, printable_lines


def check_name(page: Path | None) -> None:
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise SoundsceneError(f"--report would overwrite {page}. Give a name ending in .html.")


def embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _figure(value: Any, digits: int = 1) -> str:
    return f"{value:,.{digits}f}" if isinstance(value, int | float) and value == value else "–"


def duration(hours: float) -> str:
    if hours >= 1:
        return f"{hours:,.{0 if hours >= 100 else 1}f} hours"
    return f"{60 * hours:.0f} minutes" if hours >= 1 / 30 else f"{3600 * hours:.0f} seconds"


def render(module: str, **values: Any) -> str:
    """Fill in the template that lies beside the file ``module``. It extends pages.html."""
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters |= {"figure": _figure, "duration": duration}
    page = environment.get_template(Path(module).with_suffix(".html").name).render(**values)
    return printable_lines(page)
