import runpy
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
from bench import Feed, header
from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from glyomo_core import Config, Detector
from glyomo_core.io.annotation import annotate
from glyomo_core.io.encodings import decode_image
from glyomo_ros.conversions import nanoseconds

RtspServer = runpy.run_path(str(Path(__file__).parents[1] / "core/io/rtsp_server.py"))["RtspServer"]


def write_video(path, frames):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def test_the_camera_loops_a_video_with_rising_stamps(bench, tmp_path):
    video = write_video(tmp_path / "two shades.avi", [np.full((48, 64, 3), shade, np.uint8) for shade in (40, 200)])
    images = bench.listen(Image, "image")
    bench.start("camera", source=video, frame_id="mast")
    bench.wait(lambda: len(images) > 6 and {decode_image(image).mean() > 120 for image in images} == {False, True})
    assert {(image.width, image.height, image.header.frame_id) for image in images} == {(64, 48, "mast")}
    assert (np.diff([nanoseconds(image.header.stamp) for image in images]) > 0.03e9).all()


def test_the_camera_names_a_file_that_it_cannot_play(bench):
    camera = bench.start("camera", source="absent.mp4")
    assert bench.state("camera") == "unconfigured"
    assert "absent.mp4: No such file" in camera.log


def test_a_live_camera_is_waited_for_and_keeps_its_password(bench):
    images, events = bench.listen(Image, "image"), bench.listen(ParameterEvent, "/parameter_events")
    with RtspServer([np.full((48, 64, 3), 200, np.uint8)], login="admin:sesame") as server:
        server.down = True
        url = f"rtsp://admin:sesame@{server.host}/main?key=sesame"
        camera = bench.start("camera", source=url, latency_s=5)
        reports = [bench.diagnosis("trying again", "camera")]
        server.down = False
        reports.append(bench.diagnosis("publishing", "camera"))
        image = bench.wait(lambda: images)[-1]
        assert abs(decode_image(image).mean() - 200) < 4
        assert bench.node.get_clock().now().nanoseconds - nanoseconds(image.header.stamp) >= 5e9
        refusal = bench.set("camera", source=url)
        (source,) = bench.call(GetParameters, "camera/get_parameters", names=["source"]).values
        assert (refusal.successful, source.string_value) == (False, f"rtsp://{server.host}/...")
        assert all(bench.change("camera", step) for step in ("deactivate", "cleanup", "configure", "activate"))
        bench.diagnosis("publishing", "camera")
    assert "sesame" not in f"{camera.log} {reports} {refusal} {events}"


@pytest.mark.cv_bridge
def test_nodes_start_together_though_one_is_slow(bench):
    detections = bench.listen(Detection2DArray, "detector/detections")
    camera = bench.start("camera")
    camera.child.send_signal(signal.SIGSTOP)
    try:
        bench.start("detector")
        bench.start("overlay")
        assert (bench.state("detector"), bench.state("overlay")) == ("active", "active")
    finally:
        camera.child.send_signal(signal.SIGCONT)
    assert bench.state("camera") == "active"
    assert bench.wait(lambda: detections)[0].header.frame_id == "camera"


@pytest.mark.cv_bridge
def test_the_overlay_draws_the_results_and_only_for_a_viewer(bench, drone_frames):
    bench.start("detector")
    bench.start("overlay")
    feed, library = Feed(bench).connect(), Detector(Config(threads=1))
    assert bench.state("overlay") == "active"
    assert feed.publisher.get_subscription_count() == 1

    pictures = []
    viewer = bench.node.create_subscription(Image, "overlay/image", pictures.append, 10)
    bench.wait(lambda: pictures, nudge=feed.connect)
    for index, frame in enumerate(drone_frames[:30]):
        feed.send(frame, index / 30)
        result = library.update(frame, index / 30)
    bench.wait(lambda: pictures[-1].header == header(index / 30))
    assert result.tracks
    difference = decode_image(pictures[-1]).astype(int) - annotate(frame, result.mode, result.windows, result.tracks)
    assert np.abs(difference).max() <= 1

    bench.node.destroy_subscription(viewer)
    bench.wait(lambda: feed.publisher.get_subscription_count() == 1)
