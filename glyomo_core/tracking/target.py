"""One target's life: the evidence that it is real, its class and its path."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from glyomo_core.clock import USUAL_STEP_S
from glyomo_core.config import Config
from glyomo_core.evidence import Candidate, Prospect
from glyomo_core.frames import Pyramid, nearest, portrait
from glyomo_core.geometry import IDENTITY, Box, Image, Matrix, Point, project
from glyomo_core.results import CLASSES, UNKNOWN, Detection, Track
from glyomo_core.tracking import standards
from glyomo_core.tracking.gait import Gait
from glyomo_core.tracking.kalman import BoxFilter
from glyomo_core.tracking.outline import Outline
from glyomo_core.tracking.travel import Travel
from glyomo_core.tracking.votes import Votes

_EVIDENCE_RESERVE = 3.0  # kept above confirm_evidence, to be spent while the target is faint
_DEEPEST_DEBT = -0.5
_SCORE_MEMORY, _LOOKS_MEMORY = 0.7, 0.9  # a sighting
_PROBATION_S = 0.25
_DORMANT_MANOEUVRE_PX_S = 4.0
_MOTION_DOUBT = 2.0
_TEMPLATE_MARGIN_PX = 2
_PORTRAITS, _FIRST_PORTRAITS, _PORTRAIT_EVERY_S = 12, 10, 0.09
_FLOCK_MEMORY_S = 5.0
# While paths cross, the boxes are of no one target, and it is taken to hold its course.
_CROWDED_MANOEUVRE_SHARE, _LONGEST_CROSSING_S = 0.3, 0.8


class Target:
    """It has no `id`, and is not reported, until it is confirmed."""

    def __init__(self, candidate: Candidate, stamp: float, config: Config) -> None:
        self.id = 0
        self.filter = BoxFilter(candidate.box, config.speed_px_s)
        self.evidence = 0.0
        self.least_score = 0.0
        """Of a candidate that it takes. One that has spent its evidence on weak ones takes no more of them."""
        self.measured: Candidate | None = None
        """In this frame."""
        self.unmeasured_s = self.unrecognised_s = 0.0
        """Since anything last measured it, and since the network did."""
        self.dormant = False
        """It has neither moved nor scored as a hovering target does. Only the sweep looks at it, until it does."""
        self.likeness = candidate.class_scores[0]
        """The network's share of late for its first class, which is the drone in glyomo's models."""
        self.flocking = 0.0
        """From 0 to 1: how surely it has been among many of its like."""
        self._travel = Travel(candidate.box)
        self._unfiltered: Candidate | None = None
        self.age_s = 0.0
        self._score = self.usual_score = candidate.score
        self._votes, self._gait, self._outline = Votes(), Gait(), Outline()
        self._portraits: deque[tuple[float, Image]] = deque(maxlen=_PORTRAITS)
        self._crowded_s = 0.0
        self._first_seen = self._last_seen = stamp
        self._template: Image = np.zeros((1, 1), np.uint8)
        self._trail: deque[Point] = deque(maxlen=2)

    @property
    def crossing(self) -> bool:
        """Another target is too near to tell them apart. A pair that stays so is followed as usual."""
        return 0 < self._crowded_s <= _LONGEST_CROSSING_S

    def crowd(self, dt: float, crowded: bool) -> None:
        if crowded and not self._crowded_s and (course := self._gait.course):
            self.filter.steer(course)
        self._crowded_s = self._crowded_s + dt if crowded else 0.0

    def predict(self, dt: float, camera_motion: Matrix, config: Config) -> None:
        self._trail.append((self.measured or self.filter).box.centre)
        self._trail = deque((project(camera_motion, point) for point in self._trail), maxlen=2)
        manoeuvre_px_s = config.manoeuvre_px_s * (_CROWDED_MANOEUVRE_SHARE if self.crossing else 1)
        if self._travel.blemish:  # it stays on its pixel, so that no new track starts there
            self.filter.steer((0, 0))
        carried = IDENTITY if self._travel.blemish else camera_motion
        self.filter.predict(dt, _DORMANT_MANOEUVRE_PX_S if self.dormant else manoeuvre_px_s, carried)
        self._gait.advance(dt, camera_motion)
        self._travel.advance(dt, camera_motion)
        self.age_s += dt
        self.measured = self._unfiltered = None
        self.unmeasured_s += dt
        self.unrecognised_s += dt
        self._votes.age(dt)
        self.flocking *= math.exp(-dt / _FLOCK_MEMORY_S)

    def prospect(self) -> Prospect:
        return Prospect(self.filter.box, self._template, tuple(self._trail))

    def measure(self, candidate: Candidate, stamp: float, grey: Image) -> None:
        if self.crossing:
            self.note(candidate, stamp)
            return
        if self._trail:  # or else the filter has just been started from this candidate
            self.filter.update(candidate.box, 1.0 if candidate.source == "appearance" else _MOTION_DOUBT)
        self.note(candidate, stamp)
        self._unfiltered = None
        if candidate.source == "appearance":
            self.unrecognised_s, self._score = 0.0, candidate.score
            self.usual_score += (1 - _SCORE_MEMORY) * (candidate.score - self.usual_score)
            self.likeness += (1 - _LOOKS_MEMORY) * (candidate.class_scores[0] - self.likeness)
            self._travel.see(candidate.box)
            self._gait.see(candidate.box)
            self._votes.add("network", candidate.class_scores, candidate.score)
            # Only the network's boxes become templates: one cut at a motion match would drift onto the background.
            self.remember_looks(candidate.box, grey)
            self._outline.see(self._template, candidate.box.size)

    def note(self, candidate: Candidate, stamp: float) -> None:
        """Make it this frame's output, without telling the filter."""
        self.measured = self._unfiltered = candidate
        if candidate.source != "predicted":
            self.unmeasured_s, self._last_seen = 0.0, stamp

    def remember_looks(self, box: Box, grey: Image) -> None:
        around, (x, y) = box.grown(_TEMPLATE_MARGIN_PX), box.centre
        self._template = cv2.getRectSubPix(grey, (round(around.w), round(around.h)), (x - 0.5, y - 0.5))

    @property
    def wants_naming(self) -> bool:
        """The network has seen it, alone, in this frame; and it is new, or its last portrait is not."""
        due = len(self._portraits) < _FIRST_PORTRAITS or self.age_s - self._portraits[-1][0] >= _PORTRAIT_EVERY_S
        return bool(self.id and self.measured and due) and not (self.unrecognised_s or self.crossing)

    def portraits(self, frame: Pyramid, lags_s: Sequence[float]) -> Image:
        """Takes one from this frame, in which it was measured, and returns it with earlier ones."""
        assert self.measured
        self._portraits.append((self.age_s, portrait(frame, self.measured.box.centre, self.filter.box.size)))
        return np.stack([self._portraits[i][1] for i in nearest([time for time, _ in self._portraits], lags_s)])

    def hear_namer(self, shares: Sequence[float]) -> None:
        self._votes.add("namer", shares, self._score)

    def weigh(self, dt: float, classes: Sequence[str], config: Config) -> None:
        """Add this frame to the evidence. Frames far apart are more independent, so each counts for more."""
        if self._travel.blemish:
            self.id = 0
        if self.unrecognised_s and (self.id or self.dormant or not config.local_search):
            return  # one that is hidden or not looked at runs out of time, not of evidence
        score = self.measured.score if self.measured else 0.0
        par, least = standards.par_scores(
            self.filter.box.size, self._gait.speed_px_s, self._drone_share(classes), config
        )
        gain = (score - par) * min(3.0, math.sqrt(dt / USUAL_STEP_S))
        self.evidence = min(max(self.evidence + gain, _DEEPEST_DEBT), config.confirm_evidence + _EVIDENCE_RESERVE)
        self.least_score = least if self.evidence <= 0 else 0.0
        self.dormant = not self.id and self.age_s > _PROBATION_S and not self._flies(classes, config)

    def _drone_share(self, classes: Sequence[str]) -> float:
        """0 for what may be a cloud or burnt-in text, whose looks deceive the network."""
        return (
            0.0 if self._outline.soft or self._travel.riding else self._votes.shares(classes, {}).get(CLASSES[0], 0.0)
        )

    def is_followable(self, config: Config) -> bool:
        """Motion may stand in for the network only briefly, and only for a sure target that is known to move."""
        sure = self.id > 0 and not self.crossing and self.evidence >= config.confirm_evidence
        return sure and self._travel.moved and self.unrecognised_s <= config.max_motion_s

    def lasts(self, config: Config) -> bool:
        return self.unmeasured_s <= config.max_coast_s and bool(self.id or self.evidence >= 0)

    def reportable(self, classes: Sequence[str], config: Config) -> bool:
        return bool(self.id) or (self.evidence >= config.confirm_evidence and self._flies(classes, config))

    def _flies(self, classes: Sequence[str], config: Config) -> bool:
        travel = self._travel
        if travel.moved or travel.pinned or travel.blemish or self._outline.soft:
            return travel.moved
        drone = self._drone_share(classes)
        hot_pixel = not travel.stirred and standards.may_be_hot_pixel(self.filter.box.size, drone, config)
        return self.usual_score >= standards.still_score(self.filter.box.size, drone, config) and not hot_pixel

    def naming(self, classes: Sequence[str], config: Config) -> tuple[str, dict[str, float]]:
        """Its label, and each class's share."""
        steadiness = self._gait.steadiness * (1 - standards.plainness(self.filter.box.size) / 2)
        hints = {"aircraft": config.path_weight * steadiness, "bird": config.flock_weight * self.flocking}
        shares = self._votes.shares(classes, hints)
        best = max(shares, key=shares.__getitem__)
        return best if shares[best] >= config.class_confidence else UNKNOWN, shares

    def track(self, classes: Sequence[str], config: Config) -> Track:
        label, shares = self.naming(classes, config)
        if label == CLASSES[0] and shares[label] < standards.alarm_share(self.age_s, self.usual_score, config):
            label = UNKNOWN
        source = self.measured.source if self.measured else "predicted"
        return Track(
            id=self.id,
            box=(self._unfiltered or self.filter).box,
            velocity=self.filter.velocity,
            covariance=tuple(map(tuple, self.filter.covariance.tolist())),
            class_scores=shares,
            label=label,
            score=self._score * (self.measured.score if self.measured and source != "appearance" else 1.0),
            state="coasting" if source == "predicted" else "tracked",
            source=source,
            first_seen=self._first_seen,
            last_seen=self._last_seen,
        )

    def detection(self, track: Track) -> Detection | None:
        if self.measured is None:
            return None
        return Detection(self.id, self.measured.box, track.score, track.label, track.source)
