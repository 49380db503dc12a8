"""What a track must score. A low score is expected only of what is tiny, and believed only of what travels.

`drone` is the share of that class by the track's looks.
"""

from __future__ import annotations

import math

from glyomo_core.config import Config

_BRISK_PX_S = 40.0
_SPECK_PX, _TINY_PX, _PLAIN_PX = 4.0, 10.0, 30.0
_DRONE_DOUBT = 0.45  # of another class's: losing a drone costs more
_LIKELY_SHARE, _SURE_SHARE, _SURE_REBATE = 0.9, 0.98, 0.8
_SHAPED_PX = (9.0, 12.0)  # a smaller wisp of cloud looks just as sure
_NEW_S, _FAINT_SPAN, _CAUTION = 1.0, 0.2, 0.85


def plainness(size_px: float) -> float:
    """From 0, a blur, to 1, large enough to show its shape."""
    return _ramp(size_px, _TINY_PX, _PLAIN_PX)


def still_score(size_px: float, drone: float, config: Config) -> float:
    """Of a thing at rest. Only a drone hovers, so the sure look of one makes up for most of it."""
    rebate = _SURE_REBATE * _ramp(drone, _LIKELY_SHARE, _SURE_SHARE) * _ramp(size_px, *_SHAPED_PX)
    return config.hover_score - rebate * max(0.0, config.hover_score - config.acquire_score)


def may_be_hot_pixel(size_px: float, drone: float, config: Config) -> bool:
    return config.hover_score > 0 and size_px < _SPECK_PX and drone < 0.5


def par_scores(size_px: float, speed_px_s: float, drone: float, config: Config) -> tuple[float, float]:
    """The score that keeps a track's evidence level, and the one that it needs once that is spent."""
    plain, least = plainness(size_px), config.acquire_score
    doubt = max(plain, 1 - speed_px_s / _BRISK_PX_S) * (_DRONE_DOUBT if drone > 0.5 else 1)
    par = least + doubt * max(0.0, still_score(size_px, drone, config) - least)
    return par, least if drone > 0.5 and not plain else par


def alarm_share(age_s: float, usual_score: float, config: Config) -> float:
    """The share that names a drone. It takes more while a track is new or faint."""
    faint = _ramp(config.hover_score - usual_score, 0, _FAINT_SPAN)
    return math.pow(config.class_confidence, 1 - _CAUTION * max(faint, math.exp(-age_s / _NEW_S)))


def _ramp(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))
