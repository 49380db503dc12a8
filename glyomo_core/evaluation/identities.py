"""Follows each labelled target through a clip: when it was first found, and under which ids."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from glyomo_core.geometry import Box
from glyomo_core.io.labels import Label

_FORGET_S = 1.0
_SPARSEST_S = 10.0
_REACH_PX, _REACH_PX_S = 30.0, 300.0


@dataclass
class Flight:
    """One labelled target."""

    first_stamp: float
    last_stamp: float
    box: Box
    found_after_s: float | None = None
    track_id: int | None = None
    switches: int = 0
    missed_from: int | None = None
    """The first frame of the run of misses that it is in."""
    seen_by: set[int] = field(default_factory=set)
    """The tracks that ever hit it, whatever they were called."""

    def found(self, track_id: int) -> None:
        if self.found_after_s is None:
            self.found_after_s = max(0.0, self.last_stamp - self.first_stamp)
        self.switches += self.track_id not in (None, track_id)
        self.track_id, self.missed_from = track_id, None


class Identities:
    """Labels without ids of their own are linked to the nearest of the last second, or of the last labelled frame."""

    def __init__(self) -> None:
        self.flights: list[Flight] = []
        self._named: dict[str, Flight] = {}
        self._recent: list[Flight] = []
        self._labelled_at = 0.0

    def follow(self, labels: Sequence[Label], stamp: float) -> list[Flight]:
        """The flight of each label."""
        memory_s, self._labelled_at = max(_FORGET_S, min(_SPARSEST_S, stamp - self._labelled_at)), stamp
        self._recent = [flight for flight in self._recent if 0 <= stamp - flight.last_stamp <= memory_s]
        linked = self._link({i: label.box for i, label in enumerate(labels) if not label.track}, stamp)
        flights = []
        for i, label in enumerate(labels):
            flight = self._named.get(label.track) or linked.get(i)
            if flight is None:
                self.flights.append(flight := Flight(stamp, stamp, label.box))
                if label.track:
                    self._named[label.track] = flight
                else:
                    self._recent.append(flight)
            flight.last_stamp, flight.box = stamp, label.box
            flights.append(flight)
        return flights

    def _link(self, boxes: dict[int, Box], stamp: float) -> dict[int, Flight]:
        if not boxes or not self._recent:
            return {}
        centres, known = np.array([box.centre for box in boxes.values()]), [f.box.centre for f in self._recent]
        distances = np.linalg.norm(centres[:, None] - known, axis=2)
        indices, linked = list(boxes), {}
        for row, column in zip(*linear_sum_assignment(distances), strict=True):
            flight = self._recent[column]
            if distances[row, column] <= _REACH_PX + flight.box.size + _REACH_PX_S * (stamp - flight.last_stamp):
                linked[indices[row]] = flight
        return linked
