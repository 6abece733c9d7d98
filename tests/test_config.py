"""params.yaml, and which stages' settings follow from what."""

import shutil

import pytest

from projects import ROOT, STAGES
from soundscene import SoundsceneError, fingerprints
from soundscene.pipeline import config, params


def settings(**overrides):
    return config.stage_settings(params.read(ROOT / "params.yaml", overrides))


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
        ("features.valenti.hop", 9999, "hop <= window"),
    ],
)
def test_mistakes_are_refused_with_a_remedy(key, value, message):
    with pytest.raises(SoundsceneError) as refusal:
        settings(**{key: value})
    assert message in str(refusal.value)


def test_numbers_are_read_as_dvc_writes_them(tmp_path):
    (tmp_path / "p.yaml").write_text((ROOT / "params.yaml").read_text().replace("0.004", "1e-05"))
    assert params.read(tmp_path / "p.yaml").models["modern_cnn"].training.rate == 1e-5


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
            {"evaluate", "plot", "package"},
        ),
    ],
)
def test_a_change_reaches_only_the_stages_that_use_it(base, change, stages, tmp_path):
    for name, overrides in (("a", base), ("b", base | change)):
        config.write(params.read(ROOT / "params.yaml", overrides), ROOT / "stages", tmp_path / name)
    texts = {s: [(tmp_path / f"{name}/{s}.json").read_text() for name in "ab"] for s in STAGES[1:]}
    assert {stage for stage, (a, b) in texts.items() if a != b} - {"report"} == stages


def test_only_the_demo_shortens_the_schedule():
    recipe = settings(dataset="tut2016")["train_nonfull"]["plan"]["models"]["cnn2"]
    assert (recipe.training.validation.every, recipe.training.validation.patience) == (5, 100)


def test_recordings_are_not_silently_ignored(project):
    with pytest.raises(SystemExit, match="-S dataset=own"):
        project.run("config", dataset="demo")


@pytest.mark.parametrize(("name", "value"), [("WORKERS", "0"), ("DEVICE", "gpu")])
def test_bad_environment(name, value, project, monkeypatch):
    monkeypatch.setenv(f"SOUNDSCENE_{name}", value)
    with pytest.raises(SystemExit, match=f"SOUNDSCENE_{name} is '{value}'"):
        project.run("config")


def test_line_endings_do_not_change_a_fingerprint(tmp_path):
    copy = shutil.copy(ROOT / "stages/plot.py", tmp_path / "plot.py")
    copy.write_bytes(copy.read_bytes().replace(b"\n", b"\r\n"))
    assert fingerprints.fingerprint(copy) == fingerprints.fingerprint(ROOT / "stages/plot.py")
