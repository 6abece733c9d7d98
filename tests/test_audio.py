"""Recordings as recorders leave them."""

import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile

from projects import ROOT, save, scene
from soundscene import SoundsceneError
from soundscene.audio import reading, survey
from soundscene.datasets import folders
from soundscene.features import clip
from soundscene.pipeline import params

FEATURES = params.read(ROOT / "params.yaml").features["valenti"]
SOUND = np.round(scene("middle", seconds=10) * 128) / 128  # exact even in eight bits
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


def extract(path):
    return clip.extract(path, FEATURES, 50)


def convert(source, target, *options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options, target], check=True)
    return target


@pytest.mark.parametrize(
    ("name", "format", "subtype", "channels"),
    [
        ("a.wav", "WAV", "PCM_U8", 1),
        ("A.WAV", "WAV", "PCM_24", 2),
        ("a b.Wav", "WAV", "PCM_32", 4),
        ("café.wav", "WAV", "FLOAT", 1),
        ("a.wav", "WAV", "DOUBLE", 1),
        ("a.wav", "WAVEX", "PCM_24", 8),
        ("a.wav", "RF64", "PCM_16", 2),
        ("a.flac", "FLAC", "PCM_24", 2),
        ("a.aiff", "AIFF", "PCM_16", 1),
    ],
)
def test_lossless_containers_give_the_same_answer(name, format, subtype, channels, tmp_path):
    plain, seen = extract(save(tmp_path / "plain.wav", SOUND))
    samples = np.tile(SOUND[:, None], channels)
    other, seen_other = extract(save(tmp_path / name, samples, format=format, subtype=subtype))
    np.testing.assert_array_equal(other, plain)
    assert seen_other == seen


@pytest.mark.parametrize("format", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_24_bits_agree_with_libsndfile(format, channels, tmp_path):
    with soundfile.SoundFile(
        path := tmp_path / "a.wav", "w", 8000, channels, "PCM_24", format=format
    ) as file:
        file.title = "a chunk before the samples"
        file.write(np.random.default_rng(0).uniform(-1, 1, (70_001, channels)))
        file.comment = "and one after them"
    with reading.opened(path) as sound:
        ours = np.concatenate(list(sound.blocks))
    np.testing.assert_array_equal(ours, soundfile.read(path, dtype="float32", always_2d=True)[0])


@pytest.mark.parametrize("rate", [8000, 22050, 48000, 192000])
def test_any_rate_puts_a_tone_in_the_same_band(rate, tmp_path):
    frames, seen = extract(save(tmp_path / "a.wav", scene("middle", rate=rate), rate))
    expected = extract(save(tmp_path / "b.wav", scene("middle", rate=44100), 44100))[0]
    assert (len(frames), seen.rate, seen.seconds) == (101, rate, 2)
    assert frames.mean(0).argmax() == expected.mean(0).argmax()


@needs_ffmpeg
@pytest.mark.parametrize(
    "options", [["-write_xing", "0"], ["-metadata", "comment=" + "x" * 100_000]]
)
def test_mp3_with_no_length_or_a_large_tag(options, tmp_path):
    path = convert(save(tmp_path / "a.wav", SOUND), tmp_path / "a.mp3", *options)
    assert extract(path)[1].seconds == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_lossy_files_stream_without_clicks(name, tmp_path):
    with reading.opened(path := save(tmp_path / name, SOUND)) as sound:
        streamed = np.concatenate(list(reading.mono(sound)))
    np.testing.assert_allclose(streamed, soundfile.read(path)[0], atol=1e-6)


@needs_ffmpeg
def test_m4a_through_ffmpeg(tmp_path):
    wav = save(tmp_path / "a.wav", SOUND)
    lossless = convert(wav, tmp_path / "-a: $(b).M4A", "-c:a", "alac", "-f", "mp4")
    np.testing.assert_array_equal(extract(lossless)[0], extract(wav)[0])
    assert extract(convert(wav, tmp_path / "a.m4a"))[1].seconds == pytest.approx(10, abs=0.2)


@needs_ffmpeg
@pytest.mark.parametrize("options", [[], ["-movflags", "faststart"]])
def test_cut_off_m4a(options, tmp_path):
    path = convert(save(tmp_path / "a.wav", SOUND), tmp_path / "a.m4a", *options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(SoundsceneError, match="ffmpeg cannot decode"):
        extract(path)


@needs_ffmpeg
@pytest.mark.parametrize("options", [["-f", "wav"], ["-f", "flac"], ["-f", "mp3", "-q:a", "5"]])
def test_files_written_to_a_pipe_are_whole(options, tmp_path):
    command = ["ffmpeg", "-v", "error", "-i", save(tmp_path / "a.wav", SOUND), *options, "-"]
    (path := tmp_path / f"b.{options[1]}").write_bytes(subprocess.check_output(command))
    assert extract(path)[1].seconds == pytest.approx(10, abs=0.2)


def claiming(path, size):
    """A WAV file whose header says that it has ``size`` bytes of samples."""
    content = bytearray(save(path, SOUND).read_bytes())
    struct.pack_into("<I", content, 4, min(size + 36, 2**32 - 1))
    struct.pack_into("<I", content, 40, size)
    path.write_bytes(content)
    return path


CLAIMS = {
    "gstreamer": 0x7FFF_0000,
    "sox": 0x7FFF_F000,
    "oggdec": 0x7FFF_FFD3,
    "lame": 0x7FFF_FFFF,
    "arecord": 0x8000_0000,
    "ffmpeg": 0xFFFF_FFFF,
}


@pytest.mark.parametrize("program", CLAIMS)
def test_a_piped_wav_is_whole_until_it_outgrows_its_claim(program, tmp_path):
    path = claiming(tmp_path / "a.wav", CLAIMS[program])
    assert extract(path)[1].seconds == 10
    with path.open("r+b") as file:
        file.seek(CLAIMS[program])  # the gap takes no disk space
        file.write(b"sound" * 10_000)
    with pytest.raises(SoundsceneError, match="goes on past the end"), reading.opened(path):
        pass


@pytest.mark.parametrize("size", [2**31 - 8192, 2**31 - 512, 2**31 + 512, 2**32 - 512])
def test_a_cut_off_part_of_a_recorders_split_file_is_refused(size, tmp_path):
    with pytest.raises(SoundsceneError, match="cut off"):
        extract(claiming(tmp_path / "a.wav", size))


def test_m4a_without_ffmpeg_says_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "a.m4a").write_bytes(b"sound")
    with pytest.raises(SoundsceneError, match="^install ffmpeg to read .m4a files$"):
        extract(tmp_path / "a.m4a")


@pytest.mark.parametrize(
    "format", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "FLAC", "OGG", "MP3"]
)
@pytest.mark.parametrize("kept", [0.6, 0.95])
def test_cut_off_files_are_refused(format, kept, tmp_path):
    path = save(tmp_path / "a.wav", SOUND, format=format)
    assert extract(path)[1].seconds == 10
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(SoundsceneError, match="cut off|cannot be decoded"):
        extract(path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("not sound"), "cannot be decoded"),
        (lambda path: save(path, np.zeros(0)), "no samples"),
        (lambda path: save(path, np.array([0, np.nan]), subtype="FLOAT"), "not a number"),
        (lambda path: save(path, SOUND[:100], 1), "its rate, 1 Hz"),
        (lambda path: None, "cannot be opened"),
    ],
)
def test_damaged_audio(make, cause, tmp_path):
    make(tmp_path / "a.wav")
    with pytest.raises(SoundsceneError, match=cause):
        extract(tmp_path / "a.wav")


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_sound_past_the_stated_end_is_not_lost_silently(name, tmp_path):
    parts = [save(tmp_path / name, SOUND).read_bytes() for _ in range(2)]
    (tmp_path / name).write_bytes(b"".join(parts))
    with pytest.raises(SoundsceneError, match="goes on past the end"):
        extract(tmp_path / name)


@pytest.mark.parametrize("noted", [0, 16000])
def test_a_wav_whose_recorder_lost_power(noted, tmp_path):
    header = save(tmp_path / "short.wav", SOUND[:noted]).read_bytes()[:44]
    (path := save(tmp_path / "a.wav", SOUND)).write_bytes(header + path.read_bytes()[44:])
    with pytest.raises(SoundsceneError, match="never closed"):
        extract(path)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3"])
def test_tags_neither_spoil_a_file_nor_hide_damage(name, tmp_path):
    with soundfile.SoundFile(path := tmp_path / f"truncated {name}", "w", 16000, 1) as file:
        file.comment = file.title = "truncated; " * 180
        file.write(SOUND)
    assert extract(path)[1].seconds == 10
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(SoundsceneError, match="cut off|cannot be decoded"):
        extract(path)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.m4a", "a.mp3"])
def test_a_reader_can_stop_early(name, tmp_path):
    with reading.opened(
        convert(save(tmp_path / "a.wav", np.tile(SOUND, 6)), tmp_path / name)
    ) as sound:
        assert len(next(reading.mono(sound))) == 65536


def test_git_ignores_every_format(project):
    names = [
        f"recordings/a{case(suffix)}"
        for suffix in folders.SUFFIXES
        for case in (str.lower, str.upper)
    ]
    assert project.sh(f"git check-ignore {' '.join(names)}").split() == names


def test_overlong_clip_is_refused_before_it_is_decoded():
    with pytest.raises(SoundsceneError, match="longer than 6 hours"):
        next(survey.Survey().listen(reading.Sound(8000, None, seconds=7 * 3600)))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(500), r"shape \(500,\)"),
        (np.zeros((1501, 60)), r"shape \(1501, 60\)"),
        (np.zeros((60, 50), int), "not int64"),
        (np.full((60, 50), -np.inf), "infinite"),
        (np.zeros((60, 0)), "empty|not a whole"),
        (np.array([Trap()]), "not a whole .npy array of numbers"),
    ],
)
def test_wrong_log_mels(array, cause, tmp_path):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(SoundsceneError, match=cause):
        extract(tmp_path / "a.npy")


def test_arrays_in_any_layout():
    stereo = np.c_[SOUND, SOUND]
    for samples in (SOUND, stereo, stereo.T, (stereo * 32768).astype(np.int16)):
        heard = np.concatenate(list(reading.mono(reading.from_array(samples, 16000))))
        np.testing.assert_array_equal(heard, SOUND)


def test_clutter_and_loops_are_passed_over(tmp_path):
    for name in (
        "a/1.WAV",
        "a/._1.WAV",
        "a/Thumbs.db",
        ".DS_Store",
        "__MACOSX/a/1.wav",
        "b/c/2.mp3",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert folders.recordings(tmp_path) == ["a/1.WAV", "b/c/2.mp3"]
