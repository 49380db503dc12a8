"""The whole pipeline with the shipped model, on synthetic scenes."""

import math
import subprocess
import sys

import cv2
import numpy as np
import pytest

from glyomo_core import Box, Config, Detector, InputError, ModelError
from glyomo_core.geometry import translation
from glyomo_core.synthetic.scene import Scene


def run(detector, scene, change=lambda image: image, every=1, start=0.0):
    return [detector.update(change(frame.image), start + frame.stamp) for frame in scene.frames(every)]


def on_target(result, scene, target=0):
    """The detection on that target of the scene, if there is one."""
    truth = scene.truth(round(result.stamp * scene.fps))[target].box
    return next((d for d in result.detections if d.box.distance(truth) < 3 + 0.15 * truth.size), None)


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def test_a_drone_is_found_and_followed(detector, scene):
    results = run(detector, scene)
    assert results[0].mode == "global"
    assert {(d.track_id, d.source) for result in results[10:] for d in result.detections} == {(1, "appearance")}
    assert all(on_target(result, scene) for result in results[10:])
    last = results[-1]
    assert (last.mode, last.detections[0].label) == ("local", "drone")
    assert last.detections[0].box.iou(scene.truth(29)[0].box) > 0.5
    assert last.tracks[0].velocity == pytest.approx((60, 0), abs=15)  # against the scene, though the camera pans
    assert {window.mode for window in last.windows} == {"global", "local"}


@pytest.mark.parametrize(
    "change",
    [grey, lambda image: 255 - grey(image), lambda image: 7000 + 3 * grey(image).astype(np.uint16), np.asfortranarray],
    ids=["grey", "inverted", "16 bits", "not contiguous"],
)
def test_other_kinds_of_frame(detector, scene, change):
    assert all(on_target(result, scene) for result in run(detector, scene, change)[10:])


@pytest.mark.parametrize("size", [(1280, 720), (481, 853), (3840, 2160), (101, 75)])
def test_any_frame_size_gives_source_pixels(detector, drone, size):
    scene = Scene([drone(0.7 * size[0], 0.2 * size[1], vx=30)], size=size, frame_count=20, pan_px=0)
    assert on_target(run(detector, scene)[-1], scene)


def test_five_frames_a_second(detector, drone):
    scene = Scene([drone(100, 120, vx=110)], size=(640, 480), frame_count=90, pan_px=20)
    assert {on_target(result, scene).track_id for result in run(detector, scene, every=6)[2:]} == {1}


def test_a_frame_every_two_seconds(detector, drone):
    scene = Scene([drone(150, 120, vx=10)], size=(640, 480), frame_count=6, fps=0.5, pan_px=0)
    assert {on_target(result, scene).track_id for result in run(detector, scene)[2:]} == {1}


def test_a_near_drone_is_one_target(detector, drone):
    scene = Scene([drone(300, 200, span_px=160)], size=(960, 720), frame_count=20, pan_px=0)
    last = run(detector, scene)[-1]
    assert len(last.detections) == 1
    assert last.detections[0].box.iou(scene.truth(19)[0].box) > 0.5


def test_crossing_drones_keep_their_ids(detector, drone):
    scene = Scene([drone(200, 100, 90, 20), drone(380, 100, -90, 20)], size=(640, 480), frame_count=60, pan_px=0)
    results = run(detector, scene)
    before, after = ([on_target(results[index], scene, target).track_id for target in (0, 1)] for index in (15, -1))
    assert before == after
    assert sorted(before) == [1, 2]


def test_a_hovering_drone_is_kept(detector, drone):
    scene = Scene([drone(200, 100, vx=0)], size=(320, 288), frame_count=300, fps=5, pan_px=0)
    assert {on_target(result, scene).track_id for result in run(detector, scene)[3:]} == {1}


@pytest.mark.parametrize("seed", [4, 12, 14])
def test_small_clouds_are_not_hovering_drones(detector, seed):
    assert not any(result.detections for result in run(detector, Scene([], seed=seed, frame_count=40, pan_px=0)))


def test_an_empty_scene_gives_nothing(detector):
    results = run(detector, Scene([], seed=5, size=(640, 480), frame_count=30, pan_px=20))
    assert not any(result.detections for result in results)


@pytest.mark.parametrize("level", [0, 255])
def test_a_track_coasts_through_blank_frames_and_then_expires(detector, scene, level):
    blank = np.full((480, 640, 3), level, np.uint8)
    results = [detector.update(blank if 15 <= f.index < 20 else f.image, f.stamp) for f in scene.frames()]
    assert not results[17].detections
    assert [(t.id, t.state, t.source, t.last_seen) for t in results[17].tracks] == [
        (1, "coasting", "predicted", 14 / 30)
    ]
    assert on_target(results[-1], scene).track_id == 1
    assert detector.update(blank, 2.5).tracks == ()


def test_motion_stands_in_for_the_network_for_a_while(detector, scene):
    results = []
    for frame in scene.frames():
        if frame.index == 12:
            detector.reconfigure(Config(acquire_score=1, keep_score=1, max_motion_s=0.35))
        results.append(detector.update(frame.image, frame.stamp))
    assert {(d.track_id, d.source) for d in (on_target(result, scene) for result in results[12:22])} == {(1, "motion")}
    assert not any(result.detections for result in results[22:])


def test_given_camera_motion_carries_a_track_across_a_jump(detector, scene):
    for frame in scene.frames():
        jumped = np.roll(frame.image, 300, axis=1) if frame.index >= 20 else frame.image
        result = detector.update(jumped, frame.stamp, translation(300, 0) if frame.index == 20 else None)
    assert [d.track_id for d in result.detections] == [1]


@pytest.mark.parametrize("cues", [[], [Box(480, 300, 40, 40), Box(-500, 0, 5, 5)]])
def test_a_cue_is_searched_at_once(drone, cues):
    detector = Detector(Config(revisit_s=10, confirm_evidence=0, hover_score=0))
    empty, full = (Scene(flights, size=(640, 960), pan_px=0) for flights in ([], [drone(500, 320, span_px=8)]))
    detector.update(empty.render(0), 0)
    result = detector.update(full.render(0), 1 / 30, cues=cues)  # the sweep is at the top left
    assert any(math.dist(d.box.centre, (500, 320)) < 3 for d in result.detections) == bool(cues)


def test_a_replay_is_exact_whatever_the_epoch_and_the_callers_buffer(detector, scene):
    first = run(detector, scene, grey)
    detector.reset()
    buffer = np.empty((480, 640), np.uint8)
    second = run(detector, scene, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, buffer), start=1.8e9)
    assert [result.detections for result in first] == [result.detections for result in second]


def test_the_number_of_threads_changes_nothing(scene):
    one, three = ([result.detections for result in run(Detector(Config(threads=n)), scene)] for n in (1, 3))
    assert one == three


def test_a_jump_back_or_a_new_size_starts_afresh_with_new_ids(detector, scene):
    assert [run(detector, scene)[-1].detections[0].track_id for _ in range(2)] == [1, 2]
    assert detector.update(np.zeros((100, 100), np.uint8), 1.0).tracks == ()


def test_stamps_that_are_all_zero(detector, scene):
    results = [detector.update(frame.image, 0) for frame in scene.frames()]
    assert [d.track_id for d in results[-1].detections] == [1]


FRAME = np.zeros((64, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None, 2), "NumPy array, not NoneType"),
        ((np.zeros((64, 64, 4), np.uint8), 2), r"not \(64, 64, 4\)"),
        ((np.zeros(64, np.uint8), 2), "shape"),
        ((np.zeros((0, 64), np.uint8), 2), "sides"),
        ((FRAME.astype(np.float32), 2), "not float32"),
        ((FRAME.astype(np.uint16), 2), "uint16 if grey"),
        ((FRAME, math.nan), "finite"),
        ((FRAME, "now"), "finite"),
        ((FRAME, 2, np.zeros((3, 3))), "invertible"),
        ((FRAME, 2, np.eye(3)[::-1]), "infinity"),
        ((FRAME, 2, np.eye(2)), "3 by 3"),
        ((FRAME, 2, None, [(1, 2, 3, 4)]), "list of Box"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(detector, scene, arguments, cause):
    run(detector, scene, every=5)
    with pytest.raises(InputError, match=cause):
        detector.update(*arguments)
    assert [track.id for track in detector.update(scene.render(30), 1.0).tracks] == [1]


def test_a_failed_reconfigure_changes_nothing(detector):
    with pytest.raises(ModelError):
        detector.reconfigure(Config(model="absent.onnx"))
    assert detector.config == Config()


def test_inference_imports_no_torch_and_turns_telemetry_off():
    program = (
        "import os, sys, numpy; os.environ.pop('ORT_DISABLE_TELEMETRY', None); import glyomo_core.cli.main;"
        "config = glyomo_core.Config(backend='onnxruntime');"
        "glyomo_core.Detector(config).update(numpy.zeros((64, 64), 'uint8'), 0);"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False 1\n"


def test_nothing_is_reported_in_an_ignore_zone(drone):
    scene = Scene([drone(100, 100), drone(400, 100)], size=(640, 480), frame_count=15, pan_px=0)
    results = run(Detector(Config(ignore_zones="0,400,10,10; 350, 0, 200, 200")), scene)
    assert on_target(results[-1], scene)
    zone = Box(350, 0, 200, 200)
    assert not any(zone.contains(d.box.centre) for result in results for d in (*result.detections, *result.unconfirmed))
