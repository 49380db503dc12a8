"""A track's recent life, as the numbers that the classifier reads.

It is sampled about ten times a second whatever the frame rate, so that a faster camera gives the same numbers.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from glyomo_core.evidence import Candidate
from glyomo_core.frames import PORTRAIT_PX, Pyramid, nearest, portrait
from glyomo_core.geometry import IDENTITY, Box, Image, Matrix, project

_SAMPLE_S = 0.09
_PATH_S = 3.0
_LASTING_S, _RECENT_S = 6.0, 0.5  # the memories of the two running means
_LEAST_SHARE = 0.005  # no one look rules a class out
_LOOKS = 1.5  # a track's looks are far from independent: together they count as this many
_SURROUNDINGS = 4  # times as wide as a portrait
_MIDDLE = (slice(PORTRAIT_PX // 4, -PORTRAIT_PX // 4),) * 2


class Record:
    def __init__(self, candidate: Candidate) -> None:
        self.samples = 0
        self.shares: Image = np.array(candidate.class_scores)
        """Of the model's classes, by the track's looks alone."""
        self.age_s, self._sampled_s, self._step_s = 0.0, -math.inf, _SAMPLE_S
        self._anchor = candidate.box.centre  # the last sample's place, carried along with the scene
        self._path: deque[tuple[float, complex, complex]] = deque()  # time, place in the scene, place on the sensor
        self._origin = complex(*self._anchor)
        self._reaches = [0.0, 0.0]
        self._portraits: deque[tuple[float, Image]] = deque(maxlen=5)
        self._size_px = candidate.box.size
        self._lasting = _RunningMean(_LASTING_S)
        self._recent = _RunningMean(_RECENT_S)
        self._hits = _RunningMean(_PATH_S)

    def advance(self, dt: float, camera_motion: Matrix) -> None:
        self.age_s, self._step_s = self.age_s + dt, max(dt, _SAMPLE_S)
        if camera_motion is not IDENTITY:
            self._anchor = project(camera_motion, self._anchor)

    def count(self, hit: bool) -> None:
        """Of a frame in which the network looked."""
        self._hits.add(self.age_s, float(hit))

    @property
    def due(self) -> bool:
        return self.age_s - self._sampled_s >= _SAMPLE_S

    def portraits(self, frame: Pyramid, box: Box, size_px: float, lags_s: Sequence[float]) -> Image:
        """Takes one from this frame, and returns it with earlier ones."""
        self._portraits.append((self.age_s, portrait(frame, box.centre, size_px)))
        return np.stack([self._portraits[i][1] for i in nearest([time for time, _ in self._portraits], lags_s)])

    def sample(self, candidate: Candidate, named: Image, frame: Pyramid, neighbours: int) -> None:
        """Follows `portraits`. `named` holds the namer's shares, and is empty if the model has no namer."""
        box, classes = candidate.box, len(self.shares)
        self._follow(box)
        logs = np.log(np.maximum([*candidate.class_scores, *named], _LEAST_SHARE))
        logit = math.log(candidate.score / (1.001 - candidate.score))
        shape = math.log(box.size), math.log((box.w + 1) / (box.h + 1)), abs(math.log(box.size / self._size_px))
        looks = np.array([*logs, logit, *named, logit**2, *shape, *self._pixels(frame, box), math.log1p(neighbours)])
        self._lasting.add(self.age_s, looks)
        self._recent.add(self.age_s, looks[: len(logs) + 1])
        self.samples, self._sampled_s, self._size_px = self.samples + 1, self.age_s, box.size
        votes = self._lasting.value[: 2 * classes if len(named) else classes]
        odds = np.exp(_LOOKS * votes.reshape(-1, classes).mean(axis=0))
        self.shares = odds / odds.sum()

    def features(self) -> Image:
        """The classifier's input. A change to it needs a new model format."""
        size_px, path = self._size_px, np.array(self._path)
        times, places = path[:, 0].real - path[:, 0].real.mean(), path[:, 1:]
        places = places - places.mean(axis=0)
        velocities = times @ places / (times @ times + 1e-9)
        off_line = places - times[:, None] * velocities
        jitter = np.abs(np.diff(off_line[:, 0], 2)).sum() / len(times)
        bends = np.sqrt((np.abs(off_line) ** 2).sum(axis=0) / len(times))
        lengths = [*np.abs(velocities), abs(velocities[0] - velocities[1]), *bends, jitter, *self._reaches]
        return np.concatenate(
            [
                self._lasting.value,
                self._recent.value,
                np.log(0.1 + np.array(lengths)),
                np.log1p(np.array(lengths) / size_px),
                [math.log(min(self.samples, 30)), 1 / self.samples, math.log(min(self._step_s, 1)), self._hits.value],
            ]
        )

    def _follow(self, box: Box) -> None:
        on_sensor = complex(*box.centre)
        in_scene = (self._path[-1][1] if self._path else self._origin) + on_sensor - complex(*self._anchor)
        self._anchor = box.centre
        self._path.append((self.age_s, in_scene, on_sensor))
        while self._path[0][0] < self.age_s - _PATH_S:
            self._path.popleft()
        reaches = zip(self._reaches, (in_scene, on_sensor), strict=True)
        self._reaches = [min(max(reach, abs(place - self._origin)), 10 * box.size) for reach, place in reaches]

    def _pixels(self, frame: Pyramid, box: Box) -> list[float]:
        """Its contrast, the steepness of its edge, its flicker, and how busy its surroundings are."""
        now, before = (self._portraits[i][1][_MIDDLE] for i in (-1, -min(2, len(self._portraits))))
        low, high, _, _ = cv2.minMaxLoc(now)
        contrast = high - low + 2
        edge = max(cv2.norm(now[2:], now[:-2], cv2.NORM_INF), cv2.norm(now[:, 2:], now[:, :-2], cv2.NORM_INF))
        around = portrait(frame, box.centre, box.size, _SURROUNDINGS)
        busyness = cv2.norm(around, cv2.medianBlur(around, 5), cv2.NORM_L1) / around.size
        flicker = cv2.norm(now, before, cv2.NORM_INF) / contrast
        return [math.log(contrast), edge / contrast, flicker, math.log(busyness + 0.2)]


def feature_kinds(classes: int, count: int) -> list[str]:
    """What each of that many features mostly tells of: the class, the place and the camera, the shape or the path."""
    lengths = ["path", "path", "place", "path", "path", "shape", "path", "path"]
    pixels = ["place", "place", "shape", "place", "place"]
    for named in ([], ["class"] * classes, ["class"] * classes + ["place"]):  # by the model's namer
        scores = [*["class"] * classes, *named, "place"]
        kinds = [*scores, *named, "place", *["shape"] * 3, *pixels, *scores, *lengths, *lengths, *["path"] * 3, "place"]
        if len(kinds) == count:
            return kinds
    raise ValueError(f"no record has {count} features")


class _RunningMean:
    """A plain mean at first, which then forgets over `memory_s`."""

    def __init__(self, memory_s: float) -> None:
        self.value: Any = 1.0
        self._memory_s, self._time_s, self._weight = memory_s, 0.0, 0.0

    def add(self, time_s: float, value: Image | float) -> None:
        self._weight = 1 + self._weight * math.exp((self._time_s - time_s) / self._memory_s)
        self._time_s, self.value = time_s, self.value + (value - self.value) / self._weight
