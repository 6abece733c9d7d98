"""Make the most of a few minutes on a GPU: check it, time it, then train the papers' cells.

    python paper/on_gpu.py ARCHIVE.npz [ARCHIVE.npz] [--minutes 9] [--out FOLDER]

It needs no dvc, librosa or network. Run it again to go on where it stopped. docs/running.md
describes the archives, and how to bring the results home.
"""

import argparse
import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAPER, WORK = ROOT / "paper", ROOT / "data/on-gpu"
NEEDED = (
    *("torch", "numpy", "scipy", "pandas", "sklearn", "matplotlib", "pytest", "numba", "pydantic"),
    *("ruamel.yaml", "safetensors", "xxhash", "filelock", "loky", "platformdirs", "psutil"),
    *("threadpoolctl", "tqdm", "ftfy"),
)
STEP = 0.25  # of a packed value, in the log-mels' own unit


def is_missing(module: str) -> bool:
    with contextlib.suppress(ModuleNotFoundError):
        return importlib.util.find_spec(module) is None
    return True


def unpack(archives: list[Path], folder: Path) -> None:
    """Add the archives' clips to a folder of log-mels, and to its manifest."""
    import numpy as np
    import pandas as pd

    folder.mkdir(parents=True, exist_ok=True)
    manifest = folder / "manifest.csv"
    lists = [pd.read_csv(manifest, dtype=str)] if manifest.exists() else []
    known = set(lists[0].file) if lists else set()
    for archive in archives:
        with np.load(archive) as packed:
            listed = pd.DataFrame(packed["rows"], columns=["file", "label", "location", "fold"])
            listed["file"] = [Path(name).name for name in listed.file]
            if not set(listed.file) <= known:
                log_mels = (packed["medians"] + packed["residuals"]) * np.float32(STEP)
                for name, clip in zip(listed.file, log_mels, strict=True):
                    np.save(folder / name, clip)
        lists.append(listed)
    pd.concat(lists).drop_duplicates("file").to_csv(manifest, index=False)


def train(schedule: str) -> None:
    """Every cell that the log-mels can give, in the order of cells.yaml."""
    from soundscene.common.errors import told_plainly
    from soundscene.pipeline import cells, finished_cells, params
    from soundscene.reports import tables

    chosen = cells.Choices(schedule=schedule, log_mels=str(WORK / "log-mels"))
    has_evaluation = ",evaluation" in (WORK / "log-mels/manifest.csv").read_text("utf-8")
    order = params.read_yaml(PAPER / "cells.yaml")["cells"]
    every_table = params.read_yaml(PAPER / "tables.yaml").values()
    wanted = {key for table in every_table for key in tables.cells(table)}
    # Full training gives the figures that are quoted, so all of it comes first.
    keys = [(name, phase) for phase in ("full", "nonfull") for name in order]
    with told_plainly():
        possible = [cells.Cell.of(PAPER, chosen, *key) for key in keys if key in wanted]
        possible = [
            c for c in possible if c.has_data and (has_evaluation or not c.needs_evaluation)
        ]
        finished_cells.complete(PAPER, chosen, [(cell.name, cell.phase) for cell in possible])


def step(name: str, command: list[str], deadline: float, *, once: bool) -> None:
    """Run a command until the deadline. A failure or the deadline ends this program."""
    log = WORK / f"{name}.txt"
    if once and log.exists():
        return
    print(f"== {name}", flush=True)
    kept = subprocess.PIPE if once else None
    try:
        done = subprocess.run(command, stdout=kept, text=True, timeout=deadline - time.monotonic())
    except subprocess.TimeoutExpired:
        print("The time is up. Run again to go on.")
        sys.exit()
    print(done.stdout or "", end="", flush=True)
    if done.returncode:
        sys.exit(f"The {name} failed.")
    if once:
        log.write_text(done.stdout, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("archives", metavar="ARCHIVE.npz", type=Path, nargs="*")
    parser.add_argument("--minutes", type=float, default=9, help="of this slice (9)")
    parser.add_argument("--out", type=Path, help="a folder to copy the results and the logs to")
    parser.add_argument("--schedule", choices=["paper", "short"], default="paper")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    options = parser.parse_args()
    deadline, out = time.monotonic() + 60 * options.minutes, options.out and options.out.resolve()
    if missing := list(filter(is_missing, NEEDED)):
        sys.exit(f"These packages are missing: {', '.join(missing)}.")
    if not options.archives and not (WORK / "log-mels/manifest.csv").exists():
        sys.exit("Give the archive of TUT 2016's log-mels.")
    unpack(options.archives, WORK / "log-mels")

    os.chdir(ROOT)
    paths = filter(None, [str(ROOT / "src"), str(PAPER), os.environ.get("PYTHONPATH")])
    os.environ |= {"PYTHONPATH": os.pathsep.join(paths), "SOUNDSCENE_DEVICE": options.device}
    python, training = sys.executable, f"import on_gpu; on_gpu.train({options.schedule!r})"
    try:
        step(
            "tests",
            [python, "-m", "pytest", "-q", "--noconftest", "tests/gpu"],
            deadline,
            once=True,
        )
        step("benchmark", [python, "benchmarks/gpu.py", options.device], deadline, once=True)
        step("training", [python, "-c", training], deadline, once=False)
    finally:
        for path in [*WORK.glob("*.txt"), *PAPER.glob("real/cells.jsonl")] if out else []:
            out.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, out)


if __name__ == "__main__":
    main()
