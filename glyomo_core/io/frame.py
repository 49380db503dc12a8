"""What every kind of footage gives."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol, TypeVar, runtime_checkable

from glyomo_core.errors import InputError
from glyomo_core.geometry import Image
from glyomo_core.grey import check_frame

T = TypeVar("T")

DEFAULT_FPS = 30.0

_HOPELESS = 30  # bad frames before any good one


@dataclass(frozen=True)
class Header:
    """Of a frame from a bag or a live camera."""

    stamp_ns: int
    frame_id: str
    logged_ns: int
    """When the recorder received it."""


@dataclass(frozen=True)
class Frame:
    index: int
    stamp: float
    """Seconds since the first frame."""
    image: Image
    """As `Detector.update` takes it."""
    header: Header | None = None
    recorded_s: float | None = None
    """When it was taken, in seconds since 1970, if its video file has a creation time."""
    decode_s: float = field(default=0.0, compare=False)
    """How long it took to read, where that was measured."""

    @property
    def origin(self) -> Header:
        """Its header, or the one that it gets when it becomes a ROS message."""
        stamp_ns = max(0, round(self.stamp * 1e9))
        return self.header or Header(stamp_ns, "camera", stamp_ns)


class Footage(Protocol):
    @property
    def fps(self) -> float: ...

    @property
    def frame_count(self) -> int | None:
        """As the file declares it, if it does."""

    def frames(self, every: int = 1) -> Iterator[Frame]:
        """Frames 0, `every`, 2 `every`... Damage raises `InputError` after all that can be read."""


@runtime_checkable
class Topical(Protocol):
    """Footage from a bag, told apart without importing the bag readers, which is slow."""

    topic: str

    def is_past_a_gap(self, index: int) -> bool: ...


def readable(name: str, sources: Iterable[T], every: int, decode: Callable[[int, T], Frame]) -> Iterator[Frame]:
    """Skips the frames that are bad, as the live node does, and reports them at the end."""
    good, bad, first_fault = 0, 0, ""
    for index, source in itertools.islice(enumerate(sources), 0, None, every):
        try:
            frame = decode(index, source)
            check_frame(frame.image)
        except InputError as error:
            bad, first_fault = bad + 1, first_fault or f"frame {index}: {error}"
            if not good and bad == _HOPELESS:
                break
        else:
            good += 1
            yield frame
    if bad:
        raise InputError(f"{name}: {f'skipped {bad} bad frames' if good else 'no frame is readable'}; {first_fault}")
