"""Samples and their goals, as the tensors of one training step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from glyomo_core.appearance.card import ModelCard
from glyomo_core.frames import PORTRAIT_PX
from glyomo_core.geometry import Image
from glyomo_core.training.design import Design
from glyomo_core.training.loss import goal
from glyomo_core.training.portraits import portraits
from glyomo_core.training.samples import Sampler

_PIXELS = 32 * 128**2


class Batch(NamedTuple):
    stacks: Tensor
    goals: Tensor
    labelled: Tensor
    portraits: Tensor
    shares: Tensor


class Batches(Dataset[Batch]):
    """Each step's batch depends on the seed and the step alone, however many workers make them."""

    def __init__(self, sampler: Sampler, card: ModelCard, seed: tuple[int, ...]) -> None:
        self._sampler, self._card, self._seed = sampler, card, seed
        self._design = Design(**card.network)

    def __getitem__(self, step: int) -> Batch:
        rng, card = np.random.default_rng((*self._seed, step)), self._card
        side_px = self._design.crops_px[step % len(self._design.crops_px)]
        samples = [self._sampler.draw(rng, side_px) for _ in range(round(_PIXELS / side_px**2))]
        goals = np.stack([goal(sample.truths, side_px, card.strides, card.classes) for sample in samples])
        labelled = [[name in sample.labelled for name in card.classes] for sample in samples]
        named = [pair for sample in samples for pair in portraits(rng, sample)] if self._design.helpers else []
        # Batch normalisation needs two, however few targets there are.
        named += [(np.zeros((len(card.lags_s), PORTRAIT_PX, PORTRAIT_PX), np.uint8), (0.0,) * len(card.classes))] * 2
        pictures, shares = zip(*named[: max(2, len(named) - 2)], strict=True)
        return Batch(
            _images([sample.stack for sample in samples]),
            torch.from_numpy(goals),
            torch.tensor(labelled, dtype=torch.float32),
            _images(pictures),
            torch.tensor(shares, dtype=torch.float32),
        )


def _images(stacks: Sequence[Image]) -> Tensor:
    return torch.from_numpy(np.stack(stacks)).contiguous(memory_format=torch.channels_last)
