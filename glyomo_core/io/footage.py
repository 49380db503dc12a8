"""Opens any kind of recording."""

from __future__ import annotations

import os
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.io.address import is_url
from glyomo_core.io.frame import DEFAULT_FPS, Footage
from glyomo_core.io.images import ImageFolder
from glyomo_core.io.paths import is_bag
from glyomo_core.io.stacks import Stack, is_stack
from glyomo_core.io.video import Video


def open_footage(path: str | os.PathLike[str], fps: float | None = None, topic: str | None = None) -> Footage:
    """A video, a bag, or a folder or a stack of images. `fps` is for those that have no stamps of their own.

    `topic` names one of several cameras: a bag's image topic, or the number of a video's stream.
    """
    if is_url(os.fspath(path)):
        raise InputError("a URL is not a recording; glyomo detect, the camera node and LiveCamera read cameras")
    path, fps = Path(path), fps or DEFAULT_FPS
    stream = stream_number(topic)
    try:
        if not path.is_dir() and not path.stat().st_size:
            raise InputError(f"{path}: the file is empty")
        if is_bag(path):
            from glyomo_core.io.bags.camera import BagCamera  # slow to import

            return BagCamera(path, topic if stream is None else None, fps)
        if path.is_dir():
            return ImageFolder(path, fps)
        return Stack(path, fps) if path.suffix.lower() != ".png" and is_stack(path) else Video(path, fps, stream)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def stream_number(topic: str | None) -> int | None:
    """No topic's name is a number."""
    return int(topic) if topic and topic.isdecimal() else None
