"""A user's own network."""

import json
import re
import shutil

import numpy as np
import pytest
import torch

import soundscene
from exports import assert_export_agrees
from projects import ROOT, scene, trained
from soundscene import SoundsceneError
from soundscene.evaluation import metrics
from soundscene.models.classifier import Classifier
from soundscene.models.recipe import Architecture
from soundscene.pipeline import params

GUIDE = (ROOT / "docs/own-network.md").read_text()
NETWORK = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
BLOCK = params.YAML(typ="safe").load(re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1])["models"]


@pytest.mark.slow
def test_the_guides_network_gets_everything(project, tmp_path, capsys):
    (source := project.root / "networks.py").write_text(NETWORK)
    project.set(**{f"models.{name}": block for name, block in BLOCK.items()})
    project.run(model="tiny", max_epochs=None)
    assert project.scores["full"]["accuracy"] == 100
    capsys.readouterr()

    source.write_text(f"# a comment\n{NETWORK}")
    project.run(model="both")
    assert trained(capsys.readouterr().err) == {"modern_texture-fold1-seed0"}
    source.write_text(NETWORK.replace("ReLU", "GELU"))
    project.run()
    assert trained(capsys.readouterr().err) == {"tiny-fold1-seed0"}

    source.write_text("raise SystemExit('the saved model ran this')")
    model, rows = soundscene.load(project.root / "data/model"), project.predictions
    answers = model.predict([project.root / "data/own" / name for name in rows.file])
    probabilities = [list(answer.probabilities.values()) for answer in answers]
    np.testing.assert_allclose(probabilities, metrics.probabilities(rows), atol=1e-4)
    assert_export_agrees(project.root / "data/model", tmp_path / "m.onnx")

    shutil.copytree(project.root / "data/model", tmp_path / "evil")
    description = json.loads((tmp_path / "evil/model.json").read_text())
    step = description["ensemble"][0]["parts"][0]["architecture"]["network"]["steps"][0]
    for name in ("from_file.default", "save.default", "__class__.__init__", "attrgetter"):
        step["operator"] = name
        (tmp_path / "evil/model.json").write_text(json.dumps(description))
        with pytest.raises(SoundsceneError, match="may not use the operator"):
            soundscene.load(tmp_path / "evil")


def build(folder, layers, forward, imports="import math"):
    (folder / "net.py").write_text(
        f"import torch; {imports}\nfrom torch import nn\n"
        "class Net(nn.Module):\n"
        "    def __init__(self, bands, classes, act: nn.Module = nn.ReLU()):\n"
        "        super().__init__()\n"
        f"        self.a, self.out = {layers}, nn.LazyLinear(classes)\n"
        "    def forward(self, x):\n"
        f"        return {forward}\n"
    )
    shape = {"bands": 8, "frames": 6, "hop": 6, "classes": 3, "decision": "mean"}
    return Classifier(Architecture(network={"kind": "net.py:Net"}, **shape), folder)


@pytest.mark.parametrize(
    ("layers", "forward"),
    [
        ("nn.LSTM(8, 4, batch_first=True, bidirectional=True)", "self.out(self.a(x)[0][:, -1])"),
        ("nn.GRU(8, 4, batch_first=True)", "self.out(self.a(x)[0].std(1))"),
        ("nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)", "self.out(self.a(x).mean(1))"),
        (
            "nn.Sequential(nn.Conv2d(1, 4, 3), nn.GroupNorm(2, 4), nn.SiLU(), nn.MaxPool2d(2),"
            " nn.InstanceNorm2d(4), nn.AdaptiveAvgPool2d(1))",
            "self.out(self.a(x[:, None]).view(x.size(0), -1))",
        ),
        (
            "nn.PReLU()",
            "self.out(torch.cat([nn.functional.normalize(self.a(x).logsumexp(1)), x.median(1)[0],"
            " x.masked_fill(x > 9, -torch.inf).max(1)[0] * torch.tensor(2.0)], 1))",
        ),
    ],
)
def test_common_layers_are_saved_as_a_graph(layers, forward, tmp_path):
    classifier, inputs = build(tmp_path, layers, forward).eval(), torch.randn(7, 6, 8)
    expected = classifier.network(inputs)
    block, classifier.network = classifier.network.for_saving({})
    stored = classifier.architecture.model_dump() | json.loads(json.dumps({"network": block}))
    restored = Classifier.restore(Architecture(**stored), classifier.weights()).network
    torch.testing.assert_close(restored(inputs), expected, atol=1e-5, rtol=1e-4)
    assert restored.embed(inputs).shape[1] > 3


@pytest.mark.parametrize(
    ("layers", "forward", "message"),
    [
        ("nn.Nothing()", "x", "failed at line 6 while it was built: AttributeError"),
        ("nn.Linear(5, 5)", "self.a(x)", r"at line 8 on input of shape \(5, 6, 8\)"),
        ("None", "self.out(x)", r"It gives \(5, 6, 3\)"),
        ("None", "self.out(x[:, 0] if x.sum() > 0 else x[:, 1])", "while it was traced"),
    ],
)
def test_mistakes_are_told_before_training(layers, forward, message, tmp_path):
    with pytest.raises(SoundsceneError, match=message):
        build(tmp_path, layers, forward)


def test_an_edit_to_a_helper_is_seen_without_a_restart(tmp_path):
    for width in (4, 100):
        (tmp_path / "sizes_of_mine.py").write_text(f"WIDTH = {width}")
        layer = "nn.Linear(8, __import__('sizes_of_mine').WIDTH)"
        (tmp_path / "helper_of_mine.py").write_text(f"from torch import nn\nLAYER = {layer}")
        network = build(
            tmp_path, "LAYER", "self.out(self.a(x[:, 0]))", "from helper_of_mine import *"
        )
        assert network.network.module.a.out_features == width


def test_from_python_and_its_settings_are_checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "networks.py").write_text(NETWORK)
    clips, labels = (
        [scene(label, seed=n) for n, label in enumerate(["low", "high"] * 3)],
        [0, 1] * 3,
    )
    classifier = soundscene.SceneClassifier(
        "tiny", settings={"models.tiny": BLOCK["tiny"]}, sr=16000
    )
    assert classifier.fit(clips, labels).transform(clips).shape == (6, 64)
    classifier.settings["models.tiny.network.widht"] = 3
    with pytest.raises(SoundsceneError, match="Did you mean width"):
        classifier.fit(clips, labels)
