"""The set of targets: giving them candidates, and starting, confirming and ending them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

from glyomo_core.config import Config
from glyomo_core.evidence import Candidate, Expectation
from glyomo_core.geometry import Box, Image, Matrix
from glyomo_core.results import Detection, Track
from glyomo_core.tracking.association import associate
from glyomo_core.tracking.company import mark_flocks
from glyomo_core.tracking.room import fitting, places_for_new, worth
from glyomo_core.tracking.target import Target

_SLACK_PX, JOLT_SLACK_PX = 1.5, 14.0
_CROWDED_SIZES, _CROWDED_PX = 0.6, 6.0
_NEAR_PX, _PART_SHARE, _FRESH_S = 24, 0.6, 0.25


class Tracker:
    def __init__(self, ids: Iterator[int], classes: Sequence[str], targets: Sequence[Target] = ()) -> None:
        self.targets = list(targets)
        self.dropped = 0
        """In this frame, for want of room."""
        self._ids, self._classes = ids, classes

    def predict(self, dt: float, camera_motion: Matrix, config: Config) -> None:
        self.dropped = 0
        for target in self.targets:
            target.predict(dt, camera_motion, config)
        # However far apart the frames are, a target lasts from one to the next.
        self.targets = [t for t in self.targets if t.unmeasured_s <= max(config.max_coast_s, dt)]
        confirmed = [target for target in self.targets if target.id]
        boxes = [target.filter.box for target in confirmed]
        for target, near in zip(confirmed, _near(boxes, boxes), strict=True):
            target.crowd(dt, near > 1)

    def expected(self) -> list[Expectation]:
        """Of the targets that get a window of their own."""
        return [Expectation(t.filter.box, t.filter.deviation_px) for t in self.targets if not t.dormant]

    def wholes(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Without the rotors and legs of a near target, which the sweep's native tiles take for targets."""
        held = (t.filter.box for t in self.targets if t.id and t.unrecognised_s < _FRESH_S)
        near = [(box.grown(box.size / 4), _PART_SHARE * box.size) for box in held if box.size > _NEAR_PX]
        return [c for c in candidates if not any(c.box.size < px and box.contains(c.box.centre) for box, px in near)]

    def assign(self, candidates: Sequence[Candidate], stamp: float, grey: Image, config: Config) -> None:
        """Give the network's candidates to the targets, and start new ones from the strong ones left over."""
        confirmed = [target for target in self.targets if target.id]
        tentative = [target for target in self.targets if not target.id]
        # The strong go first: after a jolt, the network sees a faint ghost where a target was.
        left = [candidate for candidate in candidates if candidate.score >= config.acquire_score]
        for targets in (confirmed, tentative):
            left = _match(targets, left, _SLACK_PX, stamp, grey, config)
        near = _near([c.box for c in left], [target.filter.box for target in confirmed if target.crossing])
        left = [candidate for candidate, count in zip(left, near, strict=True) if not count]
        # A jolt of the camera over blank sky moves a target farther than its filter thinks possible.
        left = _match([t for t in confirmed if not t.crossing], left, JOLT_SLACK_PX, stamp, grey, config)
        weak = [candidate for candidate in candidates if candidate.score < config.acquire_score]
        for targets in (confirmed, tentative):
            weak = _match(targets, weak, _SLACK_PX, stamp, grey, config)
        # No two candidates coincide, so none of those left is on a target that has taken one.
        left.sort(key=lambda c: -worth(c.score, dict(zip(self._classes, c.class_scores, strict=True))))
        places = places_for_new(self.targets, config)
        self.dropped += len(left[places:])
        for candidate in left[:places]:
            self.targets.append(Target(candidate, stamp, config))
            self.targets[-1].measure(candidate, stamp, grey)
        mark_flocks(self.targets, candidates, self._classes, config)

    def missed(self, config: Config) -> list[Target]:
        """The targets that the motion detector should look for in this frame."""
        return [target for target in self.targets if not target.measured and target.is_followable(config)]

    def bridge(self, target: Target, match: Candidate, stamp: float, grey: Image) -> None:
        """Take the motion detector's answer, unless it is a guess or another target's."""
        taken = any(other.measured and other.measured.box.coincides(match.box) for other in self.targets)
        if match.source == "motion" and not taken:
            target.measure(match, stamp, grey)

    def settle(self, dt: float, frame: Box, config: Config) -> None:
        """Confirm and end targets on this frame's evidence."""
        for target in self.targets:
            target.weigh(dt, self._classes, config)
        near = frame.grown(0.25 * frame.size)  # a pan may bring a target back
        alive = [target for target in self.targets if target.lasts(config) and near.contains(target.filter.box.centre)]
        awake = [target for target in alive if not target.dormant]
        kept = fitting(awake, self._classes, self.dropped, config)
        self.dropped += len(awake) - len(kept)
        dormant = sorted((target for target in alive if target.dormant), key=lambda target: -target.evidence)
        self.targets = kept + dormant[: config.max_tracks]
        for target in self.targets:
            if not target.id and target.reportable(self._classes, config):
                target.id = next(self._ids)

    def report(self, config: Config) -> tuple[tuple[Detection, ...], tuple[Track, ...]]:
        confirmed = sorted((target for target in self.targets if target.id), key=lambda target: target.id)
        tracks = tuple(target.track(self._classes, config) for target in confirmed)
        detections = (target.detection(track) for target, track in zip(confirmed, tracks, strict=True))
        return tuple(detection for detection in detections if detection), tracks


def _near(boxes: Sequence[Box], others: Sequence[Box]) -> list[int]:
    """For each box, how many of the others are too near to be told from it."""
    reaches = [(other.centre, _CROWDED_SIZES * other.size + _CROWDED_PX) for other in others]
    owns = ((box.centre, _CROWDED_SIZES * box.size) for box in boxes)
    return [sum(math.dist(centre, at) < own + reach for at, reach in reaches) for centre, own in owns]


def _match(
    targets: Sequence[Target],
    candidates: Sequence[Candidate],
    slack_px: float,
    stamp: float,
    grey: Image,
    config: Config,
) -> list[Candidate]:
    """Among the targets that are not yet measured. Returns the candidates that none took."""
    targets = [target for target in targets if not target.measured]
    pairs = associate(targets, candidates, slack_px, config.acquire_score)
    for i, j in pairs:
        targets[i].measure(candidates[j], stamp, grey)
    taken = {j for _, j in pairs}
    return [candidate for j, candidate in enumerate(candidates) if j not in taken]
