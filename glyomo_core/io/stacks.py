"""Image files with a page a frame, as thermal and scientific cameras export a recording."""

from __future__ import annotations

import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from glyomo_core.errors import InputError
from glyomo_core.geometry import Image
from glyomo_core.grey import check_sides, without_temperatures
from glyomo_core.io.frame import Frame, readable

PAGED = (".tif", ".tiff", ".webp", ".png")

_SUBFILE_TYPE, _BITS, _DESCRIPTION = 254, 258, 270  # TIFF's tags
_PREVIEW_OR_MASK = 0b101

# Damaged bytes make Pillow raise nearly anything, hence the broad handlers in this module.


def is_stack(path: Path) -> bool:
    """A second page of another size is a photograph's preview."""
    if path.suffix.lower() not in PAGED:
        return False
    sizes = []
    with suppress(Exception), _surveyed(path) as file:
        if file.format != "TIFF" or _promised_pages(file) > 1:
            return getattr(file, "is_animated", False) or _promised_pages(file) > 1
        try:
            sizes += [file.size for _ in itertools.islice(_pages(file), 2)]
        except Exception:  # it is cut short in its second page
            return True
    return len(sizes) == 2 and sizes[0] == sizes[1]


class Stack:
    def __init__(self, path: Path, fps: float) -> None:
        self._path, self.fps, self._whole = path, fps, False
        self._pages: list[int] = []
        with suppress(Exception), _surveyed(path) as file:
            promised = _promised_pages(file)
            self._pages.extend(_pages(file))
            self._whole = len(self._pages) >= promised
        self.frame_count = len(self._pages) if self._whole else None

    def frames(self, every: int = 1) -> Iterator[Frame]:
        with PIL.Image.open(self._path) as file:

            def decode(index: int, page: int) -> Frame:
                return Frame(index, index / self.fps, without_temperatures(_read_page(file, page)))

            yield from readable(str(self._path), self._pages, every, decode)
        if not self._whole:
            raise InputError(f"{self._path}: the file or its list of pages is cut short after {len(self._pages)} pages")


@contextmanager
def _surveyed(path: Path) -> Iterator[PIL.Image.Image]:
    """Of a page whose list of tags is cut short, Pillow would only warn."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with PIL.Image.open(path) as file:
            warnings.filterwarnings("error", "Corrupt EXIF data|Truncated File Read")
            yield file


def _tag(file: PIL.Image.Image, number: int) -> object:
    return getattr(file, "tag_v2", {}).get(number)


def _promised_pages(file: PIL.Image.Image) -> int:
    """ImageJ lists only the first page of a stack over 4 GB."""
    promise = re.match(r"ImageJ=.*?\bimages=(\d+)", str(_tag(file, _DESCRIPTION)), re.DOTALL)
    return int(promise[1]) if promise else 0


def _pages(file: PIL.Image.Image) -> Iterator[int]:
    for page in itertools.count():
        try:
            file.seek(page)
        except EOFError:
            return
        if not (isinstance(kind := _tag(file, _SUBFILE_TYPE), int) and kind & _PREVIEW_OR_MASK):
            yield page


def _read_page(file: PIL.Image.Image, page: int) -> Image:
    try:
        file.seek(page)
        check_sides(file.height, file.width)
        if _tag(file, _BITS) in ((16,) * 3, (16,) * 4):
            raise InputError("pages in 16-bit colour cannot be read; export them in grey, or as a file each")
        if file.mode.startswith(("I", "F")) or file.mode == "L":
            image = np.array(file)
            return image.astype(image.dtype.newbyteorder("="), copy=False)
        return cv2.cvtColor(np.asarray(file.convert("RGB")), cv2.COLOR_RGB2BGR)
    except InputError:
        raise
    except Exception as error:
        raise InputError("the page is cut short or damaged") from error
