"""params.yaml, and which stages' settings follow from what."""

import pydantic_core
import pytest

from projects import ROOT
from soundscene import SoundsceneError
from soundscene.pipeline import config, fingerprints, params


def settings(**overrides):
    return config.stage_settings(params.read(params.DEFAULTS, overrides), ROOT)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("seqlen", 1.5, "unknown key seqlen. Did you mean seq_len?"),
        ("models.cnn2.network.kernel", 3, "Did you mean kernels?"),
        (
            "models.cnn2.training.rate",
            -1,
            "models.cnn2.training.rate: Input should be greater than 0",
        ),
        ("models.cnn2.network.kernel_size", 4, "must be odd, such as 5"),
        ("models.cnn2.features", "valentti", "Did you mean valenti?"),
        ("models.modern.fuse", {"cnn3": 1}, "models.modern.fuse: there is no cnn3"),
        ("model", "CNN2", "Did you mean cnn2?"),
        ("dataset", "tut16", "Did you mean tut2016?"),
        ("seq_len", 0, "seq_len: Input should be greater than 0"),
        ("seq_len", 0.02, "at least 5 frames: a seq_len of 0.1"),
        ("seq_len", "3s", "seq_len: Input should be a valid number"),
        ("seq_len", True, "seq_len: Input should be a valid number"),
        ("seeds", [1, 1], "given twice"),
        ("folds", [1, "finale"], "a list such as"),
        ("folds", [5], "demo has no fold 5. Use 1 to 4, or final"),
        ("max_epochs", 0, "max_epochs"),
        ("features.valenti.bands", 400, "lowest of 400 mel filters would be empty"),
        ("features.modern.rate", 384_000, "mel filters would be empty"),
        ("models.cnn1.network.kind", "cnn", "Did you mean cnn2?"),
        ("models.cnn1.training", None, "a cnn1 needs a training block"),
        ("features.valenti.hop", 9999, "hop <= window"),
    ],
)
def test_mistakes_are_refused_with_a_remedy(key, value, message):
    with pytest.raises(SoundsceneError) as refusal:
        settings(**{key: value})
    assert message in str(refusal.value)


def test_numbers_are_read_as_dvc_writes_them(tmp_path):
    (tmp_path / "p.yaml").write_text(params.DEFAULTS.read_text().replace("0.004", "1e-05"))
    assert params.read(tmp_path / "p.yaml").models["modern_cnn"].training.learning_rate == 1e-5


@pytest.mark.parametrize(
    ("base", "change", "stages"),
    [
        ({}, {"seq_len": 3.0}, set()),
        ({}, {"seq_len": 1.5}, {"train_nonfull", "train_full"}),
        ({"model": "mlp"}, {"seq_len": 1.5}, set()),
        ({"model": "modern"}, {"seq_len": 1.5}, set()),
        ({}, {"seeds": [0, 1]}, {"train_full"}),
        ({}, {"full_epochs": 7}, {"train_full"}),
        ({}, {"data": "elsewhere"}, set()),
        ({}, {"models.cnn1.network.kernels": 7}, set()),
        ({}, {"features.valenti.bands": 40}, {"features"}),
        (
            {"model": "modern"},
            {"models.modern.fuse.modern_cnn": 2},
            {"evaluate", "package"},
        ),
    ],
)
def test_a_change_reaches_only_the_stages_that_use_it(base, change, stages):
    before, after = (pydantic_core.to_jsonable_python(settings(**s)) for s in (base, base | change))
    assert {stage for stage in before if before[stage] != after[stage]} - {"report"} == stages


def test_only_the_demo_shortens_the_schedule():
    recipe = settings(dataset="tut2016")["train_nonfull"]["plan"].models["cnn2"]
    assert (recipe.training.validation.every, recipe.training.validation.patience) == (5, 100)


def test_recordings_are_not_silently_ignored(project):
    with pytest.raises(SystemExit, match="-S dataset=own"):
        project.run("config", dataset="demo")


@pytest.mark.parametrize(("name", "value"), [("WORKERS", "0"), ("DEVICE", "gpu")])
def test_bad_environment(name, value, project, monkeypatch):
    monkeypatch.setenv(f"SOUNDSCENE_{name}", value)
    with pytest.raises(SystemExit, match=f"SOUNDSCENE_{name} is '{value}'"):
        project.run("config")


@pytest.mark.parametrize(
    ("edited", "is_the_same"),
    [
        (b'"""New words."""\r\ndef f(x):  # why\r\n    """More."""\r\n    return (x+1)\r\n', True),
        (b"def f(x):\n    return x + 2\n", False),
    ],
)
def test_only_what_code_does_is_fingerprinted(edited, is_the_same, tmp_path):
    (tmp_path / "net.py").write_text("from parts.helper import f")
    (tmp_path / "parts").mkdir()
    found = []
    for source in (b"def f(x):\n    return x + 1\n", edited):
        (tmp_path / "parts/helper.py").write_bytes(source)
        found.append(fingerprints.fingerprint([tmp_path / "net.py"], tmp_path))
    assert (found[0] == found[1]) == is_the_same


def test_the_checkouts_blocks_are_the_packages():
    ours, shipped = map(params.read_yaml, (ROOT / "params.yaml", params.DEFAULTS))
    assert all(ours[key] == shipped[key] for key in ("datasets", "features", "models"))
