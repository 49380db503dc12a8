"""Measures the target inside a label, which may be several times its size, and cuts it out."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from glyomo_core.geometry import Box, Image, Point, project
from glyomo_core.io.labels import Label
from glyomo_core.synthetic.sprites import Sprite
from glyomo_core.training.clips import Clip

_RING_PX = 6
_LEAST_CONTRAST = 6.0
_MEASURABLE, _CLEAN = 1.6, 4.0  # the target's peak over the strongest thing around it
_EDGE_SHARE = 0.3  # of the peak: where the target ends
_LINK_PX = 40
_PADDED = 1.6  # a label's size over its target's


@dataclass
class RealTarget:
    name: str
    box: Box
    tight: bool = False
    """False if the target could not be told from its surroundings, and `box` is still the label's."""
    sprite: Sprite | None = None
    contrast: float = 0.0
    """In grey levels; negative for a dark target."""
    ignored: bool = False
    earlier: RealTarget | None = None
    """The same target in the kept frame before."""
    step: Point = (0.0, 0.0)
    """From here to there, against the scene."""


def measure_clips(clips: Sequence[Clip]) -> list[dict[int, list[RealTarget]]]:
    """The targets of each clip's labelled frames, linked through time.

    They keep their labels' boxes unless those are declared padded or, with no declaration, most in the folder are.
    """
    measured = [{i: [measure(c.frames[i], label) for label in labels] for i, labels in c.labels.items()} for c in clips]
    pairs = [
        (clip, label, target)
        for clip, frames in zip(clips, measured, strict=True)
        for index, targets in frames.items()
        for label, target in zip(clip.labels[index], targets, strict=True)
    ]
    paddings = defaultdict(list)
    for clip, label, target in pairs:
        if target.tight and not clip.boxes:
            paddings[clip.path.parent].append(label.box.size / (target.box.size + 2))
    padded = {folder for folder, ratios in paddings.items() if statistics.median(ratios) > _PADDED}
    for folder in sorted(padded):
        tqdm.write(f"{folder}: the labels seem padded, and are tightened; if they are not, declare 'boxes: tight'")
    for clip, label, target in pairs:
        if clip.boxes == "tight" or not (clip.boxes or clip.path.parent in padded):
            target.box, target.tight = label.box, True
    for clip, frames in zip(clips, measured, strict=True):
        _link(clip, frames)
    return measured


def _link(clip: Clip, frames: dict[int, list[RealTarget]]) -> None:
    for index, targets in frames.items():
        before, backwards = clip.before(index, 1)
        for target in targets if before != index else ():
            x, y = project(backwards, target.box.centre)
            near = [old for old in frames.get(before, ()) if math.dist(old.box.centre, (x, y)) < _LINK_PX]
            if len(near) == 1 and near[0].name == target.name:
                target.earlier, target.step = near[0], (near[0].box.centre[0] - x, near[0].box.centre[1] - y)


def measure(image: Image, label: Label) -> RealTarget:
    unmeasured = RealTarget(label.name, label.box, ignored=label.ignored)
    outer = label.box.grown(2 + _RING_PX).intersection(Box(0, 0, image.shape[1], image.shape[0]))
    left, top = int(outer.x), int(outer.y)
    patch = np.ascontiguousarray(image[top : top + int(outer.h), left : left + int(outer.w)])
    if label.ignored or min(patch.shape) < 2 * _RING_PX:
        return unmeasured
    inner = label.box.grown(2).intersection(outer)
    inside = np.zeros(patch.shape, bool)
    inside[int(inner.y) - top :, int(inner.x) - left :][: math.ceil(inner.h), : math.ceil(inner.w)] = True
    if inside.all():
        return unmeasured
    # A median keeps the horizon's edge and loses anything much smaller than its window.
    residual = patch.astype(np.float32) - cv2.medianBlur(patch, min(63, int(0.5 * max(patch.shape)) | 1))
    strength = cv2.GaussianBlur(np.abs(residual), (0, 0), 0.6)
    peak, clutter = float(strength[inside].max()), float(np.percentile(strength[~inside], 99))
    if peak < max(_LEAST_CONTRAST, _MEASURABLE * clutter):
        return unmeasured
    body = _strongest_group(strength * inside, max(_EDGE_SHARE * peak, 1.2 * clutter), label.box.size)
    x, y, w, h = cv2.boundingRect(body)
    box = Box(left + x, top + y, w, h)
    if box.distance(label.box) > 0.4 * label.box.size + 1:
        return unmeasured
    target = RealTarget(label.name, box, tight=True)
    if peak > _CLEAN * clutter and min(x, y, patch.shape[1] - x - w, patch.shape[0] - y - h) >= 4:
        near = cv2.GaussianBlur(cv2.dilate(body, np.ones((5, 5), np.uint8)).astype(np.float32), (0, 0), 0.8)
        shade = (residual * near)[y - 4 : y + h + 4, x - 4 : x + w + 4]
        target.contrast = float(shade.flat[np.abs(shade).argmax()])
        target.sprite = cutout(shade / target.contrast)
    return target


def cutout(shade: Image) -> Sprite:
    """From a target's difference to its background, with a margin of 4 px."""
    rows, columns = shade.shape
    return Sprite(np.dstack([np.minimum(1, 1.5 * np.abs(shade)), shade]), Box(4, 4, columns - 8, rows - 8))


def _strongest_group(strength: Image, threshold: float, label_px: float) -> Image:
    """The mask of the pixels above `threshold` that hang together, across small gaps, with the strongest."""
    mask = (strength > threshold).astype(np.uint8)
    gap = max(3, int(label_px / 8) | 1)
    _, groups = cv2.connectedComponents(cv2.dilate(mask, np.ones((gap, gap), np.uint8)))
    return np.asarray(mask * (groups == groups.flat[strength.argmax()]))
