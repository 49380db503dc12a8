"""Turns a stream's stamps into time steps."""

from __future__ import annotations

import math
import numbers

from glyomo_core.errors import InputError

USUAL_STEP_S = 1 / 30
JITTER_S = 0.25
"""A stamp may be this far behind the last in a stream that goes on: drivers jitter, and NTP nudges their clocks."""
_LEAST_STEP_S = 1e-3


class Clock:
    """Its `time` always advances, even for a camera whose stamps are equal, zero or slightly out of order."""

    def __init__(self) -> None:
        self.time = 0.0
        self._stamp: float | None = None
        self._ahead_s = 0.0

    def jumps(self, stamp: float, longest_s: float) -> bool:
        """Whether `stamp` cannot be the same stream going on."""
        return self._stamp is not None and not -JITTER_S <= stamp - self._stamp <= longest_s

    def advance(self, stamp: float) -> float:
        """The seconds since the last frame."""
        # Rounding makes a replay that counts from 0 agree with a live run that counts from 1970.
        step = 0.0 if self._stamp is None else round(stamp - self._stamp, 6)
        if step - self._ahead_s >= _LEAST_STEP_S:  # the last stamp was early, and this one is on time again
            step -= self._ahead_s
        self._stamp, self._ahead_s = stamp, USUAL_STEP_S - step if step < 0 else 0.0
        step = step if step > 0 else USUAL_STEP_S
        self.time += step
        return step


def checked_stamp(stamp: object) -> float:
    if not isinstance(stamp, numbers.Real) or not math.isfinite(stamp):
        raise InputError(f"a stamp must be a finite number of seconds, not {stamp!r}")
    return float(stamp)
