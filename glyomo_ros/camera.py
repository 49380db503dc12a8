"""The `camera` node: publishes a live camera, a recording or the demo scene on `image`."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from rclpy.time import Time
from sensor_msgs.msg import Image

from glyomo_core import ConfigError, GlyomoError
from glyomo_core.io.address import Address, is_live, is_url
from glyomo_core.io.footage import open_footage
from glyomo_core.io.frame import Footage
from glyomo_core.io.live import Capture, LiveCamera
from glyomo_core.settings import Setting
from glyomo_ros.conversions import NS_PER_S
from glyomo_ros.diagnostics import Diagnostics, Report, all_well, problem
from glyomo_ros.image_output import image_message
from glyomo_ros.lifecycle import ManagedNode
from glyomo_ros.process import run

SETTINGS = (
    Setting("source", "", "A camera's URL, a V4L2 device, a video or an image folder. Empty is the demo scene."),
    Setting("loop", True, "Start a recording again at its end. Read on activate."),
    Setting("frame_id", "camera", "The frame_id of the images. Read on activate."),
    *Capture.settings(),
)
MAX_LATE_S = 0.05
"""A frame later than this delays all that follow, or a slow machine would stamp ever further in the past."""


class CameraNode(ManagedNode):
    def __init__(self) -> None:
        self._url: Address | None = None
        super().__init__("camera", SETTINGS, fixed_while_active=Capture.settings())
        Diagnostics(self, self._report)

    def declare_parameter(self, name: str, value: Any = None, *more: Any, **named: Any) -> Any:
        """Anyone on the network can read a parameter, so a URL is kept here and only its host is declared."""
        if name == "source" and is_url(value):
            self._url = Address.parse(value)
            value = self._url.shown
        return super().declare_parameter(name, value, *more, **named)

    def apply_settings(self, changes: Mapping[str, Any]) -> None:
        if is_url(source := changes.get("source", "")) and source != str(self._url):
            raise ConfigError("a URL is taken only at start-up, where its password can be kept out of the parameters")

    def configure(self, undo: ExitStack) -> None:
        source = self.setting("source")
        self._source: Address | Footage
        if is_live(source):
            self._source = self._url if self._url and is_url(source) else Address.parse(source)
        elif source:
            self._source = open_footage(source)
        else:
            from glyomo_core.synthetic.scene import demo_scene  # slow to import

            self._source = demo_scene()
        self._images = self.output(undo, Image, "image", 1)

    def activate(self, undo: ExitStack) -> None:
        loop, frame_id, capture = self.setting("loop"), self.setting("frame_id"), self.settings_of(Capture)
        self._camera: LiveCamera | None = None
        self._published, self._fault, self._ended = 0, "", False
        self.work_until_undone(undo, lambda stop: self._work(stop, loop, frame_id, capture))

    def _work(self, stop: threading.Event, loop: bool, frame_id: str, capture: Capture) -> None:
        source = self._source
        try:
            if isinstance(source, Address):
                self._camera = LiveCamera(source, capture, stop, patient=True, now_s=self.now_s)
                for frame in self._camera.frames():
                    self._publish(image_message(frame.image), frame.origin.stamp_ns, frame_id)
            else:
                while self._play_once(source, stop, frame_id) and loop and not stop.wait(1 / source.fps):
                    pass
        except GlyomoError as error:
            self._fault = str(error)
            self.get_logger().error(self._fault)
        if not stop.is_set():
            self._ended = True
            self.get_logger().info("no more frames")

    def _play_once(self, footage: Footage, stop: threading.Event, frame_id: str) -> bool:
        """False if it was stopped before the end."""
        start_ns = self._now_ns()
        for frame in footage.frames():
            message = image_message(frame.image)
            offset_ns = round(frame.stamp * NS_PER_S)
            early_s = (start_ns + offset_ns - self._now_ns()) / NS_PER_S
            if early_s < -MAX_LATE_S:
                start_ns = self._now_ns() - offset_ns
            if stop.wait(max(0.0, early_s)):
                return False
            self._publish(message, start_ns + offset_ns, frame_id)
        return True

    def _publish(self, message: Image, stamp_ns: int, frame_id: str) -> None:
        message.header.stamp = Time(nanoseconds=stamp_ns).to_msg()
        message.header.frame_id = frame_id
        self._images.publish(message)
        self._published += 1

    def _report(self) -> Report:
        values = {"source": self.setting("source"), "frames": self._published}
        if fault := self._fault or (self._camera.problem if self._camera else ""):
            return problem(fault), values
        if self._ended or not self._published:
            return problem("no more frames" if self._ended else "waiting for the first frame", fatal=False), values
        if self._camera and self._camera.doubt:
            return problem(f"publishing, but {self._camera.doubt}", fatal=False), values
        return all_well("publishing"), values

    def _now_ns(self) -> int:
        return int(self.get_clock().now().nanoseconds)


def main() -> int:
    return run(CameraNode)
