"""Takes a live camera's packets as they come, times them, and connects again when they stop."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import av

from glyomo_core.errors import InputError
from glyomo_core.io.address import Address
from glyomo_core.io.connection import Capture, cause_of, connected, silence

SILENCE_S = 5.0
RETRY_S = 1.0

_STUCK = 3  # silences; connecting and probing may each take one
_DEVICE_POLL_S = 0.002
_MOST_PACKETS = 1000  # for a camera that sends no key frames while nobody reads
_LAGS = 100
_GOODBYE_S = 0.5


@dataclass(frozen=True)
class Delivery:
    """One frame, still compressed."""

    index: int
    packet: av.Packet[Any]
    """Its `pts` is in microseconds of the receiver's clock."""
    decoder: av.VideoCodecContext


class Timing:
    """Puts the camera's times on our clock by the least delayed of the recent frames, which removes the jitter."""

    def __init__(self) -> None:
        self._lags: deque[float] = deque(maxlen=_LAGS)

    def stamp(self, camera_s: float | None, arrived_s: float) -> float:
        if camera_s is None:
            return arrived_s
        if self._lags and arrived_s - camera_s - min(self._lags) > SILENCE_S:  # no delay: one of the clocks was set
            self._lags.clear()
        self._lags.append(arrived_s - camera_s)
        return camera_s + min(self._lags)


class Receiver:
    """Its thread never waits for the reader, so no backlog builds up in the network."""

    def __init__(self, address: Address, capture: Capture, now_s: Callable[[], float]) -> None:
        self._address, self._capture, self._now_s, self._count = address, capture, now_s, 0
        self._problem, self._heard_at = "", time.monotonic()
        self._waiting: deque[Delivery] = deque(maxlen=_MOST_PACKETS)
        self._changed, self._closed = threading.Condition(), threading.Event()
        # A read cannot be cut short, and a silent camera must not hold up the exit.
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str:
        """Why no packets come, if they do not. A driver or a name server can hold the thread past any timeout."""
        stuck_s = _STUCK * SILENCE_S
        return self._problem or silence(stuck_s) * (time.monotonic() - self._heard_at > stuck_s)

    def take(self, patience_s: float) -> list[Delivery]:
        """What must be decoded to get the newest frame."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, patience_s)
            taken = list(self._waiting)
            self._waiting.clear()
        return taken

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_GOODBYE_S)

    def _run(self) -> None:
        while not self._closed.is_set():
            # FFmpeg's log and its errors quote the URL, so neither leaves this thread.
            with av.logging.Capture() as log:
                try:
                    with connected(self._address, self._capture, SILENCE_S) as container:
                        self._problem = self._receive(container, log.clear)
                except InputError as error:
                    self._problem = str(error)
            self._closed.wait(RETRY_S)

    def _receive(self, container: av.container.InputContainer, forget_log: Callable[[], None]) -> str:
        """Returns why it ended. No packet of the container outlives it: a device's are the driver's own memory."""
        if not container.streams.video or not (decoder := container.streams.video[0].codec_context):
            return "it sends no video that can be decoded"
        timing, heard_at = Timing(), time.monotonic()
        # To a stream without times, such as MJPEG, FFmpeg gives those of 25 frames a second.
        is_timed = not container.format.flags & av.format.Flags.no_timestamps.value
        try:
            for packet in self._packets(container):
                forget_log()
                if self._closed.is_set() or (packet is None and time.monotonic() - heard_at > SILENCE_S):
                    return silence(SILENCE_S)
                if packet is not None:
                    tick = packet.pts if is_timed and packet.time_base else None
                    camera_s = None if tick is None else float(tick * packet.time_base)
                    copy = av.Packet(packet.size)
                    copy.update(bytes(packet))
                    copy.pts, heard_at = round(1e6 * timing.stamp(camera_s, self._now_s())), time.monotonic()
                    self._deliver(Delivery(self._count, copy, decoder), packet.is_keyframe)
        except av.FFmpegError as error:
            return cause_of(error, SILENCE_S)
        return "the stream has ended"

    def _packets(self, container: av.container.InputContainer) -> Iterator[av.Packet[Any] | None]:
        """None while a device has nothing, and for the empty packet that stands for a frame which it has spoilt."""
        while True:
            try:
                for packet in container.demux(video=0):
                    yield packet if packet.size else None
                return
            except av.error.BlockingIOError:
                self._closed.wait(_DEVICE_POLL_S)
                yield None

    def _deliver(self, delivery: Delivery, is_key: bool) -> None:
        with self._changed:
            if is_key:
                self._waiting.clear()
            self._waiting.append(delivery)
            self._problem, self._heard_at, self._count = "", time.monotonic(), self._count + 1
            self._changed.notify()
