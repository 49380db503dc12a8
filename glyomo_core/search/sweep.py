"""Global search: the whole frame at native resolution, a few tiles at a time.

The paper shrinks the frame to 640 px instead, which erases a target 3 px wide.
"""

from __future__ import annotations

import math

from glyomo_core.evidence import WINDOW_EDGE_PX, Optics
from glyomo_core.geometry import Box
from glyomo_core.results import Mode, Window

_SHRINK = 4  # between one view and the next
_LEAST_VIEW_PX = 48
_LEAST_SHRUNK_PX = 8  # anything smaller in a shrunk window is better seen in a finer one


class Sweep:
    """Goes round the native tiles, and then those of the shrunk views that show near, large targets."""

    def __init__(self, width: float, height: float, optics: Optics) -> None:
        self._tiles = cover(Box(0, 0, width, height), 1, "global", optics)
        scale = _SHRINK
        while min(width, height) / scale >= _LEAST_VIEW_PX:
            self._tiles += cover(Box(0, 0, width, height), scale, "global", optics)
            scale *= _SHRINK
        self._next = 0
        self._owed = float(len(self._tiles))  # the first frame is searched whole

    def windows(self, dt: float, revisit_s: float) -> list[Window]:
        total = len(self._tiles)
        # The round is fitted into whole frames, so that no tile waits longer than revisit_s.
        self._owed = min(total, self._owed + total / max(1, math.floor(revisit_s / dt + 1e-3)))
        count = max(1, math.floor(self._owed + 1e-6))
        self._owed = max(0.0, self._owed - count)
        chosen = [self._tiles[(self._next + i) % total] for i in range(count)]
        self._next = (self._next + count) % total
        return chosen


def shrunk_window(box: Box, mode: Mode, scale: int) -> Window:
    return Window(box, mode, scale, _LEAST_SHRUNK_PX * scale if scale > 1 else 0)


def cover(area: Box, scale: int, mode: Mode, optics: Optics) -> list[Window]:
    """The fewest tiles that cover `area`, evenly spread and overlapping."""
    w, h = (min(side * scale, whole) for side, whole in zip(optics.shapes[-1], (area.w, area.h), strict=True))
    return [
        shrunk_window(Box(area.x + x, area.y + y, w, h), mode, scale)
        for y in _starts(area.h, h, scale)
        for x in _starts(area.w, w, scale)
    ]


def _starts(length: float, tile: float, scale: int) -> list[int]:
    if length <= tile:
        return [0]
    steps = math.ceil((length - tile) / (tile - 2 * WINDOW_EDGE_PX * scale))
    return [round((length - tile) * i / steps) for i in range(steps + 1)]
