"""What `Detector.update` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from glyomo_core.geometry import Box

CLASSES = ("drone", "bird", "aircraft")
UNKNOWN = "unknown"
CLASS_OF = {
    **{name: name for name in CLASSES},
    **dict.fromkeys(("uav", "mav", "quadcopter", "multirotor"), "drone"),
    **dict.fromkeys(("airplane", "aeroplane", "plane", "helicopter"), "aircraft"),
}
"""The usual words for them in label files."""

Mode = Literal["global", "local"]
Source = Literal["appearance", "motion", "predicted"]
State = Literal["tracked", "coasting"]


@dataclass(frozen=True)
class Window:
    """A part of the frame that the network looked at."""

    box: Box
    mode: Mode
    """`global` for a tile of the sweep or the whole frame, `local` for the window of a track or a cue."""
    scale: float = 1
    """Source pixels to one network pixel."""
    least_px: float = field(default=0, compare=False, repr=False)
    """A smaller box is left to the finer windows."""


@dataclass(frozen=True)
class Detection:
    """A flying object that was measured in this frame."""

    track_id: int
    box: Box
    score: float
    """From 0 to 1: how sure the detector is that this is a flying object."""
    label: str
    """A class of the model or `unknown`, decided over the whole track."""
    source: Source


@dataclass(frozen=True)
class Track:
    """The filtered state of a target at this frame's stamp."""

    id: int
    box: Box
    velocity: tuple[float, float]
    """Of the box's centre against the scene, so without the camera's motion, in pixels a second."""
    covariance: tuple[tuple[float, ...], ...]
    """8 by 8, of x, y, w, h and their rates a second."""
    class_scores: Mapping[str, float]
    label: str
    score: float
    state: State
    """`tracked` if it was measured in this frame; `coasting` if the box is the filter's guess."""
    source: Source
    first_seen: float
    last_seen: float


@dataclass(frozen=True)
class Result:
    stamp: float
    detections: tuple[Detection, ...]
    tracks: tuple[Track, ...]
    mode: Mode
    """`local` while a target is held, or with the switching search while only its region is searched."""
    windows: tuple[Window, ...]
    unconfirmed: tuple[Detection, ...] = ()
    """What else the network saw, down to `candidate_score`, with the track id 0. For scoring, not for acting on."""
    dropped: int = 0
    """How many of the weakest tracks were ended, or not begun, in this frame for want of room."""
