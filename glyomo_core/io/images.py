"""Folders of images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from glyomo_core.errors import InputError
from glyomo_core.geometry import Image
from glyomo_core.io.files import read_bytes
from glyomo_core.io.frame import Frame, readable
from glyomo_core.io.paths import image_files
from glyomo_core.io.pictures import as_frame, decode_picture
from glyomo_core.io.timeline import tell_of_holes

_MOST_MB = 1000
_MOST_COUNTED = 10**7  # a larger number in a name is a time


class ImageFolder:
    """Images in the natural order of their names, numbered by their place in it."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self.files = path, image_files(path)
        if not self.files:
            raise InputError(f"{path}: the folder has no images")
        self.fps, self.frame_count = fps, len(self.files)
        self._stamps = [place / fps for place in _places(self.files)]

    def frames(self, every: int = 1) -> Iterator[Frame]:
        yield from readable(str(self._path), self.files, every, self._frame)
        tell_of_holes(str(self._path), self._stamps)

    def _frame(self, index: int, file: Path) -> Frame:
        return Frame(index, self._stamps[index], read_image(file))


def _places(files: list[Path]) -> list[int]:
    """Each file's place in time, in frames. Where the names count the frames, one that is missing leaves a hole."""
    names = [name for file in files if (name := re.fullmatch(r"(.*?)(\d+)(\D*)", file.stem))]
    if len(names) == len(files) > 2 and len({name.group(1, 3) for name in names}) == 1:
        numbers = np.array([int(name[2]) for name in names], object)
        steps, hundreds = np.diff(numbers), numbers // 100
        is_time = numbers[-1] >= _MOST_COUNTED or (hundreds[0] != hundreds[-1] and all(numbers % 100 < 60))  # HHMMSS
        if not is_time and (step := min(steps)) and not any(steps % step) and np.mean(steps == step) > 0.5:
            return [int(number - numbers[0]) // step for number in numbers]
    return list(range(len(files)))


def read_image(path: Path) -> Image:
    image = decode_picture(np.frombuffer(read_bytes(path, _MOST_MB), np.uint8))
    if image is None:
        raise InputError(f"{path.name}: not an image, or cut short")
    return as_frame(image)
