"""Puts a video's frames on one time line that never goes back, whatever its container says of their times."""

from __future__ import annotations

import bisect
import logging
import math
from collections.abc import Sequence

import numpy as np

NS_PER_S = 10**9
HOLE_STEPS = 1.5
"""A longer step between two frames has room for a third."""

_MOST_REORDERED = 32  # frames; twice what H.264 and H.265 allow
_MOST_JITTER = 2  # frames
_MISPLACED = 8  # frames
_MOST_HOLES = 0.1  # of the steps; a video with more has a variable frame rate
_LONG_HOLE_S = 1.0
_MOST_NAMED = 5

_log = logging.getLogger(__name__)


class Timeline:
    """Takes the packets' times in the order of decoding, and deals them to the frames in the order of display.

    AVI, ASF, bare streams and any file that was copied from one store no time of display. A B-frame then carries the
    time of another frame, and the true time of each is the earliest that has not been dealt. Times are in ns.
    """

    def __init__(self, step_ns: int) -> None:
        self.joints = 0
        """How often the stored times have begun anew."""
        self._step_ns, self._offset_ns = step_ns, 0
        self._pending: list[int] = []
        self._keys: list[int] = []
        self._highest_ns: int | None = None
        self._has_display_times = self._is_patchy = False
        self._dealt_ns: int | None = None

    @property
    def highest_ns(self) -> int:
        return self._highest_ns or 0

    @property
    def pending(self) -> Sequence[int]:
        """The times of the packets that have given no frame."""
        return self._pending

    def add(self, stored_ns: int | None, is_key: bool) -> int:
        """The time to decode a packet under. One that has none follows the last."""
        highest = self._highest_ns
        time = self.highest_ns + self._step_ns if stored_ns is None else stored_ns + self._offset_ns
        if highest is not None and time < highest:
            # Files were joined, or a clock was set.
            if highest - time > (_MOST_JITTER if is_key else _MOST_REORDERED) * self._step_ns:
                self._offset_ns += highest + self._step_ns - time
                time, self.joints = highest + self._step_ns, self.joints + 1
            else:
                self._has_display_times = True
        self._highest_ns = time if highest is None else max(highest, time)
        bisect.insort(self._pending, time)
        if is_key:
            self._keys = [*self._keys[-_MOST_REORDERED:], time]
        return time

    def deal(self, own_ns: int | None, reorder_depth: int, in_doubt: bool) -> tuple[int, list[int]]:
        """The time of a frame whose packet had `own_ns`, and the times before it that have had no frame.

        No more than `reorder_depth` of the packets before its own can be shown after it. A decoder that is
        `in_doubt` after an error may give frames late, which must not take the times that follow a key frame.
        """
        last, passed = self._dealt_ns, []
        if own_ns is None:
            time, self._is_patchy = 0 if last is None else last + self._step_ns, True
        else:
            time, ahead = own_ns, 0 if self._has_display_times else reorder_depth
            before_key = next((key - 1 for key in self._keys if in_doubt and key > own_ns), math.inf)
            latest = own_ns if self._has_display_times else before_key
            count = max(0, bisect.bisect_left(self._pending, own_ns) - ahead)
            if count < len(self._pending) and self._pending[count] <= latest:
                passed, time, self._pending = self._pending[:count], self._pending[count], self._pending[count + 1 :]
            # Where only some packets have a time, it may be that of a neighbour.
            if self._is_patchy and last is not None and abs(time - last) <= _MISPLACED * self._step_ns:
                time = last + self._step_ns
        self._dealt_ns = time if last is None else max(time, last)
        return self._dealt_ns, passed


def tell_of_holes(name: str, stamps: Sequence[float]) -> None:
    """Logs the frames that whole footage lacks, as when its recorder could not keep up."""
    steps = np.diff(stamps)
    if len(steps) < 2 or (usual := float(np.median(steps))) <= 0:
        return
    holes = np.flatnonzero(steps > HOLE_STEPS * usual)
    if len(holes) > max(1, _MOST_HOLES * len(steps)):
        holes = np.flatnonzero(steps > max(_LONG_HOLE_S, usual / _MOST_HOLES))
    if len(holes):
        count = round(steps[holes].sum() / usual) - len(holes)
        places = listed([f"{stamps[hole]:.2f}-{stamps[hole + 1]:.2f} s" for hole in holes.tolist()])
        missing = "1 frame is missing" if count == 1 else f"{count} frames are missing"
        _log.warning(f"{name}: {missing}, in {places}; the others keep their times and are numbered without a gap")


def listed(words: Sequence[str]) -> str:
    """The first few, and the number of the rest."""
    more = len(words) - _MOST_NAMED
    return ", ".join(words[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
