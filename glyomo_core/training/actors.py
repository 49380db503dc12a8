"""Targets to paste into training crops: real ones cut from the clips, and rendered ones.

In real footage the place gives the class away. Pasting every class onto every background removes that clue.
"""

from __future__ import annotations

import cmath
import dataclasses
import math
from dataclasses import dataclass

import cv2
import numpy as np

from glyomo_core.results import CLASSES
from glyomo_core.synthetic import airframes
from glyomo_core.synthetic.sprites import Sprite
from glyomo_core.training.clips import STEP_S
from glyomo_core.training.cutouts import RealTarget

Shares = tuple[float, ...]
"""How far a target counts as each of `CLASSES`."""

ONE_HOT: dict[str, Shares] = {name: tuple(float(name == other) for other in CLASSES) for name in CLASSES}
POSES = 5
LARGEST_PX = 64


@dataclass(frozen=True)
class Actor:
    sprites: list[Sprite]
    """Now, and at each earlier step of `STEP_S`."""
    offsets: list[complex]
    """Where each sprite is against the first, as x + iy."""
    shares: Shares
    contrast: float


@dataclass(frozen=True)
class _Kind:
    build: airframes.Builder
    shares: Shares
    span_px: tuple[float, float]
    spans_s: tuple[float, float]
    """Its speed, in its own spans a second."""
    frequency: float
    hovers: float = 0.0
    blur_px: tuple[float, float] = (0.4, 1.0)
    passes: float = 0.0
    """How often it is seen level and from the side, as what is far off and low is."""


_KINDS = (
    _Kind(airframes.multirotor, ONE_HOT["drone"], (5, LARGEST_PX), (0.5, 20), 0.33, hovers=0.25),
    _Kind(airframes.bird, ONE_HOT["bird"], (4, LARGEST_PX), (3, 25), 0.24),
    _Kind(airframes.airliner, ONE_HOT["aircraft"], (6, LARGEST_PX), (0.2, 5), 0.24, passes=0.5),
    # Far away, nothing tells a fixed-wing UAV from an aircraft, or one speck from another.
    _Kind(airframes.fixed_wing, (0.4, 0.0, 0.6), (6, LARGEST_PX), (3, 20), 0.1),
    _Kind(airframes.speck, (1 / 3, 1 / 3, 1 / 3), (1.5, 4), (5, 60), 0.09),
)
# Company tells what a lone blur cannot.
_FLOCKING = (
    _Kind(airframes.bird, ONE_HOT["bird"], (4, 14), (1, 20), 0.5, blur_px=(0.5, 1.3)),
    _Kind(airframes.speck, ONE_HOT["bird"], (3, 9), (1, 20), 0.5, blur_px=(0.5, 1.3)),
)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def real_actor(target: RealTarget) -> Actor | None:
    """The target as it really looked and moved, if it could be cut out in enough frames running."""
    sprites: list[Sprite] = []
    offsets = [0j]
    pose: RealTarget | None = target
    while pose and pose.sprite and pose.contrast * target.contrast > 0 and len(sprites) < POSES:
        sprites.append(pose.sprite)
        offsets.append(offsets[-1] + complex(*pose.step))
        pose = pose.earlier
    if len(sprites) < POSES or target.box.size > LARGEST_PX:
        return None
    return Actor(sprites, offsets[:POSES], ONE_HOT[target.name], target.contrast)


def rendered_actor(rng: np.random.Generator, flocking: bool = False) -> Actor:
    kinds = _FLOCKING if flocking else _KINDS
    kind = kinds[rng.choice(len(kinds), p=[kind.frequency for kind in kinds])]
    airframe, blur = kind.build(rng), rng.uniform(*kind.blur_px)
    low, high = kind.span_px
    span = low * (high / low) ** rng.random() ** 1.4
    heading, elevation = rng.uniform(0, 2 * math.pi), rng.uniform(-0.1, 0.5) if rng.random() < 0.7 else rng.random()
    attitude = airframes.Attitude(heading, rng.normal(0, 0.15), rng.normal(0, 0.2), elevation)
    if rng.random() < kind.passes:
        heading, elevation = rng.normal(rng.choice([0, math.pi]), 0.5), rng.uniform(0, 0.12)
        attitude = airframes.Attitude(heading, rng.normal(0, 0.08), rng.normal(0, 0.03), elevation)
    speed = 0.0 if rng.random() < kind.hovers else min(400.0, span * log_uniform(rng, *kind.spans_s))
    velocity = speed * complex(math.cos(heading), math.sin(heading) * math.sin(elevation) + rng.normal(0, 0.3))
    turn, roll_rate = rng.normal(0, 0.7), rng.normal(0, 0.3)
    times = [-STEP_S * step for step in range(POSES)]
    attitudes = [dataclasses.replace(attitude, roll_rad=attitude.roll_rad + roll_rate * time) for time in times]
    sprites = [airframes.render(airframe(t), a, span, blur) for t, a in zip(times, attitudes, strict=True)]
    if rng.random() < 0.6 and not flocking:
        amount, gain = rng.uniform(0.3, 2), rng.uniform(1, 2.8)
        sprites = [_sharpened(sprite, amount, gain) for sprite in sprites]
    offsets = [velocity * time * cmath.exp(1j * turn * time) for time in times]
    return Actor(sprites, offsets, kind.shares, log_uniform(rng, 15, 130) * (-1 if rng.random() < 0.55 else 1))


def _sharpened(sprite: Sprite, amount: float, gain: float) -> Sprite:
    """With a camera's halo and clipped highlights. Without them, the network learns to tell rendered from real."""
    layers = sprite.layers.copy()
    shade = layers[..., 1] + amount * (layers[..., 1] - cv2.GaussianBlur(layers[..., 1], (0, 0), 1.2))
    layers[..., 1] = (gain * shade / np.abs(shade).max()).clip(-1, 1)
    return Sprite(layers, sprite.box)
