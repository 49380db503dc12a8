"""What several label formats share: the upright box around another shape, and yes or no."""

from __future__ import annotations

import math
from collections.abc import Sequence

from glyomo_core.geometry import Box
from glyomo_core.io.spreadsheet import checked_box, finite

_FLAGS = {"": False, "0": False, "0.0": False, "false": False, "none": False, "1": True, "1.0": True, "true": True}


def between(*corners: str | float) -> Box:
    """From the left, top, right and bottom edges."""
    left, top, right, bottom = map(finite, corners)
    return checked_box(left, top, right - left, bottom - top)


def enclosing(corners: Sequence[float]) -> Box:
    """From x, y, x, y..."""
    xs, ys = corners[::2], corners[1::2]
    return between(min(xs), min(ys), max(xs), max(ys))


def turned(box: Box, degrees: str | float | None, ellipse: bool = False) -> Box:
    """The box around a rectangle, or the ellipse inside it, that is turned about its centre."""
    if not (angle := math.radians(finite(degrees or 0))):
        return box
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    parts = (box.w * cos, box.h * sin), (box.w * sin, box.h * cos)
    w, h = (math.hypot(*part) if ellipse else sum(part) for part in parts)
    return Box.around(box.centre, w, h)


def flag(value: object) -> bool:
    """However a tool writes it: 0, "0", false or "False"."""
    if (text := str(value).strip().lower()) not in _FLAGS:
        raise ValueError(f"{value!r} is neither 0 nor 1")
    return _FLAGS[text]
