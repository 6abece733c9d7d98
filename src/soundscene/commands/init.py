"""``soundscene init``."""

import os
import shutil
import subprocess
from pathlib import Path

from soundscene.errors import SoundsceneError, listing
from soundscene.progress import say

#: The repository's own files. A wheel carries them in ``skeleton``: see pyproject.toml.
SKELETON = (
    "dvc.yaml",
    "params.yaml",
    "stages",
    "data/README.md",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitignore",
    ".gitattributes",
)


def _skeleton() -> dict[Path, Path]:
    """Each file's place in a project, and its source."""
    package = Path(__file__).parents[1]
    root = package / "skeleton" if (package / "skeleton").exists() else package.parents[1]
    found = [p for name in SKELETON for p in (root / name).glob("*.py")]
    found += [root / name for name in SKELETON if (root / name).is_file()]
    return {path.relative_to(root): path for path in found}


def run(folder: Path) -> None:
    def git(*arguments: str | Path, check: bool = True) -> bool:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        if check and done.returncode:
            raise SoundsceneError(f"git failed in {folder}: {done.stderr.strip()}")
        return not done.returncode

    skeleton = _skeleton()
    if not shutil.which("git"):
        raise SoundsceneError("Install Git first: DVC keeps experiments in it.")
    ours = [*map(str, skeleton), ".git", "metrics", "dvc.lock", "data/run", "data/model"]
    if taken := [name for name in ours if os.path.lexists(folder / name)]:
        raise SoundsceneError(
            f"Nothing was written: {folder} already has these. Name a new folder:{listing(taken)}"
        )
    for name, source in skeleton.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    (folder / "data/own").mkdir(exist_ok=True)
    git("init", "--initial-branch=main")
    for key, stand_in in (("user.name", "soundscene"), ("user.email", "soundscene@localhost")):
        if not git("config", key, check=False):  # experiments are commits, which need an author
            git("config", key, stand_in)
            say(f"Git has no {key}, so this project uses {stand_in!r}.")
    git("add", "--force", "--", *skeleton)
    git("commit", "--message=Start a soundscene project")
    say(
        f"Made {folder}. In it, `dvc repro` runs a synthetic demo. For your own recordings, put "
        "one folder for each class in data/own and run:\n"
        "  dvc exp run -S dataset=own -S model=modern"
    )
