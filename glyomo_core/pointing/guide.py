"""What the gimbal and a cue can tell the detector: the optional arguments of `Detector.update`."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from glyomo_core.errors import InputError
from glyomo_core.geometry import Box, Image, Matrix
from glyomo_core.pointing.cue import Cue
from glyomo_core.pointing.directions import Vector, separation_rad
from glyomo_core.pointing.rig import Rig, View

_GRID = (0.15, 0.5, 0.85)  # of each side
_STILL_NOISES = 1.5
_TURNED_NOISES, _TURNED_PX = 5, 2  # the least turn that must change a live picture
_LARGEST_CUE_PX = 480  # the cue is searched in every frame, on top of the sweep


@dataclass(frozen=True, eq=False)
class Hints:
    camera_motion: Matrix | None = None
    cues: tuple[Box, ...] = ()
    problem: str = ""
    """Why there can be none."""


class Guide:
    """Ask for the `hints` of every frame that the detector gets, and no other."""

    def __init__(self, rig: Rig, joint_motion: bool = True) -> None:
        self.cue: Cue | None = None
        self._rig, self._joint_motion = rig, joint_motion
        self._last: tuple[float, int, int] | None = None
        self._picture: tuple[Image, Vector] | None = None
        """The latest new one, and where the camera then looked."""

    def is_stale(self, image: Image, stamp: float) -> bool:
        """Whether the camera has turned and its picture has not changed at all. Give the detector no such frame.

        Its target would seem to turn with the camera, and the gimbal would chase it to the end of its travel.
        """
        if self._rig.mount.fixed_mount:
            return False
        height, width = image.shape[:2]
        try:
            view = self._rig.view(stamp, width, height)
        except InputError:
            return False
        if view.pose is None or (axis := view.direction((width / 2, height / 2))) is None:
            return False
        if self._picture is None or not np.array_equal(image, self._picture[0]):
            self._picture = image.copy(), axis
        noise_rad = math.radians(self._rig.mount.encoder_noise_deg)
        return separation_rad(axis, self._picture[1]) > _TURNED_NOISES * noise_rad + _TURNED_PX / view.lens.focal_px

    def hints(self, stamp: float, width: int, height: int, now: float) -> Hints:
        last, self._last = self._last, (stamp, width, height)
        try:
            view = self._rig.view(stamp, width, height)
        except InputError as error:
            return Hints(problem=str(error))
        if view.pose is None:
            return Hints(problem=view.problem)
        motion = self._motion_since(last, view) if last and self._joint_motion else None
        return Hints(motion, _boxes(self.cue, view) if self.cue and self.cue.holds(now) else ())

    def _motion_since(self, last: tuple[float, int, int], view: View) -> Matrix | None:
        try:
            # Asked again, since a joint's report may have come in that corrects it.
            before = self._rig.view(*last)
        except InputError:
            return None
        noise_px = math.radians(self._rig.mount.encoder_noise_deg) * view.lens.focal_px
        return _motion(before, view, _STILL_NOISES * noise_px) if before.pose else None


def _motion(before: View, after: View, still_px: float) -> Matrix | None:
    """The homography nearest to what the turn, the zoom and the distortion do together.

    None for a move within the encoders' noise, which would shake a still picture, and for a leap.
    """
    width, height = before.lens.width, before.lens.height
    pairs = []
    for x, y in itertools.product(_GRID, _GRID):
        direction = before.direction((x * width, y * height))
        if direction is not None and (moved := after.pixel(direction)):
            pairs.append(((x * width, y * height), moved))
    if len(pairs) <= len(_GRID) + 1 or max(math.dist(*pair) for pair in pairs) < still_px:
        return None
    homography, _ = cv2.findHomography(*np.swapaxes(pairs, 0, 1))
    if homography is None or (homography[2] @ [[0, width, 0, width], [0, 0, height, height], [1] * 4]).min() <= 0:
        return None
    return np.asarray(homography, float)


def _boxes(cue: Cue, view: View) -> tuple[Box, ...]:
    centre = view.pixel(cue.bearing.direction)
    side = min(_LARGEST_CUE_PX, 2 * cue.radius_rad * view.lens.focal_px)
    return (Box.around(centre, side, side),) if centre else ()
