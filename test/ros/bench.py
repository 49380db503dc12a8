"""Starts the installed nodes as processes and talks to them over DDS. It waits for conditions, never for a time."""

import contextlib
import os
import signal
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
import rclpy
from ament_index_python.packages import get_package_prefix
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from glyomo_ros.msg import DetectorStatus, TrackArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from glyomo_ros.transport import config_file

PATIENCE_S = 60
NUDGE_S = 0.3
EPOCH_S = 1_700_000_000
BLANK = np.full((48, 64, 3), 128, np.uint8)
EAGER = {"revisit_s": 0.0, "confirm_evidence": 0.0, "hover_score": 0.0}
"""So that a few frames are enough for a track."""


def header(stamp_s):
    sec, nanosec = divmod(round(stamp_s * 1e9), 10**9)
    return Header(stamp=Time(sec=EPOCH_S + sec, nanosec=nanosec), frame_id="lens")


def raw(pixels, stamp_s, encoding="bgr8"):
    height, width = pixels.shape[:2]
    message = Image(header=header(stamp_s), height=height, width=width, encoding=encoding, step=pixels[0].nbytes)
    message.data.frombytes(pixels.tobytes())
    return message


def png(pixels, stamp_s):
    message = CompressedImage(header=header(stamp_s), format="png")
    message.data.frombytes(cv2.imencode(".png", pixels)[1].tobytes())
    return message


def corner_box(bbox):
    centre = bbox.center.position
    return centre.x - bbox.size_x / 2, centre.y - bbox.size_y / 2, bbox.size_x, bbox.size_y


def values_of(diagnosis):
    return {value.key: value.value for value in diagnosis.values}


class Process:
    def __init__(self, command, log_path, exit_status):
        self.exit_status, self.traceback_expected = exit_status, False
        self._log_path = log_path
        with log_path.open("w") as log:
            self.child = subprocess.Popen(command, stdout=log, stderr=log, cwd=log_path.parent, start_new_session=True)

    @property
    def log(self):
        return self._log_path.read_text()

    @contextlib.contextmanager
    def frozen(self):
        self.child.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.child.send_signal(signal.SIGCONT)

    def usage(self):
        """Megabytes in memory, threads and open files."""
        folder = Path(f"/proc/{self.child.pid}")
        pages = int((folder / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, *(len(list((folder / n).iterdir())) for n in ("task", "fd"))

    def stop(self, number=signal.SIGINT):
        """Ctrl-C as a terminal sends it, to the whole group. Returns the exit status."""
        try:
            if self.child.poll() is None:
                os.killpg(self.child.pid, number)
            return self.child.wait(PATIENCE_S)
        finally:
            if self.child.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self.child.pid, signal.SIGKILL)


class Bench:
    """One test's namespace, with a node of its own in it. Every process must end cleanly on Ctrl-C."""

    def __init__(self, folder):
        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        self.node = rclpy.create_node("bench", namespace=self.namespace)
        self._folder, self._processes, self._clients = folder, [], {}
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    def close(self):
        with ThreadPoolExecutor(8) as together:
            statuses = list(together.map(Process.stop, self._processes))
        self._executor.shutdown()
        self.node.destroy_node()
        for process, status in zip(self._processes, statuses, strict=True):
            print(process.log)
            assert status == process.exit_status
            assert ("Traceback" in process.log) == process.traceback_expected

    def run(self, command, exit_status=0):
        process = Process(command, self._folder / f"process{len(self._processes)}.log", exit_status)
        self._processes.append(process)
        return process

    def start(self, executable, remap="", exit_status=0, config="default.yaml", **parameters):
        command = [Path(get_package_prefix("glyomo_ros"), "lib/glyomo_ros", executable), "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}", *(word for rule in remap.split() for word in ("-r", rule))]
        if executable == "detector":
            command += ["--params-file", config_file(config)]
            parameters.setdefault("threads", 1)
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        # With the checks, filling an image through ROS 1's cv_bridge looks at every byte in Python.
        unchecked = ["env", "ROS_PYTHON_CHECK_FIELDS=0"] if executable == "overlay" else []
        return self.run(unchecked + command, exit_status)

    def wait(self, condition, nudge=None):
        """Spins until `condition` gives something, and returns that. `nudge` repeats what may have gone unheard."""
        deadline, nudge_at = time.monotonic() + PATIENCE_S, 0
        while not (found := condition()):
            died = [p for p in self._processes if p.child.poll() not in (None, p.exit_status)]
            if died or time.monotonic() > deadline:
                pytest.fail("\n".join(["it never happened", *(process.log for process in self._processes)]))
            if nudge and time.monotonic() >= nudge_at:
                nudge()
                nudge_at = time.monotonic() + NUDGE_S
            self._executor.spin_once(timeout_sec=0.05)
        return found

    def listen(self, kind, topic):
        """A list that grows by each message."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, 100)
        return messages

    def call(self, kind, service, **request):
        if service not in self._clients:
            self._clients[service] = self._client(kind, service)
        future = self._clients[service].call_async(kind.Request(**request))
        self.wait(future.done)
        return future.result()

    def _client(self, kind, service):
        """A server drops its answer to a client that it has yet to discover, so empty requests go first."""
        client, asked = self.node.create_client(kind, service), []
        self.wait(client.service_is_ready)
        self.wait(
            lambda: any(future.done() for future in asked),
            nudge=lambda: asked.append(client.call_async(kind.Request())),
        )
        return client

    def state(self, node):
        return self.call(GetState, f"{node}/get_state").current_state.label

    def change(self, node, transition):
        """By label, as `ros2 lifecycle set` can, or by id, as lifecycle managers do."""
        request = Transition(label=transition) if isinstance(transition, str) else Transition(id=transition)
        return self.call(ChangeState, f"{node}/change_state", transition=request).success

    def set(self, node, **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParametersAtomically, f"{node}/set_parameters_atomically", parameters=parameters).result

    def diagnosis(self, words, node="detector", **waiting):
        """Waits for the node to report these words on /diagnostics."""
        name = f"{self.namespace}/{node}"
        self._diagnostics.clear()
        return self.wait(
            lambda: [s for m in self._diagnostics for s in m.status if s.name == name and words in s.message], **waiting
        )[0]


class Feed:
    """A camera of the test's own, and all that the detector answers it."""

    def __init__(self, bench, topic="image", encode=raw, reliability=ReliabilityPolicy.RELIABLE, node="detector"):
        self._bench, self._encode, self._greetings = bench, encode, 0
        self.detections = bench.listen(Detection2DArray, f"{node}/detections")
        self.tracks = bench.listen(TrackArray, f"{node}/tracks")
        self.statuses = bench.listen(DetectorStatus, f"{node}/status")
        qos = QoSProfile(depth=50, reliability=reliability)
        self.publisher = bench.node.create_publisher(type(encode(BLANK, 0)), topic, qos)

    def connect(self):
        """Sends blank frames until all three topics answer. The detector starts afresh at the next frame's size."""
        outputs = self.detections, self.tracks, self.statuses
        for output in outputs:
            output.clear()
        self._bench.wait(lambda: all(outputs), nudge=lambda: self.publisher.publish(self._greeting()))
        self.exchange(self._greeting())
        return self

    def send(self, pixels, stamp_s):
        return self.exchange(self._encode(pixels, stamp_s))

    def exchange(self, message):
        """Publishes one frame, and returns its detections, tracks and status."""
        outputs = self.detections, self.tracks, self.statuses
        earlier = [len(output) for output in outputs]  # the last frame may have had the same stamp
        self.publisher.publish(message)
        self._bench.wait(
            lambda: all(
                len(output) > count and output[-1].header.stamp == message.header.stamp
                for output, count in zip(outputs, earlier, strict=True)
            )
        )
        return [output[-1] for output in outputs]

    def _greeting(self):
        self._greetings += 1
        return self._encode(BLANK, self._greetings / 30 - 1000)
