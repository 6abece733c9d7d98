"""The ``soundscene`` command. Each subcommand is a module, imported only when it runs."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from soundscene.common.errors import told_plainly

_MODEL = "a folder such as data/model, or pretrained"
_ZONE = "such as Europe/Helsinki or +02:00: to show times in, and to read those without a zone"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("soundscene", description="Say where a recording was made.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    predict = command("predict", "classify recordings, or cut them into scenes")
    predict.add_argument("model", metavar="MODEL", type=Path, help=_MODEL)
    predict.add_argument(
        "paths", metavar="PATH", type=Path, nargs="+", help="files or folders, or - for a stream"
    )
    predict.add_argument("--format", choices=["table", "csv", "json", "audacity", "raven"])
    predict.add_argument("--labels", metavar='"A,B,C"', help="the kinds of sound, for pretrained")
    predict.add_argument(
        "--no-unknown", dest="unknown", action="store_false", help="always answer with a class"
    )
    timeline = predict.add_argument_group("timelines")
    timeline.add_argument("--timeline", action="store_true", help="list the scenes over time")
    timeline.add_argument(
        "--smooth", metavar="SECONDS", type=float, help="the shortest scene to list (10)"
    )
    timeline.add_argument("--picture", metavar="OUT.png", type=Path, help="draw the timeline")
    timeline.add_argument(
        "--out", metavar="FOLDER", type=Path, help="write a result for each new recording"
    )
    timeline.add_argument("--clock", action="store_true", help="add the time of day")
    timeline.add_argument("--timezone", metavar="ZONE", help=_ZONE)

    summarize = command("summarize", "give each scene's share of the time, by site, day and hour")
    summarize.add_argument("results", metavar="RESULTS", type=Path, help="a folder from --out")
    summarize.add_argument("--by", choices=["site", "date", "hour"], help="add up over the rest")
    summarize.add_argument("--timezone", metavar="ZONE", help=_ZONE)
    summarize.add_argument("--report", metavar="OUT.html", type=Path, help="also write a page")

    evaluate = command("evaluate", "score a saved model on labelled recordings")
    evaluate.add_argument("model", metavar="MODEL", type=Path, help=_MODEL)
    evaluate.add_argument(
        "folder", metavar="FOLDER", type=Path, help="class folders, or a manifest"
    )
    evaluate.add_argument(
        "--stress", action="store_true", help="also try other gains and recorders"
    )
    evaluate.add_argument("--format", choices=["table", "json"], default="table")
    evaluate.add_argument("--report", metavar="OUT.html", type=Path, help="also write a page")

    export = command("export", "write a model as one ONNX file, from waveform to probabilities")
    export.add_argument("model", metavar="MODEL", type=Path)
    export.add_argument("out", metavar="OUT.onnx", type=Path)

    check = command("check", "find what is wrong with a folder of recordings, before training")
    check.add_argument("folder", metavar="FOLDER", type=Path)

    compare = command("compare", "say whether two experiments really differ")
    for name in ("rev_a", "rev_b"):
        compare.add_argument(name, metavar=name.upper(), help="experiment, commit or 'workspace'")

    init = command("init", "start a Git and DVC project for your own recordings")
    init.add_argument("folder", metavar="FOLDER", type=Path)

    command("upgrade", "bring the project in this folder up to date with this release")
    return parser


def _with_zones_attached(arguments: list[str]) -> list[str]:
    """argparse would take the zone -05:00 for an option."""
    attached: list[str] = []
    for argument in arguments:
        if attached[-1:] == ["--timezone"] and argument[1:2].isdecimal():
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached


def main(arguments: list[str] | None = None) -> None:
    options = vars(_parser().parse_args(_with_zones_attached(arguments or sys.argv[1:])))
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads crawl on a busy machine
    from soundscene.common import progress  # only now, so that --help is quick

    progress.print_in_utf8()
    with told_plainly():
        importlib.import_module(f"{__name__}.{options.pop('command')}").run(**options)
