"""What ``soundscene evaluate`` found, as text and as a page."""

from typing import Any, NamedTuple

import pandas as pd

from soundscene.common.errors import printable
from soundscene.reports import pages

_TITLES = {
    "by_class": "By class",
    "by_location": "By location",
    "lacking_classes": "Classes that the model lacks, left out of the accuracy",
    "stress": "The same clips as other equipment would save them",
}
_HEADINGS = {
    "label": "class",
    "accuracy": "right, %",
    "unknown": "unknown, %",
    "confidently_wrong": "wrong at 0.8 or more, %",
    "taken_for": "mostly taken for",
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def _cell(value: Any) -> str:
    return f"{value:.1f}" if isinstance(value, float) else printable(str(value))


def _tables(summary: dict[str, Any]) -> list[Table]:
    return [
        Table(
            title,
            [_HEADINGS.get(name, name) for name in rows[0]],
            [list(map(_cell, row.values())) for row in rows],
        )
        for key, title in _TITLES.items()
        if (rows := summary.get(key))
    ]


def _sentences(summary: dict[str, Any]) -> list[str]:
    lines = [
        f"Accuracy {summary['accuracy']:.1f}% on {summary['clips']} clips, averaged over classes; "
        f"95% interval {summary['ci_low']:.1f} to {summary['ci_high']:.1f}.",
        f"That is of forced answers. By default, {summary['unknown']:.1f}% are called unknown.",
    ]
    if "locations" in summary:
        lines.append(f"Locations are {summary['locations']}.")
    if "synthetic" in summary["trained_on"]:
        lines.append("This model knows only the demo's synthetic scenes.")
    if summary["unusable"]:
        lines.append(f"{len(summary['unusable'])} file(s) could not be used, and are left out.")
    return lines


def as_text(summary: dict[str, Any]) -> str:
    parts = ["\n".join(_sentences(summary))]
    for title, header, rows in _tables(summary):
        parts.append(f"{title}\n{pd.DataFrame(rows, columns=header).to_string(index=False)}")
    return "\n\n".join(parts)


def as_page(summary: dict[str, Any], title: str) -> str:
    return pages.render(
        __file__,
        title=printable(title),
        sentences=_sentences(summary),
        tables=_tables(summary),
        unusable=[printable(line) for line in summary["unusable"]],
    )
