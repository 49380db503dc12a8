"""An RTSP or V4L2 camera, as footage without an end."""

from __future__ import annotations

import logging
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import av

from glyomo_core.errors import ConfigError, InputError
from glyomo_core.io.address import Address
from glyomo_core.io.frame import DEFAULT_FPS, Frame, Header
from glyomo_core.io.pixels import Pixels
from glyomo_core.io.receiver import Delivery, Receiver
from glyomo_core.settings import Settings, setting

_POLL_S = 0.1
_MOST_UNDECODED = 600  # packets; a stream may be joined a long way before its next key frame
_LEAST_STEP_US = 1000
_CLOCK_SET_US = 10**6

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Capture(Settings):
    latency_s: float = setting(0.0, "From a live frame's exposure to its arrival. Stamps are set back by it.", (0, 10))
    device_size: str = setting("", "The picture size to ask a V4L2 device for, such as 1920x1080.")
    device_format: str = setting("", "The format to ask it for, by FFmpeg's name: mjpeg, yuyv422, gray16le...")
    device_fps: float = setting(0.0, "The frame rate to ask it for. 0 leaves it as it is.", (0, 1000))

    def check(self) -> None:
        if not re.fullmatch(r"(\d+x\d+)?", self.device_size):
            raise ConfigError(f"device_size must be WIDTHxHEIGHT, such as 1920x1080, not {self.device_size!r}")

    @property
    def device_options(self) -> dict[str, str]:
        asked = {"video_size": self.device_size, "input_format": self.device_format, "framerate": self.device_fps}
        return {name: str(value) for name, value in asked.items() if value}


class LiveCamera:
    """Each frame is the newest that there is, numbered among all that came and stamped by `now_s` in its header.

    The frames end when `stop` is set. A lost camera is waited for; so is one that was never there, if `patient`.
    """

    fps, frame_count = DEFAULT_FPS, None

    def __init__(
        self,
        address: Address,
        capture: Capture | None = None,
        stop: threading.Event | None = None,
        *,
        patient: bool = False,
        now_s: Callable[[], float] = time.time,
    ) -> None:
        self.address, self._capture, self._stop = address, capture or Capture(), stop or threading.Event()
        self._patient, self._now_s = patient, now_s
        self.problem = ""
        """Why no frames come, if they do not. Each change is logged."""

    def frames(self, every: int = 1) -> Iterator[Frame]:
        pixels, due, first_us, last_us = Pixels(), 0, None, 0
        for index, picture in self._pictures():
            if index < due or picture.pts is None:
                continue
            due, stamp_us = index + every, max(0, picture.pts - round(1e6 * self._capture.latency_s))
            # A stamp that goes back would end the tracks, which only a clock that was set should do.
            if first_us is not None and 0 <= last_us - stamp_us < _CLOCK_SET_US:
                stamp_us = last_us + _LEAST_STEP_US
            first_us, last_us = stamp_us if first_us is None else first_us, stamp_us
            header = Header(1000 * stamp_us, "camera", 1000 * stamp_us)
            yield Frame(index, (stamp_us - first_us) / 1e6, pixels.of(picture), header)

    def _pictures(self) -> Iterator[tuple[int, av.VideoFrame]]:
        waits, undecoded = self._patient, 0
        with closing(Receiver(self.address, self._capture.device_options, self._now_s)) as receiver:
            while not self._stop.is_set():
                deliveries = receiver.take(_POLL_S)
                if picture := _newest(deliveries):
                    waits, undecoded = True, 0
                    self._note("")
                    yield deliveries[-1].index, picture
                    continue
                undecoded += len(deliveries)
                if cause := receiver.problem or "its video cannot be decoded" * (undecoded > _MOST_UNDECODED):
                    if not waits:
                        raise InputError(f"{self.address}: {cause}")
                    self._note(f"{self.address}: {cause}; trying again")

    def _note(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            _log.warning(problem or f"{self.address}: the camera is back")


def _newest(deliveries: Sequence[Delivery]) -> av.VideoFrame | None:
    newest = None
    for delivery in deliveries:
        with suppress(av.FFmpegError):  # the next key frame mends it
            for picture in delivery.decoder.decode(delivery.packet):
                newest = newest if picture.is_corrupt else picture
    return newest
