"""Short films for the track classifier: real footage seen anew, with synthetic flights and clutter over it.

The detector has trained on these frames, which flatters its scores. So each film changes their scale, polarity, focus,
noise and compression. All of that, and the frame rate, is drawn alike for every class.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from glyomo_core.frames import Pyramid
from glyomo_core.geometry import Box, Image, Matrix, inverse, project, similarity, translation
from glyomo_core.results import CLASSES
from glyomo_core.synthetic.sprites import paste
from glyomo_core.training import degrade
from glyomo_core.training.actors import CLUTTER, ONE_HOT, POSES, Actor, log_uniform
from glyomo_core.training.clips import STEP_S, Clip
from glyomo_core.training.samples import Sampler
from glyomo_core.training.staging import Truth, busyness, softened

_VIEW_PX = (336, 288)
_FRAMES = (16, 44)
_FASTEST_PX_S = 160.0
# The range of each class's acceleration, in its own lengths a second squared. A drone on autopilot is as steady as any.
_AGILITY = dict(zip(CLASSES, ((0.03, 8.0), (0.4, 12.0), (0.01, 0.3)), strict=True))


@dataclass
class _Player:
    actor: Actor
    zoom: float
    contrast: float
    place: complex
    velocity: complex = 0j
    agility_px_s2: float = 0.0
    on_sensor: bool = False
    """The camera follows it, or it is in the camera."""
    frozen: bool = False

    def step(self, rng: np.random.Generator, dt: float, motion: Matrix) -> None:
        if not self.on_sensor:
            self.place = complex(*project(motion, (self.place.real, self.place.imag)))
        self.velocity += self.agility_px_s2 * math.sqrt(dt / 3) * complex(*rng.normal(size=2))
        self.velocity *= math.exp(-2 * dt * self.on_sensor)
        self.place += self.velocity * dt

    def draw(self, rng: np.random.Generator, image: Image, beat: int) -> Truth:
        pose = 0 if self.frozen else abs((beat + POSES - 1) % (2 * POSES - 2) - POSES + 1)
        strength = self.contrast * rng.lognormal(0, 0.06)
        box = paste(image, self.actor.sprites[pose], (self.place.real, self.place.imag), strength, (self.zoom,) * 2)
        return Truth(box, self.actor.shares)


def rehearse(
    rng: np.random.Generator, clip: Clip, sampler: Sampler
) -> Iterator[tuple[float, Image, list[Truth], list[Truth]]]:
    """Each frame's stamp and picture, the clip's own targets in it, and what was added."""
    stride = int(rng.choice([1, 2, 3], p=[0.66, 0.2, 0.14]))
    indices, dt = _stretch(rng, clip, stride), STEP_S * stride
    view, size = _view(rng, clip, indices[len(indices) // 2])
    shake_px = log_uniform(rng, 0.3, 6) * stride * (rng.random() < 0.3)
    pan = rng.normal(0, 2.5, 2) * (rng.random() < 0.25)
    blur, noise = rng.uniform(0.5, 1.6) * (rng.random() < 0.2), log_uniform(rng, 0.7, 5) * (rng.random() < 0.5)
    quality, inverted = int(rng.integers(30, 95)) * (rng.random() < 0.6), rng.random() < 0.15
    enhancement = int(rng.integers(1, 2**31)) * (rng.random() < 0.2)
    players: list[_Player] = []
    last, beat = view, int(rng.integers(POSES))
    for number, index in enumerate(indices):
        now = view @ translation(*(pan * (number - len(indices) / 2) + rng.normal(0, shake_px, 2)))
        image = np.empty(size[::-1], np.uint8)
        Pyramid(clip.frames[index]).cut(now, image, cv2.BORDER_REFLECT)
        if number:
            for player in players:
                player.step(rng, dt, inverse(clip.before(index, stride)[1] @ now) @ last)
        else:
            players = list(_cast(rng, sampler, image, len(indices) * dt, bare=not any(clip.labels.values())))
        last, to_view = now, inverse(now)
        added = [player.draw(rng, image, beat + number * stride + i) for i, player in enumerate(players)]
        stack, zoom = image[None], math.hypot(*to_view[0, :2])
        if blur:
            degrade.defocus(stack, blur)
        if enhancement:
            degrade.enhance(np.random.default_rng(enhancement), stack)
        if noise:
            degrade.add_noise(rng, stack, noise)
        if quality:
            degrade.compress(stack, quality)
        own = [
            Truth(
                Box.around(project(to_view, label.box.centre), *(zoom * label.box.size,) * 2),
                ONE_HOT.get(label.name, CLUTTER),
                ignored=label.ignored,
            )
            for label in clip.labels[index]
        ]
        yield number * dt, ~image if inverted else image, own, added


def _stretch(rng: np.random.Generator, clip: Clip, stride: int) -> list[int]:
    """Frames that follow one another, oldest first. A still is shown again and again."""
    count, longest = int(rng.integers(*_FRAMES)), list[int]()
    for last in rng.choice(list(clip.labels), 4).tolist():
        run = [last]
        while len(run) < count and (earlier := clip.before(run[-1], stride)[0]) in clip.labels and earlier != run[-1]:
            run.append(earlier)
        longest = max(longest, run, key=len)
    return longest[::-1] if len(longest) > 1 else longest * count


def _view(rng: np.random.Generator, clip: Clip, index: int) -> tuple[Matrix, tuple[int, int]]:
    """The homography from the film to the frame, and the film's size. It is about a target, if there is one."""
    frame, labels = clip.frames[index], clip.labels[index]
    zoom = 1.0 if rng.random() < 0.55 else log_uniform(rng, 0.4, 1.2 if labels else 1.8)
    sides = np.array(frame.shape[::-1])
    size = np.clip(sides * zoom, 96, _VIEW_PX).astype(int)
    centre = labels[rng.integers(len(labels))].box.centre if labels else rng.random(2) * sides
    reach = np.minimum(size / zoom, sides) / 2
    mirror = np.diag([rng.choice([-1.0, 1.0]), -1.0 if not labels and rng.random() < 0.25 else 1.0, 1.0])
    middle = np.clip(centre, reach, sides - reach).round()
    return translation(*middle) @ similarity(1 / zoom) @ mirror @ translation(*(-size // 2)), (size[0], size[1])


def _cast(rng: np.random.Generator, sampler: Sampler, image: Image, seconds: float, bare: bool) -> Iterator[_Player]:
    def pick(actors: Sequence[Actor]) -> Actor:
        return actors[int(rng.integers(len(actors)))]

    lot = rng.random()
    if lot < 0.07:  # a flock, or a swarm
        first = _flyer(rng, pick(sampler.flocking) if lot < 0.04 else sampler.flyer(rng), image, seconds)
        spread = first.actor.sprites[0].box.size * first.zoom * rng.uniform(2, 6)
        for _ in range(rng.integers(5, 13)):
            yield replace(first, place=first.place + complex(*rng.normal(0, spread, 2)))
    elif lot < (0.8 if bare else 0.25):
        yield from (_flyer(rng, sampler.flyer(rng), image, seconds) for _ in range(rng.integers(1, 6)))
    for _ in range(rng.integers(2, 7) * (bare and rng.random() < 0.4)):
        passer = _flyer(rng, pick(sampler.passing), image, seconds)
        yield replace(passer, agility_px_s2=rng.uniform(0, 5), on_sensor=False)
    for _ in range(rng.integers(2, 7) * (rng.random() < 0.25)):  # a dead pixel, a speck of dirt or a far lamp
        speck = _flyer(rng, replace(sampler.flyer(rng), shares=CLUTTER), image, 0, log_uniform(rng, 1.5, 6))
        yield replace(speck, velocity=0j, agility_px_s2=0, on_sensor=rng.random() < 0.7, frozen=True)


def _flyer(rng: np.random.Generator, actor: Actor, image: Image, seconds: float, size_px: float = 0) -> _Player:
    own_px = actor.sprites[0].box.size
    if not size_px:
        lot = rng.random() if any(actor.shares) else 1
        size_px = log_uniform(rng, 3, max(3, own_px)) if lot < 0.3 else own_px * log_uniform(rng, 0.85, 1.3)
        size_px *= log_uniform(rng, 1, 3) if 0.3 < lot < 0.45 and own_px > 20 else 1
    zoom = size_px / own_px
    actor = replace(actor, sprites=[softened(sprite, zoom) for sprite in actor.sprites])
    middle = complex(*rng.uniform(0.1, 0.9, 2) * image.shape[::-1])
    velocity = -actor.offsets[-1] * zoom / (STEP_S * (POSES - 1))
    velocity *= min(1, _FASTEST_PX_S / (abs(velocity) + 1e-6))
    least = busyness(image, middle.real, middle.imag, size_px / 2 + 8) * rng.uniform(1, 2.5)
    contrast = math.copysign(max(abs(actor.contrast) * log_uniform(rng, 0.4, 1.3), least, 10), actor.contrast)
    if not 0 <= image[int(middle.imag), int(middle.real)] + 0.6 * contrast <= 255:
        contrast = -contrast
    name = CLASSES[rng.choice(len(CLASSES), p=actor.shares)] if any(actor.shares) else CLASSES[0]
    agility = size_px * log_uniform(rng, *_AGILITY[name])
    player = _Player(actor, zoom, contrast, middle - velocity * seconds * 0.4, velocity, min(agility, _FASTEST_PX_S))
    lot = rng.random()
    if lot < 0.2 and size_px > 6:  # the camera follows it, loosely or to the pixel
        agility = size_px * log_uniform(rng, 0.3, 6) * (lot > 0.06 or size_px < 9)
        return replace(player, place=middle, velocity=0j, agility_px_s2=agility, on_sensor=True)
    if 0.5 < lot < 0.75 and name == CLASSES[0] and size_px > 9:  # it hovers as still as a lamp, but it has a shape
        return replace(player, place=middle, velocity=0j, agility_px_s2=0, frozen=lot < 0.65)
    if lot > 0.85 and name == CLASSES[0]:  # it hovers
        drift = cmath.rect(size_px * log_uniform(rng, 0.05, 0.5), rng.uniform(0, math.tau))
        return replace(player, place=middle, velocity=drift, agility_px_s2=size_px * log_uniform(rng, 0.05, 0.6))
    return player
