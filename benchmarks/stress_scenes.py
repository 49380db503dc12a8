"""Seeded synthetic 1080p scenes: targets pasted over still backgrounds from real clips, with noise and H.264."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from glyomo_core.geometry import Box, Image
from glyomo_core.io.footage import open_footage
from glyomo_core.io.labels import read_truth
from glyomo_core.synthetic import airframes
from glyomo_core.synthetic.sprites import Sprite, paste
from glyomo_core.training.cutouts import measure

WIDTH, HEIGHT, FPS = 1920, 1080, 30
_NOISE, _CRF = 3.0, 23
_MIDDLE = complex(WIDTH, HEIGHT) / 2


@dataclass(frozen=True)
class Mover:
    sprite: Callable[[int], Sprite]
    place: Callable[[int], complex]
    """In the picture, by frame."""
    contrast: float
    first_frame: int = 0


@dataclass(frozen=True)
class Stage:
    background: Image
    """Mirrored without end."""
    pan: complex
    """Pixels a frame."""
    frames: int
    movers: list[Mover]


def build(kind: str, seed: int, footage: Path) -> Stage:
    """`footage` is a folder of labelled visible clips of drones."""
    rng = np.random.default_rng((seed, *kind.encode()))
    background = _background(_pick(rng, footage))
    pan = _heading(rng, 0.1) * (20 if kind in ("speck", "empty") else rng.uniform(0, 4))
    if kind == "speck":
        square = Sprite(
            np.pad(np.ones((3, 3, 2), np.float32) * np.float32([0, 1]), [(2, 2), (2, 2), (0, 0)]), Box(2, 2, 3, 3)
        )
        middle = complex(WIDTH / 2, rng.uniform(250, HEIGHT - 250))
        own = cmath.rect(rng.uniform(2, 5), rng.uniform(0, math.tau))
        return Stage(
            background, pan, 60, [Mover(lambda _: square, _line(middle, own - pan, 30), rng.choice([-30, 30]))]
        )
    if kind == "real":
        # The ground's lower edge is mirrored there, so this band has no sky.
        middle = complex(rng.uniform(500, WIDTH - 500), len(background) + rng.uniform(-70, 70))
        sprites, contrast = _real_drone(rng, footage)
        path = _line(middle, _heading(rng, 0.1) * rng.uniform(1.5, 4) - pan.real, 45)
        return Stage(background, pan.real, 90, [Mover(sprites.__getitem__, path, contrast)])
    if kind == "wing":
        span = 4 * 10 ** rng.random()
        velocity = _heading(rng, 0.25) * max(2, span * rng.uniform(0.1, 0.25))
        wing = _rendered(
            rng, airframes.fixed_wing, lambda _: span, _line(_anywhere(rng, 1), velocity - pan, 45), velocity
        )
        return Stage(background, pan, 90, [wing])
    if kind == "second":
        left, right = (complex(x, rng.uniform(150, HEIGHT - 150)) for x in (400, 1550))
        first, second = (_drone(rng, _line(at, _heading(rng, 0.5) * 3 - pan, 25)) for at in (left, right))
        return Stage(background, pan, 50, [first, Mover(second.sprite, second.place, second.contrast, 25)])
    if kind == "five":
        crossing, turn = _anywhere(rng, 0.5), rng.uniform(0, math.tau)
        velocities = [cmath.rect(rng.uniform(2, 4), turn + math.tau * i / 5) - pan for i in range(5)]
        return Stage(
            background, pan, 60, [_drone(rng, _line(crossing, v, 35 + rng.uniform(-2, 2))) for v in velocities]
        )
    if kind == "growing":
        velocity = _heading(rng, 0.3) * 2
        path = _line(_anywhere(rng, 0.3), velocity - pan, 45)
        return Stage(background, pan, 90, [_rendered(rng, airframes.multirotor, lambda i: 4 * 75 ** (i / 89), path)])
    return Stage(background, pan, 45, [])


def write(stage: Stage, seed: int, video: Path) -> None:
    """The video, and its labels beside it."""
    rows = ["frame,x,y,w,h,class,track_id"]
    with av.open(video, "w") as container:
        options = {"crf": str(_CRF), "preset": "veryfast"}
        stream = container.add_stream("libx264", FPS, options, width=WIDTH, height=HEIGHT)
        for index, (image, boxes) in enumerate(_frames(stage, np.random.default_rng(seed))):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray")))
            rows += [f"{index},{b.x:.2f},{b.y:.2f},{b.w:.2f},{b.h:.2f},drone,{number}" for number, b in boxes.items()]
        container.mux(stream.encode())
    video.with_suffix(".csv").write_text("\n".join(rows) + "\n")


def _frames(stage: Stage, rng: np.random.Generator) -> Iterator[tuple[Image, dict[int, Box]]]:
    noise = rng.standard_normal((HEIGHT + 256, WIDTH + 256), np.float32)
    for index in range(stage.frames):
        shift = stage.pan * index
        view = np.array([[1, 0, -shift.real], [0, 1, -shift.imag]])
        image = cv2.warpAffine(stage.background, view, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        boxes = {}
        for number, mover in enumerate(stage.movers):
            at = mover.place(index)
            if index >= mover.first_frame and Box(1, 1, WIDTH - 2, HEIGHT - 2).contains((at.real, at.imag)):
                # Nothing is darker than black: among dark trees a dark target is drawn light.
                level = float(cv2.getRectSubPix(image, (31, 31), (at.real, at.imag)).mean())
                contrast = mover.contrast if 0 <= level + 0.6 * mover.contrast <= 255 else -mover.contrast
                boxes[number] = paste(image, mover.sprite(index), (at.real, at.imag), contrast)
        y, x = rng.integers(256, size=2)
        yield cv2.addWeighted(image, 1, noise[y : y + HEIGHT, x : x + WIDTH], _NOISE, 0, dtype=cv2.CV_8U), boxes


def _pick(rng: np.random.Generator, footage: Path) -> Path:
    videos = sorted(footage.glob("*.mp4"))
    return videos[rng.integers(len(videos))]


def _labelled(video: Path) -> Iterator[tuple[Image, list]]:
    footage = open_footage(video)
    truth = read_truth(video.with_suffix(".csv"), footage, video.stem)
    return ((cv2.cvtColor(f.image, cv2.COLOR_BGR2GRAY), truth.of(f.index) or []) for f in footage.frames())


@cache
def _background(video: Path) -> Image:
    """A first frame, with its targets painted out."""
    image, labels = next(_labelled(video))
    mask = np.zeros_like(image)
    for box in (label.box.grown(2) for label in labels):
        cv2.rectangle(mask, (int(box.x), int(box.y), int(box.w), int(box.h)), (255,), cv2.FILLED)
    return cv2.inpaint(image, mask, 5, cv2.INPAINT_TELEA)


def _real_drone(rng: np.random.Generator, footage: Path) -> tuple[list[Sprite], float]:
    """The cut-outs of 90 frames running, and their contrast."""
    while True:
        run = []
        for image, labels in _labelled(_pick(rng, footage)):
            target = measure(image, labels[0]) if labels else None
            run = (
                [*run, target]
                if target and target.sprite and (not run or target.contrast * run[0].contrast > 0)
                else []
            )
            if len(run) == 90:
                return [target.sprite for target in run], float(np.median([target.contrast for target in run]))


def _heading(rng: np.random.Generator, spread_rad: float) -> complex:
    return cmath.rect(rng.choice([-1, 1]), rng.normal(0, spread_rad))


def _anywhere(rng: np.random.Generator, spread: float) -> complex:
    return _MIDDLE + spread * complex(rng.uniform(-400, 400), rng.uniform(-380, 380))


def _line(middle: complex, velocity: complex, middle_frame: float) -> Callable[[int], complex]:
    return lambda index: middle + velocity * (index - middle_frame)


def _drone(rng: np.random.Generator, place: Callable[[int], complex]) -> Mover:
    span = rng.uniform(8, 24)
    return _rendered(rng, airframes.multirotor, lambda _: span, place)


def _rendered(
    rng: np.random.Generator,
    builder: airframes.Builder,
    span_px: Callable[[int], float],
    place: Callable[[int], complex],
    velocity: complex = 1,
) -> Mover:
    airframe, heading = builder(rng), math.pi * (velocity.real < 0) + rng.normal(0, 0.5)
    attitude = airframes.Attitude(heading, rng.normal(0, 0.1), rng.normal(0, 0.2), rng.uniform(0.1, 0.6))
    contrast = rng.uniform(45, 90) * (-1 if rng.random() < 0.7 else 1)
    return Mover(lambda index: airframes.render(airframe(index / FPS), attitude, span_px(index)), place, contrast)
