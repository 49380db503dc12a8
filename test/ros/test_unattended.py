"""What goes wrong while nobody watches: each fault shows on /diagnostics, and the node recovers by itself."""

import itertools

import pytest
from bench import BLANK, EAGER, Feed, raw, values_of
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy

from glyomo_ros.loading import FAILURES_TO_RELOAD

LEAK_MB = 8
CROWD = """
from dataclasses import replace
from glyomo_core import Detector

Detector.update = lambda *arguments, update=Detector.update: replace(update(*arguments), dropped=3)
"""
FAILING_BACKEND = """
from pathlib import Path
from glyomo_core.appearance.backends import BackendError
from glyomo_core.appearance.backends.onnx_runtime import OnnxRuntime

def run(self, frames, run=OnnxRuntime.run, fault=Path(__file__).with_name("fault")):
    kind = fault.read_text() if fault.exists() else ""
    self.broken = getattr(self, "broken", False) or kind == "lasting"
    if kind or self.broken:
        raise BackendError("the device is gone")
    return run(self, frames)

OnnxRuntime.run = run
"""


def stream(feed):
    """A nudge that sends the next blank frame."""
    stamps = itertools.count(100)
    return lambda: feed.publisher.publish(raw(BLANK, next(stamps)))


def test_a_camera_that_stalls_vanishes_and_returns_with_other_qos(bench):
    detector = bench.start("detector", remap="image:=camera/image_raw")
    feed = Feed(bench, "camera/image_raw").connect()
    stalled = bench.diagnosis(f"no image on {bench.namespace}/camera/image_raw")
    assert (stalled.level, "reliable" in values_of(stalled)["input"]) == (DiagnosticStatus.ERROR, True)
    assert "no image on" in detector.log

    bench.node.destroy_publisher(feed.publisher)
    assert bench.diagnosis("nothing publishes images").level == DiagnosticStatus.ERROR

    feed = Feed(bench, "camera/image_raw", reliability=ReliabilityPolicy.BEST_EFFORT).connect()
    assert "best_effort" in values_of(bench.diagnosis("detecting", nudge=stream(feed)))["input"]


def test_a_stalled_subscriber_is_named_and_holds_up_no_other(bench):
    bench.start("detector")
    subscriber = bench.start("pointing")
    feed, stamps = Feed(bench).connect(), itertools.count()
    bench.wait(lambda: bench.node.count_subscribers(f"{bench.namespace}/detector/tracks") == 2)
    bench.diagnosis("no camera_info", "pointing", nudge=lambda: feed.send(BLANK, next(stamps)))

    def frames():
        for _ in range(5):
            feed.send(BLANK, next(stamps))  # which waits for all three answers

    with subscriber.frozen():
        stall = bench.diagnosis(f"a subscriber of {bench.namespace}/detector/tracks has stalled", nudge=frames)
    assert stall.level == DiagnosticStatus.WARN
    bench.diagnosis("detecting", nudge=frames)


def test_dropped_tracks_are_counted(bench, patched_nodes):
    patched_nodes(CROWD)
    bench.start("detector")
    processed = Feed(bench).connect().statuses[-1].frames_processed
    bench.wait(lambda: values_of(bench.diagnosis("of the weakest tracks"))["tracks_dropped"] == str(3 * processed))


def test_one_failure_keeps_the_tracks_and_more_load_the_backend_again_under_new_ids(
    bench, tmp_path, drone_frames, patched_nodes
):
    patched_nodes(FAILING_BACKEND)
    bench.start("detector", backend="onnxruntime", **EAGER).traceback_expected = True
    feed, fault, stamps = Feed(bench).connect(), tmp_path / "fault", (index / 30 for index in itertools.count())

    def ids(frames=drone_frames[:6]):
        return {track.id for frame in frames for track in feed.send(frame, next(stamps))[1].tracks}

    def send():
        feed.publisher.publish(raw(drone_frames[0], next(stamps)))

    first = ids()
    fault.write_text("passing")
    send()
    assert values_of(bench.diagnosis("the device is gone"))["reloads"] == "0"
    fault.unlink()
    second = ids(drone_frames[7:10])

    fault.write_text("lasting")
    assert bench.diagnosis("will try again: the device is gone", nudge=send).level == DiagnosticStatus.ERROR
    fault.unlink()
    third = feed.connect() and ids()
    assert first & second
    assert max(first | second) < min(third)
    values = values_of(bench.diagnosis(""))
    assert (values["reloads"], values["frames_bad"]) == ("1", str(FAILURES_TO_RELOAD))


@pytest.mark.parametrize("node", ["detector", "gimbal", "sightings"])
def test_a_hundred_lifecycle_cycles_leak_nothing(bench, tmp_path, monkeypatch, drone_frames, node):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    process = bench.start(node, autostart=False, **({"threads": 2} if node == "detector" else {}))
    feed = Feed(bench)

    def in_graph():
        """The last parts of the names of its topics and services, once for each endpoint."""
        graph = bench.node
        endpoints = [
            topic
            for topic, _ in graph.get_topic_names_and_types()
            for info in (*graph.get_publishers_info_by_topic(topic), *graph.get_subscriptions_info_by_topic(topic))
            if (info.node_name, info.node_namespace) == (node, bench.namespace)
        ]
        services = graph.get_service_names_and_types_by_node(node, bench.namespace)
        own = [name for name, (kind,) in services if kind.split("/")[0] in ("glyomo_ros", "std_srvs")]
        return sorted(name.rpartition("/")[2] for name in endpoints + own if not name.endswith("/diagnostics"))

    def usage_after(cycles):
        for cycle in range(cycles):
            assert bench.change(node, "configure") and bench.change(node, "activate")
            if node == "detector" and cycle % 20 == 0:
                feed.connect().send(drone_frames[0], 0)
            assert bench.change(node, "deactivate") and bench.change(node, "cleanup")
        bench.wait(lambda: in_graph() == ["parameter_events", "rosout", "transition_event"])
        return process.usage()

    before, after = usage_after(5), usage_after(100)
    print(f"{node}: MB, threads and files went from {before} to {after}")
    assert after[0] - before[0] < LEAK_MB
    bench.wait(lambda: all(now <= then for now, then in zip(process.usage()[1:], before[1:], strict=True)))
