import csv
import json
import shutil

import av
import cv2
import pytest

from glyomo_core.cli.summary import Summary
from glyomo_core.io.footage import open_footage


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_video_gives_a_table_a_video_and_an_answer(glyomo, detector, clip, scene, tmp_path):
    for _ in range(2):  # its own results may be replaced
        status, out, errors = glyomo("detect", clip, "--out", tmp_path, "--video")
        assert (status, errors) == (0, [])
    assert "flight.mp4: 1 drone, 0:00-0:01" in out
    last = rows(tmp_path / "flight.csv")[-1]
    assert ",".join(last) == "frame,stamp,track_id,x,y,w,h,score,class,source"
    assert (last["frame"], last["stamp"], last["class"]) == ("29", "0.966667", "drone")
    boxes = [d.box for f in open_footage(clip).frames() for d in detector.update(f.image, f.stamp).detections]
    written = [{key: float(row[key]) for key in "xywh"} for row in rows(tmp_path / "flight.csv")]
    assert written == [pytest.approx(vars(box), abs=0.006) for box in boxes]
    assert scene.truth(29)[0].box.contains(boxes[-1].centre)
    assert len(list(open_footage(tmp_path / "flight.annotated.mp4").frames())) == 30


def test_sightings_are_written_dated_and_replaced(glyomo, clip, tmp_path):
    with av.open(str(clip)) as source, av.open(str(tmp_path / "dated.mp4"), "w") as copy:
        copy.metadata["creation_time"] = "2030-01-31T12:00:00Z"
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            copy.mux(packet)
    shutil.copy(clip, tmp_path)
    (tmp_path / "dated.sightings").mkdir()
    (tmp_path / "dated.sightings" / "mine.jpg").touch()
    for _ in range(2):  # nor are the snapshots taken for footage
        status, out, _ = glyomo("detect", tmp_path, "--out", tmp_path, "--every", 2, "--appear-s", 0.2)
        assert (status, len(out.splitlines())) == (0, 2)
    appeared, gone = map(json.loads, (tmp_path / "dated.sightings.jsonl").read_text().splitlines())
    assert (appeared["event"], appeared["camera"], appeared["id"]) == ("appeared", "dated", gone["id"])
    assert (gone["event"], gone["frame"], gone["utc"]) == ("gone", 28, "2030-01-31T12:00:00.933Z")
    kept = {path.relative_to(tmp_path).as_posix() for path in (tmp_path / "dated.sightings").iterdir()}
    assert kept == {appeared["snapshot"], "dated.sightings/mine.jpg"}
    assert json.loads((tmp_path / "flight.sightings.jsonl").read_text().splitlines()[0])["utc"] is None


def test_a_folder_with_fps_and_every(glyomo, scene, tmp_path):
    (tmp_path / "day.1").mkdir()
    for frame in scene.frames():
        cv2.imwrite(str(tmp_path / "day.1" / f"{frame.index}.png"), frame.image)
    assert glyomo("detect", tmp_path / "day.1", "--out", tmp_path, "--fps", 25, "--every", 5)[0] == 0
    assert [(r["frame"], float(r["stamp"])) for r in rows(tmp_path / "day.1.csv")[-2:]] == [("20", 0.8), ("25", 1)]


def test_an_option_overrides_the_file(glyomo, clip, tmp_path):
    (tmp_path / "blind.yaml").write_text("acquire_score: 1")
    command = ("detect", clip, "--out", tmp_path, "--config", tmp_path / "blind.yaml")
    assert "no drone" in glyomo(*command)[1]
    assert "1 drone" in glyomo(*command, "--acquire-score", 0.4)[1]


def test_bad_inputs_get_a_line_each_and_the_rest_finish(glyomo, clip, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:5000])
    (tmp_path / "notes.txt").write_text("some words\n" * 500)
    (tmp_path / "folder").mkdir()
    causes = {
        "gone.mp4": "No such file",
        "empty.mp4": "empty",
        "cut.mp4": "cut short",
        "notes.txt": "not a video",
        "folder": "no images",
    }
    status, _, errors = glyomo("detect", *(tmp_path / name for name in causes), clip, "--out", tmp_path / "out")
    assert status == 2
    assert len(errors) == len(causes)
    for name, cause in causes.items():
        assert any(cause in line.partition(f"{name}: ")[2] for line in errors)
    assert {path.name.partition(".")[0] for path in (tmp_path / "out").glob("[!.]*")} == {"flight"}


def test_damage_half_way_keeps_the_rows_and_says_so(glyomo, scene, tmp_path):
    (tmp_path / "f").mkdir()
    for index in range(12):
        cv2.imwrite(str(tmp_path / "f" / f"{index}.png"), scene.render(index))
    (tmp_path / "f" / "12.png").write_text("?")
    status, _, (line,) = glyomo("detect", tmp_path / "f", "--out", tmp_path)
    assert (status, "12.png" in line, "incomplete" in line) == (2, True, True)
    assert rows(tmp_path / "f.csv")[-1]["frame"] == "11"


def test_an_interruption_leaves_no_table_that_passes_for_whole(glyomo, clip, tmp_path, monkeypatch):
    def interrupt(summary, result):
        if result.stamp > 0.4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Summary, "add", interrupt)
    assert glyomo("detect", clip, "--out", tmp_path)[0] == 130
    assert {path.name for path in tmp_path.glob("fl*")} == {"flight.csv.partial", "flight.sightings.jsonl.partial"}


@pytest.mark.parametrize("name", ["flight.csv", "flight.annotated.mp4", "flight.sightings.jsonl"])
def test_other_files_are_never_replaced(glyomo, clip, tmp_path, name):
    (tmp_path / name).write_text("frame,x,y,w,h,class\n")
    status, _, (line,) = glyomo("detect", clip, "--out", tmp_path, "--video")
    assert (status, "not a result of glyomo" in line) == (2, True)
    assert (tmp_path / name).read_text() == "frame,x,y,w,h,class\n"


def test_two_inputs_of_one_name_do_not_share_a_table(glyomo, clip, tmp_path):
    for name in ("a/x.mp4", "b/x.mp4", "b/x.mov"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(clip, tmp_path / name)
    status, _, (line,) = glyomo("detect", tmp_path, "--out", tmp_path / "out", "--every", 10)
    assert (status, "would replace those of" in line) == (2, True)
    assert sorted(path.name for path in (tmp_path / "out").glob("*.csv")) == ["a_x.csv", "b_x.csv"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--every", "0"], "at least 1"),
        (["--revisit-s", "-1"], "revisit_s must be"),
        (["--sighting-classes", "cat"], "must list some of"),
        (["--preset", "x"], "no preset"),
        (["--backend", "x"], "backend must be"),
        (["--model", "x.onnx"], "x.onnx: No such file"),
        (["--model", __file__], "not an ONNX model, or cut short"),
        (["--out", "/dev/null/x"], "Not a directory"),
    ],
)
def test_a_bad_option_gets_one_line(glyomo, clip, options, cause):
    status, _, (line,) = glyomo("detect", clip, *options)
    assert (status, cause in line) == (2, True)
