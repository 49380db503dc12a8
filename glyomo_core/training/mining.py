"""Hard negatives: the places in the training footage that the network takes for targets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from glyomo_core.appearance.decoding import decode
from glyomo_core.frames import Pyramid
from glyomo_core.geometry import Box, project, similarity
from glyomo_core.results import Window
from glyomo_core.training.clips import OLDEST, Clip

_PIXELS = 1.5e8  # of labelled footage and of backgrounds each, however much there is
_MOST_FRAMES = 100  # of a clip
_LEAST_SCORE = 0.17
_SCALES = (1, 2, 4)
_AGES = (0, 1, 3)


@dataclass(frozen=True)
class Trap:
    clip: Clip
    index: int
    box: Box
    scale: int
    """How far the frame was shrunk, as it is for near targets."""


def mine(
    network: nn.Module, stride: int, clips: Sequence[Clip], rng: np.random.Generator, empty: bool
) -> Iterator[Trap]:
    """Unless the clips are known to be `empty`, only what stays in its place counts: the rest may be a bird."""
    for clip in clips:
        indices = [index for index in clip.labels if index in clip.steps]
        count = max(1, min(_MOST_FRAMES, int(_PIXELS / len(clips) / next(iter(clip.frames.values())).size)))
        for index in rng.permutation(indices)[:count].tolist():
            labelled = [label.box.grown(label.box.size / 2 + 4) for label in clip.labels[index]]
            earlier, backwards = clip.before(index, OLDEST)
            for scale in _SCALES:
                seen = _seen(network, stride, clip, index, scale)
                boxes = [box for box in seen if not any(box.coincides(label) for label in labelled)]
                before = _seen(network, stride, clip, earlier, scale) if boxes and not empty else []
                for box in boxes:
                    then = Box.around(project(backwards, box.centre), 2, 2)
                    if empty or any(then.coincides(other) for other in before):
                        yield Trap(clip, index, box, scale)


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
