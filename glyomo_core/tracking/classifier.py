"""The track classifier: from a track's record to calibrated probabilities of each class and of clutter."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from glyomo_core.geometry import Image
from glyomo_core.results import DRONE, UNKNOWN

_DISMISSAL = 0.08  # calling a drone something else hides it, so that needs its share below this


@dataclass(frozen=True)
class Classifier:
    """One hidden layer, and a last one that is a plain logistic regression. The last row of each is its bias."""

    hidden: Image
    last: Image

    @classmethod
    def from_json(cls, text: str, classes: int) -> Classifier:
        """Raises `ValueError` unless it is one for that many classes."""
        try:
            layers = json.loads(text)
            classifier = cls(np.array(layers["hidden"], float), np.array(layers["last"], float))
            if classifier.last.shape == (classifier.hidden.shape[1] + 1, classes + 1):
                return classifier
        except (ValueError, KeyError, TypeError, IndexError):
            pass
        raise ValueError("its track classifier is damaged, or does not fit its card")

    def to_json(self) -> str:
        return json.dumps({name: layer.round(5).tolist() for name, layer in vars(self).items()}, separators=(",", ":"))

    def embed(self, features: Image) -> Image:
        return np.asarray(np.maximum(features @ self.hidden[:-1] + self.hidden[-1], 0))

    def probabilities(self, features: Image) -> Image:
        """A row for each track. Clutter is the last column."""
        return np.asarray(softmax(self.embed(features) @ self.last[:-1] + self.last[-1], axis=1))


def label_for(shares: Mapping[str, float], clutter: float, confidence: float) -> str:
    """The name of a flying thing, given each class's share and the probability that it does not fly at all."""
    best = max(shares, key=shares.__getitem__)
    sure = shares[best] * (1 - clutter) >= confidence
    return best if sure and (best == DRONE or shares.get(DRONE, 0) < _DISMISSAL) else UNKNOWN
