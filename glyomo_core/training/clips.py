"""Labelled footage, decoded once into a cache from which any frame can be cut at once."""

from __future__ import annotations

import hashlib
import itertools
import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from glyomo_core.errors import InputError
from glyomo_core.frames import Pyramid
from glyomo_core.geometry import IDENTITY, Image, Matrix
from glyomo_core.grey import GreyConverter
from glyomo_core.io.files import blaming_output, partial_path, writing
from glyomo_core.io.frame import Footage
from glyomo_core.io.labels import Label, Truth
from glyomo_core.motion.camera import CameraMotion
from glyomo_core.results import CLASSES

STEP_S = 0.1
"""About the time between kept frames."""
OLDEST = 4
"""A labelled frame is kept with those of this many steps before it."""

_STILLS_S = 0.5  # frames farther apart say nothing of one another
_BURST = 20  # labelled frames that stay together when a clip is thinned to fit the cache


@dataclass(frozen=True)
class Source:
    path: Path
    footage: Footage
    truth: Truth | None
    """None for footage in which nothing flies."""
    reading: str = ""
    """Whatever else decides which frames the path gives, such as a bag's topic."""
    boxes: str | None = None
    """tight or padded, if that is declared."""

    @property
    def is_stills(self) -> bool:
        return self.footage.fps < 1 / _STILLS_S

    @property
    def every(self) -> int:
        return max(1, round(STEP_S * self.footage.fps))


@dataclass(frozen=True)
class Clip:
    """Its mappings are by frame number."""

    path: Path
    frames: dict[int, Image]
    """Grey, mapped from the cache."""
    labels: dict[int, list[Label]]
    """Of the frames that were labelled; the others serve only as their past."""
    steps: dict[int, tuple[int, Matrix]]
    """The frame one step earlier, if it was kept, and the camera's motion to it."""
    classes: tuple[str, ...] = CLASSES
    """Those that were labelled."""
    boxes: str | None = None

    def before(self, index: int, steps: int) -> tuple[int, Matrix]:
        """The frame that many steps earlier, or as near to it as there is one, and the camera's motion to it."""
        backwards = IDENTITY
        for _ in range(steps):
            index, step = self.steps.get(index, (index, IDENTITY))
            backwards = step @ backwards
        return index, backwards


def load_clips(sources: Sequence[Source], cache: Path, most_bytes: float) -> list[Clip]:
    """If they would not fit in `most_bytes`, stretches of each clip are left out, evenly."""
    wanted = [_labelled(source) for source in sources]
    total = sum(
        len(_with_past(source, indices)) * math.prod(next(source.footage.frames()).image.shape[:2])
        for source, indices in zip(sources, wanted, strict=True)
    )
    stride = 1 if total <= most_bytes else math.ceil(total / most_bytes * (1 + OLDEST / _BURST))
    if stride > 1:
        tqdm.write(f"Using 1 in {stride} stretches of the footage: all of it needs a cache of {total / 1e9:.1f} GB")
    # The stretches are counted on from clip to clip, so that many short clips are thinned too.
    bursts = itertools.count()
    thinned = [
        [index for i in range(0, len(own), _BURST) if next(bursts) % stride == 0 for index in own[i : i + _BURST]]
        for own in wanted
    ]
    _allow_open_files(len(sources))
    pairs = tqdm(zip(sources, thinned, strict=True), "decoding", len(sources), unit="clip", disable=None)
    return [_load(source, indices, cache) for source, indices in pairs if indices]


def _allow_open_files(count: int) -> None:
    """Each clip's mapping holds one, and the usual limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 1024), hard))


def _labelled(source: Source) -> list[int]:
    """The labelled frames, at least a step apart."""
    count = source.footage.frame_count or sum(1 for _ in source.footage.frames())
    if source.truth:
        source.truth.check_length(count, count)
    chosen: list[int] = []
    for index in range(count):
        if (not chosen or index >= chosen[-1] + source.every) and (
            not source.truth or source.truth.of(index) is not None
        ):
            chosen.append(index)
    return chosen


def _with_past(source: Source, indices: list[int]) -> set[int]:
    ages = range(1 if source.is_stills else OLDEST + 1)
    return {index - age * source.every for index in indices for age in ages if index >= age * source.every}


def _load(source: Source, indices: list[int], cache: Path) -> Clip:
    wanted = _with_past(source, indices)
    files = sorted(source.path.iterdir()) if source.path.is_dir() else [source.path]
    stats = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    key = hashlib.sha256(repr((source.path.resolve(), source.reading, stats, sorted(wanted))).encode()).hexdigest()[:16]
    pixels, table = cache / f"{key}.grey", cache / f"{key}.npz"
    with blaming_output(cache):
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{key}.lock"):  # runs may share a cache
            try:
                if not (table.exists() and pixels.exists()):
                    _decode(source, wanted, pixels, table)
            finally:
                partial_path(pixels).unlink(missing_ok=True)  # or it would keep a full disk full
    with np.load(table) as stored:
        rows, motions = stored["rows"].tolist(), stored["backwards"]
    ends = np.cumsum([h * w for _, h, w in rows])
    planes = np.split(np.asarray(np.memmap(pixels, np.uint8, "r")), ends[:-1])
    frames = {index: plane.reshape(h, w) for (index, h, w), plane in zip(rows, planes, strict=True)}
    places, steps = {index: place for place, index in enumerate(frames)}, {}
    for index, place in places.items() if not source.is_stills else ():
        earlier = index - source.every
        if earlier in frames and frames[earlier].shape == frames[index].shape:
            steps[index] = earlier, np.linalg.multi_dot([IDENTITY, *motions[places[earlier] + 1 : place + 1]])
    truth = source.truth
    kept = (index for index in indices if index in frames)
    labels = {index: (truth and truth.in_picture(index, frames[index].shape)) or [] for index in kept}
    return Clip(source.path, frames, labels, steps, truth.classes if truth else CLASSES, source.boxes)


def _decode(source: Source, wanted: set[int], pixels: Path, table: Path) -> None:
    converter, camera, backwards = GreyConverter(), CameraMotion(), []
    rows: list[tuple[int, ...]] = []
    with writing(pixels) as partial, partial.open("wb") as file:
        for frame in source.footage.frames(math.gcd(*wanted) or 1):
            if frame.index in wanted:
                grey = converter.convert(frame.image, STEP_S)
                if rows and rows[-1][1:] != grey.shape:
                    camera = CameraMotion()
                backwards.append(np.linalg.inv(camera.estimate(Pyramid(grey))))
                rows.append((frame.index, *grey.shape))
                file.write(grey.tobytes())
        if not rows:
            raise InputError(f"{source.path}: none of its labelled frames can be read")
    with writing(table) as partial, partial.open("wb") as file:
        np.savez(file, rows=rows, backwards=backwards)
