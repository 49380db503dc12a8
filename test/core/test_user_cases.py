"""Cameras and footage as people have them, through the shipped model."""

import csv
import dataclasses
import json
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import Writer

from glyomo_core import Box, Config, Detector
from glyomo_core.io.bags import writing
from glyomo_core.io.bags.types import RAW_IMAGE
from glyomo_core.io.frame import Frame
from glyomo_core.io.recording import recording
from glyomo_core.synthetic.scene import Scene

SIZE = (416, 320)


@pytest.fixture(scope="module")
def flight(drone):
    """Three seconds at 15 frames a second, rendered once."""
    scene = Scene([drone(90, 90, vx=50, span_px=16)], size=SIZE, frame_count=45, fps=15, pan_px=20)
    boxes = [scene.truth(index)[0].box for index in range(scene.frame_count)]
    return SimpleNamespace(frames=list(scene.frames()), boxes=boxes)


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def ids_on(box, detections):
    return [d.track_id for d in detections if d.box.distance(box) < 6]


def table(path):
    """Each frame's rows."""
    frames = {}
    for row in csv.DictReader(path.read_text().splitlines()):
        found = SimpleNamespace(box=Box(*(float(row[key]) for key in "xywh")), **row)
        frames.setdefault(int(row["frame"]), []).append(found)
    return frames


def raw_bag(path, frames, encoding="bgr8", big_endian=False, padding=0, logged_step_ns=1):
    with Writer(path, version=8) as writer:
        publish = writing._publisher(writer, "/image", RAW_IMAGE)
        for frame in frames:
            rows = frame.image.byteswap() if big_endian else frame.image
            rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)))
            header = dataclasses.replace(frame.origin, logged_ns=frame.index * logged_step_ns)
            fields = (*frame.image.shape[:2], encoding, big_endian, rows.shape[1], rows.reshape(-1))
            publish(dataclasses.replace(frame, header=header), *fields)
    return path


def thermal(image, level=7000):
    """A narrow part of 16 bits, with a dead pixel and a saturated one."""
    image = level + 2 * grey(image).astype(np.uint16)
    image[0, 0], image[5, 5] = 0, 65535
    return image


@pytest.mark.parametrize(
    "camera",
    [
        thermal,
        lambda image: thermal(255 - image).astype(">u2"),
        lambda image: cv2.applyColorMap(255 - grey(image), cv2.COLORMAP_INFERNO),
    ],
    ids=["black-hot", "white-hot and big-endian", "false colour"],
)
def test_a_thermal_camera_detects_without_flicker(detector, flight, camera):
    found = [ids_on(flight.boxes[f.index], detector.update(camera(f.image), f.stamp).detections) for f in flight.frames]
    assert found[10:] == [[1]] * 35


def test_a_track_survives_the_frozen_second_of_a_shutter_and_its_change_of_level(detector, flight):
    results = []
    for frame in flight.frames:
        shown = flight.frames[18 if 18 <= frame.index < 33 else frame.index].image
        results.append(detector.update(thermal(shown, 7000 if frame.index < 33 else 7400), frame.stamp))
    assert [ids_on(flight.boxes[index], results[index].detections) for index in (17, 40, 44)] == [[1]] * 3
    assert len(results[-1].tracks) == 1


def test_a_thermal_bag_gives_one_table_in_either_byte_order_and_with_padded_rows(glyomo, flight, tmp_path):
    frames = [dataclasses.replace(frame, image=thermal(frame.image)) for frame in flight.frames[:15]]
    bags = raw_bag(tmp_path / "a", frames, "mono16"), raw_bag(tmp_path / "b", frames, "16UC1", True, padding=62)
    assert glyomo("detect", *bags, "--out", tmp_path)[0] == 0
    assert ids_on(flight.boxes[14], table(tmp_path / "a.csv")[14]) == ["1"]
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


def test_a_bag_gets_one_score_at_any_rate_and_a_droneless_one_its_false_alarm_rate(glyomo, flight, tmp_path):
    rows = [f"{index},{box.x},{box.y},{box.w},{box.h},drone\n" for index, box in enumerate(flight.boxes[:15])]
    for name, step_ns, labels in (("fast", 10**6, rows), ("slow", 10**9, rows), ("droneless", 1, [])):
        raw_bag(tmp_path / name, flight.frames[:15], logged_step_ns=step_ns)
        (tmp_path / f"{name}.csv").write_text("frame,x,y,w,h,class\n" + "".join(labels))
    assert glyomo("eval", tmp_path, "--out", tmp_path / "out")[::2] == (0, [])
    clips = json.loads((tmp_path / "out" / "metrics.json").read_text())["clips"]
    assert clips["fast"]["seen"] > 0.5
    assert all(clips["fast"][key] == clips["slow"][key] for key in ("classes", "seen", "seconds"))
    claims = clips["fast"]["hits"] + clips["fast"]["false_positives"]
    assert clips["droneless"]["false_drone"] == pytest.approx(claims / 15, abs=1e-6)
    assert clips["droneless"]["false_tracks_per_hour"] == pytest.approx(3600 * bool(claims), rel=0.01)


def test_a_phones_video_is_upright_and_has_its_true_stamps(glyomo, flight, tmp_path):
    kept, path = [f for f in flight.frames[:24] if f.index % 5 not in (1, 2)], tmp_path / "vol d'été 1.MOV"
    with av.open(str(path), "w", format="mov") as container:
        options = {"preset": "ultrafast", "x265-params": "log-level=none:qp=12"}
        stream = container.add_stream("libx265", 15, options, width=SIZE[1], height=SIZE[0], pix_fmt="yuv420p10le")
        stream.set_display_rotation(-90)
        for frame in kept:
            sideways = av.VideoFrame.from_ndarray(cv2.rotate(frame.image, cv2.ROTATE_90_COUNTERCLOCKWISE), "bgr24")
            sideways.pts, sideways.time_base = frame.index, Fraction(1, 15)
            container.mux(stream.encode(sideways))
        container.mux(stream.encode())
    assert glyomo("detect", path, "--out", tmp_path)[::2] == (0, [])
    rows = table(tmp_path / "vol d'été 1.csv")
    for number, frame in list(enumerate(kept))[-5:]:
        assert ids_on(flight.boxes[frame.index], rows[number]) == ["1"]
        assert float(rows[number][0].stamp) == pytest.approx(frame.stamp, abs=1e-5)


def test_a_track_survives_a_pan_over_blank_sky(detector, drone):
    scene = Scene([drone(200, 90, vx=0, span_px=16)], size=(SIZE[0], 640), frame_count=40, fps=15, pan_px=120)
    rng, found = np.random.default_rng(0), []
    for frame in scene.frames():
        box, sky = scene.truth(frame.index)[0].box, grey(frame.image).astype(float)
        x, y = map(round, box.centre)
        patch, blank = sky[y - 12 : y + 12, x - 12 : x + 12], rng.normal(190, 1.5, SIZE[::-1])
        blank[y - 12 : y + 12, x - 12 : x + 12] += np.where(np.median(patch) - patch > 10, patch - np.median(patch), 0)
        result = detector.update(blank.astype(np.uint8), frame.stamp)
        found.append(ids_on(box, result.detections))
        assert all(np.isfinite([*track.velocity, *np.ravel(track.covariance)]).all() for track in result.tracks)
    assert found[10:] == [[1]] * 30


def test_a_bag_with_skipped_blank_and_equal_frames_that_loops_and_changes_size(glyomo, flight, tmp_path):
    first = [frame for frame in flight.frames[:30] if not 12 <= frame.index < 17]
    first[14] = dataclasses.replace(first[14], image=np.zeros_like(first[14].image))
    first[15] = dataclasses.replace(first[15], image=np.full_like(first[15].image, 255))
    first[18] = dataclasses.replace(first[18], stamp=first[17].stamp)
    cropped = [dataclasses.replace(frame, image=frame.image[:288, :352].copy()) for frame in flight.frames[12:24]]
    played = [*first, *flight.frames[:12], *cropped]
    bag = raw_bag(tmp_path / "loop", [Frame(number, f.stamp, f.image) for number, f in enumerate(played)])
    assert glyomo("detect", bag, "--out", tmp_path)[::2] == (0, [])
    rows = table(tmp_path / "loop.csv")
    found = [ids_on(flight.boxes[played[number].index], rows[number]) for number in (11, 24, 36, 48)]
    assert found == [["1"], ["1"], ["2"], ["3"]]


def burnt_in(image, stamp):
    """A running clock, a name, a reticle, dust and hot pixels, all against the sky."""
    image = image.copy()
    cv2.putText(image, f"12:00:{stamp:05.2f}", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    cv2.putText(image, "CAM 1 - N.E. *", (280, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    cv2.drawMarker(image, (208, 160), (20, 20, 20), cv2.MARKER_CROSS, 16)
    dust = np.zeros_like(image)
    for centre, radius in (((60, 150), 2), ((330, 60), 4), ((350, 170), 7)):
        cv2.circle(dust, centre, radius, (45, 45, 45), cv2.FILLED)
    image = cv2.subtract(image, cv2.GaussianBlur(dust, (0, 0), 1.5))
    image[[50, 130, 190], [150, 300, 110]] = 255
    image[45:47, 240:242] = 0
    return image


@pytest.mark.parametrize("pan_px", [0, 40])
def test_text_a_reticle_dust_and_hot_pixels_make_no_lasting_track(detector, drone, pan_px):
    scene = Scene([drone(90, 90, vx=30, span_px=16)], size=SIZE, frame_count=60, fps=10, pan_px=pan_px)
    results = [detector.update(burnt_in(frame.image, frame.stamp), frame.stamp) for frame in scene.frames()]
    for index in range(40, 60):
        assert [d.box.distance(scene.truth(index)[0].box) < 6 for d in results[index].detections] == [True]


def test_insects_before_the_lens_are_hardly_ever_called_drones(detector):
    rng, scene = np.random.default_rng(0), Scene([], size=SIZE, frame_count=150, pan_px=0)
    places, steps, labels = rng.uniform(0, SIZE, (3, 2)), rng.normal(0, 20, (3, 2)), []
    for frame in scene.frames():
        shade = np.zeros_like(frame.image)
        steps = 0.8 * steps + rng.normal(0, 12, steps.shape)
        places = (places + steps) % SIZE
        for width, place, step in zip((2, 4, 6), places, steps, strict=True):
            cv2.line(shade, np.int32(place), np.int32(place + step / 4), (60, 60, 60), width, cv2.LINE_AA)
        result = detector.update(cv2.subtract(frame.image, cv2.GaussianBlur(shade, (0, 0), 2)), frame.stamp)
        labels += [found.label for found in result.detections]
    assert labels.count("drone") <= 0.02 * len(labels)


def test_a_drone_that_hovers_for_a_minute_keeps_its_id_in_the_table(glyomo, drone, tmp_path):
    scene = Scene([drone(200, 100, vx=0)], size=(320, 288), frame_count=305, fps=5, pan_px=0)
    with recording(tmp_path / "hover.mp4", scene.fps) as write:
        for frame in scene.frames():
            write(frame.image, frame.stamp)
    assert "1 drone, 0:00-1:01" in glyomo("detect", tmp_path / "hover.mp4", "--out", tmp_path / "out")[1]
    rows = table(tmp_path / "out" / "hover.csv")
    assert [ids_on(scene.truth(index)[0].box, rows[index]) for index in range(5, 305)] == [["1"]] * 300


def test_ignore_zones_can_be_set_on_the_command_line(glyomo, clip, tmp_path):
    assert "no drone" in glyomo("detect", clip, "--out", tmp_path, "--every", 2, "--ignore-zones", "0,0,400,200")[1]
    assert not table(tmp_path / "flight.csv")


def test_cameras_in_one_process_have_separate_tracks(flight):
    detectors = [Detector(Config(threads=1)) for _ in range(2)]
    for frame in flight.frames[:12]:
        seeing, blind = (d.update(frame.image * lit, frame.stamp) for d, lit in zip(detectors, (1, 0), strict=True))
    assert (ids_on(flight.boxes[11], seeing.detections), blind.tracks) == ([1], ())
