"""Which candidate belongs to which target."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from glyomo_core.evidence import Candidate
from glyomo_core.geometry import Image, Matrix
from glyomo_core.tracking.target import Target

_GATE = 4.0  # deviations
_SIZE_DEVIATION = 0.5  # of the logarithm of the longer side
_MOST_GROWTH, _MOST_WEAK_GROWTH = 1.0, 0.6  # of the same: a rotor is not the drone
_LIKE, _UNLIKE, _MOST_UNLIKE_GROWTH, _UNLIKE_COST = 0.6, 0.35, 0.25, 1.5
_WEAK_REACH_PX = 20.0
_LARGE_PX, _LARGE_SURCHARGE = 30.0, 1.5
_FORBIDDEN = 1e4


def associate(
    targets: Sequence[Target], candidates: Sequence[Candidate], slack_px: float, strong: float
) -> list[tuple[int, int]]:
    """The likeliest pairs of indices, by place, size and looks. `slack_px` is added to each filter's own deviation.

    Only a candidate that scores `strong` may lie far from the expected place or size.
    """
    if not targets or not candidates:
        return []
    filters = [target.filter for target in targets]
    expected = np.array([(*f.box.centre, f.box.size, f.deviation_px) for f in filters])[:, None]
    seen = np.array([(*c.box.centre, c.box.size, c.score) for c in candidates])[None]
    variance = expected[..., 3] ** 2 + (slack_px + 0.2 * expected[..., 2]) ** 2
    offset_px = np.linalg.norm(seen[..., :2] - expected[..., :2], axis=2)
    distance = offset_px**2 / variance
    least = np.array([[target.least_score] for target in targets])
    far = offset_px > _WEAK_REACH_PX + expected[..., 2]
    # A large target's gate spans much of the frame, so it takes more to draw it away.
    drawing = strong * np.where(expected[..., 2] > _LARGE_PX, _LARGE_SURCHARGE, 1)
    distance[(seen[..., 3] < least) | (far & (seen[..., 3] < drawing))] = _FORBIDDEN
    growth = np.abs(np.log((seen[..., 2] + 4) / (expected[..., 2] + 4)))
    most_growth = np.where(seen[..., 3] < strong, _MOST_WEAK_GROWTH, _MOST_GROWTH)
    # A snowflake or a bird that passes a drone must not lead its track away.
    known = np.array([[target.likeness > _LIKE] for target in targets])
    unlike = known & (np.array([[c.class_scores[0] for c in candidates]]) < _UNLIKE)
    most_growth = np.where(unlike, _MOST_UNLIKE_GROWTH, most_growth)
    distance += np.where(growth < most_growth, np.square(growth / _SIZE_DEVIATION), _FORBIDDEN)
    # The negative log-likelihood, so that a vague track does not take a sure one's candidate.
    return cheapest_pairs(distance / 2 + np.log(variance / seen[..., 3]) + _UNLIKE_COST * unlike, distance < _GATE**2)


def cheapest_pairs(cost: Matrix, allowed: Image) -> list[tuple[int, int]]:
    """As many as can be made."""
    rows, columns = linear_sum_assignment(np.where(allowed, cost, _FORBIDDEN))
    return [(i, j) for i, j in zip(rows.tolist(), columns.tolist(), strict=True) if allowed[i, j]]
