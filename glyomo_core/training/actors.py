"""Targets to paste into training crops: real ones cut from the clips, and rendered ones.

In real footage the place gives the class away. Pasting every class onto every background removes that clue.
"""

from __future__ import annotations

import cmath
import dataclasses
import math
from collections.abc import Sequence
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
CLUTTER: Shares = (0.0,) * len(CLASSES)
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
class Kind:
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
    tumbles: float = 0.3
    """How often it is seen in any attitude, from above too."""


FLYING = (
    Kind(airframes.multirotor, ONE_HOT["drone"], (5, LARGEST_PX), (0.3, 20), 0.38, hovers=0.25),
    Kind(airframes.bird, ONE_HOT["bird"], (4, LARGEST_PX), (3, 25), 0.22, tumbles=0.15),
    Kind(airframes.airliner, ONE_HOT["aircraft"], (6, LARGEST_PX), (0.2, 5), 0.17, passes=0.5, tumbles=0),
    # A few of that shape have a pilot, and nothing tells one speck from another.
    Kind(airframes.fixed_wing, (0.9, 0.0, 0.1), (6, LARGEST_PX), (1, 20), 0.16, tumbles=0.6),
    Kind(airframes.speck, (1 / 3, 1 / 3, 1 / 3), (1.5, 4), (5, 60), 0.07),
)
TRAFFIC = (
    Kind(airframes.car, CLUTTER, (10, LARGEST_PX), (0.3, 6), 0.6, tumbles=0),
    Kind(airframes.walker, CLUTTER, (11, LARGEST_PX), (0.2, 1.5), 0.4, tumbles=0),
)
LOOMING = (
    Kind(airframes.multirotor, CLUTTER, (130, 150), (0.05, 2), 0.7, hovers=0.2),
    Kind(airframes.fixed_wing, CLUTTER, (130, 150), (0.2, 2), 0.3, tumbles=0.6),
)
"""Too near for this scale. A shrunk view finds them, and their motors and feet are not targets."""
# Company tells what a lone blur cannot.
FLOCKING = (
    Kind(airframes.bird, ONE_HOT["bird"], (4, 14), (1, 20), 0.5, blur_px=(0.5, 1.3)),
    Kind(airframes.speck, ONE_HOT["bird"], (3, 9), (1, 20), 0.5, blur_px=(0.5, 1.3)),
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


def drawn_kind(rng: np.random.Generator, kinds: Sequence[Kind]) -> Kind:
    return kinds[rng.choice(len(kinds), p=[kind.frequency for kind in kinds])]


def drawn_attitude(rng: np.random.Generator, kind: Kind) -> airframes.Attitude:
    sun = rng.normal(size=3)
    x, y, z = sun / np.linalg.norm(sun) * rng.uniform(0, 0.9) * (rng.random() < 0.7)
    heading, lot = rng.uniform(0, math.tau), rng.random()
    if kind in TRAFFIC:
        return airframes.Attitude(heading, 0, rng.normal(0, 0.03), -rng.uniform(0.05, 0.9), (x, y, z))
    if lot < kind.passes:
        heading = rng.normal(rng.choice([0, math.pi]), 0.5)
        return airframes.Attitude(heading, rng.normal(0, 0.08), rng.normal(0, 0.03), rng.uniform(0, 0.12), (x, y, z))
    if lot > 1 - kind.tumbles:
        return airframes.Attitude(heading, rng.normal(0, 0.3), rng.normal(0, 0.45), rng.uniform(-1.3, 1.5), (x, y, z))
    elevation = rng.uniform(-0.2, 0.5) if rng.random() < 0.75 else rng.random()
    return airframes.Attitude(heading, rng.normal(0, 0.15), rng.normal(0, 0.2), elevation, (x, y, z))


def rendered_actor(rng: np.random.Generator, kinds: Sequence[Kind] = FLYING) -> Actor:
    kind = drawn_kind(rng, kinds)
    airframe, blur = kind.build(rng), rng.uniform(*kind.blur_px)
    low, high = kind.span_px
    span, attitude = low * (high / low) ** rng.random() ** 1.2, drawn_attitude(rng, kind)
    heading, elevation = attitude.heading_rad, attitude.elevation_rad
    speed = 0.0 if rng.random() < kind.hovers else min(400.0, span * log_uniform(rng, *kind.spans_s))
    velocity = speed * complex(math.cos(heading), math.sin(heading) * math.sin(elevation) + rng.normal(0, 0.3))
    turn, roll_rate = rng.normal(0, 0.7), rng.normal(0, 0.5) * (kinds is not TRAFFIC)
    times = [-STEP_S * step for step in range(POSES)]
    attitudes = [dataclasses.replace(attitude, roll_rad=attitude.roll_rad + roll_rate * time) for time in times]
    sprites = [airframes.render(airframe(t), a, span, blur) for t, a in zip(times, attitudes, strict=True)]
    if rng.random() < 0.5 and kinds is not FLOCKING:
        amount, gain = rng.uniform(0.3, 2), rng.uniform(1, 2.8)
        sprites = [_sharpened(sprite, amount, gain) for sprite in sprites]
    offsets = [velocity * time * cmath.exp(1j * turn * time) for time in times]
    return Actor(sprites, offsets, kind.shares, log_uniform(rng, 20, 150) * (-1 if rng.random() < 0.55 else 1))


def _sharpened(sprite: Sprite, amount: float, gain: float) -> Sprite:
    """With a camera's halo and clipped highlights. Without them, the network learns to tell rendered from real."""
    layers = sprite.layers.copy()
    shade = layers[..., 1] + amount * (layers[..., 1] - cv2.GaussianBlur(layers[..., 1], (0, 0), 1.2))
    layers[..., 1] = (gain * shade / np.abs(shade).max()).clip(-1, 1)
    return Sprite(layers, sprite.box)
