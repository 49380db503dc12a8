"""The states of the nodes, and their start and end."""

import signal

import cv2
import pytest
from bench import BLANK, Feed, raw
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.parameter import Parameter

from glyomo_core import Config
from glyomo_core.appearance.shipped import model_files


@pytest.mark.parametrize("node", ["detector", "camera", pytest.param("overlay", marks=pytest.mark.cv_bridge)])
def test_every_transition_and_the_illegal_ones(bench, tmp_path, node):
    cv2.imwrite(str(tmp_path / "frame.png"), BLANK)
    bench.start(node, autostart=False, **({"source": tmp_path} if node == "camera" else {}))
    assert bench.state(node) == "unconfigured"
    for transition, allowed, state in [
        (Transition.TRANSITION_CLEANUP, False, "unconfigured"),
        ("activate", False, "unconfigured"),
        (99, False, "unconfigured"),
        ("configure", True, "inactive"),
        (Transition.TRANSITION_ACTIVATE, True, "active"),
        (Transition.TRANSITION_ACTIVATE, False, "active"),
        ("deactivate", True, "inactive"),
        ("cleanup", True, "unconfigured"),
        ("configure", True, "inactive"),
        ("activate", True, "active"),
        ("shutdown", True, "finalized"),
        (Transition.TRANSITION_CONFIGURE, False, "finalized"),
    ]:
        assert (bench.change(node, transition), bench.state(node)) == (allowed, state), transition


def test_only_an_active_detector_listens_and_sigterm_is_as_clean_as_ctrl_c(bench):
    detector = bench.start("detector")
    feed = Feed(bench).connect()
    for transitions in (["activate"], ["cleanup", "configure", "activate"]):
        assert bench.change("detector", "deactivate")
        bench.wait(lambda: not feed.publisher.get_subscription_count())
        unheard = raw(BLANK, 5)
        feed.publisher.publish(unheard)
        assert all(bench.change("detector", transition) for transition in transitions)
        feed.connect()
        assert unheard.header not in [message.header for message in feed.detections]
    assert detector.stop(signal.SIGTERM) == 0


def test_missing_truncated_or_misshapen_weights_leave_a_node_that_can_be_configured_again(bench, tmp_path):
    detector = bench.start("detector", model="absent.onnx")
    assert bench.diagnosis("absent.onnx").level == DiagnosticStatus.ERROR
    assert "absent.onnx" in detector.log
    assert bench.state("detector") == "unconfigured"

    (tmp_path / "half.onnx").write_bytes(model_files(Config())["global"].read_bytes()[:5000])
    assert bench.set("detector", model="half.onnx").successful
    assert not bench.change("detector", "configure")
    assert "half.onnx: not an ONNX model, or cut short" in detector.log

    two_frames = model_files(Config())["global"].read_bytes().replace(b"[0.0, 0.1, 0.3]", b"[0.0, 0.1]     ")
    (tmp_path / "other.onnx").write_bytes(two_frames)
    assert bench.set("detector", model="other.onnx").successful
    assert not bench.change("detector", "configure")
    assert "other.onnx: the model or its scout does not take" in detector.log

    assert bench.set("detector", model="").successful
    assert bench.change("detector", "configure")
    assert bench.change("detector", "activate")
    Feed(bench).connect()


def test_a_bad_setting_at_start_up_is_one_line(bench):
    detector = bench.start("detector", exit_status=2, acquire_score=7)
    bench.wait(lambda: detector.child.poll() is not None)
    assert detector.log.splitlines()[-1] == "error: acquire_score must be from 0.01 to 1, not 7"


def test_parameters_come_from_the_settings_and_a_misspelt_one_is_named(bench):
    detector = bench.start("detector", autostart=False, threads=Config().threads, revisit=1)
    names = [setting.name for setting in Config.settings()]
    descriptors = bench.call(DescribeParameters, "detector/describe_parameters", names=names).descriptors
    values = bench.call(GetParameters, "detector/get_parameters", names=names).values
    for setting, descriptor, value in zip(Config.settings(), descriptors, values, strict=True):
        assert value == Parameter(setting.name, value=setting.default).get_parameter_value()
        assert descriptor.description == setting.description
        ranges = [*descriptor.integer_range, *descriptor.floating_point_range]
        assert [(r.from_value, r.to_value) for r in ranges] == ([setting.limits] if setting.limits else [])
    assert "there is no parameter 'revisit'" in detector.log
