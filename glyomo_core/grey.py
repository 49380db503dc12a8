"""Checks a caller's frame and turns it into 8-bit grey, which is all that the stages see."""

from __future__ import annotations

import math

import cv2
import numpy as np

from glyomo_core.errors import InputError
from glyomo_core.geometry import Image

_SIDE_PX = (8, 16384)
_SETTLE_S = 2.0
_HEADROOM = 0.1
_LEAST_RANGE = 255 / (1 + 2 * _HEADROOM)  # no gain above 1, or the noise of a blank sky would fill the range
_TAILS = np.geomspace(0.002, 0.25, 22)  # the shares of a picture that may be clipped at either end
_SHARE_PER_WIDENING = 0.03  # of the pixels, that must come into a range for it to be widened by a factor e
_SHARE_PER_CHANGE = 0.02  # likewise, for it to be another than the last

_SENSOR_SHAPES = (3 / 4, 4 / 5)
_SENSOR_WIDTH_PX = (80, 1280)
_MOST_TELEMETRY_ROWS = 16


class GreyConverter:
    """16-bit frames are stretched over the range that they use, which is followed slowly so as not to flicker."""

    def __init__(self) -> None:
        self._range: tuple[float, float] | None = None

    def convert(self, frame: Image, dt: float = 0.0) -> Image:
        """A new array, never a view of `frame`, which has passed `check_frame`. Stacked temperatures are blanked."""
        rows = picture_rows(frame)
        grey = self._grey(frame[rows], dt)
        if len(grey) == len(frame):
            return grey
        return np.pad(grey, ((rows.start, len(frame) - rows.stop), (0, 0)), constant_values=int(grey.mean()))

    def _grey(self, frame: Image, dt: float) -> Image:
        if frame.ndim == 3:
            return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        if frame.dtype == np.uint8:
            return frame.copy()
        frame = frame.astype(np.uint16, copy=False)  # native byte order
        low, high = self._follow(frame, dt)
        gain = _LEAST_RANGE / max(_LEAST_RANGE, high - low)
        return cv2.addWeighted(frame, gain, frame, 0, 127.5 - gain * (low + high) / 2, dtype=cv2.CV_8U)

    def _follow(self, frame: Image, dt: float) -> tuple[float, float]:
        low, high = self._used_range(frame)
        if self._range:
            old_low, old_high = self._range
            # A jump, as after a shutter calibration, is taken at once: easing into it would blank the picture.
            if max(abs(low - old_low), abs(high - old_high)) < 0.25 * max(255.0, old_high - old_low):
                kept = math.exp(-dt / _SETTLE_S)
                low, high = low + kept * (old_low - low), high + kept * (old_high - high)
        self._range = low, high
        return self._range

    def _used_range(self, frame: Image) -> tuple[float, float]:
        """Weighs the pixels that a range clips against the contrast that it costs all the others.

        So the sun, an exhaust or a dead row is clipped, while a strip of warm ground under a cold sky is not.
        """
        step = max(1, min(frame.shape) // 64)
        levels = np.sort(frame[::step, ::step], axis=None).astype(float)
        clipped = (_TAILS * len(levels)).astype(int)
        lows, highs = levels[clipped, None], levels[-1 - clipped]
        widths = np.maximum(_LEAST_RANGE, highs - lows)
        costs = _TAILS[:, None] + _TAILS + _SHARE_PER_WIDENING * np.log(widths)
        if self._range:  # or a region at the edge of being clipped would make the picture flicker
            old_width = max(_LEAST_RANGE, self._range[1] - self._range[0])
            costs += _SHARE_PER_CHANGE * (np.abs(np.log(widths / old_width)) > 0.2)
        low, high = np.unravel_index(costs.argmin(), costs.shape)
        return float(lows[low, 0]), float(highs[high])


def picture_rows(frame: Image) -> slice:
    """All rows, but for the frames of those USB thermal cameras that stack a picture on its own temperatures.

    The halves hold two bytes a pixel: the picture as YUYV, and the temperatures as 16-bit counts.
    """
    height, width = frame.shape[:2]
    narrowest, widest = _SENSOR_WIDTH_PX
    for rows in (round(width * shape) for shape in _SENSOR_SHAPES):
        if 0 <= height - 2 * rows <= _MOST_TELEMETRY_ROWS and narrowest <= width <= widest:
            # Some rows of telemetry may lie between the halves or after them.
            first, second = frame[:rows:4, ::4], frame[height - rows : 2 * rows : 4, ::4]
            if _is_stack(first, second):
                return slice(0, rows)
            if _is_stack(second, first):
                return slice(height - rows, 2 * rows)
    return slice(0, height)


def _is_stack(picture: Image, counts: Image) -> bool:
    if picture.ndim == 2:  # read as 16 bits, a grey picture has its colourless 128, or nothing, in every high byte
        high = int(picture[0, 0]) >> 8
        return high in (0, 128) and bool((picture // 256.0 == high).all() and (counts // 256.0 != high).mean() > 0.99)
    return bool(_green(counts).mean(axis=1).min() > 0.8 and _green(picture).mean(axis=1).max() < 0.5)


def _green(image: Image) -> Image:
    """Read as YUYV, counts have their high byte as both U and V: a green that lacks red and blue alike."""
    blue, green, red = np.moveaxis(image.astype(int), 2, 0)
    return np.asarray((green - red > 25) & (np.abs(red - blue) < 0.45 * (green - red)))


def without_temperatures(image: Image) -> Image:
    """Cuts off those that are stacked below a picture, which leaves its coordinates as they are."""
    rows = picture_rows(image)
    return image if rows.start else image[rows]


def displayable(frame: Image) -> Image:
    """Any frame as 8-bit BGR."""
    return frame if frame.ndim == 3 else cv2.cvtColor(GreyConverter().convert(frame), cv2.COLOR_GRAY2BGR)


def check_frame(frame: object) -> None:
    if not isinstance(frame, np.ndarray):
        raise InputError(f"a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.ndim != 2 and frame.shape[2:] != (3,):
        raise InputError(f"a frame must have the shape (H, W, 3) for BGR or (H, W) for grey, not {frame.shape}")
    if frame.dtype != np.uint8 and not (frame.ndim == 2 and frame.dtype.type is np.uint16):
        raise InputError(f"a frame must be uint8, or uint16 if grey, not {frame.dtype} of shape {frame.shape}")
    check_sides(*frame.shape[:2])


def check_sides(height: int, width: int) -> None:
    least, most = _SIDE_PX
    if not (least <= height <= most and least <= width <= most):
        raise InputError(f"a frame's sides must be from {least} to {most} px, not {width}x{height}")
