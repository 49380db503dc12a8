"""What became of the frames, and what a person should make of it."""

from __future__ import annotations

import dataclasses
from collections import deque
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticStatus

from glyomo_ros.transport import lost_frames_cure

SILENCE_S = 3.0
RECENT_REPORTS = 5
"""A fault stays in this many reports, so that someone who glances at them sees it."""


@dataclass
class FrameCounts:
    """Totals since activation. Each has one thread that writes it, so there is no lock."""

    processed: int = 0
    skipped: int = 0
    lost: int = 0
    bad: int = 0
    tracks_dropped: int = 0
    jumps: int = 0
    """Stamps that went so far back that the tracks began afresh."""

    @property
    def frames(self) -> dict[str, int]:
        """As in DetectorStatus."""
        return {f"frames_{name}": getattr(self, name) for name in ("processed", "skipped", "lost", "bad")}

    @property
    def arrived(self) -> int:
        return self.processed + self.skipped + self.bad


@dataclass(frozen=True)
class Verdict:
    level: bytes
    cause: str
    """The same for as long as the fault is, while the message's figures change."""
    message: str


class Health:
    """Judges the frames of the last few reports. Times are seconds on the ROS clock."""

    def __init__(self, now_s: float) -> None:
        self.counts = FrameCounts()
        self.last_fault = ""
        self._arrived_at = now_s
        self._history = deque([FrameCounts()], maxlen=RECENT_REPORTS)

    def report(self, now_s: float, topic: str, input_problem: str) -> Verdict:
        """`topic` is empty until there is a subscription."""
        counts, before = dataclasses.replace(self.counts), self._history[0]
        # The wait for a publisher is no silence, nor is simulated time starting from zero or jumping back.
        if counts.arrived != self._history[-1].arrived or not topic or not 0 < self._arrived_at <= now_s:
            self._arrived_at = now_s
        self._history.append(counts)
        processed, skipped = counts.processed - before.processed, counts.skipped - before.skipped
        lost, bad = counts.lost - before.lost, counts.bad - before.bad

        if input_problem:
            return Verdict(DiagnosticStatus.ERROR, "input", input_problem)
        if now_s - self._arrived_at > SILENCE_S:
            silence = f"no image on {topic} for {now_s - self._arrived_at:.0f} s"
            return Verdict(DiagnosticStatus.ERROR, "silence", f"{silence}; if it is being sent, {lost_frames_cure()}")
        if bad:
            level = DiagnosticStatus.WARN if processed else DiagnosticStatus.ERROR
            return Verdict(level, "bad", f"{bad} bad frames: {self.last_fault}")
        if lost:
            loss = f"{lost} of the last {lost + processed + skipped} frames on {topic} never arrived"
            return Verdict(DiagnosticStatus.WARN, "lost", f"{loss}; {lost_frames_cure()}")
        if not processed and skipped and self._always_skipping():
            stuck = "frames arrive, but none has been finished in seconds; if that lasts, restart the node"
            return Verdict(DiagnosticStatus.ERROR, "stuck", stuck)
        if skipped > processed:
            slow = f"too slow for the camera: skipped {skipped} of the last {skipped + processed} frames"
            return Verdict(DiagnosticStatus.WARN, "slow", f"{slow}; raise revisit_s or lower the camera's rate")
        if dropped := counts.tracks_dropped - before.tracks_dropped:
            crowd = f"dropped {dropped} of the weakest tracks for want of room or time"
            return Verdict(DiagnosticStatus.WARN, "crowd", f"{crowd}; unless it is snow or clutter, raise max_tracks")
        if counts.jumps > before.jumps:
            jump = f"the stamps on {topic} jumped back, so the tracks began afresh"
            return Verdict(DiagnosticStatus.WARN, "jump", f"{jump}; unless a bag loops, check the camera's clock")
        return Verdict(DiagnosticStatus.OK, "", "detecting" if processed else "waiting for images")

    def _always_skipping(self) -> bool:
        """Unlike a camera that has just started, whose first frame may take long."""
        return len({counts.skipped for counts in self._history}) == RECENT_REPORTS
