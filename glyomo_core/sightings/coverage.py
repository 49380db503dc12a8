"""Tells the time in which a camera was looking from the time in which it was blind."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

from glyomo_core.clock import Clock

_LEAST_OUTAGE_S = 0.5  # a shorter pause is jitter, or a few skipped frames
_OUTAGE_STEPS = 3  # so that a time-lapse, whose every step is long, is not blind
_RECENT_STEPS = 16


@dataclass(frozen=True)
class Interval:
    """The time from one image to the next."""

    watched_s: float
    blind_s: float = 0.0
    restarted: bool = False
    """The stamps jumped back, so nothing is known of the time between."""


class Coverage:
    def __init__(self) -> None:
        self._clock: Clock | None = None
        self._steps_s = deque[float](maxlen=_RECENT_STEPS)

    @property
    def longest_step_s(self) -> float | None:
        """A longer wait for the next image is an outage. It takes two images to know the camera's pace."""
        return max(_LEAST_OUTAGE_S, _OUTAGE_STEPS * self._pace_s) if self._steps_s else None

    def advance(self, stamp: float) -> Interval:
        if self._clock is None or self._clock.jumps(stamp, math.inf):
            restarted, self._clock = self._clock is not None, Clock()
            return Interval(self._clock.advance(stamp), restarted=restarted)
        step_s = self._clock.advance(stamp)
        watched_s = self._pace_s if step_s > (self.longest_step_s or math.inf) else step_s
        self._steps_s.append(step_s)
        return Interval(watched_s, step_s - watched_s)

    @property
    def _pace_s(self) -> float:
        """The second longest step: one long step is an outage, and more are how this camera delivers."""
        return sorted(self._steps_s)[-2:][0]
