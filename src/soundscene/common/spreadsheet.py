"""CSV files in which text stays text, for pandas and for a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from soundscene.common import files

if TYPE_CHECKING:
    import pandas as pd

# An apostrophe keeps a spreadsheet from running a cell as a formula. Text that already looks
# guarded gets one more, so that reading gives back exactly what was written. A lone dash, which
# names standard input, is no formula.
_FORMULA = re.compile(r"(?!-\Z)'*[=+\-@\t\r]")


def guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def quoting(texts: Iterable[Any]) -> Literal[0, 1]:
    """With lines that end in a line feed, csv would leave a carriage return unquoted."""
    return csv.QUOTE_ALL if any("\r" in str(text) for text in texts) else csv.QUOTE_MINIMAL


def as_text(table: "pd.DataFrame", digits: int = 7) -> str:
    text = table.select_dtypes(["object", "string"])
    table = table.assign(**{name: column.map(guarded) for name, column in text.items()})
    options = {"lineterminator": "\n", "quoting": quoting(text.to_numpy().flat)}
    return table.to_csv(index=False, float_format=f"%.{digits}g", **options)


def write(path: Path, table: "pd.DataFrame") -> None:
    files.write_text(path, as_text(table))


def read(path: Path, numbers: str | None = None) -> "pd.DataFrame":
    """Read what `write` wrote. Columns are text, unless their names start with ``numbers``."""
    import pandas as pd

    names = pd.read_csv(path, nrows=0).columns
    kinds = {name: float if numbers and name.startswith(numbers) else str for name in names}
    table = pd.read_csv(path, dtype=kinds, keep_default_na=False)
    for name in (name for name in names if kinds[name] is str):
        table[name] = table[name].map(unguarded).astype(str)
    return table
