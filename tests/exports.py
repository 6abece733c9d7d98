"""Holding an exported graph to the model that it came from."""

import json

import numpy as np
import pytest

import soundscene
from projects import ROOT, scene
from soundscene.cli import main


def assert_export_agrees(folder, out):
    onnxruntime = pytest.importorskip("onnxruntime")
    main(["export", str(folder), str(out)])
    session, model = onnxruntime.InferenceSession(out), soundscene.load(folder)
    metadata = session.get_modelmeta().custom_metadata_map
    assert (json.loads(metadata["labels"]), metadata["sample_rate"]) == (model.labels, "44100")
    assert str(ROOT).encode() not in out.read_bytes()
    for seconds in (0.1, 0.4, 2, 11.3):
        waveform = (scene("low", seconds, rate=44100) + scene("high", seconds, 1, 44100)) / 2
        for samples in (waveform, waveform * (np.arange(len(waveform)) < 44100), 0 * waveform):
            expected = model.predict(samples, sr=44100)
            probabilities, unknown = session.run(None, {"waveform": samples})
            np.testing.assert_allclose(probabilities, [*expected.probabilities.values()], atol=1e-4)
            assert unknown == (expected.label == "unknown")
    return session
