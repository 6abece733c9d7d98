import librosa
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from projects import DEFAULTS, save, scene
from soundscene.frontends import choosing
from soundscene.frontends.base import Signal
from soundscene.frontends.features import Features

FRONT_ENDS = DEFAULTS.features
VALENTI = FRONT_ENDS["valenti"]
SOUND = scene("middle", 2.01, rate=44100)


def extract(path, features=VALENTI):
    return choosing.for_audio(features).extract(path)[0]


def test_valenti_is_the_papers_front_end(tmp_path):
    stereo = np.c_[SOUND, scene("low", 2.01, rate=44100)]
    path = save(tmp_path / "a.wav", stereo, 44100, subtype="PCM_24")
    mels = librosa.feature.melspectrogram(
        y=librosa.load(path, sr=None)[0],
        sr=44100,
        n_fft=int(0.04 * 44100),
        hop_length=int(0.02 * 44100),
        window="hamming",
        n_mels=60,
        pad_mode="reflect",
    )
    np.testing.assert_allclose(extract(path), np.log(mels + 1e-10).T, atol=1e-3)


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_log_mels_agree_with_librosa(name, tmp_path):
    features = FRONT_ENDS[name].model_copy(update={"mfcc": None, "encoder": None})
    mels = librosa.feature.melspectrogram(
        y=SOUND,
        sr=features.sample_rate,
        n_fft=features.fft,
        hop_length=features.hop,
        win_length=features.window,
        window=scipy.signal.get_window(features.taper, features.window, not features.symmetric),
        center=features.centred,
        pad_mode="reflect",
        power=features.power,
        n_mels=features.bands,
        fmin=features.lowest,
        fmax=features.highest,
        htk=features.htk,
        norm="slaney" if features.unit_area else None,
    )
    ours = extract(save(tmp_path / "a.wav", SOUND, features.sample_rate, subtype="FLOAT"), features)
    np.testing.assert_allclose(ours, np.log(mels + features.floor).T, atol=1e-3)


def test_mfccs_and_deltas_agree_with_librosa():
    log_mels = np.random.default_rng(0).normal(0, 6, (80, 40)).astype(np.float32)
    in_db = 10 / np.log(10)
    mfcc = librosa.feature.mfcc(S=librosa.power_to_db(np.exp(log_mels.T)), n_mfcc=20)
    deltas = librosa.feature.delta(mfcc, mode="nearest")
    expected = np.r_[mfcc, deltas, librosa.feature.delta(deltas, mode="nearest")].T
    ours = choosing.for_audio(FRONT_ENDS["dcase2016"]).finish(log_mels)
    np.testing.assert_allclose(ours * in_db, expected, atol=1e-3)


@given(
    st.lists(st.integers(0, 9000), max_size=6),
    st.integers(1, 9000),
    st.sampled_from([44100, 16000]),
)
def test_block_boundaries_do_not_matter(cuts, length, rate):
    def run(blocks):
        return np.concatenate(
            list(choosing.for_audio(VALENTI).log_mels(Signal(rate, iter(blocks))))
        )

    whole, cut = run([SOUND[:length]]), run(np.split(SOUND[:length], sorted(cuts)))
    assert np.isfinite(whole).all()
    np.testing.assert_allclose(np.exp(cut), np.exp(whole), rtol=1e-3, atol=1e-8)


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_silence_and_band_limited_sound_are_finite(name, tmp_path):
    features = FRONT_ENDS[name].model_copy(update={"encoder": None})
    for samples in (np.zeros(8000), scene("low", rate=8000), np.ones(1) / 2):
        assert np.isfinite(extract(save(tmp_path / "a.wav", samples, 8000), features)).all()


@pytest.mark.filterwarnings("ignore:Empty filters")
@given(
    st.sampled_from([2000, 16000, 44100, 384000]),
    st.integers(64, 1024),
    st.integers(2, 32),
    st.booleans(),
)
def test_empty_filters_are_foreseen(rate, fft, bands, htk):
    features = Features(rate=rate, window=fft, hop=fft, fft=fft, bands=bands, htk=htk)
    filters = librosa.filters.mel(sr=rate, n_fft=fft, n_mels=bands, htk=htk)
    assert (features.narrowest_filter <= rate / fft) == (not filters.any(axis=1).all())
