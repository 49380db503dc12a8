"""The recent frames, in grey, each with its alignment to the newest."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from glyomo_core.geometry import IDENTITY, Box, Image, Matrix, Point, inverse, project, similarity, to_opencv

PORTRAIT_PX = 32

_PORTRAYED_PX = 20  # a larger target is shrunk to this
_MOST_FRAMES = 64  # bounds the memory when stamps barely advance
_ALIGNED_PX = 0.05
_LEVEL_SLACK = 0.2  # octaves: a frame aligned through a zoom stays on the level of the newest


class Pyramid:
    """A frame, and its halvings as they are asked for."""

    def __init__(self, image: Image) -> None:
        self.height, self.width = image.shape[:2]
        self._levels = {1: image}

    def level(self, scale: int) -> Image:
        """The frame shrunk by a power of two."""
        if scale not in self._levels:
            finer = self.level(scale // 2)
            h, w = (max(1, side // 2) for side in finer.shape[:2])
            # Dropping an odd row or column keeps the factor exact.
            self._levels[scale] = cv2.resize(finer[: 2 * h, : 2 * w], (w, h), interpolation=cv2.INTER_AREA)
        return self._levels[scale]

    def cut(self, to_frame: Matrix, out: Image, border: int = cv2.BORDER_REPLICATE) -> None:
        """`resample`, from a level fine enough to keep the detail and coarse enough to skip no pixel."""
        shrinkage = math.hypot(*to_frame[:2, 0]) / abs(to_frame[2, 2])
        scale = 1 << max(0, math.floor(math.log2(shrinkage) + _LEVEL_SLACK))
        resample(self.level(scale), to_frame if scale == 1 else similarity(1 / scale) @ to_frame, out, border)


def resample(image: Image, to_image: Matrix, out: Image, border: int = cv2.BORDER_REPLICATE) -> None:
    """Fill `out` from `image`, given the homography from its coordinates to the image's."""
    h, w = out.shape[:2]
    (a, b, _), (c, d, _), (e, f, g) = to_image.tolist()
    # A bound on how far any pixel lands from where a plain shift would put it.
    bend = max(abs(a / g - 1) + abs(b / g), abs(c / g) + abs(d / g - 1)) + 2 * (abs(e) + abs(f)) / abs(g) * max(
        image.shape
    )
    x, y = project(to_image, (w / 2, h / 2))
    if bend * max(w, h) / 2 < _ALIGNED_PX and _shifted(image, x - w / 2, y - h / 2, out, border):
        return
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if e or f:
        cv2.warpPerspective(image, to_opencv(to_image), (w, h), out, flags, border)
    else:
        cv2.warpAffine(image, to_opencv(to_image)[:2] / g, (w, h), out, flags, border)


def _shifted(image: Image, x: float, y: float, out: Image, border: int) -> bool:
    """Several times as fast as a warp. Returns whether it could fill `out`."""
    x, y = (round(at) if abs(at - round(at)) < _ALIGNED_PX else at for at in (x, y))
    left, top = max(0, math.ceil(-x)), max(0, math.ceil(-y))
    shown = out[top : max(0, math.floor(image.shape[0] - y)), left : max(0, math.floor(image.shape[1] - x))]
    if not shown.size or image.dtype != np.uint8 or (shown.shape != out.shape and border != cv2.BORDER_TRANSPARENT):
        return False
    h, w = shown.shape[:2]
    if isinstance(x, int) and isinstance(y, int):
        shown[:] = image[y + top : y + top + h, x + left : x + left + w]
    else:
        cv2.getRectSubPix(image, (w, h), (x + left + (w - 1) / 2, y + top + (h - 1) / 2), shown)
    return True


def portrait(frame: Pyramid, centre: Point, size_px: float) -> Image:
    """A small picture with the target in its middle."""
    picture, zoom = np.empty((PORTRAIT_PX, PORTRAIT_PX), np.uint8), max(1.0, size_px / _PORTRAYED_PX)
    left, top = (at - zoom * PORTRAIT_PX / 2 for at in centre)
    frame.cut(np.array([[zoom, 0, left], [0, zoom, top], [0, 0, 1]]), picture)
    return picture


@dataclass
class Snapshot:
    """One remembered frame."""

    time: float
    pyramid: Pyramid
    from_newest: Matrix
    """Takes a point of the scene from the newest frame to this one."""

    def cut(self, x: float, y: float, scale: float, out: Image, beyond: Image | None = None) -> None:
        """Fill `out` with the scene whose top-left corner is at (x, y) in the newest frame, shrunk by `scale`.

        What this frame did not show is taken from `beyond`, or else its edge repeats.
        """
        to_frame, border = self.from_newest @ np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]]), cv2.BORDER_REPLICATE
        corners = (project(to_frame, (u, v)) for u in (0, out.shape[1]) for v in (0, out.shape[0]))
        if beyond is not None and not all(map(Box(0, 0, self.pyramid.width, self.pyramid.height).contains, corners)):
            out[:], border = beyond, cv2.BORDER_TRANSPARENT
        self.pyramid.cut(to_frame, out, border)


class History:
    """The frames of the last `span_s` seconds, and at least the last three."""

    def __init__(self) -> None:
        self._snapshots: deque[Snapshot] = deque(maxlen=_MOST_FRAMES)

    def __len__(self) -> int:
        return len(self._snapshots)

    def add(self, time: float, pyramid: Pyramid, camera_motion: Matrix, span_s: float) -> None:
        """`camera_motion` takes a point of the scene from the last frame to this one."""
        backwards = inverse(camera_motion)
        for snapshot in self._snapshots:
            snapshot.from_newest = snapshot.from_newest @ backwards
        self._snapshots.append(Snapshot(time, pyramid, IDENTITY))
        while len(self) > 3 and time - self._snapshots[1].time >= span_s:
            self._snapshots.popleft()

    def back(self, frames: int) -> Snapshot:
        """The frame that many before the newest."""
        return self._snapshots[-1 - frames]

    def at(self, lags_s: tuple[float, ...]) -> list[Snapshot]:
        return [self._snapshots[index] for index in nearest([snapshot.time for snapshot in self._snapshots], lags_s)]


def nearest(times: Sequence[float], lags_s: Sequence[float]) -> list[int]:
    """For each rising lag behind the last time the nearest index, each older than the last while there are any."""
    chosen, left = [], len(times)
    for lag in lags_s:
        chosen.append(min(range(left), key=lambda index: abs(times[-1] - times[index] - lag)))
        left = max(1, chosen[-1])
    return chosen
