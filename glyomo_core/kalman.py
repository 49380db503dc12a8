"""filterpy's filters. It takes most of a second to import, so that waits until something is built that filters."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from glyomo_core.geometry import Matrix

if TYPE_CHECKING:
    from filterpy.kalman import IMMEstimator, KalmanFilter


def load_filterpy() -> None:
    """Import it now, so that no frame waits for it."""
    importlib.import_module("filterpy.kalman")


def kalman_filter(state: Matrix, covariance: Matrix, measured: int) -> KalmanFilter:
    """A filter whose measurements hold `measured` numbers. It predicts by Eq. 12 and updates by Eq. 13."""
    from filterpy.kalman import KalmanFilter

    kalman = KalmanFilter(len(state), measured)
    kalman.x, kalman.P = state, covariance
    return kalman


def interacting_models(filters: Sequence[KalmanFilter], weights: Matrix, switching: Matrix) -> IMMEstimator:
    """`switching` holds the chance that a row's model gives way to a column's in the next step."""
    from filterpy.kalman import IMMEstimator

    return IMMEstimator(filters, weights, switching)
