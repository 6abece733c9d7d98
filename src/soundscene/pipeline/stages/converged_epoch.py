"""Read each split's converged epoch from its own non-full training."""

from soundscene.common import files
from soundscene.pipeline import paths, run_folder
from soundscene.training import convergence


def run() -> None:
    files.write_json(paths.EPOCHS, convergence.converged_epochs(run_folder.read_results("nonfull")))
