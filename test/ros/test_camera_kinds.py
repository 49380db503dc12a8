"""Awkward cameras, and several at once. The core's tests show the library right; these, that the node agrees."""

import itertools
from dataclasses import astuple

import cv2
import numpy as np
from bench import EAGER, EPOCH_S, Feed, corner_box, header, raw, values_of
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import CompressedImage

from glyomo_core import Config, Detector
from glyomo_core.diagnostics.workload import circling_drones
from glyomo_core.io.encodings import decode_image
from glyomo_core.synthetic import airframes
from glyomo_core.synthetic.sprites import paste


def padded(pixels, stamp_s):
    rows = pixels.reshape(len(pixels), -1)
    message = raw(np.pad(rows, ((0, 0), (0, 62))), stamp_s)
    message.width = pixels.shape[1]
    return message


def nv12(pixels, stamp_s):
    planes, height = cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420), len(pixels)
    planes[height:] = planes[height:].reshape(2, -1).T.reshape(height // 2, -1)
    message = raw(planes, stamp_s, "nv12")
    message.height = height
    return message


def yuyv(pixels, stamp_s):
    return raw(np.dstack([pixels[..., 1], np.full_like(pixels[..., 1], 128)]), stamp_s, "yuv422_yuy2")


def black_hot(pixels, stamp_s):
    message = raw((9000 - pixels[..., 1].astype(np.uint16)).astype(">u2"), stamp_s, "16UC1")
    message.is_bigendian = 1
    return message


def jpeg(pixels, stamp_s):
    message = CompressedImage(header=header(stamp_s), format="bgr8; jpeg compressed bgr8")
    message.data.frombytes(cv2.imencode(".jpg", pixels)[1].tobytes())
    return message


def clip(size, count=6, spans_px=(14,)):
    return [frame.image for frame in circling_drones(spans_px, size, count).frames()]


def check_against_the_library(feed, library, messages):
    """Returns the tracks after the last message."""
    for stamp_s, message in messages:
        detections, tracks, _ = feed.exchange(message)
        result = library.update(decode_image(message), stamp_s)
        assert [d.id for d in detections.detections] == [str(d.track_id) for d in result.detections]
        boxes = [corner_box(track.bbox) for track in tracks.tracks]
        np.testing.assert_allclose(boxes, [astuple(t.box) for t in result.tracks], atol=0.01, equal_nan=False)
    return tracks.tracks


def test_sizes_encodings_and_stamps(bench):
    bench.start("detector", **EAGER)
    feed, library = Feed(bench).connect(), Detector(Config(threads=1, **EAGER))

    def play(frames, stamps, encode=raw):
        messages = [(stamp, encode(frame, stamp)) for frame, stamp in zip(frames, stamps, strict=False)]
        return {track.id for track in check_against_the_library(feed, library, messages)}

    steady, ids = np.arange(40) / 30, []
    for size, encode in [((1366, 200), padded), ((320, 480), nv12), ((400, 300), yuyv), ((333, 251), black_hot)]:
        ids.append(play(clip(size), steady, encode))
    frames = clip((320, 240), 12)
    ids.append(play(frames[::3], steady[::3]))
    ids.append(play(frames, steady - 5))  # a bag that loops
    ids.append(play(frames, [-EPOCH_S] * 12))  # stamps of zero
    assert all(ids)
    assert len(set().union(*ids)) == sum(map(len, ids)), "a new size or a jump back gives new ids"

    held = play(frames, steady)
    held &= play([np.zeros_like(frames[0]), np.full_like(frames[0], 255)], steady[12:])
    held &= play(frames[-1:] * 30, steady + 14 / 30)  # frozen for a second
    assert held
    play([frames[0][:21, :33]], steady)


def test_jpeg_and_an_ignore_zone(bench):
    bench.start("detector", **EAGER)
    feed, library = Feed(bench, "image/compressed", jpeg).connect(), Detector(Config(threads=1, **EAGER))
    messages = [(index / 30, jpeg(frame, index / 30)) for index, frame in enumerate(clip((320, 240)))]
    assert check_against_the_library(feed, library, messages)
    assert bench.set("detector", ignore_zones="0,0,320,240").successful
    assert not any(feed.exchange(message)[0].detections for _, message in messages)


def test_a_minutes_hover_among_blemishes_and_then_a_pan_over_blank_sky(bench):
    bench.start("detector")
    feed, rng = Feed(bench).connect(), np.random.default_rng(0)
    sprite = airframes.render(airframes.multirotor(rng)(0), airframes.Attitude(0.4, 0.1, elevation_rad=0.3), 14)
    path = [(index / 2, 100) for index in range(120)] + [(60 + index / 15, 100 + index**2 / 4) for index in range(25)]
    ids = []
    for stamp_s, x in path:
        sky = rng.normal(190, 1.5, (240, 320)).astype(np.uint8)
        paste(sky, sprite, (x, 100), -90)
        cv2.putText(sky, f"CAM 1 {stamp_s:05.2f}", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255, 1, cv2.LINE_AA)
        sky[[50, 190], [150, 110]] = 255
        ids.append([found.id for found in feed.exchange(raw(sky, stamp_s, "mono8"))[0].detections])
    assert len(ids[-1]) == 1
    assert ids[5:] == [ids[-1]] * 140


def test_four_cameras_keep_their_own_tracks_in_little_memory(bench):
    names = ("north", "east", "south", "west")
    detectors = [bench.start("detector", remap=f"__node:={name} image:={name}/image", **EAGER) for name in names]
    feeds = [Feed(bench, f"{name}/image", node=name) for name in names]
    for count, feed in enumerate(feeds, 1):
        feed.connect()
        messages = [(i / 30, raw(frame, i / 30)) for i, frame in enumerate(clip((480, 270), 4, [14] * count))]
        assert check_against_the_library(feed, Detector(Config(threads=1, **EAGER)), messages)
    assert sum(detector.usage()[0] for detector in detectors) < 1500


def test_a_stamp_slightly_back_keeps_the_tracks_and_a_jump_is_told(bench):
    detector = bench.start("detector", **EAGER)
    feed, frames = Feed(bench).connect(), clip((320, 240), 12)
    stamps = [index / 30 - 0.038 * (index == 8) for index in range(12)]
    ids = [{track.id for track in feed.send(*each)[1].tracks} for each in zip(frames, stamps, strict=True)]
    assert ids[7] and ids[7] <= ids[-1]
    assert values_of(bench.diagnosis(""))["stamp_jumps"] == "0"
    assert not ids[-1] & {track.id for track in feed.send(frames[0], 0)[1].tracks}
    assert values_of(bench.diagnosis("jumped back"))["stamp_jumps"] == "1"
    bench.wait(lambda: "jumped back" in detector.log)


def test_a_frozen_picture_is_an_error_and_gets_no_results_until_it_changes(bench):
    bench.start("detector", frozen_s=2.0)
    feed, frames, stamps = Feed(bench).connect(), clip((320, 240)), itertools.count(0, 0.3)

    def repeat():
        feed.publisher.publish(raw(frames[0], next(stamps)))

    bench.diagnosis("the picture is frozen", nudge=repeat)
    answered = len(feed.statuses)
    bench.wait(lambda: bench.diagnosis("frozen", nudge=repeat).level == DiagnosticStatus.ERROR)
    assert len(feed.statuses) == answered
    assert feed.send(frames[-1], next(stamps))[2].frames_bad > 0
