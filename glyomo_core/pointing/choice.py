"""Which flying object to point at."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from glyomo_core.errors import InputError
from glyomo_core.pointing.cue import Cue
from glyomo_core.pointing.fixes import Fix, fix_of
from glyomo_core.pointing.lock import Lock
from glyomo_core.pointing.rig import View
from glyomo_core.results import Track
from glyomo_core.settings import Settings, class_list, setting

_SWITCH_S = 1.0  # for which a rival must be the better choice


@dataclass(frozen=True)
class Pursuit(Settings):
    automatic: bool = setting(True, "Choose a target unasked. Otherwise only a selected one is followed.")
    target_classes: str = setting("drone, unknown, aircraft", "The classes that may be chosen unasked, best first.")
    max_predict_s: float = setting(2.0, "How long a target that is not seen is predicted before it is lost.", (0, 10))
    image_timeout_s: float = setting(
        0.2,
        "The target is lost while no tracks have arrived for this long. "
        "Where frames are slow, it waits 1.5 of their usual steps, up to 1 s.",
        (0.01, 5),
    )
    max_image_age_s: float = setting(
        1.0, "Tracks that arrive later than this after their exposure are refused.", (0, 5)
    )
    manoeuvre_deg_s2: float = setting(
        20.0, "The angular acceleration of a target that manoeuvres. Higher follows sharper turns.", (0.01, 1000)
    )
    stamp_error_s: float = setting(
        0.02, "How far the stamps of images and joints may disagree. So much is estimated and allowed for.", (0, 1)
    )

    def check(self) -> None:
        class_list("target_classes", self.target_classes)


class Chooser:
    """Keeps what it has. Only a target of a lesser class gives way, and a selected one never does."""

    def __init__(self, pursuit: Pursuit) -> None:
        self.lock: Lock | None = None
        self._pursuit, self._classes = pursuit, class_list("target_classes", pursuit.target_classes)
        self._numbers = itertools.count(1)
        self._latest: dict[int, tuple[Fix, View]] = {}
        """The last fix of each living track."""
        self._outdone_since: float | None = None

    def see(self, tracks: Sequence[Track], view: View, cue: Cue | None) -> None:
        fixes = [fix for track in tracks if track.state == "tracked" and (fix := fix_of(track, view))]
        self._latest = {track.id: self._latest[track.id] for track in tracks if track.id in self._latest}
        self._latest |= {fix.track.id: (fix, view) for fix in fixes}
        lock = self.lock
        # After a gap it may be seen at once, but its old course says nothing any more.
        if lock and 0 <= view.exposed - lock.measured_at <= self._pursuit.max_predict_s + self._pursuit.image_timeout_s:
            lock.follow(fixes, view, self._classes)
            if view.exposed - lock.measured_at > self._pursuit.max_predict_s:
                lock = None
        elif lock:
            lock = next((self._lock(fix, view, lock.selected) for fix in fixes if lock.holds(fix)), None)
        self.lock = lock if lock and (lock.selected or lock.label in self._classes) else None
        if self._pursuit.automatic and not (self.lock and self.lock.selected):
            self._choose(fixes, view, cue if view.pose else None)

    def select(self, track_id: int) -> None:
        """Follows that track, whatever its class, until it is lost or released."""
        if self.lock and self.lock.fix.track.id == track_id:
            self.lock.selected = True
        elif track_id in self._latest:
            self.lock = self._lock(*self._latest[track_id], selected=True)
        else:
            there = f"there are {', '.join(map(str, sorted(self._latest)))}" if self._latest else "there are none"
            raise InputError(f"no track with a bearing has the id {track_id}; {there}")

    def release(self) -> None:
        """The next image's choice is made afresh."""
        self.lock = None

    def _choose(self, fixes: Sequence[Fix], view: View, cue: Cue | None) -> None:
        def rank(fix: Fix, label: str) -> tuple[bool, int]:
            return not (cue and cue.covers(fix.direction)), self._classes.index(label)

        lock = self.lock
        rivals = [fix for fix in fixes if fix.track.label in self._classes and not (lock and lock.holds(fix))]
        best = min(rivals, key=lambda fix: (rank(fix, fix.track.label), -fix.track.score), default=None)
        if best is None or (
            lock and (lock.label == self._classes[0] or rank(lock.fix, lock.label) <= rank(best, best.track.label))
        ):
            self._outdone_since = None
        elif lock is None or (self._outdone_since is not None and view.exposed - self._outdone_since >= _SWITCH_S):
            self.lock, self._outdone_since = self._lock(best, view), None
        elif self._outdone_since is None:
            self._outdone_since = view.exposed

    def _lock(self, fix: Fix, view: View, selected: bool = False) -> Lock:
        manoeuvre_rad_s2 = math.radians(self._pursuit.manoeuvre_deg_s2)
        lock = Lock(next(self._numbers), fix, view, manoeuvre_rad_s2, self._pursuit.stamp_error_s)
        lock.selected = selected
        return lock
