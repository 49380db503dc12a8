"""The pointing, gimbal and sightings nodes over DDS. The tests give the time, so a slow machine changes nothing."""

import itertools
import json
import math
import signal
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from bench import BLANK, EPOCH_S, Feed, header, raw
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Vector3, Vector3Stamped
from glyomo_ros.msg import Bearing, Sighting, Target, Track, TrackArray
from glyomo_ros.srv import SelectTarget
from rclpy.clock import ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64, Float64MultiArray
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import Marker

from glyomo_core.io.footage import open_footage
from glyomo_ros.cameras import read_cameras
from glyomo_ros.gimbal import GimbalNode
from glyomo_ros.pointing import PointingNode
from glyomo_ros.sightings import EVENTS
from glyomo_ros.transport import config_file

TICK_S = 0.02


def seconds(message):
    return round(message.header.stamp.sec - EPOCH_S + message.header.stamp.nanosec / 1e9, 6)


class Time:
    """Simulated time, which moves only when it is told to."""

    def __init__(self, bench):
        self.now, self._bench = 0.0, bench
        self._publisher = bench.node.create_publisher(Clock, "/clock", 1)

    def tick(self, by_s=TICK_S):
        self.now = round(self.now + by_s, 6)
        self.repeat()

    def repeat(self):
        self._publisher.publish(Clock(clock=header(self.now).stamp))

    def wait(self, condition):
        return self._bench.wait(condition, nudge=self.repeat)


def tracks(stamp_s, things, size=(1920, 1080)):
    """Given as id: (x, label)."""
    message = TrackArray(header=header(stamp_s), image_width=size[0], image_height=size[1])
    for id, (x, label) in things.items():
        track = Track(id=id, state="tracked", label=label, score=0.8, last_seen=message.header.stamp)
        track.bbox.center.position.x, track.bbox.center.position.y = float(x), size[1] / 2
        track.bbox.size_x = track.bbox.size_y = 6.0
        message.tracks.append(track)
    return message


def calibration(focal):
    k = [focal, 0, 959.5, 0, focal, 539.5, 0, 0, 1]
    return CameraInfo(width=1920, height=1080, distortion_model="plumb_bob", k=np.array(k, float))


def joints(stamp_s, pan, tilt=0.0):
    return JointState(header=header(stamp_s), name=["tilt", "pan"], position=[tilt, pan])


def test_the_demos_nodes_hold_the_weaving_drone_and_stop_when_its_images_do(bench):
    time = Time(bench)
    errors, reports = bench.listen(Float64, "simulator/error_rad"), bench.listen(JointState, "joint_states")
    found, targets = bench.listen(TrackArray, "detector/tracks"), bench.listen(Target, "pointing/target")
    commands = bench.listen(Float64MultiArray, "gimbal/commands")
    for start in read_cameras(config_file("gimbal_demo.yaml"))[:4]:
        bench.start(start.executable, use_sim_time=True, **start.parameters)
    # Once every link is there, a leap of the clock starts the scene afresh.
    bench.diagnosis("following", "gimbal", nudge=lambda: time.tick(0.07))
    time.wait(lambda: errors and reports and found and targets and commands)
    assert bench.call(SetBool, "gimbal/enable", data=False).success
    time.tick(100)
    start_s = time.now
    time.wait(lambda: seconds(reports[-1]) == seconds(targets[-1]) == start_s)
    assert bench.call(SetBool, "gimbal/enable", data=True).success

    def step(with_images=True):
        sent = len(commands)
        time.tick()
        frame = math.floor((time.now - start_s - 0.08) * 30 + 1e-3)
        time.wait(lambda: frame < 0 or not with_images or seconds(found[-1]) > start_s + frame / 30 - 1e-3)
        time.wait(lambda: seconds(reports[-1]) == seconds(targets[-1]) == time.now)
        time.wait(lambda: len(commands) > sent or frame < 0)
        return tuple(commands[-1].data)

    for _ in range(round(5.08 / TICK_S)):
        step()
    rms_deg = math.degrees(math.sqrt(np.mean([error.data**2 for error in errors[-90:]])))
    assert bench.change("detector", "deactivate")
    after = [step(with_images=False) for _ in range(25)]
    stopped_s = TICK_S * (1 + after.index(after[-1]))
    print(f"over DDS: {rms_deg:.2f} deg RMS from 2 s to 5 s; stop commanded after {stopped_s:.2f} s")
    assert rms_deg < 0.49  # half of what proportional control achieves in the core's test
    assert TICK_S < stopped_s <= 0.3
    bench.diagnosis("image_timeout_s", "gimbal")


def test_pointing_names_each_missing_input_and_makes_up_no_bearing(bench):
    time, node = Time(bench), bench.node
    targets, markers = bench.listen(Target, "pointing/target"), bench.listen(Marker, "pointing/marker")
    directions = bench.listen(Vector3Stamped, "pointing/direction")
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    to_tracks = node.create_publisher(TrackArray, "detector/tracks", 10)
    to_joints = node.create_publisher(JointState, "joint_states", 10)
    bench.start("pointing", use_sim_time=True, tilt_sign=-1)

    def frame(pan=None):
        time.tick()
        if pan is not None:
            to_joints.publish(joints(time.now, pan, -0.25))
        to_tracks.publish(tracks(time.now, {3: (960, "drone"), 5: (100, "bird")}))

    def target(condition, pan=None):
        targets.clear()
        return bench.wait(lambda: [t for t in targets if condition(t)], lambda: frame(pan))[0]

    assert bench.diagnosis("no camera_info", "pointing", nudge=frame).level == DiagnosticStatus.ERROR
    to_info = node.create_publisher(CameraInfo, "camera_info", latched)
    to_info.publish(CameraInfo(width=1920, height=1080))
    bench.diagnosis("uncalibrated", "pointing", nudge=frame)
    assert targets
    assert not any(t.camera.valid or t.base.valid or t.state != "lost" for t in targets) and not directions

    to_info.publish(calibration(1000))
    bench.diagnosis("no joint_states", "pointing", nudge=frame)
    assert bench.wait(lambda: directions, frame)[-1].vector == Vector3(z=1.0)
    assert directions[-1].header.frame_id == "lens"
    bench.diagnosis("NaN", "pointing", nudge=lambda: frame(math.nan))
    assert all(not t.base.valid and math.isnan(t.base.azimuth_rad) for t in targets)

    drone = target(lambda t: t.base.valid, pan=0.5)
    assert (drone.id, drone.label, drone.state, drone.base.frame_id) == (3, "drone", "measured", "base_link")
    assert (drone.base.azimuth_rad, drone.base.elevation_rad) == pytest.approx((0.5, 0.25))
    marker = bench.wait(lambda: [m for m in markers if m.header.frame_id == "base_link"], lambda: frame(0.5))[0]
    assert (marker.type, marker.points[1].z) == (Marker.ARROW, pytest.approx(2 * math.sin(0.25)))

    assert "there are 3, 5" in bench.call(SelectTarget, "pointing/select", id=9).message
    assert bench.call(SelectTarget, "pointing/select", id=5).success
    assert target(lambda t: t.id == 5, pan=0.5).selected
    assert bench.call(Trigger, "pointing/release").success
    assert not target(lambda t: t.id == 3, pan=0.5).selected
    assert "deactivate" in bench.set("pointing", tilt_sign=1).reason


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP], ids=["ctrl_c", "closed_terminal"])
def test_the_gimbal_waits_to_be_enabled_and_stops_on_deactivation_and_shutdown(bench, number):
    time, commands = Time(bench), bench.listen(Float64MultiArray, "gimbal/commands")
    to_joints = bench.node.create_publisher(JointState, "joint_states", 10)
    to_target = bench.node.create_publisher(Target, "pointing/target", 10)
    gimbal = bench.start("gimbal", use_sim_time=True, command="rate")

    def feed():
        time.tick()
        to_joints.publish(joints(time.now, 0.0))
        to_target.publish(Target(header=header(time.now), state="measured", base=Bearing(valid=True, azimuth_rad=1.0)))

    for end in (lambda: bench.change("gimbal", "deactivate"), lambda: gimbal.stop(number)):
        commands.clear()
        bench.diagnosis("disabled", "gimbal", nudge=feed)
        assert not commands
        assert bench.call(SetBool, "gimbal/enable", data=True).success
        bench.wait(lambda: commands and commands[-1].data[0] > 0, feed)
        end()
        bench.wait(lambda: list(commands[-1].data) == [0, 0])
        if gimbal.child.poll() is None:
            assert bench.call(SetBool, "gimbal/enable", data=True).message == "not active"
            assert bench.change("gimbal", "activate")


@pytest.mark.parametrize("kind", [GimbalNode, PointingNode])
def test_setting_the_date_back_cannot_hold_up_a_stop(ros, kind):
    with ExitStack() as undo:
        node = kind()
        undo.callback(node.destroy_node)
        undo.callback(node.release)
        node.autostart()
        assert node.active
        assert {timer.clock.clock_type for timer in node.timers} == {ClockType.STEADY_TIME}


def test_a_cue_is_searched_in_every_frame(bench):
    detector = bench.start("detector", fixed_mount=True, fov_deg=20, pan_offset_deg=90, revisit_s=10)
    to_cue, feed = bench.node.create_publisher(Target, "detector/cue", 1), Feed(bench).connect()
    sky, stamps = np.full((480, 1920), 128, np.uint8), itertools.count()

    def cue(**more):
        to_cue.publish(Target(base=Bearing(valid=True, azimuth_rad=math.radians(85), **more)))
        feed.publisher.publish(raw(sky, next(stamps) / 30, "mono8"))

    bench.wait(lambda: "is in the frame 'radar'" in detector.log, lambda: cue(frame_id="radar"))
    assert not any(window.mode == "local" for status in feed.statuses for window in status.windows)
    (window,) = bench.wait(lambda: [window for window in feed.statuses[-1].windows if window.mode == "local"], cue)
    assert window.bbox.center.position.x == pytest.approx(1436, abs=2)


def test_a_picture_that_stands_while_the_camera_turns_is_not_processed(bench):
    time, to_joints = Time(bench), bench.node.create_publisher(JointState, "joint_states", 10)
    detector = bench.start("detector", use_sim_time=True, fov_deg=20)
    feed, pans = Feed(bench).connect(), itertools.count(0, 0.02)

    def frame():
        time.tick(0.05)
        to_joints.publish(joints(time.now, float(next(pans))))
        feed.publisher.publish(raw(BLANK, time.now))

    bench.wait(lambda: "has not changed although the camera has turned" in detector.log, frame)
    frame()
    stale = time.now
    time.tick(0.05)
    feed.send(BLANK + 9, time.now)  # which waits for its answer
    assert stale not in map(seconds, feed.statuses)


def test_a_sighting_is_published_and_kept_with_its_pictures(bench, tmp_path):
    time, events = Time(bench), bench.listen(Sighting, "sightings/events")
    to_images = bench.node.create_publisher(Image, "image", 10)
    to_tracks = bench.node.create_publisher(TrackArray, "detector/tracks", 10)
    settings = {"fixed_mount": True, "fov_deg": 20, "pan_offset_deg": 90, "appear_s": 0.3}
    node = bench.start("sightings", use_sim_time=True, folder=tmp_path, camera="north", **settings)

    def frame(things):
        time.tick(0.1)
        to_images.publish(raw(BLANK, time.now))
        to_tracks.publish(tracks(time.now, things, (64, 48)))

    bench.wait(lambda: to_images.get_subscription_count() and bench.node.count_publishers("sightings/events"))
    bench.diagnosis("watching", "sightings", nudge=lambda: frame({}))
    (appeared,) = bench.wait(lambda: events, lambda: frame({1: (32, "drone"), 2: (9, "bird")}))
    assert (appeared.event, appeared.camera, appeared.track_id) == ("appeared", "north", 1)
    assert appeared.utc.startswith("2023-11-14T22:1")
    assert appeared.base_bearing.azimuth_rad == pytest.approx(math.pi / 2)
    assert Path(appeared.snapshot).stat().st_size

    time.tick(10)  # the camera has died
    gone = time.wait(lambda: events[1:])[0]
    assert (gone.id, gone.event, gone.interrupted) == (appeared.id, "gone", True)
    node.stop()
    assert len(list(open_footage(appeared.clip).frames())) >= 3
    lines = (tmp_path / "north" / "events.jsonl").read_text().splitlines()
    assert [(line["id"], line["utc"]) for line in map(json.loads, lines)] == [(e.id, e.utc) for e in events]


def test_a_notice_a_stranger_and_a_sighting_that_a_crash_left_open_are_published(bench, tmp_path):
    (tmp_path / "north").mkdir()
    sample = (Path(__file__).parents[1] / "core/sightings/appeared-0.1.0.jsonl").read_text()
    (tmp_path / "north" / "events.jsonl").write_text(sample)
    time, events = Time(bench), []
    bench.node.create_subscription(Sighting, "sightings/events", events.append, EVENTS)
    to_tracks = bench.node.create_publisher(TrackArray, "detector/tracks", 10)
    bench.start("sightings", use_sim_time=True, folder=tmp_path, camera="north", notice_s=0.5, gone_s=3600)
    (left,) = bench.wait(lambda: events)
    assert (left.id, left.event, left.interrupted) == (json.loads(sample)["id"], Sighting.EVENT_GONE, True)
    assert (left.header.stamp.sec, left.header.stamp.nanosec) == (1_700_000_003, 500_000_000)

    def next_event(things):
        def frame():
            time.tick(0.1)
            to_tracks.publish(tracks(time.now, things, (1920, 1080)))

        count = len(events)
        return bench.wait(lambda: events[count:], frame)[0]

    noticed, appeared = next_event({1: (100, "unknown")}), next_event({1: (100, "drone")})
    stranger = next_event({2: (1800, "drone")})
    assert (noticed.event, appeared.event, appeared.id) == (Sighting.EVENT_NOTICED, Sighting.EVENT_APPEARED, noticed.id)
    assert (stranger.event, stranger.track_id, stranger.id != appeared.id) == (Sighting.EVENT_APPEARED, 2, True)
