"""Tells a folder of unrelated photographs from the frames of a video."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from glyomo_core.errors import InputError
from glyomo_core.io.frame import Footage
from glyomo_core.io.images import ImageFolder, read_image

STILLS_FPS = 0.01
"""At this rate each image is a fresh start."""

SLOWEST_VIDEO_FPS = 2.0

_PAIRS = 7
_THUMBNAIL = (16, 12)
_UNRELATED = 0.1  # the mean difference of two thumbnails, as a share of the range of their type


def are_stills(footage: Footage) -> bool:
    return footage.fps < SLOWEST_VIDEO_FPS or (isinstance(footage, ImageFolder) and look_unrelated(footage.files))


def look_unrelated(files: Sequence[Path]) -> bool:
    """Whether most neighbours among the images differ in size or show different places."""
    verdicts = []
    for index in range(0, len(files) - 1, len(files) // _PAIRS + 1):
        try:
            a, b = (read_image(file) for file in files[index : index + 2])
        except InputError:  # reported when the frames are read
            continue
        small = [cv2.resize(image, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(float) for image in (a, b)]
        verdicts.append(a.shape != b.shape or np.abs(small[0] - small[1]).mean() > _UNRELATED * np.iinfo(a.dtype).max)
    return bool(2 * sum(verdicts) > len(verdicts))
