"""Scores one clip, a frame at a time."""

from __future__ import annotations

import bisect
import enum
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from glyomo_core.evaluation.alarms import Alarms, judge
from glyomo_core.evaluation.exhibits import Gallery
from glyomo_core.evaluation.identities import Identities
from glyomo_core.evaluation.matching import CENTRE, Criterion, match
from glyomo_core.evaluation.ranking import Ranking
from glyomo_core.io.frame import Frame
from glyomo_core.io.labels import Label
from glyomo_core.results import CLASSES, Detection
from glyomo_core.sightings.journal import Entry

SIZE_EDGES_PX = (4, 8, 16, 32, 64)
MISSED = "missed"

_SPARSEST_LABELS_S = 2.0  # labels this close together judge the tracks of the time between them


class Mark(enum.IntFlag):
    """What happened in a frame, for the timeline."""

    HIT = 1
    MISS = 2
    FALSE_ALARM = 4
    LOCAL = 8
    DRONE_REPORTED = 16


@dataclass(frozen=True)
class Answer:
    """A detector's answer to a frame. Stored results have only `detections`. A track id of 0 means none."""

    detections: Sequence[Detection]
    unconfirmed: Sequence[Detection] = ()
    mode: str = ""
    seconds: float | None = None


class ClipScore:
    """The counts behind every figure. Drones are matched by `criterion`; rows of any class always by centre."""

    def __init__(self, criterion: Criterion = CENTRE, classes: Sequence[str] = CLASSES, tight: bool = True) -> None:
        self.criterion, self.tight = criterion, tight
        self.rankings = {name: Ranking() for name in classes}
        self.counts: Counter[str] = Counter()
        self.modes: Counter[str] = Counter()
        self.sources: Counter[str] = Counter()
        self.by_size: Counter[tuple[int, bool]] = Counter()
        """Drone labels, by their size's bin and whether they were hit."""
        self.confusion: Counter[tuple[int, str, str]] = Counter()
        """Labels, by their size's bin, their class, and that of the row that hit them or `MISSED`."""
        self.seconds = self.drone_labelled_seconds = 0.0
        self._unlabelled_s = math.inf
        self._frames, self._stamps = array("q"), array("d")
        self.latencies_s = array("f")
        self.timeline = bytearray()
        self.tracks: dict[str, set[int]] = {}
        """The ids that were ever called each class."""
        self.claimed_ids: set[int] = set()
        self.true_ids: set[int] = set()
        self.rows: dict[int, Counter[str]] = defaultdict(Counter)
        """What became of each track's rows."""
        self.alarms: Alarms | None = None
        self.identities, self.misses, self.false_alarms = Identities(), Gallery(), Gallery()

    def add(self, frame: Frame, dt: float, answer: Answer, labels: Sequence[Label] | None) -> None:
        """`dt` is the time that the frame stands for. `labels` is None if it was not labelled."""
        rows = _best_first(answer.detections)
        self.counts["frames"] += 1
        self.seconds += dt
        self._frames.append(frame.index)
        self._stamps.append(frame.stamp)
        self.sources.update(row.source for row in rows if row.source)
        self.modes.update([answer.mode] if answer.mode else [])
        self.latencies_s.extend([] if answer.seconds is None else [answer.seconds])
        for row in rows:
            self.counts["rows without an id"] += not row.track_id
            self.tracks.setdefault(row.label, set()).add(row.track_id)
            self.rows[row.track_id]["all"] += 1
        claims = [row for row in rows if row.label == "drone"]
        marks = Mark.LOCAL * (answer.mode == "local") | Mark.DRONE_REPORTED * bool(claims)
        if labels is not None:
            self.counts["labelled frames"] += 1
            self._rank(rows, _best_first(answer.unconfirmed), labels)
            seen = self._score_any_class(rows, labels)
            if "drone" in self.rankings:
                self.drone_labelled_seconds += dt + (
                    self._unlabelled_s if self._unlabelled_s < _SPARSEST_LABELS_S else 0
                )
                marks |= self._score_drones(frame, claims, rows, _of_class(labels, "drone"), seen)
        self._unlabelled_s = self._unlabelled_s + dt if labels is None else 0.0
        self.timeline.append(marks)

    def add_sightings(self, entries: Sequence[Entry]) -> None:
        """After the last frame. An event of a frame that was skipped takes the time of the next one."""
        places = {e.frame: bisect.bisect_left(self._frames, e.frame) for e in entries if e.frame is not None}
        stamps = {frame: self._stamps[place] for frame, place in places.items() if place < len(self._stamps)}
        self.alarms = judge(entries, self.rows, self.identities.flights, stamps)

    def _rank(self, rows: Sequence[Detection], unconfirmed: Sequence[Detection], labels: Sequence[Label]) -> None:
        for name, ranking in self.rankings.items():
            reported, weak = ([row for row in group if row.label == name] for group in (rows, unconfirmed))
            ranking.add(reported, weak, _of_class(labels, name))

    def _score_any_class(self, rows: Sequence[Detection], labels: Sequence[Label]) -> dict[int, Detection]:
        """Returns the row that hit each label, by the label's `id`."""
        labels, seen = _of_class(labels, *self.rankings), {}
        for row, label in zip(rows, match(rows, labels, CENTRE), strict=True):
            if label is None:
                # Where birds were not labelled, a bird with no label is no error.
                stray = int(row.label in self.rankings or len(self.rankings) == len(CLASSES))
                self.counts["stray"] += stray
                self.rows[row.track_id].update(judged=1, stray=stray)
            elif not label.ignored:
                seen[id(label)] = row
                self.counts.update(seen=1, named=int(row.label == label.name))
                self.rows[row.track_id].update({"judged": 1, "seen": 1, "on a drone": int(label.name == "drone")})
        for label in (label for label in labels if not label.ignored):
            self.counts["labels"] += 1
            self.confusion[_size_bin(label), label.name, seen[id(label)].label if id(label) in seen else MISSED] += 1
        return seen

    def _score_drones(
        self,
        frame: Frame,
        claims: Sequence[Detection],
        rows: Sequence[Detection],
        labels: Sequence[Label],
        seen: Mapping[int, Detection],
    ) -> int:
        marks, hits = 0, {}
        for claim, label in zip(claims, match(claims, labels, self.criterion), strict=True):
            if label is None:
                marks |= Mark.FALSE_ALARM
                error = claim.track_id or tuple(value // 32 for value in claim.box.centre)
                self.false_alarms.count(error, frame, claim.box, f"score {claim.score:.2f}")
                self.claimed_ids.add(claim.track_id)
            elif not label.ignored:
                hits[id(label)] = claim
                self.true_ids.add(claim.track_id)
        drones = [label for label in labels if not label.ignored]
        for label, flight in zip(drones, self.identities.follow(drones, frame.stamp), strict=True):
            hit = hits.get(id(label))
            self.by_size[_size_bin(label), hit is not None] += 1
            flight.seen_by.update(row.track_id for row in (hit, seen.get(id(label))) if row)
            marks |= Mark.HIT if hit else Mark.MISS
            if hit:
                flight.found(hit.track_id)
                self.counts["padded hits"] += label.box.size > 1.8 * hit.box.size
            else:
                flight.missed_from = frame.index if flight.missed_from is None else flight.missed_from
                self.misses.count((id(flight), flight.missed_from), frame, label.box, _why_missed(label, rows))
        if not drones:
            self.counts.update({"droneless frames": 1, "false drone frames": int(bool(marks & Mark.FALSE_ALARM))})
        return marks


def _size_bin(label: Label) -> int:
    return bisect.bisect_right(SIZE_EDGES_PX, label.box.size)


def _best_first(rows: Iterable[Detection]) -> list[Detection]:
    return sorted(rows, key=lambda row: -row.score)


def _of_class(labels: Sequence[Label], *names: str) -> list[Label]:
    return [label for label in labels if label.name in names or label.ignored]


def _why_missed(label: Label, rows: Sequence[Detection]) -> str:
    row = next((row for row in rows if CENTRE.fit(row.box, label.box) is not None), None)
    return "not seen" if row is None else "box does not fit" if row.label == "drone" else f"called {row.label}"
