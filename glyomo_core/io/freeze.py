"""Notices a camera, an encoder or a relay that sends one picture again and again under new stamps."""

from __future__ import annotations

import math

import cv2
import numpy as np

from glyomo_core.geometry import Image

_LOOK_S = 0.2
# Compressing one picture anew moves its pixels, but hardly the mean of a block of them.
_BLOCK_PX = 8
_LEAST_CHANGE = 1.0


class Freeze:
    """A picture stands once nothing in it has changed for `frozen_s`, if that is not 0, and until something does."""

    def __init__(self, frozen_s: float) -> None:
        self._frozen_s, self._stands, self._is_flat = frozen_s, False, False
        self._blocks: Image = np.empty(0, np.float32)
        self._changed_s = self._looked_s = -math.inf

    @property
    def fault(self) -> str:
        """Why the last frame says nothing of the present, if it does not."""
        frozen = self._stands and not self._is_flat
        return f"the picture is frozen: nothing in it has changed for {self._frozen_s:g} s" * frozen

    @property
    def doubt(self) -> str:
        """A lost signal stands at one shade, but so does a black night."""
        return "the picture is blank; check the lens cap, the exposure and the cable" * (self._stands and self._is_flat)

    def see(self, image: Image, now_s: float) -> None:
        if not self._frozen_s or (0 <= now_s - self._looked_s < _LOOK_S and not self.fault):
            return
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
        height, width = (side // _BLOCK_PX for side in grey.shape)
        whole = grey[: height * _BLOCK_PX, : width * _BLOCK_PX].astype(np.float32)
        blocks = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
        same = blocks.shape == self._blocks.shape and np.abs(blocks - self._blocks).max() <= _LEAST_CHANGE
        # A pause in the frames, or a clock that was set, is no time for which the picture was seen to stand.
        if not same or not 0 <= now_s - self._looked_s <= self._frozen_s:
            self._blocks, self._changed_s, self._is_flat = blocks, now_s, bool(np.ptp(blocks) <= _LEAST_CHANGE)
        self._looked_s, self._stands = now_s, now_s - self._changed_s > self._frozen_s
