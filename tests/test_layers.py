"""Imports point down the list of the library's folders."""

import re

from soundscene.pipeline.fingerprints import PACKAGE

ORDER = "common audio data frontends models training evaluation inference reports pipeline cli"


def test_no_folder_imports_from_one_above_it():
    folders = ORDER.split()
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(folders)
    for number, folder in enumerate(folders):
        for path in (PACKAGE / folder).rglob("*.py"):
            imported = re.findall(r"^\s*from soundscene\.(\w+)", path.read_text(), re.MULTILINE)
            assert set(imported) <= set(folders[: number + 1]), path
