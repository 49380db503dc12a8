"""Training crops: real or synthetic backgrounds, with their own targets and pasted ones."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import cv2
import numpy as np

from glyomo_core.frames import Pyramid
from glyomo_core.geometry import IDENTITY, Box, Image, Matrix, Point, project, similarity, translation
from glyomo_core.results import CLASSES
from glyomo_core.synthetic.landscape import landscape
from glyomo_core.training import degrade
from glyomo_core.training.actors import ONE_HOT, Actor, log_uniform, real_actor, rendered_actor
from glyomo_core.training.clips import Clip
from glyomo_core.training.cutouts import RealTarget, measure_clips
from glyomo_core.training.decoys import decoy
from glyomo_core.training.design import Design
from glyomo_core.training.mining import Trap
from glyomo_core.training.staging import Truth, busyness, flock, fly, plant

T = TypeVar("T")

# The ages of the input's frames, in kept frames: as designed, at low frame rates, and at the start of a stream.
_AGES = [(0, 1, 3)] * 12 + [(0, 2, 4)] * 3 + [(0, 1, 2), (0, 1, 4), (0, 1, 1), (0, 0, 1), (0, 0, 0)]
# Shares of the crops; the rest are anywhere in a clip.
_AROUND_TARGET, _TRAPS, _SYNTHETIC, _BACKGROUND = 0.22, 0.18, 0.15, 0.09
_REAL_ACTORS, _REPLAYED = 0.55, 0.6
_RARE = 0.03  # of the real actors
_FLOCKS, _DUSK = 0.02, 0.05
_LANDSCAPE_PX = (768, 384)
_FAR_ZOOM = 0.45
_USUAL_PX = 128  # a larger crop gets more targets


@dataclass(frozen=True)
class Sample:
    stack: Image
    """uint8 (frames, side, side), newest first."""
    truths: list[Truth]
    labelled: tuple[str, ...]
    """The classes of which no target is missing from `truths`."""


@dataclass(frozen=True)
class _Moment:
    """A frame, or a synthetic still with no `clip`."""

    clip: Clip | None
    index: int
    image: Image
    targets: Sequence[RealTarget] = ()


class _Pool(Generic[T]):
    """Draws a group by the square root of its size, so that a rare class or camera is neither lost nor worn out."""

    def __init__(self) -> None:
        self.groups: dict[object, list[T]] = defaultdict(list)

    def draw(self, rng: np.random.Generator) -> T:
        groups = list(self.groups.values())
        ends = np.cumsum([math.sqrt(len(group)) for group in groups])
        group = groups[int(np.searchsorted(ends, rng.random() * ends[-1]))]
        return group[rng.integers(len(group))]


class Sampler:
    """`variety` is the number of rendered targets; the numbers of decoys and landscapes grow with it."""

    def __init__(
        self, clips: Sequence[Clip], backgrounds: Sequence[Clip], design: Design, seed: int, variety: int
    ) -> None:
        self._design = design
        self._targets: _Pool[tuple[_Moment, RealTarget]] = _Pool()
        self._moments: _Pool[_Moment] = _Pool()
        self._actors: _Pool[Actor] = _Pool()
        self._replayed: list[Actor] = []
        self._traps: _Pool[tuple[_Moment, Trap]] = _Pool()
        for clip, frames in zip(clips, measure_clips(clips), strict=True):
            for index, targets in frames.items():
                moment = _Moment(clip, index, clip.frames[index], targets)
                camera = (clip.path.parent, next(iter(clip.frames.values())).shape)
                self._moments.groups[camera].append(moment)
                for target in (target for target in targets if not target.ignored):
                    self._targets.groups[camera, target.name].append((moment, target))
                    if actor := real_actor(target):
                        self._actors.groups[camera, target.name].append(actor)
        self._backgrounds = [_Moment(clip, i, clip.frames[i]) for clip in backgrounds for i in clip.labels]
        rng = np.random.default_rng(seed)
        self._rendered = [rendered_actor(rng) for _ in range(variety)]
        self._flocking = [rendered_actor(rng, flocking=True) for _ in range(1 + variety // 10)]
        self._decoys = [decoy(rng) for _ in range(1 + variety // 2)]
        pictures = (landscape(rng, *_LANDSCAPE_PX, rng.uniform(0.4, 0.8), 24) for _ in range(1 + variety // 40))
        self._stills = [_Moment(None, 0, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)) for picture in pictures]

    def replay(self, actors: Iterable[Actor]) -> None:
        """Take those of the classes that the footage has few of, or none."""
        counts = Counter(actor.shares for group in self._actors.groups.values() for actor in group)
        self._replayed = [actor for actor in actors if counts[actor.shares] <= _RARE * counts.total()]

    def add_traps(self, traps: Iterable[Trap]) -> None:
        """Places to come back to often."""
        moments = {
            (id(m.clip), m.index): m for group in (*self._moments.groups.values(), self._backgrounds) for m in group
        }
        for trap in traps:
            self._traps.groups[trap.clip.path].append((moments[id(trap.clip), trap.index], trap))

    def draw(self, rng: np.random.Generator, side_px: int) -> Sample:
        if self._design.enlargement == 1:
            return self._staged(rng, side_px)
        small = self._staged(rng, round(side_px / self._design.enlargement))
        zoom = side_px / small.stack.shape[1]
        stack = np.stack([cv2.resize(frame, (side_px, side_px)) for frame in small.stack])
        return Sample(stack, [replace(truth, box=truth.box.scaled(zoom)) for truth in small.truths], small.labelled)

    def _staged(self, rng: np.random.Generator, side_px: int) -> Sample:
        ages = (0,) if self._design.is_paper else _AGES[rng.integers(len(_AGES))]
        moment, view = self._choose(rng, side_px)
        stack = _cut(rng, moment, view, ages, side_px)
        truths = [truth for target in moment.targets if (truth := _in_view(target, view, ages, side_px))]
        room = max(1.0, side_px / _USUAL_PX) ** 1.7
        for _ in range(round(room * rng.choice([0, 0, 1, 2, 3, 5]))):
            plant(rng, stack, self._decoys[rng.integers(len(self._decoys))], truths)
        if rng.random() < 0.15:
            degrade.sway(rng, stack)
        if rng.random() < 0.08:
            degrade.burn_in(rng, stack)
        noise = log_uniform(rng, 0.7, 4) if moment.clip is None or rng.random() < 0.4 else 0.0
        if not truths and rng.random() < _DUSK:  # it could hide the clip's own targets
            noise = log_uniform(rng, 4, 24)
        for _ in range(round(room * rng.choice([0, 1, 2, 3, 4], p=[0.15, 0.2, 0.25, 0.25, 0.15]))):
            if truth := fly(rng, stack, self._actor(rng), ages, truths, noise):
                truths.append(truth)
        if rng.random() < _FLOCKS:
            flock(rng, stack, self._flocking[rng.integers(len(self._flocking))], ages, truths)
        if rng.random() < 0.15:
            degrade.soften(rng, stack)
        if rng.random() < 0.85:
            degrade.expose(rng, stack)
        if noise:
            degrade.add_noise(rng, stack, noise)
        if rng.random() < (0.5 if noise else 0.15):
            degrade.compress(rng, stack)
        stack[1 : ages.count(0)] = stack[0]  # the same frame twice has the same noise
        return Sample(stack, truths, moment.clip.classes if moment.clip else CLASSES)

    def _actor(self, rng: np.random.Generator) -> Actor:
        if not (self._actors.groups and rng.random() < _REAL_ACTORS):
            return self._rendered[rng.integers(len(self._rendered))]
        if self._replayed and rng.random() < _REPLAYED:
            return self._replayed[rng.integers(len(self._replayed))]
        return self._actors.draw(rng)

    def _choose(self, rng: np.random.Generator, side_px: int) -> tuple[_Moment, Matrix]:
        """A frame, and the homography from the crop to it."""
        lot = rng.random()
        if lot < _AROUND_TARGET and self._targets.groups:
            moment, target = self._targets.draw(rng)
            zoom = self._zoom(moment) * (1.0 if rng.random() < 0.45 else log_uniform(rng, 0.65, 1.35))
            zoom = min(zoom, 0.45 * side_px / target.box.size) if target.tight else zoom
            x, y = target.box.centre + rng.uniform(-0.42, 0.42, 2) * side_px / zoom
            return moment, _view(rng, moment.image, (x, y), zoom, side_px, upright=True)
        if lot < _AROUND_TARGET + _TRAPS and self._traps.groups:
            moment, trap = self._traps.draw(rng)
            zoom = self._zoom(moment) / trap.scale * (1.0 if rng.random() < 0.5 else log_uniform(rng, 0.6, 1.6))
            x, y = trap.centre + rng.uniform(-0.4, 0.4, 2) * side_px / zoom
            return moment, _view(rng, moment.image, (x, y), zoom, side_px, rng.random() < 0.8)
        if lot > 1 - _SYNTHETIC:
            moment = self._stills[rng.integers(len(self._stills))]
        elif lot > 1 - _SYNTHETIC - _BACKGROUND and self._backgrounds:
            moment = self._backgrounds[rng.integers(len(self._backgrounds))]
        else:
            moment = self._moments.draw(rng)
        # Most of a frame is plain sky, which teaches little: take the busiest of a few places.
        places = rng.integers(moment.image.shape, size=(rng.integers(1, 5), 2))
        y, x = max(places, key=lambda place: busyness(moment.image, place[1], place[0], 40))
        zoom = self._zoom(moment) * (1.0 if rng.random() < 0.35 else log_uniform(rng, 0.3, 1.8))
        return moment, _view(rng, moment.image, (x, y), zoom, side_px, moment.clip is None or rng.random() < 0.8)

    def _zoom(self, moment: _Moment) -> float:
        return self._design.shrinkage(max(moment.image.shape))


def _view(rng: np.random.Generator, image: Image, centre: Point, zoom: float, side_px: int, upright: bool) -> Matrix:
    reach = min(side_px / 2 / zoom, min(image.shape) / 2)
    x, y = (round(min(max(at, reach), side - reach)) for at, side in zip(centre, image.shape[::-1], strict=True))
    angle = (0.0 if zoom == 1 else rng.normal(0, 0.1)) + (0.0 if upright else rng.integers(1, 4) * math.pi / 2)
    mirror = np.diag([1.0 if rng.random() < 0.5 else -1.0, 1.0, 1.0])
    return translation(x, y) @ similarity(1 / zoom, angle) @ mirror @ translation(-side_px / 2, -side_px / 2)


def _cut(rng: np.random.Generator, moment: _Moment, view: Matrix, ages: tuple[int, ...], side_px: int) -> Image:
    """The crop from each frame, aligned as the detector would: mostly well, and at times not at all."""
    stack = np.empty((len(ages), side_px, side_px), np.uint8)
    lot = rng.random()
    error_px = 0.0 if lot < 0.35 else 0.25 if lot < 0.8 else 1.0 if lot < 0.92 else log_uniform(rng, 1, 10)
    drift = rng.normal(0, error_px / 2, 2)
    for frame, age in zip(stack, ages, strict=True):
        image, backwards = moment.image, IDENTITY
        if moment.clip:
            index, backwards = moment.clip.before(moment.index, age)
            image = moment.clip.frames[index]
        error = translation(*(age * drift + rng.normal(0, error_px / 2, 2))) if age else IDENTITY
        Pyramid(image).cut(backwards @ view @ error, frame)
    return stack


def _in_view(target: RealTarget, view: Matrix, ages: tuple[int, ...], side_px: int) -> Truth | None:
    to_crop = np.asarray(np.linalg.inv(view), np.float64)
    zoom = math.hypot(*to_crop[0, :2])
    w, h = target.box.w * zoom, target.box.h * zoom
    if abs(to_crop[0, 1]) > abs(to_crop[0, 0]):
        w, h = h, w
    box = Box.around(project(to_crop, target.box.centre), w, h)
    if not box.iou(Box(0, 0, side_px, side_px)):
        return None
    places, pose = [np.array(target.box.centre)], target
    while pose.earlier and pose.tight and len(places) <= ages[-1]:
        places.append(places[-1] + pose.step)
        pose = pose.earlier
    trail = tuple(project(to_crop, tuple(places[age])) for age in ages) if len(places) > ages[-1] and pose.tight else ()
    ignored = target.ignored or (zoom < _FAR_ZOOM and box.size < (3 if target.tight else 12))  # shrunk out of sight
    return Truth(box, ONE_HOT.get(target.name, ONE_HOT[CLASSES[0]]), target.tight, ignored, trail)
