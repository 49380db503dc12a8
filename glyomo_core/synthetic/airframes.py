"""Multirotors, fixed wings, airliners, birds, cars and people as a few rods and plates in space, rendered to sprites.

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
    light: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Towards the sun, in the camera's right, down and forward. Its length is how much of a shade it takes away."""


def multirotor(rng: np.random.Generator) -> Airframe:
    """From a racer of thin rods to a moulded shell on skids."""
    arms, moulded = rng.choice([4, 4, 4, 4, 6, 8]), rng.random() < 0.45
    arm = rng.uniform(0.09, 0.19) * 4 / arms if moulded else rng.uniform(0.03, 0.09)
    disc, blur = rng.uniform(0.3, 0.5) * (4 / arms) ** 0.7, rng.uniform(0, 0.45)
    length, motor, shade = rng.uniform(0.05, 0.45), rng.uniform(0.05, 0.2), rng.uniform(0.5, 1)
    rise, trim = rng.uniform(-0.03, 0.15), rng.uniform(-0.8, 1) if rng.random() < 0.4 else 1.0
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 10, endpoint=False))
    tips, guarded = 0.8 * np.exp(2j * np.pi * (np.arange(arms) + 0.5) / arms), rng.random() < 0.1
    frame = []
    for tip in tips:
        x, y, rim = tip.real, tip.imag, [(z.real, z.imag, rise + motor) for z in tip + disc * ring]
        frame += [Part(rim, 0.02, opacity=blur), Part([(0, 0, 0), (x, y, rise)], arm, shade)]
        frame += [Part([(0, 0, 0), (x / 2, y / 2, rise / 2)], 1.5 * arm, shade)] * moulded
        frame.append(Part([(x, y, rise - motor), (x, y, rise + motor)], 0.11, trim))
        frame += [Part([rim[i - 1], rim[i]], 0.05, shade) for i in range(len(rim)) if guarded]
    if rng.random() < 0.65:
        drop, leg, stance = rng.uniform(0.3, 0.75), rng.uniform(0.03, 0.08), rng.uniform(0.25, 0.45)
        for y in (-stance, stance):
            for x in (-0.25, 0.25):
                knee = (0.8 * x, 0.85 * y, -drop / 2)
                frame += [Part([(x / 2, y / 2, 0), knee], leg, shade), Part([knee, (x, y, -drop)], leg, shade)]
            frame += [Part([(-0.3, y, -drop), (0.3, y, -drop)], leg, shade)] * moulded
    if rng.random() < 0.55:
        frame.append(Part([(0.1, 0, -0.2), (0.1, 0, -0.32)], rng.uniform(0.15, 0.28), rng.uniform(-0.8, 1)))
    frame.append(Part([(-length, 0, 0), (length, 0, 0)], rng.uniform(0.22, 0.45), rng.uniform(0.6, 1)))
    if rng.random() < 0.65:
        return lambda _: frame
    spins = rng.uniform(200, 900, (arms, 2))  # a fast shutter freezes the blades

    def parts(time: float) -> list[Part]:
        reaches = disc * np.exp(1j * (spins @ (time, 1)))
        ends = (
            [(z.real, z.imag, rise + motor) for z in pair] for pair in zip(tips - reaches, tips + reaches, strict=True)
        )
        return frame + [Part(blade, 0.05, opacity=0.4 + blur) for blade in ends]

    return parts


def fixed_wing(rng: np.random.Generator) -> Airframe:
    """A small unmanned one: a trainer, a pod with one or two booms, a flying wing or a delta."""
    chord, sweep, shade = rng.uniform(0.18, 0.42), rng.uniform(0, 0.2), rng.uniform(0.6, 1)
    tail, tip, nose = -rng.uniform(0.55, 1.05), chord * rng.uniform(0.5, 1), rng.uniform(0.4, 0.7)
    dihedral, vee = rng.uniform(0, 0.12), 0.2 * (rng.random() < 0.25)
    tailless, booms = rng.random() < 0.25, (-0.28, 0.28) if rng.random() < 0.2 else (0,)
    if tailless:
        chord, sweep, tail, tip = rng.uniform(0.6, 1.2), rng.uniform(0.45, 1), -0.4, 0.2
    parts = [Part([(nose, 0, 0), (tail / 3, 0, 0)], rng.uniform(0.09, 0.2))]
    for side in (-1, 1):
        back = (0.3 - sweep - tip, side, dihedral)
        parts.append(Part([(0.3, 0, 0), (0.3 - sweep, side, dihedral), back, (0.3 - chord, 0, 0)], 0.035, shade))
        if tailless:
            parts.append(Part([(0.3 - sweep, side, dihedral), back, (back[0], side, dihedral + 0.18)], 0.03))
        else:
            ends = [(tail + 0.12, 0.33 * side, vee), (tail, 0.33 * side, vee)]
            parts.append(Part([(tail + 0.2, 0, 0), *ends, (tail, 0, 0)], 0.03, shade))
    for y in () if tailless else booms:
        parts.append(Part([(0, y, 0), (tail, y, 0)], 0.06))
        parts.append(Part([(tail + 0.22, y, 0), (tail, y, 0.25 - vee), (tail, y, 0)], 0.03))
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


def car(rng: np.random.Generator) -> Airframe:
    """A car, a van or a lorry, with its shadow."""
    half, waist, roof = rng.uniform(0.3, 0.45), rng.uniform(0.2, 0.35), rng.uniform(0.45, 0.9)
    front, back, glass = rng.uniform(0.2, 0.9), -rng.uniform(0.5, 1), rng.uniform(-0.8, 1)

    def block(x0: float, x1: float, z0: float, z1: float, sides: float) -> list[Part]:
        corners = [(x0, -half), (x1, -half), (x1, half), (x0, half)]
        walls = zip(corners, corners[1:] + corners[:1], strict=True)
        return [
            *(Part([(*a, z0), (*b, z0), (*b, z1), (*a, z1)], 0.02, sides) for a, b in walls),
            Part([(*corner, z1) for corner in corners], 0.04),
        ]

    shadow = Part(
        [(x, y * half, -0.1) for x, y in ((-1, -1), (1, -1), (1, 1.3), (-1, 1.3))], 0.1, rng.uniform(-1, 1), 0.7
    )
    parts = [shadow, *block(-1, 1, 0, waist, rng.uniform(0.4, 1)), *block(back, front, waist, roof, glass)]
    return lambda _: parts


def walker(rng: np.random.Generator) -> Airframe:
    """A person, or a four-legged animal."""
    stride_hz, coat, legs = rng.uniform(0.7, 1.4), rng.uniform(0.3, 1), rng.uniform(-0.5, 1)
    hips = (0.0,) if rng.random() < 0.7 else (-0.5, 0.5)
    trunk = [(0, 0, 0), (0, 0, 0.5)] if len(hips) == 1 else [(-0.5, 0, 0), (0.5, 0, 0)]
    head = (0, 0, 0.85) if len(hips) == 1 else (0.85, 0, rng.uniform(-0.5, 0.4))
    body = [Part(trunk, rng.uniform(0.35, 0.55), coat), Part([trunk[1], head], 0.22, rng.uniform(0, 1))]

    def parts(time: float) -> list[Part]:
        step = 0.3 * math.sin(math.tau * stride_hz * time)
        feet = ((x, side) for x in hips for side in (-1, 1))
        return body + [Part([(x, 0.1 * side, 0), (x + side * step, 0.1 * side, -0.9)], 0.17, legs) for x, side in feet]

    return parts


def render(parts: list[Part], attitude: Attitude, span_px: float, blur_px: float = 0.6) -> Sprite:
    """The sprite of an airframe whose span, seen square on, is about `span_px`. Its strongest shade is 1."""
    fine = max(2, min(8, round(96 / span_px)))
    side = math.ceil(1.4 * span_px) + 2 * _MARGIN_PX
    angles = (attitude.roll_rad, attitude.pitch_rad, attitude.heading_rad)
    sin, cos = math.sin(attitude.elevation_rad), math.cos(attitude.elevation_rad)
    view = np.array([[1, 0, 0], [0, sin, -cos], [0, cos, sin]]) @ Rotation.from_euler("xyz", angles).as_matrix()
    unit, light = fine * span_px / 2, np.array(attitude.light)
    relief = float(np.linalg.norm(light))
    canvas = np.zeros((side * fine, side * fine, 2), np.float32)
    seen = [(part, np.asarray(part.points) @ view.T) for part in parts]
    for part, points in sorted(seen, key=lambda pair: (pair[0].opacity, -pair[1][:, 2].sum() / len(pair[1]))):
        outline, thickness = points[:, :2] * unit + side * fine / 2, part.thickness * unit
        strokes = [(outline, thickness, 1 - relief * _turned_away(points, light) if relief else 1.0)]
        if relief and len(points) == 2:  # a rod is round, so one side of it is lit
            strokes.append((outline + light[:2] / relief * thickness / 4, thickness / 2, 1.0))
        for corners, width, lit in strokes:
            ink, pixels = (part.opacity, part.opacity * part.shade * lit), [np.rint(corners).astype(np.int32)]
            cv2.fillPoly(canvas, pixels, ink)
            cv2.polylines(canvas, pixels, True, ink, max(1, round(width)))
    x, y, w, h = cv2.boundingRect((canvas[..., 0] > 0.3).astype(np.uint8))
    layers: Image = cv2.GaussianBlur(cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA), (0, 0), blur_px)
    layers[..., 1] /= np.abs(layers[..., 1]).max()
    box = Box(x / fine, y / fine, w / fine, h / fine)
    return Sprite(layers, Box.around(box.centre, max(2.0, box.w), max(2.0, box.h)))


def _turned_away(points: Image, light: Image) -> float:
    """From 0 for a plate that faces the light to 1 for one that is edge on, or for a rod."""
    if len(points) < 3:
        return 1.0
    (a, b, c), (d, e, f) = (points[1:3] - points[0]).tolist()
    normal = (b * f - c * e, c * d - a * f, a * e - b * d)
    return float(1 - abs(light @ normal) / (math.hypot(*normal) * math.hypot(*light) + 1e-9))
