"""ONNX export."""

import re
import sys

import numpy as np
import pytest
import soxr

from exports import assert_export_agrees
from projects import ROOT, scene, sweep
from soundscene.cli import main


def test_modern_exports(model_folder, tmp_path):
    session = assert_export_agrees(model_folder, tmp_path / "m.onnx")
    known = soxr.resample(scene("low"), 16000, 44100)
    verdicts = [session.run(["unknown"], {"waveform": x})[0] for x in (known, sweep(2, 44100))]
    assert verdicts == [False, True]

    loop = re.search(r"```python\n(.*?)```", (ROOT / "docs/commands.md").read_text(), re.DOTALL)[1]
    names = {"onnxruntime": sys.modules["onnxruntime"], "numpy": np, "waveform": np.tile(known, 20)}
    exec(loop.replace("scenes.onnx", str(tmp_path / "m.onnx")), names)
    assert (len(names["pieces"]), names["probabilities"].argmax()) == (2, 1)


SELDOM = ["cnn2", "cnn1", "mlp", "mlp2017", "vij_dnn", "vij_rnn", "vij_lstm", "vij_gru", "vij_cnn"]


@pytest.mark.parametrize(
    "name", ["cnn2_mfcc", *(pytest.param(n, marks=pytest.mark.slow) for n in SELDOM)]
)
def test_networks_export(name, project, tmp_path):
    assert_export_agrees(project.run(model=name).root / "data/model", tmp_path / "m.onnx")


def test_other_models_are_refused(project, tmp_path):
    with pytest.raises(SystemExit, match="not a svm"):
        main(
            ["export", str(project.run(model="svm").root / "data/model"), str(tmp_path / "m.onnx")]
        )
