"""A target's class, from all that its looks and its path have said."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from glyomo_core.geometry import Image

_MEMORY_S = 10.0
_LEAST_SHARE = 0.005  # no one look rules a class out
_LOOKS_WEIGHT = 1.5  # a track's looks are far from independent: together they count as this many


class Votes:
    """The mean logarithm of each voter's class shares. A sure look so outweighs many doubtful ones."""

    def __init__(self) -> None:
        self._sums: dict[str, tuple[Image, float]] = {}
        self._looks: list[float] = []

    def age(self, dt: float) -> None:
        kept = math.exp(-dt / _MEMORY_S)
        self._sums = {voter: (kept * logs, kept * weight) for voter, (logs, weight) in self._sums.items()}

    def add(self, voter: str, shares: Sequence[float], weight: float) -> None:
        logs, total = self._sums.get(voter, (0.0, 0.0))
        self._sums[voter] = logs + weight * np.log(np.maximum(shares, _LEAST_SHARE)), total + weight
        means = [logs / weight for logs, weight in self._sums.values()]
        self._looks = (_LOOKS_WEIGHT / len(means) * np.add.reduce(means)).tolist()

    def shares(self, classes: Sequence[str], log_odds: Mapping[str, float]) -> dict[str, float]:
        """`log_odds` is what else speaks for some of the classes."""
        odds = [math.exp(log + log_odds.get(name, 0)) for name, log in zip(classes, self._looks, strict=True)]
        return {name: odd / sum(odds) for name, odd in zip(classes, odds, strict=True)}
