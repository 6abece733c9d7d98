"""``soundscene summarize``."""

import sys
from collections.abc import Iterator
from pathlib import Path

from soundscene.audio import clock
from soundscene.common import files, progress, spreadsheet
from soundscene.common.errors import SoundsceneError
from soundscene.evaluation import shares
from soundscene.inference import results as reading
from soundscene.reports import pages


def run(results: Path, by: str | None, timezone: str | None, report: Path | None) -> None:
    pages.check_name(report)
    zone = clock.zone(timezone) if timezone else None
    offsets = set()

    def noting_offsets() -> Iterator[shares.Scene]:
        for scene in reading.scenes(results):
            if scene.start:
                offsets.add(scene.start.tzname() or "no zone")
            yield scene

    table = shares.seconds_by_hour(noting_offsets(), zone)
    if table.empty:
        raise SoundsceneError(f"The timelines in {results} are empty.")
    if undated := table.seconds[table.date == ""].sum():
        progress.say(f"{undated / 3600:.3g} hours have no clock time, so no date or hour.")
    if len(offsets) > 1 and not zone:
        progress.say(
            f"The results have several clocks: {', '.join(sorted(offsets))}. Each is kept; "
            "--timezone puts them all in one."
        )
    if report:
        from soundscene.reports import summary

        clocks = str(zone) if zone else ", ".join(sorted(offsets))
        files.write_text(report, summary.render(table, results.resolve().name, clocks))

    shown = shares.shares(table, shares.KEYS if by is None else [*dict.fromkeys(["site", by])])
    if "hour" in shown:
        shown["hour"] = shown.hour.str.replace(r"^0(?=\d)", "", regex=True)
    sys.stdout.write(spreadsheet.as_text(shown.round({"seconds": 3}), digits=12))
