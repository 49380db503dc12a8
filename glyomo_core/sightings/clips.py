"""Short videos that start before their event."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from glyomo_core.clock import Clock
from glyomo_core.geometry import Image
from glyomo_core.grey import displayable
from glyomo_core.io.recording import recording

_QUALITY = 90
_EARLY = 0.1  # of a period, so that jitter does not skip a frame


@dataclass(frozen=True, eq=False)
class Still:
    """At full size, since shrinking erases a small drone, and as a JPEG, since seconds of raw 1080p fill memory."""

    time: float
    jpeg: Image


@dataclass
class Clip:
    path: Path
    fps: float
    event_time: float
    until: float
    stills: list[Still]

    def write(self) -> None:
        with recording(self.path, self.fps) as write:
            for still in self.stills:
                image = cv2.imdecode(still.jpeg, cv2.IMREAD_COLOR)
                assert image is not None
                write(image, still.time)


class Reel:
    """Always holds the last few seconds."""

    def __init__(self, before_s: float, after_s: float, fps: float) -> None:
        self._before_s, self._after_s, self._fps = before_s, after_s, fps
        self._clock = Clock()
        self._recent: deque[Still] = deque()
        self.running: list[Clip] = []

    def add(self, stamp: float, decode: Callable[[], Image]) -> Sequence[Clip]:
        """Returns the clips that are complete. Only the frames that are kept are decoded."""
        if self._clock.jumps(stamp, math.inf):
            return self.cut()
        self._clock.advance(stamp)
        now = self._clock.time
        if self._recent and now - self._recent[-1].time < (1 - _EARLY) / self._fps:
            return ()
        still = Still(now, cv2.imencode(".jpg", displayable(decode()), (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1])
        self._recent.append(still)
        while now - self._recent[0].time > self._before_s:
            self._recent.popleft()
        for clip in self.running:
            clip.stills.append(still)
        complete = [clip for clip in self.running if now >= clip.until]
        self.running = [clip for clip in self.running if now < clip.until]
        return complete

    def start(self, path: Path) -> Path | None:
        """None if there are no frames to start from."""
        if not self._recent:
            return None
        now = self._clock.time
        self.running.append(Clip(path, self._fps, now, now + self._after_s, list(self._recent)))
        return path

    def prolong(self) -> Path | None:
        """Has the newest clip cover an event of now too. It grows by `after_s` at most, which bounds its memory."""
        now = self._clock.time
        if not self.running or now > self.running[-1].event_time + self._after_s:
            return None
        self.running[-1].until = now + self._after_s
        return self.running[-1].path

    def cut(self) -> Sequence[Clip]:
        """Returns the clips as far as they have got, and forgets the frames."""
        clips, self.running, self._clock = self.running, [], Clock()
        self._recent.clear()
        return clips
