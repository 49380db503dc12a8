"""Real birds and aircraft, shipped as cut-outs, for fine-tuning on footage that has none.

Without them, all that looks real in such a run is a drone, and the model unlearns the other classes.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from glyomo_core.training.actors import POSES, Actor
from glyomo_core.training.cutouts import cutout

SHIPPED = Path(__file__).parents[1] / "models/cutouts.npz"

_LEVELS = 31  # of a shade, each side of 0


def write_actors(actors: Sequence[Actor], path: Path) -> None:
    shades = [sprite.layers[..., 1] for actor in actors for sprite in actor.sprites]
    np.savez_compressed(
        path,
        shades=np.concatenate([(shade * _LEVELS).round().astype(np.int8).ravel() for shade in shades]),
        shapes=[shade.shape for shade in shades],
        offsets=np.array([actor.offsets for actor in actors], np.complex64),
        shares=[actor.shares for actor in actors],
        contrasts=np.array([actor.contrast for actor in actors], np.float32),
    )


def read_actors(path: Path = SHIPPED) -> list[Actor]:
    with np.load(path) as stored:
        shapes, rest = stored["shapes"], [stored[name].tolist() for name in ("offsets", "shares", "contrasts")]
        shades = np.split(stored["shades"] / np.float32(_LEVELS), shapes.prod(axis=1).cumsum()[:-1])
    sprites = [cutout(shade.reshape(shape)) for shade, shape in zip(shades, shapes, strict=True)]
    return [
        Actor(sprites[POSES * i : POSES * (i + 1)], offsets, tuple(shares), contrast)
        for i, (offsets, shares, contrast) in enumerate(zip(*rest, strict=True))
    ]
