"""Small archives in the public datasets' real layouts, and a loopback server for them."""

import contextlib
import csv
import hashlib
import http.server
import io
import itertools
import threading
import zipfile
import zlib

import soundfile

from projects import scene

TUT = {"bus": "low", "cafe/restaurant": "middle", "park": "high"}


def wav(name, pitch):
    samples = scene(pitch, 1.0, zlib.crc32(name.encode()))
    soundfile.write(encoded := io.BytesIO(), samples, 16000, "PCM_24", format="WAV")
    return encoded.getvalue()


def zipped(members, top=""):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(top + name, content)
    return packed.getvalue()


def lines(rows, end="\n", separator="\t"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def zenodo(top, lists, audio):
    clips = list(audio.items())
    parts = {"meta": lists, "audio.1": dict(clips[::2]), "audio.2": dict(clips[1::2])}
    return {f"{top}.{part}.zip": zipped(members, f"{top}/") for part, members in parts.items()}


def tut(year, with_map=False):
    end, width = ("\n", 2) if year == 2016 else ("\r\n", 3)
    rows = [
        (f"audio/a{n}{k}_{start}_{start + 30}.wav", label, f"a{n}{k}")
        for (n, label), k, start in itertools.product(enumerate(TUT), range(4), (0, 30))
    ]
    lists = {"meta.txt": lines((row[:width] for row in rows), end)}
    for fold in range(4):
        tested = {f"a{n}{fold}" for n in range(3)}
        if year == 2017 and fold == 3:  # a02 is tested twice, and a03 never
            tested ^= {"a02", "a03"}
        for name, wanted in (("train", False), ("evaluate", True)):
            chosen = (row[:2] for row in rows if (row[2] in tested) == wanted)
            lists[f"evaluation_setup/fold{fold + 1}_{name}.txt"] = lines(chosen, end)
    origin = "audio/b{}_0_30.wav" if year == 2016 else "b{}"
    held = [(f"audio/{n + 1}.wav", label, origin.format(n)) for n, label in enumerate(TUT)]
    held_lists = {"meta.txt": lines((row[:width] for row in held), end)}
    if year == 2016:
        held_lists["evaluation_setup/evaluate.txt"] = lines(held)
    if with_map:
        origins = ((f"audio/b{n}_10_20.wav", row[0]) for n, row in enumerate(held))
        held_lists = {
            "evaluation_setup/evaluate.txt": lines((row[:2] for row in held), end),
            "evaluation_setup/map.txt": lines(origins, end),
        }
    top = f"TUT-acoustic-scenes-{year}"
    return {
        **zenodo(f"{top}-development", lists, {row[0]: wav(row[0], TUT[row[1]]) for row in rows}),
        **zenodo(
            f"{top}-evaluation", held_lists, {row[0]: wav(row[0], TUT[row[1]]) for row in held}
        ),
    }


def tau(edition):
    pitches = {"bus": "low", "park": "high"}
    rows = [
        (f"audio/{label}-lyon-{n}{k}-0-{device}.wav", label, f"lyon-{n}{k}", device)
        for (n, label), k, device in itertools.product(enumerate(pitches), range(4), ("a", "s4"))
    ]
    header = [("filename", "scene_label", "identifier", "source_label")]
    train = [row for row in rows if row[2][-1] < "3" and row[3] == "a"]  # s4 is never trained on
    test = [row for row in rows if row[2][-1] == "3"]
    lists = {"meta.csv": lines(header + rows, "\r\n")}
    for name, chosen in (("train", train), ("evaluate", test)):
        lists[f"evaluation_setup/fold1_{name}.csv"] = lines(row[:2] for row in header + chosen)
    audio = {row[0]: wav(row[0], pitches[row[1]]) for row in rows}
    return zenodo(f"TAU-urban-acoustic-scenes-{edition}-development", lists, audio)


def dcase2013():
    clips = list(itertools.product({"bus": "low", "busystreet": "high"}.items(), range(1, 11)))
    key = [("fold", "wavname", "md5sum", "decodedname")]
    key += [
        (f"fold{(n - 1) % 5 + 1}_testgt_x.txt", "x.wav", 0, f"{c[0]}{n:02}.wav") for c, n in clips
    ]
    audio = {f"{label}{n:02}.wav": wav(f"{label}{n}", pitch) for (label, pitch), n in clips}
    return {
        "scenes_stereo_testset.zip": zipped(audio, "scenes_stereo_testset/deeper/"),
        "dcase2013_task1_filenamekey.csv": lines(key, separator=",").encode(),
    }


def esc50():
    rows, audio = [("filename", "fold", "target", "category", "esc10", "src_file", "take")], {}
    for (n, pitch), fold in itertools.product(enumerate(("low", "high", "middle")), range(1, 6)):
        source = 100 + (n + fold) % 5  # sources span folds, under different labels
        rows.append((name := f"{fold}-{source}-A-{n}.wav", fold, n, pitch, n < 2, source, "A"))
        audio[f"audio/{name}"] = wav(name, pitch)
    members = {**audio, "meta/esc50.csv": lines(rows, separator=",")}
    return {"ESC-50-abc.zip": zipped(members, "ESC-50-abc/")}


LAYOUTS = {
    "tut2016": lambda: tut(2016),
    "tut2017": lambda: tut(2017),
    "dcase2013": dcase2013,
    "tau2019": lambda: tau("2019"),
    "tau2020": lambda: tau("2020-mobile"),
    "tau2022": lambda: tau("2022-mobile"),
    "esc50": esc50,
}


class Host(http.server.ThreadingHTTPServer):
    """Serves ``files``. Each request first takes one of ``faults``, if any is left."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.offsets = files, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def write_list(self, path, dataset):
        """Write an archives.csv that points here, with checksums where the real one has them."""
        rows = [("dataset", "name", "size", "md5", "member", "url")]
        for name, content in self.files.items():
            member = "meta/esc50.csv" if dataset == "esc50" else ""
            checked = (
                zipfile.ZipFile(io.BytesIO(content)).read(f"ESC-50-abc/{member}")
                if member
                else content
            )
            md5 = "" if dataset == "dcase2013" else hashlib.md5(checked).hexdigest()
            rows.append((dataset, name, len(content), md5, member, self.url))
        with open(path, "w", newline="") as file:
            csv.writer(file).writerows(rows)


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if "soundscene" not in self.headers["User-Agent"]:  # Zenodo refuses the usual ones
            self.send_error(403)
            return
        fault = self.server.faults.pop(0) if self.server.faults else None
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.server.offsets.append(start)
        if isinstance(fault, int):
            self.send_error(fault)
            return
        if isinstance(fault, tuple):  # a status, and when to come back
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            self.end_headers()
            return
        body = self.server.files[self.path[1:]][0 if fault == "no range" else start :]
        self.send_response(200 if fault == "no range" else 206)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"break": body[: len(body) // 2], "garble": body[::-1]}.get(fault, body))

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(files):
    with Host(files) as host:
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()
