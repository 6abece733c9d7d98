"""``soundscene evaluate``."""

import json
import sys
from pathlib import Path

from soundscene.cli import models
from soundscene.common import files, progress
from soundscene.common.errors import printable
from soundscene.data import own
from soundscene.inference import trial
from soundscene.reports import assessment, pages


def run(model: Path, folder: Path, stress: bool, format: str, report: Path | None) -> None:
    pages.check_name(report)
    table = folder.name if folder.is_file() else None
    folder = folder.parent if table else folder
    clips = own.list_clips(folder, table)
    if (for_testing := own.held_out(clips.fold)).any() and not for_testing.all():
        progress.say(f"Only the {for_testing.sum()} clips that are marked for testing are scored.")
        clips = clips[for_testing].reset_index(drop=True)
    loaded = models.open_model(
        model, sorted(set(clips.label)) if models.is_pretrained(model) else None
    )
    summary = trial.evaluate(loaded, folder, clips, stress=stress)
    summary["trained_on"] = loaded.description.trained_on

    if report:
        title = f"The model {loaded.description.name} on {folder.resolve().name}"
        files.write_text(report, assessment.as_page(summary, title))
    print(json.dumps(summary, indent=2) if format == "json" else assessment.as_text(summary))
    for failure in summary["unusable"]:
        progress.say(f"error: {printable(failure)}")
    if summary["unusable"]:
        sys.exit(1)
