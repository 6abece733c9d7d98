"""The page of ``soundscene summarize``."""

import datetime
from typing import NamedTuple

import pandas as pd

from soundscene.evaluation import shares
from soundscene.reports import colours, pages

_LONGEST_GAP = 3  # days without recordings that are drawn one by one
#: Labels and their shares, from 0 to 1. None is a time with no recording.
Mix = list[tuple[str, float]] | None


class Line(NamedTuple):
    """One line of a site's picture: a day, or a run of days with no recording."""

    name: str
    hours: list[Mix]  # 24, or none for a run of days
    total: Mix


class Site(NamedTuple):
    name: str
    hours: float
    undated_hours: float
    mix: Mix
    lines: list[Line]


def _mixes(table: pd.DataFrame, keys: list[str], order: list[str]) -> dict[tuple, Mix]:
    found: dict[tuple, list[tuple[str, float]]] = {}
    ranked = shares.shares(table, keys).sort_values("label", key=pd.Index(order).get_indexer)
    for *key, label, _, share in ranked.itertuples(index=False):
        found.setdefault(tuple(key), []).append((label, share))
    return dict(found)


def _lines(table: pd.DataFrame, order: list[str]) -> list[Line]:
    by_cell, by_date, by_hour, overall = (
        _mixes(table, keys, order) for keys in (["date", "hour"], ["date"], ["hour"], ["site"])
    )
    hours = [f"{hour:02}" for hour in range(24)]

    def day(date: str) -> Line:
        return Line(date, [by_cell.get((date, hour)) for hour in hours], by_date.get((date,)))

    lines, last = [], None
    for date in map(datetime.date.fromisoformat, sorted(set(table.date))):
        gap = (date - last).days - 1 if last else 0
        if gap > _LONGEST_GAP:
            lines.append(Line(f"{gap:,} days with no recording", [], None))
        else:
            lines += [day(str(date - datetime.timedelta(back))) for back in range(gap, 0, -1)]
        lines.append(day(str(date)))
        last = date
    return [*lines, Line("all days", [by_hour.get((hour,)) for hour in hours], *overall.values())]


def render(table: pd.DataFrame, name: str, clocks: str) -> str:
    """``table`` is from `shares.seconds_by_hour`."""
    totals = table.groupby("label").seconds.sum().sort_values(ascending=False)
    palette, sites = colours.of(totals.index), []
    for site, rows in table.groupby("site"):
        dated = rows[rows.date != ""]
        sites.append(
            Site(
                name=site,
                hours=rows.seconds.sum() / 3600,
                undated_hours=rows.seconds[rows.date == ""].sum() / 3600,
                mix=_mixes(rows, ["site"], list(palette))[site,],
                lines=_lines(dated, list(palette)) if len(dated) else [],
            )
        )
    dates = sorted(set(table.date) - {""})
    return pages.render(
        __file__,
        title=f"Scenes in {name}",
        hours=totals.sum() / 3600,
        commonest=list((totals / totals.sum()).head(3).items()),
        dates=list(dict.fromkeys(dates[:1] + dates[-1:])),
        clocks=clocks,
        palette=palette,
        sites=sites,
    )
