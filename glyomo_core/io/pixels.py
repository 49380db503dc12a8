"""The pixels of a decoded video frame."""

from __future__ import annotations

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from glyomo_core.geometry import Image
from glyomo_core.grey import check_sides, without_temperatures

_MOST_COLOUR_BITS = 10  # deeper colour comes from sensors that fill a small part of its range
_FLIPS = {(True, False): 1, (False, True): 0, (True, True): -1}


class Pixels:
    """Turns the decoded frames of one stream into upright BGR, or into 16-bit grey if they are that deep."""

    def __init__(self) -> None:
        self._reformatter = av.video.reformatter.VideoReformatter()

    def of(self, frame: av.VideoFrame) -> Image:
        check_sides(frame.height, frame.width)
        most_bits = 8 if frame.format.name.startswith("gray") else _MOST_COLOUR_BITS
        layout = "gray16le" if frame.format.components[0].bits > most_bits else "bgr24"
        image = self._reformatter.reformat(frame, format=layout).to_ndarray()
        return _as_displayed(without_temperatures(image), frame)


def _as_displayed(image: Image, frame: av.VideoFrame) -> Image:
    """The display matrix takes (x, y) to (a x + c y, b x + d y): a quarter turn, a mirror or both."""
    # `frame.side_data` would tie the frame's memory into a reference cycle.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return image
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        image, a, d = cv2.transpose(image), c, b
    flip = _FLIPS.get((a < 0, d < 0))
    return image if flip is None else cv2.flip(image, flip)
