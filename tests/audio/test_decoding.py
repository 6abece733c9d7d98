"""Recordings as recorders leave them."""

import struct

import av
import numpy as np
import pytest
import soundfile

from projects import DEFAULTS, save, scene
from soundscene import SoundsceneError
from soundscene.audio import decoding, formats, survey
from soundscene.audio.sound import Sound, from_array, mono
from soundscene.frontends import choosing

SOUND = np.round(scene("middle", seconds=10) * 128) / 128  # exact even in eight bits


def extract(path):
    return choosing.choose(DEFAULTS.features["valenti"], [path], 50).extract(path)


def encode(target, codec, format=None, samples=SOUND, metadata=(), **options):
    with av.open(target, "w", format, options) as container:
        container.metadata.update(metadata)
        stream = container.add_stream(codec, 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype("f"), "flt", "mono")
        frame.rate, frame.pts = 16000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return target


def cut(path, kept):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    return path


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
    with decoding.opened(path) as sound:
        ours = np.concatenate(list(sound.blocks))
    np.testing.assert_array_equal(ours, soundfile.read(path, dtype="float32", always_2d=True)[0])


@pytest.mark.parametrize("rate", [8000, 22050, 48000, 192000])
def test_any_rate_puts_a_tone_in_the_same_band(rate, tmp_path):
    frames, seen = extract(save(tmp_path / "a.wav", scene("middle", rate=rate), rate))
    expected = extract(save(tmp_path / "b.wav", scene("middle", rate=44100), 44100))[0]
    assert (len(frames), seen.rate, seen.seconds) == (101, rate, 2)
    assert frames.mean(0).argmax() == expected.mean(0).argmax()


@pytest.mark.parametrize("options", [{"write_xing": "0"}, {"metadata": {"comment": "x" * 100_000}}])
def test_mp3_with_no_length_or_a_large_tag(options, tmp_path):
    _, seen = extract(encode(tmp_path / "a.mp3", "mp3", **options))
    assert (seen.seconds, seen.doubt) == (pytest.approx(10, abs=0.2), "")


def test_a_cut_off_mp3_with_no_length_is_doubted(tmp_path):
    _, seen = extract(cut(encode(tmp_path / "a.mp3", "mp3", write_xing="0"), 0.613))
    assert seen.doubt == "its last frame is not whole"


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_lossy_files_stream_without_clicks(name, tmp_path):
    with decoding.opened(path := save(tmp_path / name, SOUND)) as sound:
        streamed = np.concatenate(list(mono(sound)))
    np.testing.assert_allclose(streamed, soundfile.read(path)[0], atol=1e-5)


COMPRESSED = [
    ("-a: $(b).M4A", "aac", "mp4"),
    ("memo.qta", "aac", "mov"),
    ("a.aac", "aac", "adts"),
    ("a.webm", "libopus", "webm"),
    ("a.mka", "libopus", "matroska"),
    ("a.opus", "libopus", "ogg"),
    ("an mp4 by another name.wav", "aac", "mp4"),
]


@pytest.mark.parametrize(("name", "codec", "format"), COMPRESSED)
def test_compressed_formats_need_no_program(name, codec, format, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    frames, seen = extract(path := encode(tmp_path / name, codec, format))
    assert (seen.seconds, seen.doubt) == (pytest.approx(10, abs=0.2), "")
    assert frames.mean(0).argmax() == extract(save(tmp_path / "b.wav", SOUND))[0].mean(0).argmax()
    with pytest.raises(SoundsceneError, match="cut off|cannot be decoded"):
        extract(cut(path, 0.6))


@pytest.mark.parametrize("name", ["a.mp3", "a.flac"])
@pytest.mark.parametrize(
    "trailer", [b"TAG" + bytes(125), bytes(3000), b"LYRICSBEGIN" + b"la" * 200]
)
def test_what_follows_the_sound_does_no_harm(name, trailer, tmp_path):
    path = save(tmp_path / name, SOUND)
    path.write_bytes(path.read_bytes() + trailer)
    assert extract(path)[1].seconds == pytest.approx(10, abs=0.1)


def test_lossless_m4a_is_exact(tmp_path):
    expected = extract(save(tmp_path / "a.wav", SOUND))[0]
    np.testing.assert_array_equal(extract(encode(tmp_path / "a.m4a", "alac"))[0], expected)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    path = encode(tmp_path / "a.m4a", "aac", metadata={"title": "cafe#"})
    path.write_bytes(path.read_bytes().replace(b"cafe#", b"caf\xe9\xff"))
    assert extract(path)[1].seconds == pytest.approx(10, abs=0.2)


def test_a_playlist_is_not_followed(tmp_path):
    save(tmp_path / "secret.wav", SOUND)
    (tmp_path / "a.m4a").write_text("ffconcat version 1.0\nfile secret.wav\n")
    with pytest.raises(SoundsceneError, match="cannot be decoded"):
        extract(tmp_path / "a.m4a")


@pytest.mark.parametrize(
    ("format", "codec"), [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "mp3")]
)
def test_files_written_to_a_pipe_are_whole(format, codec, tmp_path):
    with open(path := tmp_path / f"b.{format}", "wb") as file:
        encode(type("Pipe", (), {"write": file.write})(), codec, format)
    assert extract(path)[1].seconds == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize(("name", "codec"), [("a.ogg", "libopus"), ("a.opus", "libopus")])
def test_a_voice_note_without_its_end_flag(name, codec, tmp_path):
    content = (path := encode(tmp_path / name, codec)).read_bytes()
    path.write_bytes(content[: content.rindex(b"OggS")])
    _, seen = extract(path)
    assert (seen.seconds, seen.doubt) == (pytest.approx(10, abs=1), "it has no end-of-stream flag")


def test_a_flac_file_that_states_twice_its_length(tmp_path):
    expected = extract(path := save(tmp_path / "a.flac", SOUND))[0]
    content = bytearray(path.read_bytes())
    content[18:26] = (int.from_bytes(content[18:26]) + len(SOUND)).to_bytes(8)
    path.write_bytes(content)
    frames, seen = extract(path)
    np.testing.assert_array_equal(frames, expected)
    assert "twice" in seen.doubt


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
    with pytest.raises(SoundsceneError, match="goes on past the end"), decoding.opened(path):
        pass


@pytest.mark.parametrize("size", [2**31 - 8192, 2**31 - 512, 2**31 + 512, 2**32 - 512])
def test_a_cut_off_part_of_a_recorders_split_file_is_refused(size, tmp_path):
    with pytest.raises(SoundsceneError, match="cut off"):
        extract(claiming(tmp_path / "a.wav", size))


@pytest.mark.parametrize(
    "format", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "FLAC", "OGG", "MP3"]
)
@pytest.mark.parametrize("kept", [0.6, 0.95])
def test_cut_off_files_are_refused(format, kept, tmp_path):
    path = save(tmp_path / "a.wav", SOUND, format=format)
    assert extract(path)[1].seconds == 10
    cut(path, kept)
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
def test_joined_files_are_read_to_their_end(name, tmp_path):
    parts = [save(tmp_path / name, SOUND).read_bytes() for _ in range(2)]
    (tmp_path / name).write_bytes(b"".join(parts))
    assert extract(tmp_path / name)[1].seconds == pytest.approx(20, abs=0.3)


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


@pytest.mark.parametrize("codec", ["aac", "mp3"])
def test_a_reader_can_stop_early(codec, tmp_path):
    with decoding.opened(
        encode(tmp_path / f"a.{codec}", codec, samples=np.tile(SOUND, 6))
    ) as sound:
        assert len(next(mono(sound))) == 65536


def test_git_ignores_every_format(project):
    names = [
        f"recordings/a{case(suffix)}"
        for suffix in formats.SUFFIXES
        for case in (str.lower, str.upper)
    ]
    assert project.sh(f"git check-ignore {' '.join(names)}").split() == names


def test_overlong_clip_is_refused_before_it_is_decoded():
    with pytest.raises(SoundsceneError, match="longer than 6 hours"):
        next(survey.Survey().of_sound(Sound(8000, None, 7 * 3600, [])))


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
        heard = np.concatenate(list(mono(from_array(samples, 16000))))
        np.testing.assert_array_equal(heard, SOUND)
