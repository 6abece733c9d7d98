"""Build .venv, unless it is whole and up to date. It needs only Python and Git.

python install.py [--cpu]
"""

import argparse
import hashlib
import os
import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
#: Written last, so a build that was cut off has none. Its first line names the Python.
STAMP = VENV / "installed"
CPU_WHEELS = "https://download.pytorch.org/whl/cpu"


def refuse_unsupported() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"soundscene needs Python 3.11 or later. This is {platform.python_version()}.")
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        sys.exit(
            "PyTorch no longer has builds for Intel Macs. On Apple silicon, use an arm64 Python. "
            "Otherwise, use Linux in a container."
        )


def run(*command: object) -> None:
    if subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        sys.exit("The installation failed. Run it again once the cause above is mended.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Build .venv.")
    parser.add_argument("--cpu", action="store_true", help="on Linux, leave out CUDA's gigabytes")
    options = parser.parse_args()
    refuse_unsupported()

    requirements = (ROOT / "requirements.txt").read_text("utf-8")
    wanted = requirements.encode() + (ROOT / "pyproject.toml").read_bytes()
    # A .venv holds its own path, so one that was moved is as bad as one of another Python.
    builder = f"Python {sys.version_info[:2]} from {Path(sys.base_prefix).resolve()} in {VENV}"
    stamp = [builder, hashlib.sha256(wanted).hexdigest()]
    found = STAMP.read_text("utf-8").splitlines() if STAMP.exists() and PYTHON.exists() else []
    if found == stamp:
        return

    print("Building .venv.", file=sys.stderr)
    if found[:1] != [builder]:
        run(getattr(sys, "_base_executable", sys.executable), "-m", "venv", "--clear", VENV)
    STAMP.unlink(missing_ok=True)
    pip = (PYTHON, "-m", "pip", "install", "--quiet")
    if options.cpu:
        torch = next(line for line in requirements.splitlines() if line.startswith("torch=="))
        run(*pip, "--no-deps", "--index-url", CPU_WHEELS, torch)
    run(*pip, "--requirement", "requirements.txt")
    run(*pip, "--no-deps", "--no-build-isolation", "--editable", ".")
    # `git clean` passes over another repository, and so spares the recordings.
    run("git", "init", "--quiet", "data/own")
    STAMP.write_text("\n".join([*stamp, ""]), "utf-8")


if __name__ == "__main__":
    main()
