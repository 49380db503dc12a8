"""Pixels to rays and back, through OpenCV's models for the distortions of sensor_msgs/CameraInfo."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Protocol

import cv2
import numpy as np

from glyomo_core.errors import InputError
from glyomo_core.geometry import IDENTITY, Matrix, Point, project, translation
from glyomo_core.pointing.directions import FROM_OPTICAL, Vector

_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8,), "equidistant": (4,)}
_ROUND_TRIP = 1e-6
_STILL = np.zeros(3)
# The default of five steps falls short in the corners of a wide lens. OpenCV 4 takes more under another name.
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 1000, 1e-12)
_undistort_points = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
# OpenCV's fisheye ends 90 degrees off its axis. Given half of each angle, and these, it covers the whole sphere.
_DOUBLED, _FOR_HALF_ANGLES = np.diag([2.0, 2.0, 1.0]), 4.0 ** np.arange(1, 5)


class CameraInfo(Protocol):
    """sensor_msgs/CameraInfo, or any object with the same fields."""

    width: int
    height: int
    distortion_model: str
    d: Any
    k: Any
    r: Any
    p: Any
    binning_x: int
    binning_y: int
    roi: Any


@dataclass(frozen=True, eq=False)
class Lens:
    """Pixels are those of `geometry`, and rays are unit vectors with x along the optical axis and z up."""

    width: int
    height: int
    to_pixels: Matrix
    """From the distorted image plane at unit distance."""
    distortion: tuple[float, ...] = (0.0,) * 8
    """In OpenCV's order: k1, k2, p1, p2, k3, k4, k5, k6; or for a fisheye k1 to k4."""
    fisheye: bool = False
    from_optical: Matrix = field(default_factory=FROM_OPTICAL.copy)

    @classmethod
    def ideal(cls, width: int, height: int, fov_rad: float) -> Lens:
        """Centred, with square pixels and no distortion. `fov_rad` spans the width."""
        focal = width / 2 / math.tan(fov_rad / 2)
        return cls(width, height, np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]))

    @classmethod
    def calibrated(cls, info: CameraInfo, rectified: bool = False) -> Lens:
        """Of the images that come with `info`, so after its region of interest and binning (REP 104)."""
        name, matrix = ("P", np.reshape(info.p, (3, 4))[:, :3]) if rectified else ("K", np.reshape(info.k, (3, 3)))
        if not np.isfinite([*matrix.flat, *info.d, *info.r]).all():
            raise InputError("camera_info holds NaN or infinite numbers")
        # The identity is as common a placeholder as zeros.
        if min(matrix[0, 0], matrix[1, 1]) <= 1 or not matrix[:2, 2].any():
            raise InputError(
                f"camera_info is uncalibrated: its {name} lacks a focal length or a centre; calibrate, or set fov_deg"
            )
        roi, bin_x, bin_y = info.roi, max(1, info.binning_x), max(1, info.binning_y)
        width, height = roi.width or info.width, roi.height or info.height
        # A calibration has the first pixel's centre at 0.
        to_image = np.diag([1 / bin_x, 1 / bin_y, 1]) @ translation(0.5 - roi.x_offset, 0.5 - roi.y_offset)
        shape = width // bin_x, height // bin_y, to_image @ np.vstack([matrix[:2], IDENTITY[2]])
        if not rectified:
            return cls(*shape, *_distortion(info))
        if roi.do_rectify and (width, height) != (info.width, info.height):
            raise InputError("camera_info does not say where a rectified region of interest lies; use the raw image")
        turn = np.reshape(info.r, (3, 3)) if np.any(info.r) else IDENTITY
        return cls(*shape, from_optical=FROM_OPTICAL @ turn.T)

    @property
    def focal_px(self) -> float:
        return float(self.to_pixels[0, 0])

    def ray(self, pixel: Point) -> Vector | None:
        """None where the distortion model does not hold, as in the dark corners of a fisheye."""
        (fx, skew, cx), (_, fy, cy), _ = self.to_pixels.tolist()
        down = (pixel[1] - cy) / fy
        seen = complex((pixel[0] - cx - skew * down) / fx, down)
        point = self._undistorted(seen)
        if not abs(self._distorted(point) - seen) <= _ROUND_TRIP or (point * seen.conjugate()).real < 0:
            return None
        # Halving the angle and projecting it is the stereographic projection, which this undoes.
        ray = np.array([point.real, point.imag, (1 - abs(point) ** 2) / 2 if self.fisheye else 1])
        return np.asarray(self.from_optical @ ray / np.linalg.norm(ray))

    def pixel(self, ray: Vector) -> Point | None:
        """It may lie outside the image. None if the lens cannot see that way."""
        x, y, z = (ray @ self.from_optical).tolist()
        depth = z + math.hypot(x, y, z) if self.fisheye else z
        if depth <= 0:
            return None
        point = complex(x, y) / depth
        seen = self._distorted(point)
        # Far outside the image, a polynomial folds back into it.
        if not abs(self._undistorted(seen) - point) <= _ROUND_TRIP:
            return None
        return project(self.to_pixels, (seen.real, seen.imag))

    def _distorted(self, point: complex) -> complex:
        if self.fisheye:
            points = np.array([[[point.real, point.imag]]])
            return complex(*cv2.fisheye.distortPoints(points, _DOUBLED, _FOR_HALF_ANGLES * self.distortion).flat)
        if not any(self.distortion):
            return point
        points = np.array([[[point.real, point.imag, 1]]])
        return complex(*cv2.projectPoints(points, _STILL, _STILL, IDENTITY, np.array(self.distortion))[0].flat)

    def _undistorted(self, seen: complex) -> complex:
        """Where the model does not hold, OpenCV still gives a point, so callers check the way back."""
        points = np.array([[[seen.real, seen.imag]]])
        if self.fisheye:
            return complex(*cv2.fisheye.undistortPoints(points, _DOUBLED, _FOR_HALF_ANGLES * self.distortion).flat)
        if not any(self.distortion):
            return seen
        distortion = np.array(self.distortion)
        return complex(*_undistort_points(points, IDENTITY, distortion, R=None, P=None, criteria=_CONVERGED).flat)


def _distortion(info: CameraInfo) -> tuple[tuple[float, ...], bool]:
    model, values = info.distortion_model, [float(value) for value in info.d]
    fisheye = model == "equidistant"
    if model not in _COEFFICIENTS and (model or any(values)):
        raise InputError(f"camera_info has the distortion model {model!r}; known are {', '.join(_COEFFICIENTS)}")
    if any(values) and (len(values) < min(_COEFFICIENTS[model]) or any(values[max(_COEFFICIENTS[model]) :])):
        raise InputError(f"camera_info has {len(values)} distortion coefficients, which do not fit {model}")
    return tuple([*values, *[0.0] * 8][: 4 if fisheye else 8]), fisheye
