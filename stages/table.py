"""Write one of the papers' tables from its cells. Arguments: the edition and the table."""

import sys
from pathlib import Path

import checkout  # noqa: F401

from soundscene.errors import told_plainly
from soundscene.report import tables

with told_plainly():
    tables.write(Path("paper"), *sys.argv[1:])
