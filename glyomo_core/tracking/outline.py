"""Whether a thing has an edge. Shrunk for the network, a small cloud is a blob just like a distant drone."""

from __future__ import annotations

import cv2

from glyomo_core.geometry import Image

_LEAST_PX = 12.0  # anything smaller is all edge
_CRISP = 0.43  # real targets measure 0.5 to 0.8, and rendered clouds 0.2 to 0.4
_MEMORY = 0.7


class Outline:
    def __init__(self) -> None:
        self._steepness: float | None = None

    @property
    def soft(self) -> bool:
        return self._steepness is not None and self._steepness < _CRISP

    def see(self, picture: Image, size_px: float) -> None:
        """Measures the most that its native pixels change over 2 px, as a share of their range."""
        if size_px < _LEAST_PX or min(picture.shape) < 3:
            self._steepness = None
            return
        smooth = cv2.GaussianBlur(picture, (3, 3), 0)
        step = max(cv2.norm(each[2:], each[:-2], cv2.NORM_INF) for each in (smooth, cv2.transpose(smooth)))
        low, high, _, _ = cv2.minMaxLoc(smooth)
        now = (step + 1) / (high - low + 1)
        self._steepness = now if self._steepness is None else now + _MEMORY * (self._steepness - now)
