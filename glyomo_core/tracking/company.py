"""What a target's company says of its class: a blur among many like it is a bird."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from glyomo_core.config import Config
from glyomo_core.evidence import Candidate
from glyomo_core.results import CLASSES
from glyomo_core.tracking.target import Target

_FEW, _MANY = 5, 9  # with the target itself
_KNOWN_S = 0.5
_REACH_SIZES, _MOST_RATIO = 25.0, 1.7


def mark_flocks(
    targets: Sequence[Target], candidates: Sequence[Candidate], classes: Sequence[str], config: Config
) -> None:
    """A drone that was known before the flock came stays one."""
    strong = [(*c.box.centre, c.box.size) for c in candidates if c.score >= config.hover_score]
    if len(strong) <= _FEW or not targets:
        return
    seen, own = np.array(strong)[None], np.array([(*t.filter.box.centre, t.filter.box.size) for t in targets])[:, None]
    near = np.linalg.norm(seen[..., :2] - own[..., :2], axis=2) < _REACH_SIZES * own[..., 2]
    alike = np.abs(np.log(seen[..., 2] / own[..., 2])) < np.log(_MOST_RATIO)
    for target, count in zip(targets, (near & alike).sum(axis=1).tolist(), strict=True):
        if count > _FEW and not (target.age_s > _KNOWN_S and target.naming(classes, config)[0] == CLASSES[0]):
            target.flocking = max(target.flocking, min(1.0, (count - _FEW) / (_MANY - _FEW)))
