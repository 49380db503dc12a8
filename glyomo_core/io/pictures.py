"""The bytes of an image file, as a frame."""

from __future__ import annotations

import re

import cv2
import numpy as np

from glyomo_core.geometry import Image
from glyomo_core.grey import check_sides, without_temperatures

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\xff\xd8"
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)  # the markers of the baseline, extended and progressive headers
_JPEG_END = re.compile(b"\xff\xd9")


def decode_picture(data: Image, flags: int = 0) -> Image | None:
    """At its own depth, or None if it is not a whole image. One that is too large raises `InputError`."""
    # A few kilobytes can unpack to gigabytes, so the header is read first.
    if sides := _declared_sides(data.data):
        check_sides(*sides)
    # OpenCV 4.5 fills a JPEG that is cut short with grey. A thumbnail's end comes before the frame's header.
    if (at := _jpeg_frame_at(data.data)) and not _JPEG_END.search(data.data, at):
        return None
    try:
        image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | flags)
    except cv2.error:
        return None
    return image


def as_frame(image: Image) -> Image:
    """16-bit colour becomes grey and is not cut to 8 bits: 12 of them may be all that the sensor fills."""
    deep = image.ndim == 3 and image.dtype == np.uint16
    return without_temperatures(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if deep else image)


def _declared_sides(data: memoryview) -> tuple[int, int] | None:
    """The height and width of a PNG or a JPEG."""

    def number(at: int, size: int) -> int:
        return int.from_bytes(data[at : at + size], "big")

    if data[: len(_PNG)] == _PNG and len(data) >= 24:
        return number(20, 4), number(16, 4)
    return (number(at + 5, 2), number(at + 7, 2)) if (at := _jpeg_frame_at(data)) else None


def _jpeg_frame_at(data: memoryview) -> int | None:
    at = len(_JPEG) if data[: len(_JPEG)] == _JPEG else len(data)
    while at + 9 <= len(data) and data[at] == 0xFF and data[at + 1] != 0xFF:
        if data[at + 1] in _JPEG_FRAMES:
            return at
        at += 2 + int.from_bytes(data[at + 2 : at + 4], "big")
    return None
