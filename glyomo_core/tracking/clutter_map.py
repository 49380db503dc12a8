"""Where boxes have come to nothing of late. It raises the bar there, and never blinds."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from glyomo_core.geometry import IDENTITY, Box, Image, Matrix

_MEMORY_S = 20.0
_SPREAD_PX = 3.0  # the deviation of a false box's place, on top of a quarter of its size
_MOST_RATIO = 50.0
_MOST_PLACES = 512


class ClutterMap:
    """Each place is kept twice: fixed to the sensor, as a dead pixel is, and fixed to the scene, as a road is."""

    def __init__(self) -> None:
        self._places = np.empty((2, 0, 2))
        self._variances, self._counts = np.empty(0), np.empty(0)

    def advance(self, dt: float, camera_motion: Matrix) -> None:
        self._counts *= math.exp(-dt / _MEMORY_S)
        if camera_motion is not IDENTITY and len(self._counts):
            self._places[1] = cv2.perspectiveTransform(self._places[1:], camera_motion)[0]

    def add(self, box: Box, count: float) -> None:
        """`count` is how many independent looks gave a false box there."""
        kept = np.argsort(-self._counts)[: _MOST_PLACES - 1]
        self._places = np.concatenate([self._places[:, kept], np.full((2, 1, 2), box.centre)], axis=1)
        self._variances = np.append(self._variances[kept], (_SPREAD_PX + box.size / 4) ** 2)
        self._counts = np.append(self._counts[kept], count)

    def ratios(self, boxes: Sequence[Box]) -> Image:
        """How many times as dense false boxes are at each box as where none is known."""
        if not (boxes and len(self._counts)):
            return np.ones(len(boxes))
        centres = np.array([complex(*box.centre) for box in boxes])
        squares = np.abs(self._places.view(complex) - centres) ** 2
        counts = self._counts @ np.exp(-0.5 * np.fmin(squares / self._variances[:, None], 40))
        return np.asarray(np.minimum(1 + counts.max(axis=0), _MOST_RATIO))
