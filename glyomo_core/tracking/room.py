"""Which targets keep a place when there are too many, as in snow or a flock. Each costs a window in every frame."""

from __future__ import annotations

from collections.abc import Sequence

from glyomo_core.config import Config
from glyomo_core.results import CLASSES
from glyomo_core.tracking.target import Target

_DRONE = CLASSES[0]
_NEWCOMERS = 4  # one place in so many is kept for them, or a flock would hide the next drone
_BLIZZARD = 2  # times max_tracks turned away in a frame. They cost time too, so fewer tracks are kept
_ANY_CLASS = 0.3  # a first look can be wrong
_SENIORITY = 1.3  # so that like does not keep pushing out like


def worth(score: float, shares: dict[str, float]) -> float:
    return score * (_ANY_CLASS + shares.get(_DRONE, 0))


def places_for_new(targets: Sequence[Target], config: Config) -> int:
    return max(1, config.max_tracks // _NEWCOMERS, config.max_tracks - sum(not t.dormant for t in targets))


def fitting(targets: list[Target], classes: Sequence[str], turned_away: int, config: Config) -> list[Target]:
    """Those that stay, of targets that have their own windows. A reported drone gives way to nothing."""
    spare = config.max_tracks // _NEWCOMERS
    usual = config.max_tracks - spare * (2 if turned_away > _BLIZZARD * config.max_tracks else 1)
    if len(targets) <= usual:
        return targets

    def rank(target: Target) -> tuple[bool, bool, float]:
        label, shares = target.naming(classes, config)
        drone = label == _DRONE and target.reportable(classes, config)
        return drone and bool(target.id), drone, worth(target.usual_score, shares) * (_SENIORITY if target.id else 1)

    ranks = {target: rank(target) for target in targets}
    ranked = sorted(targets, key=ranks.__getitem__, reverse=True)
    reportable = [target for target in ranked if target.reportable(classes, config)]
    kept = reportable[: max(usual, sum(drone for _, drone, _ in ranks.values()))]
    most = min(config.max_tracks, max(usual, len(kept)) + spare)
    return [*kept, *(target for target in ranked if target not in reportable)][:most]
