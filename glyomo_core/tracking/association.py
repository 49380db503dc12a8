"""Which candidate belongs to which target."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from glyomo_core.evidence import Candidate
from glyomo_core.geometry import Image
from glyomo_core.tracking.kalman import nearness
from glyomo_core.tracking.score import FALSE_DENSITY, INDEPENDENT_S, MISS, fit_evidence, score_evidence
from glyomo_core.tracking.target import Target

JOLT_PX = 14.0
"""The deviation of a jolt of the camera that the picture does not show, as over blank sky."""

_GATE = 3.5  # deviations
_CENTRE_PX, _CENTRE_SIZES = 1.5, 0.2  # the deviation of a box's centre
# Of the logarithm of the longer side, with 4 px added for the lens's blur: in one box, and gained in a second.
_SIZE_DEVIATION, _GROWTH = 0.19, 0.35


def associate(
    targets: Sequence[Target], candidates: Sequence[Candidate], clutter: Image, even_score: float, jolt_px: float = 0
) -> list[tuple[int, int, float]]:
    """The likeliest pairs of indices, each with its log likelihood ratio. No pair is less likely than a miss.

    `clutter` holds the clutter map's ratio at each candidate.
    """
    if not targets or not candidates:
        return []
    expected = np.array([(*t.filter.box.centre, t.filter.box.size, t.filter.deviation_px) for t in targets])[:, None]
    seen = np.array([(*c.box.centre, c.box.size, c.score) for c in candidates])[None]
    size_px, unseen_s = expected[..., 2], np.array([[target.unrecognised_s] for target in targets])
    growth = np.log((seen[..., 2] + 4) / (size_px + 4))
    variance = (
        expected[..., 3] ** 2
        + (_CENTRE_PX + _CENTRE_SIZES * size_px) ** 2
        + jolt_px**2 * np.maximum(1, unseen_s / INDEPENDENT_S)
    )
    distance = np.square(seen[..., :2] - expected[..., :2]).sum(axis=2) / variance
    distance += growth**2 / (_SIZE_DEVIATION**2 + _GROWTH**2 * unseen_s)
    # Large false boxes lie farther apart. A box of another class is less likely the same thing.
    density = FALSE_DENSITY / np.array([[nearness(t.filter.box) ** 2] for t in targets])
    density = clutter * np.minimum(density, len(candidates) / (math.tau * variance))  # no gate holds more than all
    shares = np.array([c.class_scores for c in candidates])
    alike = np.sqrt([t.record.shares for t in targets]) @ np.sqrt(shares.T)
    nats = (
        fit_evidence(distance, variance, density) + score_evidence(seen[..., 3], even_score) + 2 * np.log(alike + 1e-3)
    )
    gains = np.where(distance < _GATE**2, np.maximum(nats - MISS, 0), 0)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return [(i, j, float(nats[i, j])) for i, j in zip(rows.tolist(), columns.tolist(), strict=True) if gains[i, j]]
