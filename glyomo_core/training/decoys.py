"""Things that look like targets and are not: wisps of cloud, lights and stones on the ground, hot pixels,
dust, and whatever sits on a mast or a twig.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from glyomo_core.geometry import Box, Image
from glyomo_core.synthetic.landscape import fractal_noise
from glyomo_core.synthetic.sprites import Sprite
from glyomo_core.training.actors import log_uniform


@dataclass(frozen=True)
class Decoy:
    sprite: Sprite
    contrast: float
    grounded: bool = False
    """Against the sky it would pass for a hovering target, so it belongs only among clutter."""


def decoy(rng: np.random.Generator) -> Decoy:
    lot, sign = rng.random(), 1 if rng.random() < 0.65 else -1
    if lot < 0.05:
        return Decoy(_sprite(_dust(rng)), -log_uniform(rng, 8, 55))
    if lot < 0.33:
        wisp = _blot(rng, log_uniform(rng, 17, 80), softness=1.0)
        return Decoy(_sprite(wisp), sign * log_uniform(rng, 8, 70))
    if lot > 0.85:
        return Decoy(_sprite(_fixture(rng)), -sign * log_uniform(rng, 20, 130))
    if lot < 0.45:
        pixels = np.pad(np.ones(rng.choice([1, 1, 2], 2), np.float32), 2)
        return Decoy(_sprite(cv2.GaussianBlur(pixels, (3, 3), rng.uniform(0.1, 0.6))), sign * log_uniform(rng, 8, 220))
    spot = _blot(rng, log_uniform(rng, 2.5, 16), softness=rng.uniform(0.3, 1))
    return Decoy(_sprite(spot), sign * log_uniform(rng, 15, 170), grounded=True)


def _blot(rng: np.random.Generator, size_px: float, softness: float) -> Image:
    """A ragged oval."""
    side = math.ceil(1.8 * size_px) + 6
    y, x = (np.mgrid[:side, :side] - (side - 1) / 2) / (size_px / 2)
    turned = (x + 1j * y) * np.exp(1j * rng.normal(0, 0.7))
    radius = np.hypot(turned.real, turned.imag * rng.uniform(1, 2.5))
    ragged = fractal_noise(rng, side, side, max(2.0, size_px / 2), rng.uniform(0.45, 0.75)) * rng.uniform(0.1, 0.5)
    density = (np.exp(-(radius**2)) * (1 + ragged) - 0.08).clip(0, None)
    blot = (density / (softness * density.max() + 1e-6)).clip(0, 1).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(blot, (0, 0), 0.7))


def _dust(rng: np.random.Generator) -> Image:
    """A round shadow, further out of focus than any target."""
    radius, blur = log_uniform(rng, 2, 12), rng.uniform(1.3, 3)
    reach = math.ceil(radius + 3 * blur)
    disc = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) <= radius
    return np.asarray(cv2.GaussianBlur(disc.astype(np.float32), (0, 0), blur))


def _fixture(rng: np.random.Generator) -> Image:
    """A knot of rods and knobs, held by a pole, a twig or a wire. Only that tells it from a hovering drone."""
    side, fine = 96, 2
    canvas, middle, size = (
        np.zeros((side * fine, side * fine), np.uint8),
        complex(side, side) / 2,
        log_uniform(rng, 3, 20),
    )

    def rod(start: complex, end: complex, thickness: float, shade: float) -> None:
        ends = [(round(fine * point.real), round(fine * point.imag)) for point in (start, end)]
        cv2.line(canvas, ends[0], ends[1], (255 * shade,), max(1, round(fine * thickness)))

    way = np.exp(1j * (rng.normal(math.pi / 2, 0.05) if rng.random() < 0.6 else rng.uniform(0, math.tau)))
    rod(
        middle - way * side * (rng.random() < 0.2),
        middle + way * side,
        rng.uniform(0.8, 1 + size / 6),
        rng.uniform(0.4, 1),
    )
    for _ in range(rng.integers(1, 7)):
        start = middle + complex(*rng.normal(0, size / 5, 2))
        reach = size * rng.uniform(0, 0.5) * (1 if rng.random() < 0.6 else np.exp(1j * rng.uniform(0, math.tau)))
        rod(start - reach, start + reach, rng.uniform(1, 1.5 + size / 4), rng.uniform(0.5, 1))
    shade = cv2.GaussianBlur(
        cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255), (0, 0), 0.6
    )
    # The support fades out, or its end would be one more thing to find.
    y, x = np.mgrid[:side, :side] - side / 2
    return np.asarray(shade * ((side / 2 - np.hypot(x, y)) / 14).clip(0, 1), np.float32)


def _sprite(shade: Image) -> Sprite:
    shade = shade / (shade.max() + 1e-6)
    return Sprite(np.dstack([shade, shade]), Box(0, 0, shade.shape[1], shade.shape[0]))
