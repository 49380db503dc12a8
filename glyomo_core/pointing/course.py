"""A target's course across the sky, filtered and carried forward.

The state is the direction as a vector, which unlike azimuth neither wraps nor races at the zenith, then its
velocity and acceleration, and last the skew: by how many seconds the images' stamps trail the joints'. A skew
passes the gimbal's own turning off as the target's, and a loop that does not allow for that shakes.
"""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import block_diag, expm, null_space

from glyomo_core.geometry import IDENTITY, Matrix
from glyomo_core.kalman import interacting_models, kalman_filter
from glyomo_core.pointing.directions import Vector

if TYPE_CHECKING:
    from filterpy.kalman import IMMEstimator

_SHARES = (0.03, 1.0)  # of the hardest manoeuvre: a calm model and an agile one
_MODE_S = 3.0  # how long a target keeps to one of them
_MANOEUVRE_S = 1.0  # how long an acceleration lasts, so that a long prediction straightens out
_FIRST_RATE_S = 0.5  # of the hardest manoeuvre
_SKEW_MEMORY_S = 60.0
_MOST_SKEWS = 4  # deviations


@dataclass(frozen=True, eq=False)
class Sample:
    time: float
    direction: Vector
    deviation_rad: float
    sweep: Vector
    """How the direction of that pixel changed in a second, as the camera turned."""
    skew_s: float
    """Already allowed for in `direction`, so that the filter's straight-line model of a skew spans only the rest."""

    @property
    def skewed(self) -> Vector:
        return self.direction + self.skew_s * self.sweep


@dataclass(frozen=True, eq=False)
class Estimate:
    direction: Vector
    velocity: Vector
    """Of `direction`, in a second."""
    deviation_rad: float
    rate_deviation_rad_s: float


class Course:
    """Interacting multiple models: two Kalman filters with Singer's acceleration, weighed by how well they fit.

    One tuning cannot be both smooth on a straight leg, predicted far ahead, and quick in a weave.
    """

    def __init__(self, first: Sample, manoeuvre_rad_s2: float, skew_s: float) -> None:
        self._time, self._manoeuvre_rad_s2, self._skew_s = first.time, manoeuvre_rad_s2, skew_s
        self._weights = np.full(len(_SHARES), 1 / len(_SHARES))
        self._filters = []
        unskew = np.eye(10)
        unskew[:3, 9] = -first.sweep
        for share in _SHARES:
            moving = np.repeat([first.deviation_rad, _FIRST_RATE_S * manoeuvre_rad_s2, share * manoeuvre_rad_s2], 3)
            covariance = unskew @ np.diag([*moving**2, skew_s**2]) @ unskew.T
            self._filters.append(kalman_filter(np.concatenate([first.skewed, np.zeros(7)]), covariance, 2))

    @property
    def skew_s(self) -> float:
        most_s = _MOST_SKEWS * self._skew_s
        return float(np.clip(self._weights @ [kalman.x[9] for kalman in self._filters], -most_s, most_s))

    def measure(self, sample: Sample) -> None:
        """The models are weighed in the plane of the sky only: along a unit vector there is never a surprise."""
        models, variance = self._predicted(sample.time), sample.deviation_rad**2
        observe, along = np.column_stack([np.eye(3, 9), sample.sweep]), sample.direction[None]
        across = null_space(along).T
        for kalman in models.filters:
            kalman.H, kalman.R = across @ observe, variance * np.eye(2)
        models.update(across @ sample.skewed)
        for kalman in models.filters:
            kalman.update(along @ sample.skewed, np.array([[variance]]), along @ observe)
        self._time, self._weights, self._filters = sample.time, models.mu, models.filters

    def at(self, time: float) -> Estimate:
        models = self._predicted(time)
        length, variances = np.linalg.norm(models.x[:3]), np.diag(models.P)
        deviations = math.sqrt(variances[:3].max()), math.sqrt(variances[3:6].max())
        return Estimate(models.x[:3] / length, models.x[3:6] / length, *deviations)

    def _predicted(self, time: float) -> IMMEstimator:
        """Copies of the filters, mixed and carried forward."""
        dt = max(1e-6, round(time - self._time, 6))
        kept = math.exp(-2 * dt / _MODE_S)
        switching = kept * np.eye(len(_SHARES)) + (1 - kept) / len(_SHARES)
        models = interacting_models([copy.copy(kalman) for kalman in self._filters], self._weights, switching)
        transition, unit_noise = _model(dt)
        for share, kalman in zip(_SHARES, models.filters, strict=True):
            kalman.F, kalman.Q = transition, (share * self._manoeuvre_rad_s2) ** 2 * unit_noise
            kalman.Q[9, 9] = self._skew_s**2 * (1 - transition[9, 9] ** 2)
        models.mu = models.cbar  # filterpy would blend a long prediction by the weights from before it
        models.predict()
        return models


@lru_cache(maxsize=256)
def _model(dt: float) -> tuple[Matrix, Matrix]:
    """The transition, and the noise of a unit acceleration, by Van Loan's method."""
    drift = np.eye(3, k=1) - np.diag([0, 0, 1 / _MANOEUVRE_S])
    both = expm(dt * np.block([[-drift, np.diag([0, 0, 2 / _MANOEUVRE_S])], [np.zeros((3, 3)), drift.T]]))
    transition = both[3:, 3:].T
    return (
        block_diag(np.kron(transition, IDENTITY), math.exp(-dt / _SKEW_MEMORY_S)),
        block_diag(np.kron(transition @ both[:3, 3:], IDENTITY), 0.0),
    )
