"""What the command line tells an operator. Scripted tracks stand in for the detector's where the case needs them."""

import json
import signal
import time

import numpy as np
import pytest

from glyomo_core import Box, Detection, Detector, Result, Track
from glyomo_core.appearance.backends import BackendError
from glyomo_core.appearance.stage import Appearance
from glyomo_core.cli.summary import Summary
from glyomo_core.io.frame import Frame
from glyomo_core.io.live import LiveCamera

CAMERA = "rtsp://127.0.0.1:9/live"


def result(stamp, labels):
    box, covariance = Box(20, 20, 6, 6), tuple(map(tuple, np.eye(8).tolist()))
    detections = tuple(Detection(id, box, 0.9, label, "appearance") for id, label in labels.items())
    tracks = (
        Track(id, box, (0, 0), covariance, {}, n, 0.9, "tracked", "appearance", 0, stamp) for id, n in labels.items()
    )
    return Result(stamp, detections, tuple(tracks), "local", ())


def answer(*spells):
    """Each spell is its first and last second and its tracks, at ten frames a second."""
    summary = Summary()
    for start, end, labels in spells:
        for frame in range(round(10 * start), round(10 * end)):
            summary.add(result(frame / 10, labels))
    return str(summary)


def events_in(folder):
    return [json.loads(line) for path in folder.glob("*.jsonl*") for line in path.read_text().splitlines()]


@pytest.fixture
def script(monkeypatch):
    """Takes a function from a stamp to the label of the one track."""
    return lambda label: monkeypatch.setattr(
        Detector, "update", lambda _, frame, stamp: result(stamp, {1: label(stamp)})
    )


@pytest.fixture
def camera(monkeypatch):
    """Takes what the live camera does after its 30 frames."""

    def install(then=lambda camera: None):
        def frames(self, every):
            yield from (Frame(index, index / 30, np.zeros((48, 64), np.uint8)) for index in range(30))
            then(self)

        monkeypatch.setattr(LiveCamera, "frames", frames)

    return install


def test_the_answer_counts_targets_in_view_at_once():
    spells = (0, 12.2, {}), (12.2, 20, {1: "drone"}), (20, 21, {}), (21, 30.5, {2: "drone"}), (30.5, 3700, {})
    last = (3700, 3701, {3: "drone", 4: "bird", 5: "bird"})
    assert answer(*spells, last) == "1 drone, 0:12-0:31, 1:01:40-1:01:41; 2 birds, 1:01:40-1:01:41"


def test_the_answer_names_an_outage_and_does_not_count_it_as_seen():
    assert answer((0, 5, {1: "drone"}), (15, 20, {1: "drone"})) == "1 drone, 0:00-0:05, 0:15-0:20; no images 0:04-0:15"


def test_the_turns_of_a_loop_are_not_in_view_at_once():
    assert answer(*((0, 4, {turn: "drone"}) for turn in (1, 2, 3))) == "1 drone, 0:00-0:12"


@pytest.mark.parametrize("usual", ["bird", "aircraft", "unknown"])
def test_a_track_that_raised_a_sighting_is_a_drone_in_the_answer(glyomo, clip, tmp_path, script, usual):
    script(lambda stamp: "drone" if stamp > 0.7 else usual)
    assert "flight.mp4: no drone; 1 " in glyomo("detect", clip, "--out", tmp_path)[1]
    assert not events_in(tmp_path)
    assert "flight.mp4: 1 drone, 0:00-0:01\n" in glyomo("detect", clip, "--out", tmp_path, "--appear-s", 0.2)[1]
    assert [event["event"] for event in events_in(tmp_path)] == ["appeared", "gone"]


@pytest.mark.parametrize("command", ["detect", "eval"])
def test_the_file_sets_the_debounce_and_an_option_overrides_it(glyomo, clip, tmp_path, script, command):
    script(lambda stamp: "drone")
    (tmp_path / "site.yaml").write_text("appear_s: 0.8\nrevisit_s: 1\nlatency_s: 0.1\nquota_mb: 5\nfov_deg: 20")
    for options, frame in (((), 24), (("--appear-s", 0.1), 3)):
        assert glyomo(command, clip, "--out", tmp_path, "--config", tmp_path / "site.yaml", *options)[0] == 0
        assert events_in(tmp_path)[0]["frame"] == frame


@pytest.mark.parametrize(
    ("line", "cause"),
    [("appear_s: -1", "appear_s must be from"), ("device_size: big", "WIDTHxHEIGHT"), ("apear_s: 1", "no setting")],
)
def test_a_bad_line_of_any_group_is_blamed_on_the_file(glyomo, clip, tmp_path, line, cause):
    (tmp_path / "site.yaml").write_text(line)
    status, _, (error,) = glyomo("detect", clip, "--out", tmp_path, "--config", tmp_path / "site.yaml")
    assert (status, cause in error.partition("site.yaml: ")[2]) == (2, True)


def test_a_run_that_is_broken_off_still_ends_its_sighting(glyomo, clip, tmp_path, script):
    script(lambda stamp: "drone" if stamp < 0.8 else signal.raise_signal(signal.SIGINT))
    assert glyomo("detect", clip, "--out", tmp_path)[0] == 130
    assert [(event["event"], event["interrupted"]) for event in events_in(tmp_path)] == [
        ("appeared", False),
        ("gone", True),
    ]


def test_a_camera_that_dies_ends_the_sighting_while_the_run_waits_for_it(glyomo, tmp_path, script, camera):
    meanwhile = []

    def die(live):
        live.problem, deadline = "no answer", time.monotonic() + 60
        while len(events_in(tmp_path)) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        meanwhile.extend(events_in(tmp_path))

    script(lambda stamp: "drone")
    camera(die)
    status, out, errors = glyomo("detect", CAMERA, "--out", tmp_path, "--verbose")
    assert meanwhile == events_in(tmp_path)
    assert [meanwhile[1][key] for key in ("event", "interrupted", "frame", "duration_s")] == ["gone", True, 29, 0.967]
    assert (status, "1 drone, 0:00-0:01; no images after 0:00\n" in out) == (0, True)
    assert errors[-1].endswith("gone (drone, track 1), as the images stopped")


@pytest.mark.parametrize(("failing", "status", "last_frame"), [([20], 0, 29), (range(20, 30), 2, 19)])
def test_a_live_run_outlives_a_failed_update(glyomo, tmp_path, script, camera, failing, status, last_frame):
    def label(stamp):
        if round(30 * stamp) in failing:
            raise BackendError("the device is gone")
        return "drone"

    script(label)
    camera()
    ended, _, errors = glyomo("detect", CAMERA, "--out", tmp_path)
    assert (ended, "the device is gone" in errors[-1], list(tmp_path.glob("*.partial"))) == (status, True, [])
    assert [(event["event"], event["frame"]) for event in events_in(tmp_path)] == [
        ("appeared", 15),
        ("gone", last_frame),
    ]


def test_the_detector_keeps_its_tracks_through_a_failed_update(detector, scene, monkeypatch):
    def fail(*_):
        raise BackendError("the device is gone")

    frames = list(scene.frames())
    before = [detector.update(frame.image, frame.stamp) for frame in frames[:27]][-1]
    with monkeypatch.context() as patch, pytest.raises(BackendError):
        patch.setattr(Appearance, "find", fail)
        detector.update(frames[27].image, frames[27].stamp)
    after = detector.update(frames[28].image, frames[28].stamp)
    assert [found.track_id for found in after.detections] == [found.track_id for found in before.detections] != []
