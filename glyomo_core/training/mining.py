"""Hard negatives: the fixtures in the training footage that the network takes for targets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from glyomo_core.appearance.decoding import decode
from glyomo_core.frames import Pyramid
from glyomo_core.geometry import Box, Point, project, similarity
from glyomo_core.results import Window
from glyomo_core.training.clips import OLDEST, Clip

_PIXELS = 4e8  # in all, whatever the amount of footage
_MOST_FRAMES = 12  # of a clip
_LEAST_SCORE = 0.2
_SCALES = (1, 2, 4)
_AGES = (0, 1, 3)


@dataclass(frozen=True)
class Trap:
    clip: Clip
    index: int
    centre: Point
    scale: int
    """How far the frame was shrunk, as it is for near targets."""


def mine(network: nn.Module, stride: int, clips: Sequence[Clip]) -> Iterator[Trap]:
    """Only what stays in its place counts: a thing that moves may be a bird that nobody labelled."""
    for clip in clips:
        indices = [index for index in clip.labels if index in clip.steps]
        count = max(1, min(_MOST_FRAMES, int(_PIXELS / len(clips) / 2 / next(iter(clip.frames.values())).size)))
        for index in indices[len(indices) // (2 * count) :: max(1, len(indices) // count)][:count]:
            labelled = [label.box.grown(label.box.size / 2 + 4) for label in clip.labels[index]]
            earlier, backwards = clip.before(index, OLDEST)
            for scale in _SCALES:
                seen = _seen(network, stride, clip, index, scale)
                boxes = [box for box in seen if not any(box.coincides(label) for label in labelled)]
                before = _seen(network, stride, clip, earlier, scale) if boxes else []
                for box in boxes:
                    if any(Box.around(project(backwards, box.centre), 2, 2).coincides(other) for other in before):
                        yield Trap(clip, index, box.centre, scale)


@torch.no_grad()
def _seen(network: nn.Module, stride: int, clip: Clip, index: int, scale: int) -> list[Box]:
    h, w = clip.frames[index].shape
    rows, columns = (16 * math.ceil(side / scale / 16) for side in (h, w))
    stack, frame = np.empty((len(_AGES), rows, columns), np.uint8), Box(0, 0, w, h)
    for plane, age in zip(stack, _AGES, strict=True):
        earlier, backwards = clip.before(index, age)
        Pyramid(clip.frames[earlier]).cut(backwards @ similarity(scale), plane)
    cells = network(torch.from_numpy(stack)[None].to(next(network.parameters()).device))[0].cpu().numpy()
    return [found.box for found in decode(cells, stride, Window(frame, "global", scale), frame, _LEAST_SCORE)]
