"""The paper's tracking: one target, which is whatever the network likes best in this frame."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from glyomo_core.config import Config
from glyomo_core.evidence import Candidate
from glyomo_core.geometry import Box, Image
from glyomo_core.tracking.association import associate
from glyomo_core.tracking.target import Target
from glyomo_core.tracking.tracker import JOLT_SLACK_PX, Tracker


class SingleTracker(Tracker):
    def wholes(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        return list(candidates)

    def assign(self, candidates: Sequence[Candidate], stamp: float, grey: Image, config: Config) -> None:
        """The paper has no ids. A box where the filter cannot believe it starts a new one."""
        best = max(candidates, key=lambda candidate: candidate.score, default=None)
        if best:
            pairs = associate(self.targets, [best], JOLT_SLACK_PX, strong=0)
            target = self.targets[pairs[0][0]] if pairs else Target(best, stamp, config)
            target.id = target.id or next(self._ids)
            target.measure(best, stamp, grey)
            self.targets = [target]

    def missed(self, config: Config) -> list[Target]:
        return [t for t in self.targets if t.id and not t.measured and t.unrecognised_s <= config.max_motion_s]

    def bridge(self, target: Target, match: Candidate, stamp: float, grey: Image) -> None:
        """Section III-B2c: the match, or the prediction in its place, is output, and neither updates the filter."""
        target.note(match, stamp)
        if match.source == "motion":
            target.remember_looks(match.box, grey)

    def settle(self, dt: float, frame: Box, config: Config) -> None:
        self.targets = [target for target in self.targets if target.id and target.lasts(config)][:1]
