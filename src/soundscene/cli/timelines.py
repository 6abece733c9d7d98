"""``soundscene predict --timeline``: of files, into a folder of results, or of a live stream."""

import functools
import io
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path

from soundscene.audio import clock
from soundscene.common import files, progress, threads
from soundscene.common.errors import SoundsceneError, listing
from soundscene.inference import inputs, season, sharing
from soundscene.inference.model import Model, side_by_side
from soundscene.inference.timeline import Segment, Timeline
from soundscene.reports import rows

#: Some of a recording's rows, or why it has none.
Outcome = list[rows.Row] | SoundsceneError


@dataclass
class Maker:
    """Makes the rows of timelines."""

    model: Model
    smooth: float
    unknown: bool
    has_clock: bool
    zone: tzinfo | None
    _undated: list[str] = field(default_factory=list)
    _zoneless: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return ["file", *Segment._fields, *(rows.CLOCK_COLUMNS if self.has_clock else [])]

    def row(self, name: str, segment: Segment, start: datetime | None) -> rows.Row:
        row = {"file": name, **segment._asdict()}
        if self.has_clock:
            for column, seconds in zip(rows.CLOCK_COLUMNS, segment[:2], strict=True):
                time = start and clock.later(start, seconds, self.zone)
                detail = "milliseconds" if time and time.microsecond else "seconds"
                row[column] = time and time.isoformat(timespec=detail)
        return row

    @property
    def listen(self) -> sharing.Listener:
        return functools.partial(self.model.timeline, smooth=self.smooth, unknown=self.unknown)

    def of_file(self, path: Path, timeline: Timeline, picture: Path | None) -> list[rows.Row]:
        start = clock.start(path) if self.has_clock else None
        if self.has_clock and start is None:
            self._undated.append(str(path))
        elif start and not (start.tzinfo or self.zone):
            self._zoneless.append(str(path))
        if picture:
            from soundscene.reports import strip

            files.write_bytes(picture, strip.draw(timeline, path.name, start, self.zone))
        return [self.row(str(path), segment, start) for segment in timeline]

    def mention_unclear_times(self) -> None:
        if self._undated:
            progress.say(
                f"{len(self._undated)} recording(s) give no start in their metadata or name, so "
                f"they have no clock times:{listing(sorted(self._undated), 3)}"
            )
        if self._zoneless:
            progress.say(
                f"{len(self._zoneless)} recording(s) state no time zone, so their clock times have "
                f"no offset. --timezone gives them one:{listing(sorted(self._zoneless), 3)}"
            )


def of_files(maker: Maker, recordings: list[Path], picture: Path | None) -> Iterator[Outcome]:
    return side_by_side(lambda path: maker.of_file(path, maker.listen(path), picture), recordings)


def of_standard_input(maker: Maker) -> Iterator[Outcome]:
    """Its clock starts when its sound does."""
    from soundscene.audio import live

    if sys.stdin.isatty():
        raise SoundsceneError("- reads sound from a pipe, as in `arecord -t wav | soundscene ...`.")
    pipe = live.Pipe(sys.stdin.buffer)

    def end_the_stream(*ignored: object) -> None:
        """Ctrl-C still gives the last scene. A second one stops at once."""
        pipe.is_ended = True
        signal.signal(signal.SIGINT, handler)

    handler = signal.signal(signal.SIGINT, end_the_stream)
    try:
        with live.opened(pipe) as sound:
            options = {"smooth": maker.smooth, "unknown": maker.unknown}
            with maker.model.following(sound, live=True, **options) as segments:  # type: ignore[arg-type]
                yield from ([maker.row("-", segment, pipe.began)] for segment in segments)
    finally:
        signal.signal(signal.SIGINT, handler)


def _hours(model: Model, path: Path) -> float:
    """As the header says. It serves only to plan the work."""

    def stated() -> float:
        with inputs.opener(model.front_ends).opened(path, None) as opened:
            return opened.seconds or 0.0

    seconds = threads.attempt(stated)
    return 0.0 if isinstance(seconds, SoundsceneError) else seconds / 3600


def into_folder(
    maker: Maker,
    paths: list[Path],
    recordings: list[Path],
    out: Path,
    format: str,
    texts: rows.Texts,
) -> list[str]:
    """Write the results that ``out`` lacks. Returns the failures."""
    settings = {
        "model": maker.model.digest,
        "--format": format,
        "--smooth": maker.smooth,
        "--no-unknown": not maker.unknown,
        "--timezone": str(maker.zone),
    }
    form = rows.FORMATS[format]
    with season.Season(out, paths, settings, form.ending) as results:
        waiting = [path for path in dict.fromkeys(recordings) if not results.is_done(path)]
        failures, hours = [], [_hours(maker.model, path) for path in waiting]

        def write_result(path: Path) -> None:
            results.begin(path)
            state, text = season.state(path), io.StringIO()
            with form.writer(text, maker.columns, texts | {"file": [str(path)]}) as write:
                for row in maker.of_file(path, listen(path), picture=None):
                    write(row)
            results.finish(path, state, text.getvalue())

        with (
            sharing.for_threads(maker.listen, hours) as listen,
            progress.hours_bar("Classifying", sum(hours)) as meter,
        ):
            outcomes = side_by_side(write_result, waiting, title=None)
            for outcome, length in zip(outcomes, hours, strict=True):
                progress.advance(meter, meter.n + length)
                if isinstance(outcome, SoundsceneError):
                    failures.append(str(outcome))
    maker.mention_unclear_times()
    done = len(set(recordings)) - len(waiting)
    progress.say(
        f"Wrote {len(waiting) - len(failures)} result(s) to {out}; {done} were there already."
    )
    return failures
