"""The track score: a running log likelihood ratio of a target against false boxes (Blackman, 1986).

A track is confirmed and deleted at two thresholds, as in Wald's sequential test.
"""

from __future__ import annotations

import math

import numpy as np

from glyomo_core.geometry import Image

INDEPENDENT_S = 0.1
"""Looks that are this far apart count in full. Nearer ones mostly repeat each other."""
FALSE_DENSITY = 1.5e-4
"""False boxes on a square pixel in one look, near other boxes but where no clutter is known."""

_DETECTION_PROBABILITY = 0.85
_SCORE_SLOPE = 2.5  # nats for each unit of a box's logit; the network's loss makes its scores timid
_DELETION, _RESERVE = -3.0, 6.0  # nats below zero, and above the confirmation

MISS = math.log(1 - _DETECTION_PROBABILITY)


def score_evidence(scores: Image, even_score: float) -> Image:
    """What the network's scores say alone. A box of `even_score` is as likely false as true."""
    scores, even_score = np.clip(scores, 1e-3, 0.999), min(even_score, 0.999)
    return np.asarray(_SCORE_SLOPE * (np.log(scores / (1 - scores)) - math.log(even_score / (1 - even_score))))


def fit_evidence(distance_squared: Image, variance: Image, false_density: Image) -> Image:
    """What it says that a box lies that many deviations from the prediction, where false boxes are that dense."""
    return np.asarray(np.log(_DETECTION_PROBABILITY / (math.tau * variance * false_density)) - distance_squared / 2)


class TrackScore:
    def __init__(self, nats: float) -> None:
        self.nats = nats
        self._unweighed_s = 0.0

    def wait(self, dt: float) -> None:
        self._unweighed_s += dt

    def add(self, nats: float, confirm_decades: float) -> None:
        """The cap keeps a long life from outweighing the present."""
        total = self.nats + nats * min(1.0, self._unweighed_s / INDEPENDENT_S)
        self.nats, self._unweighed_s = min(max(total, _DELETION), confirm_decades * math.log(10) + _RESERVE), 0.0

    def confirms(self, confirm_decades: float) -> bool:
        return self.nats >= confirm_decades * math.log(10)

    @property
    def deletes(self) -> bool:
        return self.nats <= _DELETION
