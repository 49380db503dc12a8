"""One track: its filter, its score, its record and its state."""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from glyomo_core.config import Config
from glyomo_core.evidence import Candidate, Prospect
from glyomo_core.geometry import Box, Image, Matrix, Point, project
from glyomo_core.results import UNKNOWN, Detection, Track
from glyomo_core.tracking.classifier import label_for
from glyomo_core.tracking.kalman import BoxFilter
from glyomo_core.tracking.record import Record
from glyomo_core.tracking.score import TrackScore

_MOTION_DOUBT = 2.0  # a motion match's deviation over a box's
_TEMPLATE_MARGIN_PX = 2


class Life(enum.Enum):
    TENTATIVE = enum.auto()
    CONFIRMED = enum.auto()
    COASTING = enum.auto()
    ENDED = enum.auto()


class Target:
    """It has no `id`, and is not reported, until it is confirmed and is likely to fly."""

    def __init__(self, candidate: Candidate, stamp: float, nats: float, config: Config) -> None:
        self.id, self.life = 0, Life.TENTATIVE
        self.filter, self.score, self.record = (
            BoxFilter(candidate.box, config.speed_px_s),
            TrackScore(nats),
            Record(candidate),
        )
        self.shares: dict[str, float] = {}
        """Of each class, if it flies."""
        self.label, self.clutter = UNKNOWN, 0.0
        self.measured: Candidate | None = None
        """In this frame."""
        self.recognised = candidate
        """The network's last box of it."""
        self.unmeasured_s = self.unrecognised_s = 0.0
        """Since anything last measured it, and since the network did."""
        self.merged = False
        """Another target is too near to tell their boxes apart, so it is taken to hold its course."""
        self._unfiltered: Candidate | None = None
        self._first_seen = self._last_seen = stamp
        self._template: Image = np.zeros((1, 1), np.uint8)
        self._trail: deque[Point] = deque(maxlen=2)

    def predict(self, dt: float, camera_motion: Matrix, config: Config) -> None:
        self._trail.append((self.measured or self.filter).box.centre)
        self._trail = deque((project(camera_motion, point) for point in self._trail), maxlen=2)
        if self.unrecognised_s or self.merged:
            self.filter.hold_size()
        self.filter.predict(dt, config.manoeuvre_px_s, camera_motion)
        self.score.wait(dt)
        self.record.advance(dt, camera_motion)
        self.measured = self._unfiltered = None
        self.unmeasured_s += dt
        self.unrecognised_s += dt

    def prospect(self) -> Prospect:
        return Prospect(self.filter.box, self._template, tuple(self._trail))

    def measure(self, candidate: Candidate, stamp: float, grey: Image) -> None:
        self.note(candidate, stamp)
        if candidate.source == "appearance":
            self.unrecognised_s, self.recognised = 0.0, candidate
            # Only the network's boxes become templates: one cut at a motion match would drift onto the background.
            self.remember_looks(candidate.box, grey)
        if self._trail and not self.merged:  # without a trail, the filter has just been started from this candidate
            self.filter.update(candidate.box, 1.0 if candidate.source == "appearance" else _MOTION_DOUBT)
            self._unfiltered = None

    def note(self, candidate: Candidate, stamp: float) -> None:
        """Make it this frame's output, without telling the filter."""
        self.measured = self._unfiltered = candidate
        if candidate.source != "predicted":
            self.unmeasured_s, self._last_seen = 0.0, stamp

    def remember_looks(self, box: Box, grey: Image) -> None:
        around, (x, y) = box.grown(_TEMPLATE_MARGIN_PX), box.centre
        self._template = cv2.getRectSubPix(grey, (round(around.w), round(around.h)), (x - 0.5, y - 0.5))

    def name(self, classes: Sequence[str], shares: Image, clutter: float, config: Config) -> None:
        self.shares, self.clutter = dict(zip(classes, (shares / shares.sum()).tolist(), strict=True)), clutter
        self.label = label_for(self.shares, clutter, config.class_confidence)

    def track(self) -> Track:
        source = self.measured.source if self.measured else "predicted"
        return Track(
            id=self.id,
            box=(self._unfiltered or self.filter).box,
            velocity=self.filter.velocity,
            covariance=tuple(map(tuple, self.filter.covariance.tolist())),
            class_scores=dict(self.shares),
            label=self.label,
            score=self.recognised.score * (self.measured.score if self.measured and source != "appearance" else 1.0),
            state="coasting" if source == "predicted" else "tracked",
            source=source,
            first_seen=self._first_seen,
            last_seen=self._last_seen,
        )

    def detection(self, track: Track) -> Detection | None:
        if self.measured is None:
            return None
        return Detection(self.id, self.measured.box, track.score, track.label, track.source)
