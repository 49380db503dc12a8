"""The paper's 8-state Kalman filter (Eq. 11-13), stepped by seconds rather than frames."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from glyomo_core.geometry import IDENTITY, Box, Matrix, Point, project
from glyomo_core.kalman import kalman_filter

# The state is the paper's: the top-left corner, the size, and their rates. But it is the centre's
# errors that are independent of the size's, so noise is stated for the centre and then converted.
_TO_CENTRE = np.array([[1, 0, 0.5, 0], [0, 1, 0, 0.5], [0, 0, 1, 0], [0, 0, 0, 1]])
_TO_CORNER = np.linalg.inv(_TO_CENTRE)
_OBSERVE = np.eye(4, 8)
_CENTRE = _TO_CENTRE[:2] @ _OBSERVE
_ORDINARY_PX = 16  # a larger target is nearer, so it moves faster in the image
_LEAST_PX = 1.0


def _covariance(centre: float, size: float) -> Matrix:
    """Of x, y, w and h, from the deviations of the centre and the size."""
    return np.asarray(_TO_CORNER * np.square([centre, centre, size, size]) @ _TO_CORNER.T)


def _blocks(weights: list[list[float]], block: Matrix) -> Matrix:
    """The Kronecker product, for values and their rates."""
    return np.asarray(np.array(weights)[:, None, :, None] * block[None, :, None, :]).reshape(8, 8)


@lru_cache(maxsize=1)
def transition(dt: float) -> Matrix:
    """F of Eq. 11: constant velocity."""
    return np.asarray(np.eye(8) + dt * np.eye(8, k=4))


class BoxFilter:
    """`box`, and `deviation_px` of its centre along the less certain axis, are read far more often than they change."""

    def __init__(self, box: Box, speed_px_s: float) -> None:
        covariance = np.zeros((8, 8))
        covariance[:4, :4] = _noise(box)
        covariance[4:, 4:] = _covariance(speed_px_s * _nearness(box), 0.3 * box.size)
        self._kalman = kalman_filter(np.array([box.x, box.y, box.w, box.h, 0, 0, 0, 0], float), covariance, 4)
        self._read_state()

    @property
    def velocity(self) -> tuple[float, float]:
        x, y, w, h = self._kalman.x[4:].tolist()
        return x + w / 2, y + h / 2

    @property
    def covariance(self) -> Matrix:
        return np.asarray(self._kalman.P)

    def predict(self, dt: float, manoeuvre_px_s: float, camera_motion: Matrix) -> None:
        """With white-noise acceleration, in the pixels of the camera as it is now."""
        if camera_motion is not IDENTITY:
            self._kalman.x = _moved(self._kalman.x, camera_motion)
        drift = _covariance(manoeuvre_px_s * _nearness(self.box), 0.5 * self.box.size)
        noise = _blocks([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], drift)
        self._kalman.predict(F=transition(dt), Q=noise)
        self._read_state()

    def steer(self, velocity: Point) -> None:
        """Set the centre's velocity, and keep the size as it is."""
        self._kalman.x[4:] = *velocity, 0, 0

    def update(self, box: Box, doubt: float = 1.0) -> None:
        """`doubt` multiplies the measurement's deviation."""
        self._kalman.update(np.array([box.x, box.y, box.w, box.h]), doubt**2 * _noise(box), _OBSERVE)
        self._read_state()

    def _read_state(self) -> None:
        x, y, w, h = self._kalman.x[:4].tolist()
        self.box = Box.around((x + w / 2, y + h / 2), max(_LEAST_PX, w), max(_LEAST_PX, h))
        (across, _), (_, down) = (_CENTRE @ self.covariance @ _CENTRE.T).tolist()
        self.deviation_px = math.sqrt(max(across, down))


def _moved(state: Matrix, homography: Matrix) -> Matrix:
    x, y, w, h, dx, dy, dw, dh = state.tolist()
    x, y, dx, dy = x + w / 2, y + h / 2, dx + dw / 2, dy + dh / 2
    centre, right, below = (complex(*project(homography, point)) for point in ((x, y), (x + 1, y), (x, y + 1)))
    right, below = right - centre, below - centre
    zoom = math.sqrt(abs((right.conjugate() * below).imag))
    size, growth = zoom * complex(w, h), zoom * complex(dw, dh)
    return np.array([centre - size / 2, size, dx * right + dy * below - growth / 2, growth]).view(float)


def _nearness(box: Box) -> float:
    return max(1.0, box.size / _ORDINARY_PX)


def _noise(box: Box) -> Matrix:
    return _covariance(0.6 + 0.05 * box.size, 0.6 + 0.12 * box.size)
