"""Making a project around the installed package, and bringing an older one up to date."""

import io
import os
import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from soundscene.common import files
from soundscene.common.errors import SoundsceneError, listing
from soundscene.pipeline import git, params, paths
from soundscene.pipeline.fingerprints import PACKAGE

#: The repository's own files that a project starts from. A wheel carries them: see pyproject.toml.
_LISTS = (".dvcignore", ".gitignore", ".gitattributes", ".dvc/.gitignore")
SKELETON = ("dvc.yaml", "dvc.lock", "data/README.md", ".dvc/config", *_LISTS)
RELEASED = Path(__file__).with_name("released.yaml")
_BLOCKS = ("datasets", "features", "models")


def _shipped(name: str) -> str:
    if name == "params.yaml":
        return params.DEFAULTS.read_text("utf-8")
    root = PACKAGE / "skeleton" if (PACKAGE / "skeleton").exists() else PACKAGE.parents[1]
    text = (root / name).read_text("utf-8")
    if name == "dvc.lock":
        # It is the demo's. Without one, the first `dvc exp run` warns of every output.
        lock = _editor().load(text)
        del lock["stages"]["config"]["params"]
        return _as_text(lock)
    return text


def create(folder: Path) -> list[str]:
    """Make a Git and DVC project. Returns what the user should be told."""
    names = [*SKELETON, "params.yaml"]
    ours = [*names, ".git", "metrics", "data/run"]
    if taken := [name for name in ours if os.path.lexists(folder / name)]:
        raise SoundsceneError(
            f"Nothing was written: {folder} already has these. Name a new folder:{listing(taken)}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    git.run(folder, "init", "--initial-branch=main")
    for name in names:
        files.write_text(folder / name, _shipped(name))
    (folder / "data/own").mkdir(exist_ok=True)
    git.shield(folder, folder / "data/own")

    notes = []
    for key, stand_in in (("user.name", "soundscene"), ("user.email", "soundscene@localhost")):
        if git.ask(folder, "config", key) is None:  # experiments are commits, which need an author
            git.run(folder, "config", key, stand_in)
            notes.append(f"Git has no {key}, so this project uses {stand_in!r}.")
    git.run(folder, "add", "--force", "--", *names)
    git.run(folder, "commit", "--message=Start a soundscene project")
    return notes


def _is_as_released(name: str, content: Any) -> bool:
    """Whether a file's text, or a block of params.yaml, is just as some release gave it."""
    digest = files.digest(content)[:12]
    return any(release.get(name) == digest for release in params.read_yaml(RELEASED).values())


def _editor() -> YAML:
    """It keeps comments and order."""
    editor = YAML()
    editor.width = 100
    editor.indent(mapping=2, sequence=4, offset=2)
    return editor


def _as_text(content: Any) -> str:
    text = io.StringIO()
    _editor().dump(content, text)
    return text.getvalue()


def _merged_params(project: Path) -> str:
    """Add what is new, and renew the blocks that the user has left as they came."""
    plain, text = YAML(typ="safe", pure=True), (project / "params.yaml").read_text("utf-8-sig")
    values, defaults = params.read_yaml(project / "params.yaml"), params.read_yaml(params.DEFAULTS)
    merged, shipped = _editor().load(text), _editor().load(_shipped("params.yaml"))
    for key in defaults:
        if key not in values:
            merged[key] = shipped[key]
        elif key in _BLOCKS:
            for name, block in defaults[key].items():
                theirs = values[key].get(name)
                is_untouched = theirs is None or _is_as_released(f"{key}.{name}", theirs)
                if is_untouched and theirs != block:
                    merged[key][name] = shipped[key][name]
    return text if plain.load(_as_text(merged)) == values else _as_text(merged)


def _merged_pipeline(project: Path) -> str:
    """Our stages, and whatever the user has added beside them."""
    theirs = params.read_yaml(project / "dvc.yaml")
    merged = _editor().load(_shipped("dvc.yaml"))
    stages = {name: s for name, s in theirs["stages"].items() if name not in merged["stages"]}
    others = {key: value for key, value in theirs.items() if key not in merged}
    if not stages and not others:
        return _shipped("dvc.yaml")
    merged["stages"].update(stages)
    merged.update(others)
    return _as_text(merged)


def _moved_lock(project: Path) -> str:
    """dvc.lock, with the paths of release 0.1 taken from the project's root and not data/run."""
    stages = params.read_yaml(project / "dvc.yaml")["stages"]
    text = (project / "dvc.lock").read_text("utf-8")
    lock = _editor().load(text)
    moved = [
        name for name in lock["stages"] if "../../stages/" in stages.get(name, {}).get("cmd", "")
    ]
    for name in moved:
        for entry in [*lock["stages"][name].get("deps", []), *lock["stages"][name]["outs"]]:
            path = Path(os.path.normpath(paths.RUN / entry["path"]))
            entry["path"] = (paths.TRACKED_MODEL if path == paths.MODEL else path).as_posix()
    return _as_text(lock) if moved else text


def _merged_list(project: Path, name: str) -> str:
    text = (project / name).read_text("utf-8") if (project / name).exists() else ""
    lines = text.splitlines()
    missing = [line for line in _shipped(name).splitlines() if line and line not in lines]
    return "\n".join([*lines, *missing, ""]) if missing else text


def _remove_stage_scripts(project: Path) -> list[str]:
    """Release 0.1 copied its stages into each project."""
    notes, folder = [], project / "stages"
    stages = [*YAML(typ="safe").load(_shipped("dvc.yaml"))["stages"], "checkout", "table"]
    for path in filter(Path.exists, (folder / f"{stage}.py" for stage in stages)):
        name = f"stages/{path.name}"
        if _is_as_released(name, path.read_text("utf-8")):
            path.unlink()
        else:
            notes.append(f"Kept {name}, which you have edited. The pipeline no longer runs it.")
    if folder.is_dir() and {path.name for path in folder.iterdir()} <= {"__pycache__"}:
        shutil.rmtree(folder)
        notes.append("Removed stages/: they are now part of the package.")
    return notes


def _take_the_model_from_dvc(project: Path) -> None:
    """DVC deletes a former output that is still as it left it, so each file is written anew."""
    for path in filter(Path.is_file, (project / paths.MODEL).glob("*")):
        if path.name in ("model.json", "weights.safetensors"):
            files.write_bytes(path, path.read_bytes())


def _is_a_project(folder: Path) -> bool:
    pipeline = folder / "dvc.yaml"
    has_our_stages = pipeline.is_file() and "train_full:" in pipeline.read_text("utf-8")
    return has_our_stages and (folder / "params.yaml").is_file()


def upgrade(project: Path) -> list[str]:
    """Bring a project up to date. Returns what was done."""
    if not _is_a_project(project):
        raise SoundsceneError("This is not a soundscene project. Run it where dvc.yaml is.")
    texts = {name: _merged_list(project, name) for name in _LISTS}
    texts |= {"dvc.yaml": _merged_pipeline(project), "params.yaml": _merged_params(project)}
    has_run = (project / "dvc.lock").exists()
    texts["dvc.lock"] = _moved_lock(project) if has_run else _shipped("dvc.lock")
    readme = project / "data/README.md"
    if not readme.exists() or _is_as_released("data/README.md", readme.read_text("utf-8")):
        texts["data/README.md"] = _shipped("data/README.md")

    notes = []
    for name, text in texts.items():
        path = project / name
        before = path.read_text("utf-8-sig") if path.exists() else None
        if text == before:
            continue
        if name == "dvc.yaml" and before != git.ask(project, "show", "HEAD:./dvc.yaml"):
            shutil.copyfile(path, project / "dvc.yaml.before-upgrade")
            notes.append("Your uncommitted dvc.yaml is kept as dvc.yaml.before-upgrade.")
        files.write_text(path, text)
        notes.append(f"Updated {name}.")
    notes += _remove_stage_scripts(project)
    _take_the_model_from_dvc(project)
    git.ask(project, "add", "--", "dvc.lock")
    for data in ("data/own", params.read_yaml(project / "params.yaml")["data"]):
        git.shield(project, project / Path(str(data)).expanduser())
    return notes
