import json
import re
import shutil

import av
import cv2
import numpy as np
import pytest

from glyomo_core.synthetic.scene import Scene


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.fixture
def data(clip, tmp_path):
    """A clip with labels, and one without whose name is markup."""
    (folder := tmp_path / "data").mkdir()
    shutil.copy(clip, folder)
    shutil.copy(clip.with_suffix(".csv"), folder)
    shutil.copy(clip, folder / "<img src=x onerror=alert(1)>.mp4")
    (folder / "dataset.yaml").write_text("groups: {<i>calm: fl*}")
    return folder


def test_a_folder_gives_a_table_metrics_and_a_page(glyomo, data, tmp_path):
    status, out, errors = glyomo("eval", data, "--out", tmp_path / "a")
    assert (status, errors) == (0, [])
    found = metrics(tmp_path / "a")
    bare, flight = found["clips"].values()
    assert found["overall"]["f1"] == flight["f1"] == found["groups"]["<i>calm"]["f1"] > 0.8
    assert (bare["f1"], bare["tracks"]["drone"], bare["latency_ms"]["p99"] > 0) == (None, 1, True)
    assert re.search(rf"\[all\] +60 .* {flight['f1']:.3f}", out)
    assert "No labels were found for 1 of 2 clips" in out
    page = (tmp_path / "a" / "report.html").read_text()
    assert "&lt;img src=x" in page
    assert not re.search("<img src=x|<i>|<script|https?:", page)
    assert all(part in page for part in ("<polyline", 'class="hit"', "Longest misses", "data:image/jpeg;base64,/9j/"))

    assert glyomo("eval", data, "--out", tmp_path / "b", "--jobs", 2)[0] == 0
    assert glyomo("eval", data, "--out", tmp_path / "c", "--results", tmp_path / "a")[0] == 0
    assert metrics(tmp_path / "b")["overall"]["classes"] == found["overall"]["classes"]
    assert metrics(tmp_path / "c")["overall"]["f1"] == flight["f1"]


def stored(folder, clip, events):
    """Track 7 is on the drone and track 3 on nothing."""
    rows = [f"{line},7" for line in clip.with_suffix(".csv").read_text().splitlines()[1:]]
    rows = ["frame,x,y,w,h,class,track_id", "0,500,400,9,9,drone,3", *rows]
    (folder / "flight.csv").write_text("\n".join(rows))
    lines = (json.dumps({"event": "appeared", "label": "drone", "track_id": id, "frame": 15}) for id in events)
    (folder / "flight.sightings.jsonl").write_text("".join(f"{line}\n" for line in lines))
    return "eval", clip, "--out", folder / "out", "--results", folder


@pytest.mark.parametrize(
    ("events", "rate"),
    [
        ([7], "none in 1.00 s; at most 10,785 an hour"),
        ([7, 3], "1 in 1.00 s, or 3,600 an hour; at most 17,078 an hour"),
    ],
)
def test_sightings_are_told_in_the_terminal_and_the_page(glyomo, clip, tmp_path, events, rate):
    status, out, _ = glyomo(*stored(tmp_path, clip, events))
    page = re.sub("</th><td>", ": ", (tmp_path / "out" / "report.html").read_text())
    assert (status, metrics(tmp_path / "out")["overall"]["false_alarms"]) == (0, len(events) - 1)
    for text in (out, page):
        for line in ("Flights alarmed: 1 of 1", "Seconds to alarm: median 0.50", f"False alarms: {rate} with 95%"):
            assert line in text
        assert re.search(r"drone, \d+-\d+ px\D+\d+\D+1\.000", text)


def test_results_without_sightings_give_no_false_alarm_rate_and_broken_ones_an_error(glyomo, clip, tmp_path):
    command, events = stored(tmp_path, clip, [7]), tmp_path / "flight.sightings.jsonl"
    events.write_text(events.read_text() + '{"event": "appe')
    status, _, (line,) = glyomo(*command)
    assert (status, "line 2 is not a sighting's event" in line) == (2, True)
    events.unlink()
    assert "have no NAME.sightings.jsonl" in glyomo(*command)[1]
    assert metrics(tmp_path / "out")["overall"]["false_alarms"] is None


def test_the_debounce_decides_what_is_an_alarm(glyomo, clip, tmp_path):
    for appear_s, alarms in ((0, 1), (5, 0)):
        options = ("--appear-s", appear_s, "--sighting-classes", "drone,unknown", "--every", 2)
        assert glyomo("eval", clip, "--out", tmp_path, *options)[0] == 0
        found = metrics(tmp_path)
        assert (found["overall"]["flights_alarmed"], found["debounce"]["appear_s"]) == (alarms, appear_s)


def test_another_detectors_table_needs_no_ids_and_every_is_honoured(glyomo, clip, tmp_path):
    header, *lines = clip.with_suffix(".csv").read_text().splitlines()
    (tmp_path / "flight.csv").write_text("\n".join([header, *lines[::10]]))
    assert glyomo("eval", clip, "--out", tmp_path, "--results", tmp_path, "--every", 5, "--match", "iou:0.5")[0] == 0
    overall = metrics(tmp_path)["overall"]
    assert (overall["precision"], overall["recall"], overall["false_tracks"]) == (1, 0.5, None)


def test_a_damaged_bag_is_scored_as_far_as_it_goes_and_marked(glyomo, clip, tmp_path):
    glyomo("bag", clip, "--out", tmp_path / "b")
    file = tmp_path / "b" / "b.mcap"
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10])
    status, _, (line,) = glyomo("eval", file.parent, "--labels", clip.with_suffix(".csv"), "--out", tmp_path / "o")
    found = metrics(tmp_path / "o")
    assert (status, "cut short" in line, found["complete"], found["overall"]["frames"]) == (2, True, False, 20)
    assert "Incomplete" in (tmp_path / "o" / "report.html").read_text()


def test_labels_of_another_length_give_no_score(glyomo, clip, tmp_path):
    (tmp_path / "l.json").write_text(json.dumps({"exist": [0] * 20, "gt_rect": [[]] * 20}))
    status, _, (line,) = glyomo("eval", clip, "--labels", tmp_path / "l.json", "--out", tmp_path, "--every", 4)
    assert (status, "labels for 20 frames" in line, (tmp_path / "metrics.json").exists()) == (2, True, False)


def test_results_are_never_taken_for_labels(glyomo, clip, tmp_path):
    shutil.copy(clip, tmp_path)
    glyomo("detect", clip, "--out", tmp_path)
    _, out, (line,) = glyomo("eval", tmp_path / clip.name, "--out", tmp_path / "o")
    assert ("No labels were found" in out, "has the header of glyomo's results" in line) == (True, True)


@pytest.mark.parametrize("name", ["flight.csv", "metrics.json", "report.html"])
def test_other_files_are_never_replaced(glyomo, clip, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert (glyomo("eval", clip, "--out", tmp_path)[0], (tmp_path / name).read_text()) == (2, "mine")


def test_a_file_is_never_both_labels_and_results(glyomo, clip, tmp_path):
    glyomo("detect", clip, "--out", tmp_path)
    status, _, (line,) = glyomo("eval", clip, "--labels", tmp_path / "flight.csv", "--out", tmp_path)
    assert (status, "both the labels and the results" in line) == (2, True)


def test_a_clip_never_takes_another_clips_labels(glyomo, clip, tmp_path):
    for name in ("a", "b"):
        shutil.copy(clip, tmp_path / f"{name}.mp4")
    (tmp_path / "l").mkdir()
    (tmp_path / "l" / "a_0000.xml").write_text("<annotation/>")
    status, out, (line,) = glyomo("eval", tmp_path, "--labels", tmp_path / "l", "--out", tmp_path / "o", "--every", 10)
    assert (status, "names no frame of b" in line, list(metrics(tmp_path / "o")["clips"])) == (2, True, ["a"])
    assert "2 frames of labelled clips count as unlabelled" in out


@pytest.fixture
def against_perfect_results(glyomo, clip, tmp_path):
    """Scores the true boxes against those of some frames."""

    def run(frames, *options):
        header, *lines = clip.with_suffix(".csv").read_text().splitlines()
        (labels := tmp_path / "labels.csv").write_text("\n".join([header, *(lines[index] for index in frames)]))
        return glyomo("eval", clip, "--labels", labels, "--results", clip.parent, "--out", tmp_path, *options)

    return run


@pytest.mark.parametrize("frames", [(0, 10, 20), (3, 8, 12, 17, 27)])
def test_labels_on_every_nth_frame_leave_the_others_unlabelled(against_perfect_results, tmp_path, frames):
    status, _, (line,) = against_perfect_results(frames)
    overall = metrics(tmp_path)["overall"]
    assert (status, "sparse" in line, overall["f1"], overall["labelled_frames"]) == (0, True, 1, len(frames))


def test_labels_on_scattered_frames_must_be_declared(against_perfect_results, tmp_path):
    status, _, (line,) = against_perfect_results((0, 3, 11, 28))
    assert (status, "'labelled_frames: listed', or 'all'" in line) == (2, True)
    (declared := tmp_path / "dataset.yaml").write_text("labelled_frames: all")
    assert against_perfect_results((0, 3, 11, 28), "--dataset", declared)[::2] == (0, [])
    assert metrics(tmp_path)["overall"]["precision"] == pytest.approx(4 / 30, abs=1e-3)


def test_an_export_of_every_frame_with_boxes_on_every_tenth_must_be_declared(glyomo, clip, tmp_path):
    for index in range(30):
        (tmp_path / f"frame_{index:06}.txt").write_text("" if index % 10 else "0 0.5 0.5 0.1 0.1")
    status, _, (line,) = glyomo("eval", clip, "--labels", tmp_path, "--out", tmp_path / "o")
    assert (status, "'labelled_frames: [0-20/10]'" in line) == (2, True)


@pytest.mark.parametrize("text", ["clips: {flight.mp4: {boxes: padded}}", "groups: {day: [flight, fligth_2]}"])
def test_a_pattern_that_matches_no_clip_of_the_data_set_is_an_error(glyomo, data, tmp_path, text):
    command = ("eval", data / "flight.mp4", "--every", 30, "--out", tmp_path / "o")
    (data / "dataset.yaml").write_text("clips: {<img*: {boxes: padded}}")
    assert glyomo(*command)[::2] == (0, [])
    (data / "dataset.yaml").write_text(text)
    status, _, (line,) = glyomo(*command)
    assert (status, "matches no clip" in line) == (2, True)


def test_a_corrected_table_is_told_how_to_become_labels(glyomo, clip, tmp_path):
    glyomo("detect", clip, "--out", fixed := tmp_path / "fixed", "--every", 30)
    with (fixed / "flight.csv").open("a") as table:
        table.write("0,0,9,5,5,4,4,1,bird,appearance\n")
    command = ("eval", clip, "--every", 30, "--out", tmp_path / "o", "--labels")
    status, _, (line,) = glyomo(*command, fixed)
    assert (status, "has the header of glyomo's results" in line) == (2, True)
    assert glyomo(*command, fixed / "flight.csv")[0] == 0
    assert metrics(tmp_path / "o")["overall"]["classes"]["bird"]["centre"]["misses"] == 1


def test_unrelated_stills_are_scored_one_by_one(glyomo, drone, tmp_path):
    (folder := tmp_path / "valid").mkdir()
    for seed, size in enumerate([(320, 256), (256, 320), (384, 256)]):
        scene = Scene([drone(80 + 40 * seed, 50, span_px=20)], seed=seed, size=size, frame_count=1, pan_px=0)
        cv2.imwrite(str(folder / f"{seed}.png"), scene.render(0))
        box = scene.truth(0)[0].box
        shares = (value / side for value, side in zip((*box.centre, box.w, box.h), size * 2, strict=True))
        (folder / f"{seed}.txt").write_text(" ".join(map(str, [0, *shares])))
    status, _, (line,) = glyomo("eval", folder, "--out", tmp_path / "o")
    assert (status, "unrelated stills" in line, metrics(tmp_path / "o")["overall"]["seen"] > 0.6) == (0, True, True)
    assert glyomo("detect", folder, "--out", tmp_path / "d")[0] == 0
    assert (tmp_path / "d/valid.csv").read_text() == (tmp_path / "o/valid.csv").read_text()


def test_results_of_every_nth_frame_get_a_warning_without_every(glyomo, clip, tmp_path):
    header, *lines = clip.with_suffix(".csv").read_text().splitlines()
    (tmp_path / "flight.csv").write_text("\n".join([header, *lines[::3]]))
    command = ("eval", clip, "--out", tmp_path, "--results", tmp_path)
    assert "give --every 3" in glyomo(*command)[2][0]
    assert (glyomo(*command, "--every", 3)[2], metrics(tmp_path)["overall"]["f1"]) == ([], 1)


def test_of_two_streams_one_is_scored_under_the_name_that_detect_gives_it(glyomo, tmp_path):
    with av.open(video := tmp_path / "two.mkv", "w") as file:
        for stream in [file.add_stream("libx264", 30, width=64, height=64) for _ in range(2)]:
            file.mux(
                [*stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64), np.uint8), "gray")), *stream.encode()]
            )
    assert "only 0 is read" in glyomo("eval", video, "--out", tmp_path / "a")[2][0]
    assert glyomo("eval", video, "--out", tmp_path / "b", "--topic", 1)[::2] == (0, [])
    assert [list(metrics(tmp_path / name)["clips"]) for name in "ab"] == [["two"], ["two_stream1"]]
