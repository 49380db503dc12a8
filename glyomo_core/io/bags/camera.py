"""An image topic of a bag, as footage."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from glyomo_core.errors import InputError
from glyomo_core.io.bags.salvage import Record
from glyomo_core.io.bags.storage import Bag
from glyomo_core.io.bags.types import COMPRESSED_IMAGE, NS_PER_S, RAW_IMAGE
from glyomo_core.io.encodings import decode_image, republish_advice
from glyomo_core.io.frame import Frame, Header, readable

_RATE_SAMPLE = 8


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec * NS_PER_S + message.header.stamp.nanosec)


class BagCamera:
    """Frames are numbered by their place on the topic, and timed by their headers.

    Where a driver has left every header alike, they are timed by their recording.
    """

    def __init__(self, path: Path, topic: str | None, fallback_fps: float) -> None:
        self.bag = Bag(path)
        try:
            self.topic = self.bag.choose(topic, (RAW_IMAGE, COMPRESSED_IMAGE), "image")
        except InputError as error:
            if stream := next((name for name in self.bag.counts if name.endswith("/ffmpeg")), None):
                advice = republish_advice(stream.removesuffix("/ffmpeg"))
                raise InputError(f"{error}; {stream} is a video stream: play the bag and {advice}") from error
            raise
        self.frame_count = self.bag.counts[self.topic] if self.bag.whole else None
        stamps = [stamp for _, stamp in itertools.islice(self.stamps_ns(), _RATE_SAMPLE)]
        self._is_unstamped = len(stamps) > 1 and len(set(stamps)) == 1
        if self._is_unstamped:
            stamps = [record.logged_ns for record in itertools.islice(self.bag.records(self.topic), len(stamps))]
        steps = [later - earlier for earlier, later in itertools.pairwise(stamps) if later > earlier]
        self.fps = NS_PER_S / statistics.median(steps) if steps else fallback_fps

    def stamps_ns(self) -> Iterator[tuple[int, int]]:
        """Each readable frame's number and header stamp. Damage is left for `frames` to report."""
        with suppress(InputError):
            for index, record in enumerate(self.bag.records(self.topic)):
                with suppress(InputError):
                    yield index, stamp_ns(self.bag.message(record))

    def frames(self, every: int = 1) -> Iterator[Frame]:
        origin_ns = None

        def decode(index: int, record: Record) -> Frame:
            nonlocal origin_ns
            message = self.bag.message(record)
            image, header = decode_image(message), Header(stamp_ns(message), message.header.frame_id, record.logged_ns)
            time_ns = header.logged_ns if self._is_unstamped else header.stamp_ns
            origin_ns = time_ns if origin_ns is None else origin_ns
            return Frame(index, (time_ns - origin_ns) / NS_PER_S, image, header)

        return readable(f"{self.bag.path}: {self.topic}", self.bag.records(self.topic), every, decode)

    def is_past_a_gap(self, index: int) -> bool:
        """Whether a frame that has been read came after lost ones, so that its number is too low."""
        return index >= self.bag.gaps.get(self.topic, index + 1)
