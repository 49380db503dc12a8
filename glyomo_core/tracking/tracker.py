"""The set of targets: giving them candidates, and starting, naming, confirming and ending them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from glyomo_core.config import Config
from glyomo_core.evidence import Candidate, Expectation
from glyomo_core.frames import Pyramid
from glyomo_core.geometry import Box, Image, Matrix
from glyomo_core.results import DRONE, Detection, Track, Window
from glyomo_core.tracking.association import JOLT_PX, associate
from glyomo_core.tracking.classifier import Classifier
from glyomo_core.tracking.clutter_map import ClutterMap
from glyomo_core.tracking.record import Record
from glyomo_core.tracking.score import MISS, score_evidence
from glyomo_core.tracking.target import Life, Target

# Probabilities of clutter. A track is reported below the first, which is eased as it outlives most false ones.
_FLYING, _FLYING_AGES_S, _CLUTTER = (0.1, 0.25), (0.5, 2.0), 0.9
_LEAST_AGE_S = 0.15  # before a track is reported: one look tells nothing of its path
_LEAST_SAMPLES = 3  # before a track is ended as clutter
_MERGED_S = 0.5  # targets that stay together for longer are followed as usual
_NEAR_PX, _PART_SHARE = 24, 0.6  # inside a larger target, a box under that share of its size is a rotor or a leg
_NEIGHBOUR_PX = 100
_NEWCOMERS = 4  # one place in so many is kept for them, or a flock would hide the next drone


@dataclass(frozen=True)
class Naming:
    """What a model has to name tracks by."""

    classes: Sequence[str]
    lags_s: Sequence[float] = (0.0,)
    namer: Callable[[Sequence[Image]], Image] | None = None
    classifier: Classifier | None = None


class Tracker:
    def __init__(self, ids: Iterator[int], naming: Naming, targets: Sequence[Target] = ()) -> None:
        self.targets, self.naming = list(targets), naming
        self.dropped = 0
        """In this frame, for want of room."""
        self.sampled: list[Target] = []
        """The targets whose records grew in this frame."""
        self._ids, self._clutter = ids, ClutterMap()
        self._together: dict[Target, float] = {}

    def rename(self, naming: Naming) -> None:
        """Take another model of the same classes. What the last one said of the targets means nothing to it."""
        self.naming = naming
        for target in self.targets:
            target.record = Record(target.recognised)

    def predict(self, dt: float, camera_motion: Matrix, config: Config) -> None:
        self.dropped = 0
        self._clutter.advance(dt, camera_motion)
        for target in self.targets:
            target.predict(dt, camera_motion, config)
        # However far apart the frames are, a target lasts from one to the next.
        self.targets = [t for t in self.targets if t.unmeasured_s <= max(config.max_coast_s, dt)]
        boxes = {t: t.filter.box.grown(t.filter.box.size / 4 + 2) for t in self.targets if t.id}
        close = (t for t, box in boxes.items() if any(o is not t and box.coincides(b) for o, b in boxes.items()))
        self._together = {target: self._together.get(target, 0) + dt for target in close}
        for target in boxes:
            target.merged = 0 < self._together.get(target, 0) <= _MERGED_S

    def expected(self) -> list[Expectation]:
        """Of the targets that get a window in this frame. One that is not reported needs it only for its record."""
        return [Expectation(t.filter.box, t.filter.deviation_px) for t in self.targets if t.id or t.record.due]

    def wholes(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Without the parts of a near target, which finer windows take for targets."""
        held = [target.filter.box for target in self.targets if target.id and target.unmeasured_s <= _MERGED_S]
        near = [(box.grown(box.size / 4), _PART_SHARE * box.size) for box in held if box.size > _NEAR_PX]
        return [c for c in candidates if not any(c.box.size < px and box.contains(c.box.centre) for box, px in near)]

    def assign(self, candidates: Sequence[Candidate], stamp: float, grey: Image, config: Config) -> None:
        """Give the network's candidates to the targets, strong ones first, and start new ones from those left."""
        boxes = [candidate.box for candidate in candidates]
        ratios = self._clutter.ratios(boxes) if config.clutter_map and config.confirm_evidence else np.ones(len(boxes))
        strong = [j for j, candidate in enumerate(candidates) if candidate.score >= config.acquire_score]
        weak = [j for j, candidate in enumerate(candidates) if candidate.score < config.acquire_score]
        reported, others = ([t for t in self.targets if bool(t.id) is wanted] for wanted in (True, False))
        for targets, free, jolt_px in (
            (reported, strong, 0.0),
            (others, strong, 0.0),
            ([t for t in self.targets if t.life is not Life.TENTATIVE and not t.merged], strong, JOLT_PX),
            (self.targets, weak, 0.0),
        ):
            waiting, offered = [target for target in targets if not target.measured], list(free)
            pairs = associate(waiting, [candidates[j] for j in free], ratios[free], config.acquire_score, jolt_px)
            for i, j, nats in pairs:
                waiting[i].measure(candidates[offered[j]], stamp, grey)
                waiting[i].score.add(nats, config.confirm_evidence)
                free.remove(offered[j])
        self._start([candidates[j] for j in strong], ratios[strong], stamp, grey, config)

    def _start(self, left: list[Candidate], ratios: Image, stamp: float, grey: Image, config: Config) -> None:
        if not left:
            return
        evidence = score_evidence(np.array([c.score for c in left]), config.acquire_score) - np.log(ratios)
        starts = [(c, nats) for c, nats in zip(left, evidence.tolist(), strict=True) if nats >= 0]
        starts.sort(key=lambda pair: -_worth(pair[0].score, self._drone_share(pair[0])))
        places = max(1, config.max_tracks // _NEWCOMERS, config.max_tracks - len(self.targets))
        self.dropped += len(starts[places:])
        for candidate, nats in starts[:places]:
            self.targets.append(Target(candidate, stamp, nats, config))
            self.targets[-1].measure(candidate, stamp, grey)

    def _drone_share(self, candidate: Candidate) -> float:
        return dict(zip(self.naming.classes, candidate.class_scores, strict=True)).get(DRONE, 0.0)

    def missed(self, config: Config) -> list[Target]:
        """The targets that the motion detector should look for in this frame."""
        return [t for t in self.targets if t.id and not t.measured and t.unrecognised_s <= config.max_motion_s]

    def bridge(self, target: Target, match: Candidate, stamp: float, grey: Image) -> None:
        """Take the motion detector's answer, unless it is a guess or another target's."""
        taken = any(other.measured and other.measured.box.coincides(match.box) for other in self.targets)
        if match.source == "motion" and not taken:
            target.measure(match, stamp, grey)

    def classify(self, frame: Pyramid, candidates: Sequence[Candidate], config: Config) -> None:
        """Add this frame to the records that are due, and name their targets anew."""
        naming = self.naming
        self.sampled = due = [t for t in self.targets if t.record.due and not (t.unrecognised_s or t.merged)]
        if not due:
            return
        portraits = [t.record.portraits(frame, t.recognised.box, t.filter.box.size, naming.lags_s) for t in due]
        centres = np.array([complex(*candidate.box.centre) for candidate in candidates])
        for target, named in zip(
            due, naming.namer(portraits) if naming.namer else np.empty((len(due), 0)), strict=True
        ):
            neighbours = np.count_nonzero(np.abs(centres - complex(*target.recognised.box.centre)) < _NEIGHBOUR_PX)
            target.record.sample(target.recognised, named, frame, int(neighbours) - 1)
        if naming.classifier and config.track_classifier and config.confirm_evidence:
            rows = naming.classifier.probabilities(np.array([target.record.features() for target in due]))
        else:
            rows = np.array([(*target.record.shares, 0) for target in due])
        for target, row in zip(due, rows, strict=True):
            target.name(naming.classes, row[:-1] + 1e-12, float(row[-1]), config)

    def settle(self, windows: Sequence[Window], frame: Box, config: Config) -> None:
        """Confirm and end targets on this frame's evidence."""
        near = frame.grown(frame.size / 4)  # a pan may bring a target back
        for target in self.targets:
            box = target.filter.box
            looked = (w.box.contains(box.centre) and box.size >= w.least_px for w in windows)
            if not target.unrecognised_s:
                target.record.count(hit=True)
            elif not target.merged and any(looked):
                target.record.count(hit=False)
                target.score.add(MISS, config.confirm_evidence)
            target.life = _life(target, config) if near.contains(box.centre) else Life.ENDED
            if target.life is Life.ENDED and (not target.id or target.clutter >= _CLUTTER):
                self._clutter.add(box, target.record.samples)
        self._make_room([target for target in self.targets if target.life is not Life.ENDED], config)

    def _make_room(self, alive: list[Target], config: Config) -> None:
        """Each target costs a window in every frame. The least like a drone give way, and a reported one never."""

        def reportable(target: Target) -> bool:
            judged = target.record.age_s >= _LEAST_AGE_S or not config.confirm_evidence
            flies = target.label == DRONE or target.clutter < np.interp(target.record.age_s, _FLYING_AGES_S, _FLYING)
            return bool(target.id) or (target.life is Life.CONFIRMED and judged and bool(flies))

        def rank(target: Target) -> tuple[bool, bool, float]:
            drone = reportable(target) and target.label == DRONE
            worth = _worth(1 - target.clutter, target.shares.get(DRONE, 0)) * (1 + bool(target.id))
            return drone and bool(target.id), drone, worth

        usual = config.max_tracks - config.max_tracks // _NEWCOMERS
        self.targets = alive
        if len(alive) > usual:
            ranked = sorted(alive, key=rank, reverse=True)
            held = [t for place, t in enumerate(filter(reportable, ranked)) if place < usual or t.label == DRONE]
            self.targets = [*held, *(target for target in ranked if not reportable(target))][: config.max_tracks]
            self.dropped += len(alive) - len(self.targets)
        for target in filter(reportable, self.targets):
            target.id = target.id or next(self._ids)

    def report(self) -> tuple[tuple[Detection, ...], tuple[Track, ...]]:
        reported = sorted((target for target in self.targets if target.id), key=lambda target: target.id)
        tracks = tuple(target.track() for target in reported)
        detections = (target.detection(track) for target, track in zip(reported, tracks, strict=True))
        return tuple(detection for detection in detections if detection), tracks


def _life(target: Target, config: Config) -> Life:
    """A reported target that is hidden runs out of time, not of evidence."""
    hidden = target.id and target.unrecognised_s
    if target.unmeasured_s > config.max_coast_s or (target.score.deletes and not hidden):
        return Life.ENDED
    if target.clutter >= _CLUTTER and target.record.samples >= _LEAST_SAMPLES:
        return Life.ENDED
    if target.life is Life.TENTATIVE and not target.score.confirms(config.confirm_evidence):
        return Life.TENTATIVE
    return Life.CONFIRMED if target.measured else Life.COASTING


def _worth(flying: float, drone_share: float) -> float:
    """Any class is worth something, as a first look can be wrong."""
    return flying * (0.3 + drone_share)
