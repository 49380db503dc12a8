"""Tracks in; the present bearing of one target out."""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Sequence

from glyomo_core.clock import JITTER_S
from glyomo_core.errors import InputError
from glyomo_core.kalman import load_filterpy
from glyomo_core.pointing.choice import Chooser, Pursuit
from glyomo_core.pointing.course import Estimate
from glyomo_core.pointing.cue import Cue
from glyomo_core.pointing.directions import Bearing
from glyomo_core.pointing.lock import Lock
from glyomo_core.pointing.rig import Pose, Rig
from glyomo_core.pointing.target import Target
from glyomo_core.results import Track

_CLOCK_SLACK_S = 0.1  # by which a stamp may be ahead of the clock
_RECENT_WAITS = 9
_PATIENCE_WAITS = 1.5
_LONGEST_PATIENCE_S = 1.0


class Pointer:
    """Call `see` with each image's tracks, and `target` as often as a bearing is wanted."""

    def __init__(self, rig: Rig, pursuit: Pursuit | None = None) -> None:
        load_filterpy()
        self._rig, self._pursuit = rig, pursuit or Pursuit()
        self.chooser = Chooser(self._pursuit)
        self.cue: Cue | None = None
        self._arrived: float | None = None
        self._waits_s = deque[float](maxlen=_RECENT_WAITS)
        self._stamp = math.nan
        self._unusable = self._no_pose = ""

    @property
    def skew_s(self) -> float:
        """By how much the images' stamps seem to trail the joints', beyond `image_delay_s`. Only turning shows it."""
        return self.chooser.lock.course.skew_s if self.chooser.lock else 0.0

    def see(self, tracks: Sequence[Track], stamp: float, width: int, height: int, now: float) -> None:
        # A driver that repeats its last frame is a stopped camera, and a stamp that jitters back must not end the lock.
        if 0 <= self._stamp - stamp <= JITTER_S:
            return
        self._waits_s.extend([] if self._arrived is None else [now - self._arrived])
        self._arrived, self._stamp = now, stamp
        try:
            view = self._rig.view(stamp, width, height, self.skew_s)
            if not -_CLOCK_SLACK_S <= now - view.exposed <= self._pursuit.max_image_age_s:
                raise InputError(
                    f"images are {now - view.exposed:.1f} s old by this clock, outside 0 to max_image_age_s; "
                    "check the camera's stamps and use_sim_time"
                )
        except InputError as error:
            self._unusable = str(error)
            return
        self._unusable, self._no_pose = "", view.problem
        self.chooser.see(tracks, view, self.cue if self.cue and self.cue.holds(now) else None)

    def target(self, now: float) -> Target:
        lock = self.chooser.lock
        if blindness := self.blindness(now):
            return Target(now, problem=blindness)
        if lock is None:
            return Target(now, problem=self._no_pose)
        camera, base, problem = self._bearings(lock, now)
        return Target(
            stamp=now,
            state="measured" if lock.measured else "predicted",
            problem=problem,
            id=lock.fix.track.id,
            lock_id=lock.number,
            selected=lock.selected,
            label=lock.label,
            score=lock.fix.track.score,
            age_s=now - lock.measured_at,
            camera=camera,
            base=base,
            width_rad=lock.fix.width_rad,
            height_rad=lock.fix.height_rad,
        )

    def blindness(self, now: float) -> str:
        """Why there can be no bearing at all, if so."""
        if self._arrived is None:
            return "no tracks have arrived"
        # By arrival and not by stamp, or a slow camera would always be too late.
        if not 0 <= now - self._arrived <= self._patience_s:
            return self._unusable or "no new image's tracks have arrived within image_timeout_s"
        return self._unusable

    @property
    def _patience_s(self) -> float:
        """A slow camera or detector has not stopped between its frames."""
        usual_s = statistics.median_low(self._waits_s) if self._waits_s else 0.0
        return max(self._pursuit.image_timeout_s, min(_LONGEST_PATIENCE_S, _PATIENCE_WAITS * usual_s))

    def _bearings(self, lock: Lock, now: float) -> tuple[Bearing | None, Bearing | None, str]:
        """From the camera and from the base, and why one is missing."""
        estimate = lock.course.at(now)
        bearing = Bearing.along(
            estimate.direction, estimate.velocity, estimate.deviation_rad, estimate.rate_deviation_rad_s
        )
        if not lock.in_base:
            return bearing, None, self._no_pose or "the target has not been seen since the joints became known"
        try:
            return _from_camera(estimate, self._rig.pose(now)), bearing, self._no_pose
        except InputError as error:
            return None, bearing, str(error)


def _from_camera(estimate: Estimate, pose: Pose) -> Bearing:
    return Bearing.along(
        estimate.direction @ pose.to_base,
        estimate.velocity @ pose.to_base + estimate.direction @ pose.change,
        math.hypot(estimate.deviation_rad, pose.deviation_rad),
        estimate.rate_deviation_rad_s,
    )
