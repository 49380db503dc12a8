import csv
import itertools
import json
import os
import runpy
import signal
import threading
import time
import traceback
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from glyomo_core import InputError
from glyomo_core.cli.summary import Summary
from glyomo_core.io import freeze, receiver
from glyomo_core.io.address import Address
from glyomo_core.io.footage import open_footage
from glyomo_core.io.live import Capture, LiveCamera

RtspServer, encoded = map(
    runpy.run_path(str(Path(__file__).with_name("rtsp_server.py"))).get, ("RtspServer", "encoded")
)
SHADES = range(20, 230, 7)


@pytest.fixture
def server():
    with RtspServer([np.full((48, 64, 3), shade, np.uint8) for shade in SHADES], login="admin:se@same") as server:
        yield server


@pytest.fixture
def stop():
    """Ends the frames of a test that would otherwise hang."""
    stop = threading.Event()
    (timer := threading.Timer(60, stop.set)).start()
    yield stop
    timer.cancel()


def url(server, password="se%40same"):
    return f"rtsp://admin:{password}@{server.host}/same/main?key=sesame"


def wait(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_slow_reader_gets_the_newest_frame_under_its_own_number_and_time(server, stop):
    with closing(LiveCamera(Address.parse(url(server)), Capture(latency_s=8), stop).frames()) as frames:
        first, sent = next(frames), server.sent
        wait(lambda: server.sent > sent + 25)
        second = next(frames)
    assert second.index - first.index > 12
    assert second.image.mean() == pytest.approx(SHADES[second.index % len(SHADES)], abs=3)
    assert second.stamp == pytest.approx((second.header.stamp_ns - first.header.stamp_ns) / 1e9)
    assert first.stamp == 0 < second.stamp
    assert 8 <= time.time() - second.header.stamp_ns / 1e9 < 68
    assert "/same/main?key=sesame" in server.requests[0]


@pytest.mark.parametrize("fault", ["down", "silent"])
def test_a_lost_camera_is_told_and_taken_up_again(server, stop, fault, caplog, monkeypatch):
    monkeypatch.setattr(receiver, "RETRY_S", 0.05)
    monkeypatch.setattr(receiver, "SILENCE_S", 1.0)
    camera, stamps = LiveCamera(Address.parse(url(server)), stop=stop), []
    mender = threading.Thread(target=lambda: (wait(lambda: camera.problem), setattr(server, fault, False)))
    for frame in camera.frames():
        if not stamps:
            setattr(server, fault, True)
            mender.start()
        stamps.append(frame.stamp)
        if "is back" in caplog.text:
            stop.set()
    mender.join()
    assert caplog.messages[0].startswith(f"rtsp://{server.host}/...: ")
    assert ("trying again" in caplog.messages[0], "is back" in caplog.messages[-1], camera.problem) == (True, True, "")
    assert (np.diff(stamps) > 0).all()


def test_stamps_lose_the_networks_jitter_and_follow_a_clock_that_is_set():
    timing, delays = receiver.Timing(), [0.02, *np.random.default_rng(0).uniform(0.02, 0.3, 50)]
    stamps = [timing.stamp(7 + index / 30, 1000 + index / 30 + delay) for index, delay in enumerate(delays)]
    assert stamps == pytest.approx([1000.02 + index / 30 for index in range(51)], abs=1e-6)
    assert [timing.stamp(*times) for times in [(0, 1002), (500, 1003), (501, 20), (None, 21)]] == [1002, 1003, 20, 21]


def test_no_password_reaches_an_error_or_ffmpegs_most_talkative_log(server, stop, caplog, capfd):
    caplog.set_level(1, "libav")
    av.logging.set_level(av.logging.TRACE)
    try:
        with pytest.raises(InputError, match="401") as refused:
            next(LiveCamera(Address.parse(url(server, "sesame")), stop=stop).frames())
        camera = LiveCamera(Address.parse(url(server)), stop=stop)
        assert len(list(itertools.islice(camera.frames(), 2))) == 2
        av.logging.log(av.logging.DEBUG, "test", "from another thread")
    finally:
        av.logging.set_level(None)
    assert "from another thread" in caplog.text
    told = f"{caplog.text} {capfd.readouterr()} {traceback.format_exception(refused.value)} {vars(camera)}"
    assert ("key=" in told, "Basic" in told, "admin:" in told) == (False, False, False)


def test_a_frozen_picture_is_a_lost_camera_until_it_changes(server, stop, caplog):
    moving, stripes = list(server.frames), np.zeros((48, 64, 3), np.uint8)
    stripes[:8] = 60
    server.frames[:] = encoded([stripes]) * len(moving)
    camera, shades = LiveCamera(Address.parse(url(server)), Capture(frozen_s=0.5), stop), []

    def thaw():
        wait(lambda: "frozen" in camera.problem)
        shades.append("frozen")
        sent = server.sent
        wait(lambda: server.sent > sent + 10)
        server.frames[:] = moving

    (thread := threading.Thread(target=thaw)).start()
    for frame in camera.frames():
        shades.append(round(frame.image.mean()))
        if "frozen" in shades:
            stop.set()
    thread.join()
    assert (shades[-3], shades[-2], shades[-1] > shades[0]) == (shades[0], "frozen", True)
    assert ("the picture is frozen" in caplog.messages[0], "is back" in caplog.messages[1]) == (True, True)


def test_a_still_scene_is_frozen_only_if_it_has_no_noise():
    rng = np.random.default_rng(0)
    still = cv2.GaussianBlur(rng.integers(256, size=(240, 320), dtype=np.uint8), (0, 0), 2)

    def frozen_at(picture, frozen_s=5, sign="fault"):
        watch = freeze.Freeze(frozen_s)
        for index in range(80):
            watch.see(picture(index), index / 10)
            if getattr(watch, sign):
                return index / 10
        return None

    def packed_anew(index):
        return cv2.imdecode(cv2.imencode(".jpg", still, (cv2.IMWRITE_JPEG_QUALITY, 85 + index % 7))[1], 0)

    def with_a_speck(index):
        return cv2.rectangle(still.copy(), (3 * index, 50, 3, 3), 90, -1)

    assert frozen_at(packed_anew) == pytest.approx(5.15, abs=0.2)
    assert frozen_at(lambda _: 8000 + still.astype(np.uint16)) == pytest.approx(5.15, abs=0.2)
    assert frozen_at(lambda _: cv2.convertScaleAbs(still + rng.normal(0, 2, still.shape))) is None
    assert frozen_at(with_a_speck) is None
    assert frozen_at(packed_anew, frozen_s=0) is None
    assert frozen_at(lambda _: 0 * still) is None
    assert frozen_at(lambda _: 0 * still, sign="doubt") == pytest.approx(5.15, abs=0.2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_a_live_run_with_finished_files(glyomo, scene, tmp_path, monkeypatch, number):
    add, seen = Summary.add, []

    def interrupt(summary, result):
        add(summary, result)
        seen.extend(d for d in result.detections if d.label == "drone")
        if len(seen) >= 3 or summary.frames > 900:
            signal.raise_signal(number)

    monkeypatch.setattr(Summary, "add", interrupt)
    images = [frame.image for frame in scene.frames()]
    with RtspServer(images + images[::-1], login="admin:sesame") as server:
        options = ("--out", tmp_path, "--video", "--bag", "--appear-s", 0, "--verbose")
        status, out, errors = glyomo("detect", url(server, "sesame"), *options)
    assert (status, f"rtsp://{server.host}/...: " in out) == (0, True)
    (table,) = tmp_path.glob("127.0.0.1_*.csv")
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert float(rows[-1]["stamp"]) == pytest.approx(time.time(), abs=60)
    assert len(list(open_footage(table.with_suffix(".annotated.mp4")).frames())) >= 3
    last = json.loads(table.with_suffix(".sightings.jsonl").read_text().splitlines()[-1])
    assert (last["event"], last["interrupted"], bool(last["utc"])) == ("gone", True, True)
    assert (table.with_suffix(".detections") / "metadata.yaml").exists()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(".partial" in str(path) or b"sesame" in path.read_bytes() for path in files)
    assert "sesame" not in f"{out} {errors} {files}"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["detect", "URL"], "401 Unauthorized"),
        (["detect", "URL", "a.mp4"], "the only input"),
        (["detect", "URL", "--device-size", "large"], "WIDTHxHEIGHT"),
        (["detect", "a.mp4", "--config", "URL"], "only be the input of detect"),
        (["detect", "a.mp4", "--source=URL"], "the only input"),
        (["eval", "URL"], "only be the input of detect"),
        (["URL"], "invalid choice"),
    ],
)
def test_a_misused_url_gets_one_line_without_its_password(glyomo, server, tmp_path, arguments, cause):
    arguments = [argument.replace("URL", url(server, "sesame")) for argument in arguments]
    status, _, (line,) = glyomo(*arguments, "--out", tmp_path)
    assert (status, cause in line, "sesame" in line) == (2, True, False)
    assert not list(tmp_path.iterdir())


def test_a_url_is_not_opened_as_a_recording(server):
    with pytest.raises(InputError, match="not a recording"):
        open_footage(Path(url(server)))
    assert not server.requests


def test_a_device_that_is_absent_or_no_camera_is_named(glyomo, tmp_path):
    ours, terminal = os.openpty()
    for device, cause in [("/dev/v4l/by-id/absent", "No such file"), (os.ttyname(terminal), "ioctl")]:
        status, _, (line,) = glyomo("detect", device, "--out", tmp_path, "--device-size", "640x480")
        assert (status, line.startswith(f"glyomo: {device}: "), cause in line) == (2, True, True)
    os.close(ours), os.close(terminal)
