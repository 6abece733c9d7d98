"""Asking Git, and keeping a user's recordings out of its reach."""

import re
import shutil
import subprocess
from pathlib import Path

from soundscene.common import files
from soundscene.common.errors import SoundsceneError
from soundscene.common.progress import say


def ask(folder: Path, *arguments: str | Path) -> str | None:
    """What a Git command prints, or None if it fails."""
    if not shutil.which("git"):
        return None
    command = ["git", *arguments]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    return None if done.returncode else done.stdout


def run(folder: Path, *arguments: str | Path) -> None:
    if not shutil.which("git"):
        raise SoundsceneError("Install Git first: DVC keeps experiments in it.")
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SoundsceneError(f"git failed in {folder}: {done.stderr.strip()}")


def shield(project: Path, folder: Path) -> None:
    """Keep a folder of recordings within a project both out of Git and safe from `git clean`.

    `git clean -X` deletes what Git ignores, but never another repository. So the folder becomes an
    empty repository that ignores everything, and the project ignores the folder.
    """
    project, folder = project.resolve(), folder.resolve()
    if project not in folder.parents or not folder.is_dir() or (folder / ".git").exists():
        return
    exclude = ask(project, "rev-parse", "--git-path", "info/exclude")
    if exclude is None or (project / "data/run").is_relative_to(folder):
        return
    if ask(folder, "ls-files"):
        # Git does not take a folder with tracked files for another repository.
        say(f"warning: Git tracks files in {folder}, so `git clean -X` can delete the rest.")
        for subfolder in folder.glob("[!.]*/"):
            shield(project, subfolder)
        return
    if ask(folder.parent, "check-ignore", "--quiet", folder.name) is None:
        inside = (ask(folder, "rev-parse", "--show-prefix") or "").strip("\n")
        pattern = re.sub(r"([^\w/])", r"\\\1", inside)  # brackets and stars would be wildcards
        path = project / exclude.strip()
        before = path.read_text("utf-8") if path.exists() else ""
        files.write_text(path, f"{before}\n/{pattern}\n")
    run(folder, "init", "--quiet", "--template=")
    files.write_text(folder / ".git/info/exclude", "*\n")
