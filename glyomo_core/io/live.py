"""A network or V4L2 camera, as footage without an end."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress

import av

from glyomo_core.errors import InputError
from glyomo_core.io.address import Address
from glyomo_core.io.connection import Capture, logged_in
from glyomo_core.io.frame import DEFAULT_FPS, Frame, Header
from glyomo_core.io.freeze import Freeze
from glyomo_core.io.pixels import Pixels
from glyomo_core.io.receiver import Delivery, Receiver

__all__ = ["Capture", "LiveCamera"]

_POLL_S = 0.1
_MOST_UNDECODED = 600  # packets; a stream may be joined a long way before its next key frame
_LEAST_STEP_US = 1000
_CLOCK_SET_US = 10**6

_log = logging.getLogger(__name__)


class LiveCamera:
    """Each frame is the newest that there is, numbered among all that came and stamped by `now_s` in its header.

    The frames end when `stop` is set. A lost camera is waited for; so is one that was never there, if `patient`.
    A frozen one counts as lost until its picture changes.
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
        self._login, self._patient, self._now_s = logged_in(address, self._capture), patient, now_s
        self.problem = ""
        """Why no frames come, if they do not. Each change is logged."""
        self.doubt = ""
        """Why those that come may show nothing."""

    def frames(self, every: int = 1) -> Iterator[Frame]:
        pixels, freeze, due, first_us, last_us = Pixels(), Freeze(self._capture.frozen_s), 0, None, 0
        for index, picture, started in self._pictures():
            if index < due or picture.pts is None:
                continue
            asked, size = self._capture.device_size, f"{picture.width}x{picture.height}"
            if not due and self.address.is_device and asked not in ("", size):
                _log.warning(f"{self.address}: it has no size {asked}, and gives {size}")
            freeze.see(image := pixels.of(picture), time.monotonic())
            self._note(freeze.fault and f"{self.address}: {freeze.fault}")
            if freeze.doubt and not self.doubt:
                _log.warning(f"{self.address}: {freeze.doubt}")
            self.doubt = freeze.doubt
            if freeze.fault:
                continue
            due, stamp_us = index + every, max(0, picture.pts - round(1e6 * self._capture.latency_s))
            # A stamp that goes back would end the tracks, which only a clock that was set should do.
            if first_us is not None and 0 <= last_us - stamp_us < _CLOCK_SET_US:
                stamp_us = last_us + _LEAST_STEP_US
            first_us, last_us = stamp_us if first_us is None else first_us, stamp_us
            header = Header(1000 * stamp_us, "camera", 1000 * stamp_us)
            yield Frame(index, (stamp_us - first_us) / 1e6, image, header, decode_s=time.perf_counter() - started)

    def _pictures(self) -> Iterator[tuple[int, av.VideoFrame, float]]:
        """Each with its number, and the time at which its decoding began."""
        waits, undecoded = self._patient, 0
        with closing(Receiver(self._login, self._capture, self._now_s)) as receiver:
            while not self._stop.is_set():
                deliveries, started = receiver.take(_POLL_S), time.perf_counter()
                if picture := _newest(deliveries):
                    waits, undecoded = True, 0
                    yield deliveries[-1].index, picture, started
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
