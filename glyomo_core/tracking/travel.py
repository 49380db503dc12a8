"""Whether a thing has moved by itself. A lamp is fixed to the scene, and dust or burnt-in text to the sensor."""

from __future__ import annotations

import math

from glyomo_core.geometry import IDENTITY, Box, Matrix, project

_LEAST_PX = 3.0
_PINNED_PX = 1.5
_BLEMISH_PAN_PX = 8.0
_DRIFT_SHARE = 0.1  # of the camera's motion: the error that its estimate may gather
_BASELINE_S = 2.0  # so that a cloud's slow drift does not add up


class Travel:
    """`moved` stays true once the centre has left both its place in the scene and its place on the sensor."""

    def __init__(self, box: Box) -> None:
        self.moved = False
        self.stirred = False
        """It has left its first pixel, however slowly."""
        self.pinned = False
        """It has kept its pixel while the scene went by, which the network takes for flying."""
        self.blemish = False
        """It has kept its pixel for all its life, and through a long pan."""
        self.riding = False
        """Of late it has stayed about where it was on the sensor, through a long pan."""
        self._in_scene = self._on_sensor = self._last = box.centre
        self._age_s, self._hop_px, self._left_sensor = 0.0, 0.0, False
        self._first = box.centre

    def advance(self, dt: float, camera_motion: Matrix) -> None:
        if camera_motion is not IDENTITY:
            self._in_scene, self._last = project(camera_motion, self._in_scene), project(camera_motion, self._last)
        self._age_s += dt

    def see(self, box: Box) -> None:
        least = max(_LEAST_PX, min(0.5 * box.size, 10 + 0.1 * box.size))  # beyond the jitter of a box of that size
        pan, shift = math.dist(self._in_scene, self._on_sensor), math.dist(box.centre, self._on_sensor)
        self.pinned = shift < _PINNED_PX and (self.pinned or pan > _LEAST_PX)
        self.stirred = self.stirred or math.dist(box.centre, self._first) > _PINNED_PX + 0.05 * box.size
        self.blemish = not self.stirred and (self.blemish or pan > _BLEMISH_PAN_PX)
        self._left_sensor = self._left_sensor or shift > least
        # One hop, from a twig to the next, is no journey.
        self._hop_px, self._last = max(self._hop_px, math.dist(box.centre, self._last)), box.centre
        gone = self._left_sensor and math.dist(box.centre, self._in_scene) - self._hop_px > least + _DRIFT_SHARE * pan
        if gone or self._age_s > _BASELINE_S:
            self.moved, self.riding = self.moved or gone, shift < least and (self.riding or pan > least)
            self._in_scene = self._on_sensor = box.centre
            self._age_s, self._hop_px, self._left_sensor = 0.0, 0.0, False
