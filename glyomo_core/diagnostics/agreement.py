"""Whether two backends make the detector report the same."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from glyomo_core.appearance.backends import backend_class, reference_backend
from glyomo_core.detector import Detector
from glyomo_core.io.frame import Frame

# FP16 may confirm a track a frame sooner or later, or find its peak in the next cell.
_LEAST_SHARED = 0.9
_MOST_OFFSET_PX = 0.5
_MOST_SCORE_GAP = 0.05


@dataclass
class Agreement:
    total: int = 0
    """Detections by either, a shared one counted once."""
    shared: int = 0
    """With one class, and nearly one centre and score."""
    offset_px: float = 0.0
    score_gap: float = 0.0
    """These two are the largest among the shared."""

    @property
    def holds(self) -> bool:
        return self.shared >= _LEAST_SHARED * self.total

    def __str__(self) -> str:
        return (
            f"{self.shared} of {self.total} detections are the same, "
            f"within {self.offset_px:.3f} px and {self.score_gap:.4f} in score"
        )


def reference_for(detector: Detector) -> Detector:
    """One that looks at the same pixels, on the reference backend. A GPU has no scout."""
    config = detector.config.replace(backend=reference_backend())
    return Detector(config.replace(scout_score=0) if backend_class(detector.backend_name).on_gpu else config)


def compare(first: Detector, second: Detector, frames: Iterable[Frame]) -> Agreement:
    agreement = Agreement()
    for frame in frames:
        own, others = (list(detector.update(frame.image, frame.stamp).detections) for detector in (first, second))
        for one in own:
            other = min(others, key=lambda each: each.box.distance(one.box), default=None)
            if other is None or other.label != one.label:
                continue
            offset_px, gap = other.box.distance(one.box), abs(other.score - one.score)
            if offset_px <= _MOST_OFFSET_PX and gap <= _MOST_SCORE_GAP:
                others.remove(other)
                agreement.shared += 1
                agreement.offset_px, agreement.score_gap = (
                    max(agreement.offset_px, offset_px),
                    max(agreement.score_gap, gap),
                )
        agreement.total += len(own) + len(others)
    return agreement
