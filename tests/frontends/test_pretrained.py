"""The pretrained encoder, through every door. Only the slow tests use its real weights."""

import hashlib
import http.server
import json
import shutil
import sys
import threading

import numpy as np
import pytest

import soundscene
from projects import DEFAULTS, PITCHES, record_scenes, save, scene, shell, sweep
from soundscene import SoundsceneError
from soundscene.cli import main
from soundscene.frontends import choosing
from soundscene.frontends.base import Signal
from soundscene.frontends.pretrained import clap, weights


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    pytest.importorskip("transformers")
    import encoders

    return encoders.write_tiny(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def tiny(tiny_folder, monkeypatch):
    monkeypatch.setenv("SOUNDSCENE_WEIGHTS", str(tiny_folder))
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tiny_folder / "assets"))
    return tiny_folder


def assert_embeddings_agree(model, folder):
    import encoders

    clips = [scene("low", 10, rate=48000), scene("high", 3.3, rate=48000), sweep(6, 48000)]
    clips = [clip + scene("middle", 10, 1, 48000)[: len(clip)] / 9 for clip in clips]
    cosines = model.embed(clips, sr=48000) @ encoders.reference_embeddings(folder, clips).T
    assert cosines.diagonal().min() > 0.99
    assert cosines[0, 1] < 0.99  # so that agreement means something


def test_embeddings_agree_with_transformers(tiny):
    assert_embeddings_agree(soundscene.pretrained(["low", "high"]), tiny)


@pytest.mark.parametrize(
    ("seconds", "starts"), [(10, [0]), (14, [200]), (30, [0, 1000, 2000]), (16, [0, 600])]
)
def test_windows_are_spread_over_a_long_clip(seconds, starts):
    frames = np.arange(100 * seconds + 1.0)[:, None]
    assert [(window[0, 0], len(window)) for window in clap.windows(frames)] == [
        (s, 1001) for s in starts
    ]


@pytest.mark.parametrize("samples", [240_000, 240_001, 160_300, 480_000])
def test_a_short_clip_fills_its_window_as_in_transformers(samples):
    transformers = pytest.importorskip("transformers")
    clip = scene("low", 10, rate=48000)[:samples]
    theirs = transformers.ClapFeatureExtractor(frequency_min=50)([clip], sampling_rate=48000)
    front_end = choosing.for_audio(DEFAULTS.features["clap"])
    ours = np.concatenate(list(front_end.log_mels(Signal(48000, iter([clip])))))
    np.testing.assert_allclose(10 / np.log(10) * ours, theirs.input_features[0][0], atol=0.1)


def test_a_saved_model_needs_no_text_encoder_and_refuses_other_weights(tiny, tmp_path, monkeypatch):
    import encoders
    from soundscene.frontends.pretrained import towers

    model = soundscene.pretrained(["low", " high ", "middle"])
    model.save(tmp_path / "model")
    monkeypatch.delattr(towers, "text_vectors")
    answer = soundscene.load(tmp_path / "model").predict(scene("low", 25), sr=16000)
    assert answer == model.predict(scene("low", 25), sr=16000)
    assert list(answer.probabilities) == ["low", "high", "middle"]

    monkeypatch.setenv("SOUNDSCENE_WEIGHTS", str(encoders.write_tiny(tmp_path / "other", seed=1)))
    with pytest.raises(SoundsceneError, match="The weights in .*other are others"):
        soundscene.load(tmp_path / "model")


def test_the_commands(tiny, tmp_path, monkeypatch, capsys, model_folder):
    monkeypatch.chdir(tmp_path)
    record_scenes(tmp_path / "in", each=1)
    save(tmp_path / "walk.wav", np.r_[scene("low", 12), np.zeros(48000), scene("high", 12)])

    def run(*arguments):
        main([*arguments, "--format", "json"])
        return json.loads(capsys.readouterr().out)

    (answer,) = run("predict", "pretrained", "walk.wav", "--labels", 'low, "high, shrill"')
    assert list(answer["probabilities"]) == ["low", "high, shrill"]
    timeline = run("predict", "pretrained", "walk.wav", "--timeline")
    assert [(row["end"], row["label"] == "silence") for row in timeline] == [
        (12, False),
        (15, True),
        (27, False),
    ]
    assert [row["label"] for row in run("evaluate", "pretrained", "in")["by_class"]] == list(
        PITCHES
    )

    shutil.copytree(model_folder, "pretrained")
    assert run("predict", "pretrained", "in/low")[0]["label"] == "low"
    with pytest.raises(SystemExit, match="--labels goes with the model pretrained"):
        run("predict", "pretrained", "in", "--labels", "a,b")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("rain,wind", "a list"),
        (["rain", ""], "not 1"),
        (["rain", "Rain"], "twice"),
        (["a", "unknown"], "already"),
    ],
)
def test_labels_that_cannot_work(labels, message):
    with pytest.raises(SoundsceneError, match=message):
        soundscene.pretrained(labels)


def test_a_head_from_one_clip_a_class(tiny):
    classifier = soundscene.SceneClassifier("clap", sr=16000).fit([*map(scene, PITCHES)], [0, 1, 2])
    assert classifier.predict([scene(label, seed=5) for label in PITCHES]).tolist() == [0, 1, 2]
    with pytest.raises(SoundsceneError, match="needs audio.*cannot be converted"):
        soundscene.SceneClassifier("clap").fit([np.zeros((64, 100))] * 2, [0, 1])


def test_the_pipeline_caches_embeddings_and_its_fusion_is_saved_whole(tiny, project, capsys):
    assert project.run("evaluate", model="clap").scores["full"]["accuracy"] == 100
    capsys.readouterr()
    rows = project.run("report", model="modern_clap").predictions
    assert "Extracted 0 clips; 24 were in the store" in capsys.readouterr().err
    project.run(start="package")
    model = soundscene.load(project.root / "data/model")
    answer = model.predict(project.root / "data/own" / rows.file[0])
    assert answer.probabilities == pytest.approx({c: rows[f"p_{c}"][0] for c in PITCHES}, abs=1e-4)
    with pytest.raises(SystemExit, match="cannot be exported"):
        main(["export", str(project.root / "data/model"), str(project.root / "m.onnx")])


def test_without_the_extra(monkeypatch):
    monkeypatch.setattr(weights, "LIBRARIES", ("no_such_library",))
    with pytest.raises(SoundsceneError, match=r"soundscene\[pretrained\]"):
        soundscene.pretrained()


def test_other_models_import_nothing_of_the_extra(model_folder, tmp_path):
    script = f"""import sys, numpy, soundscene
soundscene.load({str(model_folder)!r}).predict(numpy.ones(9000), sr=8000)
print([name for name in {weights.LIBRARIES} if name in sys.modules])"""
    (tmp_path / "script.py").write_text(script)
    assert shell(f"{sys.executable} script.py", tmp_path).strip() == "[]"


def test_the_hub_is_asked_once_for_a_pinned_revision_and_may_be_down(tmp_path):
    pytest.importorskip("huggingface_hub")
    revision, asked, is_up = "a" * 40, [], False

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200 if is_up else 403)
            tag = hashlib.sha1(self.path.encode()).hexdigest()
            for header in {"X-Repo-Commit": revision, "ETag": tag, "Content-Length": 2}.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{}")

        def log_message(self, *arguments):
            pass

    encoder = {"name": "a/b", "revision": revision, "terms": "2 bytes, free"}
    encoder["sha256"] = hashlib.sha256(b"{}").hexdigest()
    (tmp_path / "script.py").write_text(f"""from soundscene.common.errors import told_plainly
from soundscene.frontends.pretrained import weights
with told_plainly():
    weights.folder(weights.Encoder(**{encoder}))""")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        hub |= {
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        said = shell(f"{sys.executable} script.py", tmp_path, fails=True, **hub)
        assert "could not be fetched" in said and "SOUNDSCENE_WEIGHTS" in said
        is_up = True
        assert "2 bytes, free" in shell(f"{sys.executable} script.py", tmp_path, **hub)
        assert set(asked) == {f"/a/b/resolve/{revision}/{name}" for name in weights.FILES}
        asked.clear()
        assert shell(f"{sys.executable} script.py", tmp_path, **hub) == ""
        assert not asked
        server.shutdown()


@pytest.mark.slow
def test_the_real_weights():
    try:
        weights.require_the_extra()
        folder = weights.folder(DEFAULTS.features["clap"].encoder)
    except SoundsceneError as error:
        pytest.skip(str(error))
    model = soundscene.pretrained(["a siren", "a dog barking", "a ticking clock"])
    assert_embeddings_agree(model, folder)
    time = np.arange(8 * 48000) / 48000
    phase = 2 * np.pi * np.cumsum(900 + 350 * np.sin(2 * np.pi * time / 3)) / 48000
    siren = sum(np.sin(n * phase) / n for n in (1, 2, 3, 5)) / 9 + scene("low", 8, rate=48000) / 50
    assert model.predict(siren, sr=48000, unknown=False).label == "a siren"
    assert model.predict(np.sin(2000 * np.pi * time) / 9, sr=48000).label == "unknown"
