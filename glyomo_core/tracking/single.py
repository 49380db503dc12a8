"""The paper's tracking: one target, which is whatever the network likes best in this frame."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from glyomo_core.config import Config
from glyomo_core.evidence import Candidate
from glyomo_core.geometry import Box, Image
from glyomo_core.results import Window
from glyomo_core.tracking.association import JOLT_PX, associate
from glyomo_core.tracking.target import Target
from glyomo_core.tracking.tracker import Tracker

_ANY_SCORE = 0.001  # so that the gate alone decides


class SingleTracker(Tracker):
    def wholes(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        return list(candidates)

    def assign(self, candidates: Sequence[Candidate], stamp: float, grey: Image, config: Config) -> None:
        """The paper has no ids. A box where the filter cannot believe it starts a new one."""
        best = max(candidates, key=lambda candidate: candidate.score, default=None)
        if best:
            pairs = associate(self.targets, [best], np.ones(1), _ANY_SCORE, JOLT_PX)
            target = self.targets[pairs[0][0]] if pairs else Target(best, stamp, 0, config)
            target.id = target.id or next(self._ids)
            target.measure(best, stamp, grey)
            self.targets = [target]

    def bridge(self, target: Target, match: Candidate, stamp: float, grey: Image) -> None:
        """Section III-B2c: the match, or the prediction in its place, is output, and neither updates the filter."""
        target.note(match, stamp)
        if match.source == "motion":
            target.remember_looks(match.box, grey)

    def settle(self, windows: Sequence[Window], frame: Box, config: Config) -> None:
        self.targets = [target for target in self.targets if target.id and target.unmeasured_s <= config.max_coast_s][
            :1
        ]
