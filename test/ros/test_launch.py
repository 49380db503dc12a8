"""The launch files, under the real `ros2 launch`."""

import os
import re
import shutil
import signal
import socket

import pytest
from bench import Feed, values_of
from glyomo_ros.msg import Target
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image
from std_msgs.msg import Float64MultiArray
from vision_msgs.msg import Detection2DArray

from glyomo_ros.transport import PROFILE_VARIABLES, TUNING

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="there is no `ros2` command: the ROS wheels lack it")


@pytest.fixture
def launch(bench, monkeypatch, tmp_path):
    for name in ("ROS_HOME", "ROS_LOG_DIR", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("ROS_PYTHON_CHECK_FIELDS")  # they would check each byte of each image
    for name in (*TUNING, *PROFILE_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    return lambda *arguments: bench.run(["ros2", "launch", "glyomo_ros", *arguments])


def test_detector_launch(bench, launch, tmp_path):
    config = tmp_path / "mine.yaml"
    config.write_text("/**: {ros__parameters: {revisit_s: 2, max_tracks: 5}}")
    process = launch(
        "detector.launch.py", f"namespace:={bench.namespace}", "image:=front", f"config:={config}", "max_tracks:=7"
    )
    assert bench.state("detector") == "active"
    Feed(bench, "front").connect()
    values = bench.call(GetParameters, "detector/get_parameters", names=["revisit_s", "max_tracks"]).values
    assert (values[0].double_value, values[1].integer_value) == (2, 7)
    process.stop()
    assert process.log.count("process has finished cleanly") == 1


def test_a_source_starts_the_camera_whose_password_is_left_nowhere_and_a_crash_is_cured(bench, launch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"rtsp://me:sesame@127.0.0.1:{mute.getsockname()[1]}/main"
        process = launch("detector.launch.py", f"namespace:={bench.namespace}", f"source:={url}", "latency_s:=2")
        assert bench.call(GetParameters, "camera/get_parameters", names=["latency_s"]).values[0].double_value == 2
        bench.wait(lambda: process.log.count("activate: done") == 2)
        os.kill(int(re.search(r"camera-\d\]: process started with pid \[(\d+)", process.log)[1]), signal.SIGKILL)
        bench.wait(lambda: process.log.count("activate: done") == 3)
        assert url.partition("@")[2].removesuffix("main") in values_of(bench.diagnosis("", "camera"))["source"]
    process.stop()
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"sesame" in file.read_bytes()]


def test_the_parameter_file_serves_the_camera_too(bench, launch, tmp_path):
    config = tmp_path / "site.yaml"
    config.write_text("/**: {ros__parameters: {revisit_s: 2, latency_s: 1.5, appear_s: 1}}")
    process = launch("detector.launch.py", f"namespace:={bench.namespace}", "camera:=true", f"config:={config}")
    assert bench.call(GetParameters, "camera/get_parameters", names=["latency_s"]).values[0].double_value == 1.5
    bench.wait(lambda: process.log.count("activate: done") == 2)
    process.stop()
    assert "there is no parameter" not in process.log


@pytest.mark.cv_bridge
def test_demo_launch(bench, launch):
    detections = bench.listen(Detection2DArray, "/detector/detections")
    process = launch("demo.launch.py")
    assert [bench.state(node) for node in ("/camera", "/detector", "/overlay")] == ["active"] * 3
    bench.wait(lambda: any(message.detections for message in detections))
    pictures = bench.listen(Image, "/overlay/image")
    assert bench.wait(lambda: pictures)[0].width == 1920
    process.stop()
    assert process.log.count("process has finished cleanly") == 3


@pytest.mark.cv_bridge
def test_gimbal_demo_launch(bench, launch):
    """On the wall's clock, so how well it follows is left to the test on simulated time."""
    targets = bench.listen(Target, "/demo/pointing/target")
    commands = bench.listen(Float64MultiArray, "/demo/gimbal/commands")
    process = launch("gimbal_demo.launch.py")
    nodes = ("simulator", "detector", "pointing", "gimbal", "sightings", "overlay")
    assert [bench.state(f"/demo/{node}") for node in nodes] == ["active"] * 6
    bench.wait(lambda: any(target.base.valid for target in targets))
    bench.wait(lambda: commands and abs(commands[-1].data[0] - commands[0].data[0]) > 0.01)
    process.stop()
    assert process.log.count("process has finished cleanly") == 6


def test_cameras_launch(bench, launch, tmp_path):
    north, south = f"{bench.namespace}/north", f"{bench.namespace}/south"
    (tmp_path / "site.yaml").write_text(
        f"{north}: {{topics: {{image: front, detector/cue: {south}/aim}}, parameters: {{max_tracks: 7}}}}\n"
        f"{south}: {{nodes: [pointing], topics: {{pointing/target: aim}}, parameters: {{zoom_joint: '7'}}}}\n"
    )
    targets = bench.listen(Target, "south/aim")
    process = launch("cameras.launch.py", f"cameras:={tmp_path / 'site.yaml'}")
    assert bench.call(GetParameters, "north/detector/get_parameters", names=["max_tracks"]).values[0].integer_value == 7
    assert (
        bench.call(GetParameters, "south/pointing/get_parameters", names=["zoom_joint"]).values[0].string_value == "7"
    )
    bench.diagnosis("north/front", "north/detector")
    bench.wait(lambda: targets and bench.node.count_subscribers(f"{south}/aim") == 2)
    process.stop()
    assert process.log.count("process has finished cleanly") == 2
