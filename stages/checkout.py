"""Imported first by every stage: prefer the library beside this folder to an installed one.

DVC runs a queued experiment in a copy of the checkout. An editable install would make that copy
run the original's code, and file the result under its own.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
