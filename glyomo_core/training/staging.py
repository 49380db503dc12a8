"""Pastes targets and decoys into the frames of a crop, where they make a fair lesson."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from glyomo_core.geometry import Box, Image, Point
from glyomo_core.synthetic.sprites import Sprite, paste
from glyomo_core.training.actors import (
    POSES,
    Actor,
    Shares,
    log_uniform,
)
from glyomo_core.training.decoys import Decoy


@dataclass(frozen=True)
class Truth:
    box: Box
    shares: Shares
    tight: bool = True
    ignored: bool = False
    trail: tuple[Point, ...] = ()
    """Its centre in each frame of the crop, if that is known."""


def busyness(image: Image, x: float, y: float, reach: float) -> float:
    """The deviation of the grey levels around a point."""
    patch = image[max(0, int(y - reach)) : int(y + reach) + 1, max(0, int(x - reach)) : int(x + reach) + 1]
    return float(cv2.meanStdDev(patch)[1][0, 0])


def _is_cluttered(image: Image, x: float, y: float) -> bool:
    """Whether a point lies among fine detail, such as ground and trees have and sky has not."""
    patch = image[max(0, int(y) - 16) : int(y) + 17, max(0, int(x) - 16) : int(x) + 17].astype(np.float32)
    detail = np.abs(cv2.blur(patch, (3, 3)) - cv2.blur(patch, (9, 9)))
    return bool((detail > 1.2).mean() > 0.35)


def plant(rng: np.random.Generator, stack: Image, thing: Decoy, truths: list[Truth]) -> None:
    """Paste a decoy, at rest but for the alignment's error."""
    place = rng.uniform(0, stack.shape[1], 2)
    x, y = place
    covers = any(truth.box.grown(thing.sprite.box.size / 3).contains((x, y)) for truth in truths)
    if not covers and (not thing.grounded or _is_cluttered(stack[0], x, y)):
        for frame, (x, y) in zip(stack, rng.normal(place, 0.3 * rng.random(), (len(stack), 2)), strict=True):
            paste(frame, thing.sprite, (x, y), thing.contrast)


def flock(rng: np.random.Generator, stack: Image, actor: Actor, ages: tuple[int, ...], truths: list[Truth]) -> None:
    """Paste a crowd of one bird, all going much the same way."""
    middle, spread = rng.uniform(20, stack.shape[1] - 20, 2), rng.uniform(11, 30)
    contrast = math.copysign(log_uniform(rng, 25, 110), 128 - float(stack[0, int(middle[1]), int(middle[0])]))
    for x, y in rng.normal(middle, (spread, 0.6 * spread), (round(log_uniform(rng, 9, 40)), 2)):
        if any(other.box.grown(4).contains((x, y)) for other in truths):
            continue
        zoom, pace, beat = rng.uniform(0.75, 1.2), complex(*rng.normal((1, 0), 0.12)), rng.integers(POSES)
        boxes = []
        for frame, age in zip(stack, ages, strict=True):
            place, sprite = complex(x, y) + pace * actor.offsets[age], actor.sprites[(age + beat) % POSES]
            boxes.append(paste(frame, sprite, (place.real, place.imag), contrast, (zoom, zoom)))
        truths.append(Truth(boxes[0], actor.shares, trail=tuple(box.centre for box in boxes)))


def fly(
    rng: np.random.Generator, stack: Image, actor: Actor, ages: tuple[int, ...], others: list[Truth], noise: float
) -> Truth | None:
    """Paste the actor along its path, unless it would be hidden there."""
    x, y = rng.uniform(2, stack.shape[1] - 2, 2)
    size = actor.sprites[0].box.size
    # Any class may be far away, or size alone would name it.
    zoom = log_uniform(rng, min(0.85, max(0.25, 3.5 / size)) if rng.random() < 0.5 else 0.85, 1.2)
    size *= zoom
    if any(other.box.grown(size / 2 + 3).contains((x, y)) for other in others):
        return None
    mirror = 1 if rng.random() < 0.5 else -1
    offsets = [complex(offset.real * mirror, offset.imag) * zoom for offset in actor.offsets]
    clutter = busyness(stack[0], x, y, size / 2 + 5)
    # What moves shows against clutter that would hide it at rest.
    least = max(
        10, noise * (5 if size < 8 or noise < 4 else 3.5), clutter * (rng.uniform(1, 2) if any(ages[:2]) else 2)
    )
    contrast = math.copysign(max(abs(actor.contrast) * log_uniform(rng, 0.35, 1.4), least), actor.contrast)
    level = float(stack[0, int(y), int(x)])
    if not 0 <= level + 0.6 * contrast <= 255 or rng.random() < 0.06:
        contrast = math.copysign(contrast, 128 - level)
    # At rest, a speck cannot be told from a hot pixel, nor a small thing among clutter from the clutter.
    busy = size < 18 and (clutter > abs(contrast) / 6 or _is_cluttered(stack[0], x, y))
    camouflaged = size < 3.5 or busy or abs(contrast) < 2 * clutter
    if camouflaged and not any(ages[:2]):
        return None
    if rng.random() < 0.15 or (camouflaged and abs(offsets[1]) < 1.5):
        push = cmath.rect(log_uniform(rng, 1.5, 15), rng.uniform(0, 2 * math.pi))
        offsets = [offset - step * push for step, offset in enumerate(offsets)]
    flicker = 0.25 * (rng.random() < 0.25)  # a video codec spends few bits on a small thing
    boxes = []
    for frame, age in zip(stack, ages, strict=True):
        place, strength = complex(x, y) + offsets[age], contrast * math.exp(rng.normal(0, flicker))
        sprite = _softened(actor.sprites[age], zoom)
        boxes.append(paste(frame, sprite, (place.real, place.imag), strength, (zoom * mirror, zoom)))
    box = Box.around(boxes[0].centre, max(2.0, boxes[0].w), max(2.0, boxes[0].h))
    return Truth(box, actor.shares, trail=tuple(box.centre for box in boxes))


def _softened(sprite: Sprite, zoom: float) -> Sprite:
    """So that, once shrunk, it is no sharper than a lens would leave it."""
    if zoom > 0.8:
        return sprite
    sigma = 0.5 * math.sqrt(1 / zoom**2 - 1)
    pad = math.ceil(sigma)
    padded = cv2.copyMakeBorder(sprite.layers, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
    layers: Image = cv2.GaussianBlur(padded, (0, 0), sigma)
    layers[..., 1] /= np.abs(layers[..., 1]).max()
    return Sprite(layers, replace(sprite.box, x=sprite.box.x + pad, y=sprite.box.y + pad))
