"""What cameras do to a picture, from blur to burnt-in text. `stack` is (frames, H, W) uint8."""

from __future__ import annotations

import string

import cv2
import numpy as np

from glyomo_core.geometry import Image
from glyomo_core.training.actors import log_uniform

_LEVELS = np.arange(256) / 255
_GLYPHS = np.array(list(string.digits * 3 + string.ascii_letters + ":.-/" * 3))
_NOISE = np.random.default_rng(0).standard_normal((1280, 512), np.float32)


def expose(rng: np.random.Generator, stack: Image) -> None:
    """One tone curve for all frames, with a little drift between them. Some are inverted, as black-hot is."""
    darkest, lightest = (int(level) for level in cv2.minMaxLoc(stack[0])[:2])
    curve = _LEVELS ** log_uniform(rng, 0.7, 1.4) * log_uniform(rng, 0.65, 1.4)
    # Nothing is pushed out of range, or a target could vanish and leave its label.
    curve /= max(1.0, curve[lightest] - curve[darkest])
    shift = _LEVELS[darkest] - curve[darkest] + rng.normal(0, 0.13)
    curve += min(max(shift, -curve[darkest]), 1 - curve[lightest])
    if rng.random() < 0.08:
        curve = 1 - curve
    drift = rng.normal(0, 0.02) if rng.random() < 0.4 else 0.0
    for age, frame in enumerate(stack):
        cv2.LUT(frame, (curve * 255 * (1 + age * drift) + 0.5).clip(0, 255).astype(np.uint8), frame)


def burn_in(rng: np.random.Generator, stack: Image) -> None:
    """Text or a reticle. It is fixed to the sensor, so it moves between frames that are aligned to the scene."""
    side = stack.shape[1]
    place = rng.integers((-30, 10), side - 10)
    pan = rng.normal(0, log_uniform(rng, 0.5, 15), 2) * (rng.random() < 0.7)
    ink = int(rng.choice([0, 255, 255, 220]))
    text = "".join(rng.choice(_GLYPHS, rng.integers(3, 12))) if rng.random() < 0.6 else ""
    font, size, weight = int(rng.integers(5)), rng.uniform(0.35, 0.9), int(rng.integers(1, 3))
    across, down = (int(n) for n in rng.integers(20, 90, 2) * rng.choice([-1, 1], 2))
    marker = (int(rng.integers(2)), int(rng.integers(10, 50))) if rng.random() < 0.5 else None  # a + or an x
    for frame, age in zip(stack, (0, 1, 3), strict=False):
        x, y = (int(n) for n in place + age * pan)
        if text:
            cv2.putText(frame, text, (x, y), font, size, (ink,), weight, cv2.LINE_AA)
        elif marker:
            cv2.drawMarker(frame, (x, y), (ink,), *marker, weight)
        else:
            cv2.polylines(frame, [np.array([(x + across, y), (x, y), (x, y + down)])], False, (ink,), weight)


def sway(rng: np.random.Generator, stack: Image) -> None:
    """Wind, heat haze and parallax: each part of an earlier frame is off by its own small amount."""
    side = stack.shape[1]
    field = rng.normal(0, log_uniform(rng, 0.2, 1.5), (*rng.integers(3, 9, 2), 2)).astype(np.float32)
    places = np.dstack(np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2))
    for frame in stack[1:]:
        xs, ys = cv2.split(places + cv2.resize(field, (side, side)) * np.float32(rng.normal(1, 0.7)))
        frame[:] = cv2.remap(frame, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def soften(rng: np.random.Generator, stack: Image) -> None:
    """Frames differ in sharpness, by a shake, by the codec or by their alignment."""
    for frame in stack:
        if rng.random() < 0.5:
            frame[:] = cv2.GaussianBlur(frame, (5, 5), rng.uniform(0.3, 1.0), sigmaY=rng.uniform(0.3, 0.7))


def add_noise(rng: np.random.Generator, stack: Image, sigma: float) -> None:
    tall = stack.reshape(-1, stack.shape[2])
    row, column = rng.integers(np.subtract(_NOISE.shape, tall.shape))
    noise = _NOISE[row : row + tall.shape[0], column : column + tall.shape[1]]
    if rng.random() < 0.4:
        noise = cv2.GaussianBlur(noise, (3, 3), 0.7) * 1.8
    tall[:] = cv2.addWeighted(tall, 1, noise, sigma, 0, dtype=cv2.CV_8U)


def compress(rng: np.random.Generator, stack: Image) -> None:
    tall = stack.reshape(-1, stack.shape[2])
    _, data = cv2.imencode(".jpg", tall, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 92))))
    tall[:] = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
