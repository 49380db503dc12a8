"""The pixels of a ROS image message, live or from a bag. Needs no ROS: any object with the same fields will do."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import cv2
import numpy as np

from glyomo_core.errors import InputError
from glyomo_core.geometry import Image
from glyomo_core.io.pictures import as_frame, decode_picture


class RawImage(Protocol):
    """sensor_msgs/Image."""

    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: Any


@runtime_checkable
class CompressedImage(Protocol):
    """sensor_msgs/CompressedImage."""

    format: str
    data: Any


@dataclass(frozen=True)
class _Layout:
    channels: int
    sample_bytes: int = 1
    to_bgr: int | None = None
    block_px: tuple[int, int] = (1, 1)
    """The width and height of the pixels that share their colour samples."""
    chroma_plane: bool = False
    """Half as many rows again follow the image's own."""


# OpenCV names a Bayer pattern by its second row and column, ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_ANY_DEPTH = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
_LAYOUTS = {
    **{
        f"{name}{8 * size}": _Layout(channels, size, code)
        for name, (channels, code) in _ANY_DEPTH.items()
        for size in (1, 2)
    },
    "yuyv": _Layout(2, to_bgr=cv2.COLOR_YUV2BGR_YUY2, block_px=(2, 1)),
    "uyvy": _Layout(2, to_bgr=cv2.COLOR_YUV2BGR_UYVY, block_px=(2, 1)),
    "nv12": _Layout(1, to_bgr=cv2.COLOR_YUV2BGR_NV12, block_px=(2, 2), chroma_plane=True),
    "nv21": _Layout(1, to_bgr=cv2.COLOR_YUV2BGR_NV21, block_px=(2, 2), chroma_plane=True),
}
_ALIASES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "8uc1": "mono8",
    "16uc1": "mono16",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
}

_VIDEO_CODEC = re.compile(r"h\.?26[45]|hevc|av1|vp[89]")


def decode_image(message: RawImage | CompressedImage) -> Image:
    """The picture as uint8 BGR, uint8 grey or uint16 grey, or an `InputError`. It may share the message's memory."""
    data = np.frombuffer(message.data, np.uint8)
    image = _decompress(data, message.format) if isinstance(message, CompressedImage) else _unpack(data, message)
    return as_frame(image)


def republish_advice(topic: str) -> str:
    """How to turn the video packets on `topic`/ffmpeg into images on `topic`. Humble reads the words, Jazzy the -p."""
    return (
        "republish it as images: ros2 run image_transport republish ffmpeg raw --ros-args "
        f"-p in_transport:=ffmpeg -p out_transport:=raw -r in/ffmpeg:={topic}/ffmpeg -r out:={topic}"
    )


def _unpack(data: Image, message: RawImage) -> Image:
    name, width, height, step = message.encoding.lower(), int(message.width), int(message.height), int(message.step)
    layout = _LAYOUTS.get(_ALIASES.get(name, name))
    if layout is None:
        raise InputError(
            f"unsupported image encoding {message.encoding!r}; "
            "use mono, bgr, rgb, bgra, rgba or Bayer in 8 or 16 bits, yuyv, uyvy, nv12 or nv21"
        )
    what = f"a {width}x{height} {message.encoding} image"
    if not width or not height:
        raise InputError(f"{what} has no pixels")
    if width % layout.block_px[0] or height % layout.block_px[1]:
        raise InputError(f"{what} is not made of whole {layout.block_px[0]}x{layout.block_px[1]} colour blocks")
    row_bytes = width * layout.channels * layout.sample_bytes
    rows = height * 3 // 2 if layout.chroma_plane else height
    if layout.chroma_plane and step * height == data.size:
        # Some drivers keep size = step x height true by counting the colour plane into the step.
        step = step * 2 // 3
    if step < row_bytes:
        raise InputError(f"{what} has rows of {row_bytes} bytes, but a step of {step}")
    if data.size < rows * step:
        raise InputError(f"{what} needs {rows * step} bytes, but has {data.size}")

    image = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    if layout.sample_bytes == 2:
        image = image.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16, copy=False)
    if layout.channels > 1:
        image = image.reshape(rows, width, layout.channels)
    return image if layout.to_bgr is None else cv2.cvtColor(image, layout.to_bgr)


def _decompress(data: Image, description: str) -> Image:
    """`description` is a bare codec name, or image_transport's "bayer_rggb8; png compressed bayer_rggb8"."""
    description = description.lower()
    if codec := _VIDEO_CODEC.search(description):
        raise InputError(
            f"{codec[0]} is a video stream, whose frames cannot be decoded one by one; "
            f"have the camera send it through ffmpeg_image_transport, and {republish_advice('/camera/image')}"
        )
    # A turn for the EXIF tag would put the boxes in other pixels than the camera's.
    image = decode_picture(data, cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{data.size} bytes of format {description!r} are not a whole JPEG or PNG image")
    mosaic = re.match(r"bayer_([rgb]{4})", description)
    if mosaic and mosaic[1] in _BAYER and image.ndim == 2:
        return cv2.cvtColor(image, _BAYER[mosaic[1]])
    return image
