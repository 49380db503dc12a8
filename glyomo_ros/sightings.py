"""The `sightings` node: tracks and images in; events, snapshots and clips out."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from std_msgs.msg import Header

from glyomo_core import InputError
from glyomo_core.io.encodings import decode_image
from glyomo_core.settings import Setting
from glyomo_core.sightings.event import Moment, Sighting, utc_of
from glyomo_core.sightings.lookout import Lookout, Storage, camera_folder
from glyomo_core.sightings.watch import Debounce
from glyomo_ros import msg
from glyomo_ros.bearings import bearing_message
from glyomo_ros.conversions import box_message, seconds, track_from
from glyomo_ros.diagnostics import Diagnostics, Report, all_well, problem
from glyomo_ros.image_input import ImageInput, ImageMessage
from glyomo_ros.lifecycle import DELIVERY, LOG_REPEAT_S, ManagedNode
from glyomo_ros.process import run
from glyomo_ros.rig_input import RIG_SETTINGS, RigInput
from glyomo_ros.stamp_join import StampJoin

SETTINGS = (
    Setting("camera", "", "The camera's name in events. Empty means the namespace, or 'camera' without one."),
    Setting("folder", "", "Holds a folder for each camera. Empty means glyomo/sightings in ROS_HOME or ~/.ros."),
    *Debounce.settings(),
    *Storage.settings(),
    *RIG_SETTINGS,
)
EVENTS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""A console that starts late can ask for the recent ones."""


@dataclass(frozen=True, kw_only=True)
class HeadedMoment(Moment):
    header: Header


class SightingsNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("sightings", SETTINGS, fixed_while_active=SETTINGS)
        Diagnostics(self, self._report)

    def configure(self, undo: ExitStack) -> None:
        self._events = self.output(undo, msg.Sighting, "~/events", EVENTS)

    def activate(self, undo: ExitStack) -> None:
        camera = self.setting("camera") or self.get_namespace().strip("/") or "camera"
        root = self.setting("folder") or Path(os.environ.get("ROS_HOME") or "~/.ros", "glyomo", "sightings")
        self._folder = camera_folder(Path(os.path.expanduser(root)).absolute(), camera)
        self._lookout = Lookout(self._folder, camera, self.settings_of(Debounce), self.settings_of(Storage))
        undo.callback(self._lookout.close)
        undo.callback(self._events.wait_for_all_acked, DELIVERY)
        undo.callback(self._interrupt)
        self._rig, self._join = RigInput(self, undo).rig, StampJoin(2, self._on_pair)
        self._tracked_at: float | None = None
        self._publish(self._lookout.recover())
        self._input = ImageInput(self, undo, self._on_image)
        self.listen(undo, msg.TrackArray, "detector/tracks", self._on_tracks, 30)
        self.poll(undo, self._notice_silence)

    def _on_image(self, image: ImageMessage) -> None:
        self._join.add("image", image)
        try:
            self._lookout.film(seconds(image.header.stamp), partial(decode_image, image))
        except InputError as error:
            self.get_logger().warning(f"skipped a bad frame: {error}", throttle_duration_sec=LOG_REPEAT_S)

    def _on_pair(self, image: ImageMessage, tracks: msg.TrackArray) -> None:
        self._lookout.show(partial(decode_image, image), [track_from(track) for track in tracks.tracks])

    def _on_tracks(self, message: msg.TrackArray) -> None:
        self._tracked_at = self.now_s()
        self._join.add("tracks", message)
        stamp, view = seconds(message.header.stamp), None
        if message.tracks:
            with suppress(InputError):  # the bearing is optional here, and the pointing node names the cause
                view = self._rig.view(stamp, message.image_width, message.image_height)
        moment = HeadedMoment(stamp, utc_of(stamp) or utc_of(time.time()), view, header=message.header)
        self._publish(self._lookout.see(moment, [track_from(track) for track in message.tracks]))

    def _notice_silence(self) -> None:
        if self._tracked_at is not None and abs(self.now_s() - self._tracked_at) > self._lookout.watch.patience_s:
            self._interrupt()

    def _interrupt(self) -> None:
        self._tracked_at = None
        self._publish(self._lookout.interrupt())

    def _publish(self, events: Sequence[Sighting]) -> None:
        for event in events:
            self._events.publish(_message(event, self._rig.mount.base_frame))
            self.get_logger().info(str(event))

    def _report(self) -> Report:
        values = {"folder": self._folder, "present": len(self._lookout.watch.present)}
        if self._tracked_at is None:
            return problem(f"no tracks are arriving on {self.resolve_topic_name('detector/tracks')}"), values
        if fault := self._lookout.problem or self._input.problem:
            return problem(fault, fatal=False), values
        return all_well("watching"), values


def _message(event: Sighting, base_frame: str) -> msg.Sighting:
    moment, (camera, base) = event.moment, event.bearings
    header = moment.header if isinstance(moment, HeadedMoment) else Header(stamp=Time(seconds=moment.stamp).to_msg())
    return msg.Sighting(
        header=header,
        id=event.id,
        event=event.event,
        camera=event.camera,
        utc=event.utc or "",
        duration_s=float(event.duration_s),
        interrupted=event.interrupted,
        track_id=int(event.track.id),
        label=event.track.label,
        score=float(event.track.score),
        bbox=box_message(event.track.box),
        camera_bearing=bearing_message(camera, header.frame_id),
        base_bearing=bearing_message(base, base_frame),
        snapshot=str(event.snapshot or ""),
        clip=str(event.clip or ""),
    )


def main() -> int:
    return run(SightingsNode)
