"""The detector: one frame in, one result out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from glyomo_core.appearance.decoding import suppress
from glyomo_core.appearance.stage import Appearance
from glyomo_core.clock import Clock, checked_stamp
from glyomo_core.config import Config
from glyomo_core.errors import ConfigError, InputError
from glyomo_core.frames import History, Pyramid
from glyomo_core.geometry import IDENTITY, Box, Image, Matrix
from glyomo_core.grey import GreyConverter, check_frame
from glyomo_core.kalman import load_filterpy
from glyomo_core.motion.camera import CameraMotion
from glyomo_core.motion.follower import follow
from glyomo_core.results import Result
from glyomo_core.search.local import cue_windows
from glyomo_core.search.sweeping import SweepingSearch
from glyomo_core.search.switching import SwitchingSearch
from glyomo_core.tracking.single import SingleTracker
from glyomo_core.tracking.tracker import Tracker

_SEARCHES: dict[str, type[SweepingSearch | SwitchingSearch]] = {
    "sweeping": SweepingSearch,
    "switching": SwitchingSearch,
}
_TRACKERS = {"evidence": Tracker, "single": SingleTracker}
_MOST_UNCONFIRMED = 64
_LONGEST_GAP_S = 10.0  # beyond max_coast_s; after it, the earlier frames say nothing about this one


class _Stream:
    """All that is remembered of one unbroken run of frames."""

    def __init__(self, bounds: Box, ids: Iterator[int], config: Config, appearance: Appearance) -> None:
        self.bounds = bounds
        self.clock = Clock()
        self.converter = GreyConverter()
        self.camera = CameraMotion()
        self.history = History()
        self.search = _SEARCHES[config.search](bounds, appearance.optics)
        self.tracker = _TRACKERS[config.tracking](ids, appearance.classes)


class Detector:
    """Finds and follows the flying objects in one camera's frames. Use it from one thread at a time."""

    def __init__(self, config: Config | None = None) -> None:
        self._config = _checked_config(Config() if config is None else config)
        self._appearance = Appearance(self._config)
        load_filterpy()
        self.reset()

    @property
    def config(self) -> Config:
        return self._config

    @property
    def backend_name(self) -> str:
        return self._appearance.backend_name

    def reset(self) -> None:
        """Forget every frame and track. Ids start from 1 again."""
        self._stream: _Stream | None = None
        self._ids = itertools.count(1)

    def reconfigure(self, config: Config) -> None:
        """Change the settings and keep the tracks, unless a new model has other classes. A failure changes nothing."""
        reloading = [setting.name for setting in _checked_config(config).settings() if setting.reloads_model]
        reloads = any(getattr(config, name) != getattr(self._config, name) for name in reloading)
        appearance = Appearance(config) if reloads else self._appearance
        if appearance.classes != self._appearance.classes:
            self._stream = None
        if self._stream and reloads:
            self._stream.search = _SEARCHES[config.search](self._stream.bounds, appearance.optics)
        if self._stream and config.tracking != self._config.tracking:
            self._stream.tracker = _TRACKERS[config.tracking](
                self._ids, appearance.classes, self._stream.tracker.targets
            )
        self._config, self._appearance = config, appearance

    def update(
        self, frame: Image, stamp: float, camera_motion: ArrayLike | None = None, cues: Iterable[Box] = ()
    ) -> Result:
        """Take the next frame: uint8 BGR (H, W, 3), or uint8 or uint16 grey (H, W), with its stamp in seconds.

        `camera_motion` is the 3 by 3 homography that takes a point of the scene from the last frame to
        this one; without it, it is estimated from the picture. `cues` are regions to search in this frame.
        A stamp that jumps back, or a new frame size, starts afresh with new ids. Bad input raises
        `InputError` and changes nothing.
        """
        check_frame(frame)
        stamp, given, cues = checked_stamp(stamp), _checked_motion(camera_motion, frame), _checked_cues(cues)
        config, appearance, stream = self._config, self._appearance, self._stream_for(frame, stamp)
        search, tracker, history = stream.search, stream.tracker, stream.history

        dt = stream.clock.advance(stamp)
        grey = stream.converter.convert(frame, dt)
        tracker.predict(dt, self._remember(stream, grey, given), config)

        windows = [window for cue in cues for window in cue_windows(cue, stream.bounds, appearance.optics["local"])]
        windows += search.windows(dt, tracker.expected(), config)
        usable = search.least_score(config)
        found = appearance.find(history, frame, windows, min(usable, config.candidate_score))
        seen = suppress(tracker.wholes(candidate for candidate in found if not config.ignores(candidate.box)))
        tracker.assign([candidate for candidate in seen if candidate.score >= usable], stamp, grey, config)

        for target in tracker.missed(config) if config.motion_detector else ():
            match = follow(history, target.prospect(), config)
            if match and not config.ignores(match.box):
                tracker.bridge(target, match, stamp, grey)

        tracker.settle(dt, stream.bounds, config)
        if (namer := appearance.namer) and (recognised := [t for t in tracker.targets if t.wants_naming]):
            shares = namer.name([target.portraits(history.back(0).pyramid, namer.lags_s) for target in recognised])
            for target, own in zip(recognised, shares, strict=True):
                target.hear_namer(own)
        detections, tracks = tracker.report(config)
        mode = search.mode(bool(tracks))
        search.observe(detections, config)
        reported = {detection.box for detection in detections}
        unconfirmed = (c for c in seen if c.score >= config.candidate_score and c.box not in reported)
        others = tuple(
            candidate.untracked(appearance.classes) for candidate in itertools.islice(unconfirmed, _MOST_UNCONFIRMED)
        )
        return Result(stamp, detections, tracks, mode, tuple(windows), others, tracker.dropped)

    def _remember(self, stream: _Stream, grey: Image, given: Matrix | None) -> Matrix:
        """Add the frame to the history, and return the camera's motion as the tracks are to know it."""
        pyramid, whole_frame = Pyramid(grey), self._config.alignment == "frame"
        if given is None and (whole_frame or self._appearance.span_s):
            motion = stream.camera.estimate(pyramid)
        else:
            motion = IDENTITY if given is None else given
            stream.camera.skip(pyramid)
        stream.history.add(stream.clock.time, pyramid, motion, self._appearance.span_s)
        return motion if whole_frame else IDENTITY

    def _stream_for(self, frame: Image, stamp: float) -> _Stream:
        height, width = frame.shape[:2]
        if (
            self._stream is None
            or self._stream.bounds != Box(0, 0, width, height)
            or self._stream.clock.jumps(stamp, self._config.max_coast_s + _LONGEST_GAP_S)
        ):
            self._stream = _Stream(Box(0, 0, width, height), self._ids, self._config, self._appearance)
        return self._stream


def _checked_config(config: object) -> Config:
    if not isinstance(config, Config):
        raise ConfigError(f"expected a Config, not {type(config).__name__}; Config.load(path) reads a file")
    return config


def _checked_motion(camera_motion: ArrayLike | None, frame: Image) -> Matrix | None:
    if camera_motion is None:
        return None
    try:
        motion = np.array(camera_motion, float)
    except (TypeError, ValueError):
        motion = np.empty(0)
    if motion.shape != IDENTITY.shape or not np.isfinite(motion).all() or np.linalg.matrix_rank(motion) < 3:
        raise InputError("camera_motion must be a finite, invertible 3 by 3 homography")
    height, width = frame.shape[:2]
    depths = motion[2] @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
    if depths.min() * depths.max() <= 0:
        raise InputError("camera_motion sends a part of the frame to infinity")
    return motion


def _checked_cues(cues: Iterable[Box] | None) -> list[Box]:
    boxes = [] if cues is None else list(cues) if isinstance(cues, Iterable) else [None]
    if not all(
        isinstance(box, Box) and math.isfinite(box.x + box.y + box.w + box.h) and min(box.w, box.h) >= 0
        for box in boxes
    ):
        raise InputError("cues must be a list of Box, each finite and of no negative size")
    return boxes
