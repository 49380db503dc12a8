"""Motion extraction (Section III-B2a): what changed between two aligned patches."""

from __future__ import annotations

import cv2
import numpy as np

from glyomo_core.geometry import Box, Image

_LEAST_CHANGE = 5.0  # grey levels
_OPENING_FROM_PX = 12
_MOST_REGIONS = 6


def moving_regions(earlier: Image, now: Image, target_px: float) -> list[Box]:
    """The boxes of the largest connected changes, in the patch's pixels.

    The paper always opens and median-filters the mask. That erases a target of 2 by 2 px, so here
    the cleaning grows with the target.
    """
    change: Image = now.astype(np.float32) - earlier
    change = cv2.GaussianBlur(np.abs(change - change.mean()), (3, 3), 0.6)  # the mean is the lighting
    mask: Image = (change > _LEAST_CHANGE + change.mean()).astype(np.uint8)
    kernel = np.ones((3, 3), np.uint8)
    if target_px >= _OPENING_FROM_PX:
        mask = cv2.medianBlur(cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel), 3)
    _, _, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, kernel))
    regions = sorted(stats[1:].tolist(), key=lambda region: -region[cv2.CC_STAT_AREA])
    return [Box(*region[:4]) for region in regions[:_MOST_REGIONS]]
