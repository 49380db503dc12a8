"""Debounces tracks into sightings."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glyomo_core.geometry import Point
from glyomo_core.pointing.fixes import born_after
from glyomo_core.results import UNKNOWN, Track
from glyomo_core.settings import Settings, class_list, setting
from glyomo_core.sightings.coverage import Coverage
from glyomo_core.sightings.event import Kind, Moment, Sighting, new_id

_LEAST_SILENCE_S = 3.0
_ROUNDING_S = 1e-4
# Where a lost target may turn up again. The gate is narrow, as a second alarm costs less than a drone without one.
_GATE_SIZES = 2.0
_STRAY_SIZES_S = 4.0  # how fast it may leave its course
_LEAST_SIZE_PX = 12.0  # the size of a smaller box is mostly noise
_MOST_GROWTH = 2.5


@dataclass(frozen=True)
class Debounce(Settings):
    sighting_classes: str = setting("drone", "The classes that make a sighting.")
    appear_s: float = setting(0.5, "How long a track must be seen as one of them. Higher is later and surer.", (0, 60))
    notice_s: float = setting(
        2.0, "How long a track must stay unknown to be noticed. Higher gives fewer and later notices.", (0, 3600)
    )
    gone_s: float = setting(3.0, "How long it must go unseen to be gone. Higher joins more gaps.", (0, 3600))

    def check(self) -> None:
        class_list("sighting_classes", self.sighting_classes)


@dataclass(frozen=True)
class _Position:
    """A track in one image, at a time of the watch's own clock."""

    track: Track
    moment: Moment
    time: float


@dataclass(eq=False)
class _Subject:
    """One track, and the sighting that it holds."""

    first: _Position
    seen: _Position
    expected: _Position
    """The tracker's latest word, which follows the camera's motion while the track coasts."""
    since: float
    unseen_s: float = 0.0
    named_s: float = 0.0
    """The time as one of the classes, less the time as another."""
    possible_s: float = 0.0
    """The same, with the time as unknown added."""
    latest: Sighting | None = None

    @property
    def appeared(self) -> bool:
        return self.latest is not None and self.latest.event == "appeared"


class Watch:
    """`illustrate` may add pictures to a notice or an appearance. The departure names those of the appearance."""

    def __init__(
        self, debounce: Debounce, camera: str, illustrate: Callable[[Sighting], Sighting] = lambda sighting: sighting
    ) -> None:
        self._debounce, self._camera, self._illustrate = debounce, camera, illustrate
        self._classes = class_list("sighting_classes", debounce.sighting_classes)
        self._coverage, self._now = Coverage(), 0.0
        self._subjects: list[_Subject] = []

    @property
    def present(self) -> dict[int, Sighting]:
        """The sightings that have appeared and not gone, by the id of the track that holds each."""
        return {s.seen.track.id: s.latest for s in self._subjects if s.latest and s.appeared}

    @property
    def patience_s(self) -> float:
        """After this long without an image, a live caller should `interrupt`."""
        return max(_LEAST_SILENCE_S, self._debounce.gone_s, self._coverage.longest_step_s or 0.0)

    def see(self, moment: Moment, tracks: Sequence[Track]) -> list[Sighting]:
        patience_s, interval = self.patience_s, self._coverage.advance(moment.stamp)
        step_s = interval.watched_s + interval.blind_s
        events = self.interrupt() if interval.restarted or (interval.blind_s and step_s > patience_s) else []
        self._now += step_s
        for subject in self._subjects:
            subject.unseen_s += interval.watched_s
        noted = [self._note(_Position(track, moment, self._now), interval.watched_s) for track in tracks]
        measured = [subject for subject in noted if subject]
        self._hand_over(measured)
        for subject in measured:
            if kind := self._due(subject):
                sighting_id = subject.latest.id if subject.latest else new_id()
                event = Sighting(sighting_id, kind, self._camera, moment, subject.seen.track, self._now - subject.since)
                subject.latest = self._illustrate(event)
                events.append(subject.latest)
        gone = [subject for subject in self._subjects if self._is_gone(subject)]
        self._subjects = [subject for subject in self._subjects if subject not in gone]
        return events + _departures(gone, interrupted=False)

    def interrupt(self) -> list[Sighting]:
        """Ends every sighting, since the images have ended or begun anew."""
        subjects, self._subjects = self._subjects, []
        return _departures(subjects, interrupted=True)

    def _note(self, position: _Position, dt: float) -> _Subject | None:
        """Returns the track's subject if the track was measured."""
        track = position.track
        same = (s for s in self._subjects if s.seen.track.id == track.id and not born_after(track, s.seen.track))
        subject = next(same, None)
        if track.state != "tracked":
            if subject:
                subject.expected = position
            return None
        if subject is None:
            self._subjects.append(subject := _Subject(position, position, position, position.time))
            return subject
        # Time as another class counts against it, or a bird's odd frames as a drone would add up.
        named_s = dt if track.label in self._classes else 0.0 if track.label == UNKNOWN else -dt
        subject.named_s = max(0.0, subject.named_s + named_s)
        subject.possible_s = max(0.0, subject.possible_s + (named_s or dt))
        subject.seen, subject.expected, subject.unseen_s = position, position, 0.0
        return subject

    def _due(self, subject: _Subject) -> Kind | None:
        label = subject.seen.track.label
        if label in self._classes:
            due = not subject.appeared and subject.named_s >= self._debounce.appear_s - _ROUNDING_S
            return "appeared" if due else None
        due = label == UNKNOWN and not subject.latest and subject.possible_s >= self._debounce.notice_s - _ROUNDING_S
        return "noticed" if due else None

    def _hand_over(self, measured: Sequence[_Subject]) -> None:
        """A target that is lost and found has a new track, which takes over its sighting. The best fits go first."""
        sure_s = min(self._debounce.appear_s, self._debounce.notice_s) - _ROUNDING_S
        heirs = [subject for subject in measured if self._may_inherit(subject) and subject.possible_s >= sure_s]
        pairs = [(_misfit(lost, heir), lost, heir) for lost in self._subjects if lost.latest for heir in heirs]
        for misfit, lost, heir in sorted(pairs, key=lambda pair: pair[0]):
            if misfit <= 1 and lost.latest and not heir.latest:
                heir.latest, heir.since = lost.latest, lost.since
                lost.latest, lost.named_s, lost.possible_s = None, 0.0, 0.0

    def _may_inherit(self, subject: _Subject) -> bool:
        return not subject.latest and subject.seen.track.label in (*self._classes, UNKNOWN)

    def _is_gone(self, subject: _Subject) -> bool:
        """A sighting waits for a track that began in time and may yet take it over."""
        gone_s = self._debounce.gone_s + _ROUNDING_S
        if subject.unseen_s <= gone_s:
            return False
        return not subject.latest or not any(
            self._may_inherit(other)
            and other.unseen_s <= min(self._debounce.appear_s, gone_s)
            and self._now - other.first.time >= subject.unseen_s - gone_s
            and _misfit(subject, other) <= 1
            for other in self._subjects
        )


def _misfit(lost: _Subject, heir: _Subject) -> float:
    """How far from the lost target's course the other track began. Up to 1, the two can be one target."""
    gap_s, start = heir.first.time - lost.seen.time, heir.first
    sizes = [max(_LEAST_SIZE_PX, position.track.box.size) for position in (lost.seen, start)]
    if gap_s <= 0 or max(sizes) > _MOST_GROWTH * min(sizes):
        return math.inf
    # It may have stopped, flown on, or done something between.
    ends = _flown_on(lost.seen, 0, start), _flown_on(lost.expected, start.time - lost.expected.time, start)
    if ends[0] is None or ends[1] is None:
        return math.inf
    stopped, flown, found = complex(*ends[0]), complex(*ends[1]), complex(*start.track.box.centre)
    share = min(1.0, max(0.0, ((found - stopped) / (flown - stopped)).real)) if flown != stopped else 0.0
    return abs(found - stopped - share * (flown - stopped)) / (sizes[0] * (_GATE_SIZES + _STRAY_SIZES_S * gap_s))


def _flown_on(position: _Position, seconds: float, other: _Position) -> Point | None:
    """Where a straight flight would take it, in the other's image if the camera's turning between them is known."""
    (x, y), (dx, dy) = position.track.box.centre, position.track.velocity
    point, then, now = (x + dx * seconds, y + dy * seconds), position.moment.view, other.moment.view
    if not (then and then.pose and now and now.pose):
        return point
    direction = then.direction(point)
    return None if direction is None else now.pixel(direction)


def _departures(subjects: Sequence[_Subject], interrupted: bool) -> list[Sighting]:
    return [
        dataclasses.replace(
            s.latest,
            event="gone",
            moment=s.seen.moment,
            track=s.seen.track,
            duration_s=s.seen.time - s.since,
            interrupted=interrupted,
        )
        for s in subjects
        if s.latest and s.appeared
    ]
