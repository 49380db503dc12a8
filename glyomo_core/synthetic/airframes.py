"""Multirotors, fixed wings, airliners and birds as a few rods and plates in space, rendered to sprites.

Body axes: x forward, y to the side, z up.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from glyomo_core.geometry import Box, Image
from glyomo_core.synthetic.sprites import Sprite

_MARGIN_PX = 3


@dataclass(frozen=True)
class Part:
    """A rod through two points or a plate through more."""

    points: ArrayLike
    thickness: float
    shade: float = 1.0
    opacity: float = 1.0


Airframe = Callable[[float], list[Part]]
"""The parts at a time in seconds."""

Builder = Callable[[np.random.Generator], Airframe]


@dataclass(frozen=True)
class Attitude:
    heading_rad: float
    pitch_rad: float = 0.0
    roll_rad: float = 0.0
    elevation_rad: float = 0.2
    """How steeply the camera looks up at it."""


def multirotor(rng: np.random.Generator) -> Airframe:
    arms, arm = rng.choice([4, 4, 4, 6, 8]), rng.uniform(0.03, 0.08)
    disc, blur = rng.uniform(0.3, 0.5) * (4 / arms) ** 0.7, rng.uniform(0.05, 0.45)
    length, motor, shade = rng.uniform(0.05, 0.4), rng.uniform(0.08, 0.2), rng.uniform(0.5, 1)
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 10, endpoint=False))
    rotors, frame = [], []
    for tip in 0.8 * np.exp(2j * np.pi * (np.arange(arms) + 0.5) / arms):
        x, y = tip.real, tip.imag
        rotors.append(Part([(z.real, z.imag, motor) for z in tip + disc * ring], 0.02, opacity=blur))
        frame += [Part([(0, 0, 0), (x, y, 0)], arm, shade), Part([(x, y, -motor), (x, y, motor)], 0.12)]
    if rng.random() < 0.6:
        drop = rng.uniform(0.3, 0.65)
        frame += [Part([(x / 2, y / 2, 0), (x, y, -drop)], 0.04, shade) for x in (-0.3, 0.3) for y in (-0.35, 0.35)]
    if rng.random() < 0.6:
        frame.append(Part([(0.1, 0, -0.2), (0.1, 0, -0.32)], rng.uniform(0.15, 0.28), rng.uniform(-0.5, 1)))
    body = Part([(-length, 0, 0), (length, 0, 0)], rng.uniform(0.25, 0.45), rng.uniform(0.6, 1))
    return lambda _: [*rotors, *frame, body]


def fixed_wing(rng: np.random.Generator) -> Airframe:
    chord, sweep, shade = rng.uniform(0.2, 0.4), rng.uniform(0, 0.25), rng.uniform(0.5, 1)
    tail = -rng.uniform(0.6, 1.0)
    flying_wing = rng.random() < 0.3
    if flying_wing:
        chord, sweep, tail = 0.7, rng.uniform(0.4, 0.7), -0.4
    parts = [Part([(0.45, 0, 0), (tail / 3, 0, 0)], rng.uniform(0.1, 0.18)), Part([(0, 0, 0), (tail, 0, 0)], 0.06)]
    for side in (-1, 1):
        wing = [(0.3, 0, 0), (0.3 - sweep, side, 0.06), (0.12 - sweep, side, 0.06), (0.3 - chord, 0, 0)]
        parts.append(Part(wing, 0.035, shade))
        if not flying_wing:
            parts.append(Part([(tail + 0.2, 0, 0), (tail, 0.3 * side, 0), (tail, 0, 0)], 0.03, shade))
    parts.append(Part([(tail + 0.22, 0, 0), (tail, 0, 0.25), (tail, 0, 0)], 0.03))
    return lambda _: parts


def airliner(rng: np.random.Generator) -> Airframe:
    nose, girth, shade = rng.uniform(0.8, 1.1), rng.uniform(0.17, 0.42), rng.uniform(-0.4, 1)
    sweep, fin = rng.uniform(0.1, 0.55), rng.uniform(0.35, 0.8)
    parts = [Part([(0.1 - nose, 0, 0), (0.45 - nose, 0, 0), (-nose, 0, fin)], girth / 2, min(1, rng.uniform(-0.3, 2)))]
    for side in (-1, 1):
        parts.append(Part([(0.3, 0, 0), (0.15 - sweep, side, 0.08), (-0.15, 0, 0)], 0.03, shade))
        parts.append(Part([(0.25 - nose, 0, 0), (-nose, 0.35 * side, 0.03), (0.05 - nose, 0, 0)], 0.02, shade))
        parts.append(Part([(0.35, 0.33 * side, -0.1), (0.1, 0.33 * side, -0.1)], 0.12, shade))
    parts.append(Part([(nose, 0, 0), (0.15 - nose, 0, 0)], girth))
    return lambda _: parts


def bird(rng: np.random.Generator) -> Airframe:
    beat_hz, phase, chord = rng.uniform(2.5, 8), rng.uniform(0, 2 * np.pi), rng.uniform(0.22, 0.45)
    stroke = rng.uniform(0.5, 1.0) if rng.random() < 0.8 else 0.1
    sweep, shade = rng.uniform(0.05, 0.4), rng.uniform(0.6, 1)
    body = [
        Part([(0.2, 0, 0), (-0.2, 0, 0)], rng.uniform(0.16, 0.26)),
        Part([(0, 0, 0), (rng.uniform(0.3, 0.5), 0, 0.02)], 0.11),
        Part([(-0.2, 0, 0), (-0.55, 0.1, 0), (-0.55, -0.1, 0)], 0.04),
    ]

    def parts(time: float) -> list[Part]:
        beat = 2 * math.pi * beat_hz * time + phase
        inner, outer = 0.2 + stroke * math.sin(beat), -0.1 + 1.2 * stroke * math.sin(beat - 0.7)
        y, z = 0.45 * math.cos(inner), 0.45 * math.sin(inner)
        tip_y, tip_z = y + 0.55 * math.cos(outer), z + 0.55 * math.sin(outer)
        wings = []
        for side in (-1, 1):
            front, back = (0.22, side * y, z), (0.22 - chord, side * y, z)
            wings.append(Part([(0.15, 0, 0), front, back, (0.15 - chord, 0, 0)], 0.04, shade))
            wings.append(Part([front, (-sweep, side * tip_y, tip_z), back], 0.03, shade))
        return wings + body

    return parts


def speck(rng: np.random.Generator) -> Airframe:
    """Too far away to have a shape."""
    length = rng.uniform(0, 0.6)
    return lambda _: [Part([(-length, 0, 0), (length, 0, 0)], 2 - 2 * length)]


def render(parts: list[Part], attitude: Attitude, span_px: float, blur_px: float = 0.6) -> Sprite:
    """The sprite of an airframe whose span, seen square on, is about `span_px`. Its strongest shade is 1."""
    fine = max(2, min(8, round(96 / span_px)))
    side = math.ceil(1.4 * span_px) + 2 * _MARGIN_PX
    angles = (attitude.roll_rad, attitude.pitch_rad, attitude.heading_rad)
    up = attitude.elevation_rad
    view = np.array([[1, 0, 0], [0, math.sin(up), -math.cos(up)]]) @ Rotation.from_euler("xyz", angles).as_matrix()
    unit = fine * span_px / 2
    canvas = np.zeros((side * fine, side * fine, 2), np.float32)
    for part in parts:
        points = np.rint(np.asarray(part.points) @ view.T * unit + side * fine / 2).astype(np.int32)
        ink = (part.opacity, part.opacity * part.shade)
        cv2.fillPoly(canvas, [points], ink)
        cv2.polylines(canvas, [points], True, ink, max(1, round(part.thickness * unit)))
    x, y, w, h = cv2.boundingRect((canvas[..., 0] > 0.3).astype(np.uint8))
    layers: Image = cv2.GaussianBlur(cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA), (0, 0), blur_px)
    layers[..., 1] /= np.abs(layers[..., 1]).max()
    box = Box(x / fine, y / fine, w / fine, h / fine)
    return Sprite(layers, Box.around(box.centre, max(2.0, box.w), max(2.0, box.h)))
