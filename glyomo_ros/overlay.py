"""The `overlay` node: draws the detector's results on the image that they came from."""

from __future__ import annotations

import os
import traceback
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from sensor_msgs.msg import Image

from glyomo_core import InputError
from glyomo_core.io.annotation import annotate
from glyomo_core.io.encodings import decode_image
from glyomo_ros.conversions import track_from, window_from
from glyomo_ros.image_input import ImageInput, ImageMessage
from glyomo_ros.lifecycle import LOG_REPEAT_S, ManagedNode
from glyomo_ros.msg import DetectorStatus, TrackArray
from glyomo_ros.process import run
from glyomo_ros.stamp_join import StampJoin
from glyomo_ros.worker import NewestWorker

SETTINGS = ()
NICENESS = 10


@dataclass(frozen=True)
class Picture:
    """The three messages of one stamp."""

    image: ImageMessage
    tracks: TrackArray
    status: DetectorStatus


class OverlayNode(ManagedNode):
    def __init__(self) -> None:
        # Here, as cameras.launch.py reads this module's settings, and needs no cv_bridge for that.
        from cv_bridge import CvBridge

        super().__init__("overlay", SETTINGS)
        self._bridge = CvBridge()
        self._watched, self._input = False, ExitStack()
        self._join = StampJoin(len(Picture.__dataclass_fields__), lambda **parts: self._worker.offer(Picture(**parts)))

    def configure(self, undo: ExitStack) -> None:
        self._pictures = self.output(undo, Image, "~/image", 1)

    def activate(self, undo: ExitStack) -> None:
        self._worker = NewestWorker[Picture](self._draw)
        undo.callback(self._worker.close)
        for part, kind in (("tracks", TrackArray), ("status", DetectorStatus)):
            self.listen(undo, kind, f"detector/{part}", partial(self._join.add, part), 10)
        undo.callback(self._close_input)
        self.poll(undo, self._follow_viewers)

    def _follow_viewers(self) -> None:
        """With nobody watching, even receiving the images would be wasted."""
        if not self._pictures.get_subscription_count():
            self._close_input()
        elif not self._watched:
            self._watched = True
            ImageInput(self, self._input, partial(self._join.add, "image"))

    def _close_input(self) -> None:
        self._watched = False
        self._input.close()
        self._join.clear()

    def _draw(self, picture: Picture) -> None:
        try:
            windows = [window_from(window) for window in picture.status.windows]
            tracks = [track_from(track) for track in picture.tracks.tracks]
            drawn = annotate(decode_image(picture.image), picture.status.mode, windows, tracks)
            message = self._bridge.cv2_to_imgmsg(drawn, "bgr8")
            message.header = picture.image.header
            self._pictures.publish(message)
        except Exception as error:  # One picture is not worth the thread.
            cause = str(error) if isinstance(error, InputError) else traceback.format_exc()
            self.get_logger().warning(f"cannot draw a frame: {cause}", throttle_duration_sec=LOG_REPEAT_S)


def main() -> int:
    # When cores are short, the picture gives way to the detector.
    os.nice(NICENESS)
    return run(OverlayNode)
