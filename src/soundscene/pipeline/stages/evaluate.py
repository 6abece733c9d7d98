"""Write every prediction, and the scores that follow from them."""

from typing import Any

from soundscene.common import files, spreadsheet
from soundscene.common.errors import printable_lines
from soundscene.data.splits import PHASES
from soundscene.evaluation import predictions, scores
from soundscene.models.recipe import System
from soundscene.pipeline import front_end_files, paths, run_folder


def run(system: dict[str, Any]) -> None:
    dataset, data = run_folder.read_dataset(), system["trained_on"]
    results: dict[str, Any] = {phase: run_folder.read_results(phase) for phase in PHASES}
    table = predictions.table(results, System(**system), dataset)

    summary = {"data": data, **scores.summarize(table, dataset)}
    summary |= scores.schedule(results, files.read_json(paths.EPOCHS))
    if caveats := [end.caveat for end in front_end_files.read().values() if end.caveat]:
        summary["input"] = max(caveats, key=len)
    if "synthetic" in data:
        # `dvc metrics diff` shows only the rows that differ, so this one changes with any other.
        summary["synthetic"] = f"synthetic data, {files.digest(summary)[:4]}"

    spreadsheet.write(paths.PREDICTIONS, table)
    files.write_json(paths.METRICS / "scores.json", summary)
    files.write_json(paths.METRICS / "cost.json", scores.cost(results["full"]))
    spreadsheet.write(paths.METRICS / "per_class.csv", scores.per_class(table).assign(data=data))
    print(printable_lines(scores.describe(summary)))
