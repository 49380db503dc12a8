"""What the label readers give, and what they need to know of the footage."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from glyomo_core.geometry import Box, Image
from glyomo_core.io.frame import Footage
from glyomo_core.io.images import ImageFolder, read_image
from glyomo_core.io.labels.dataset import Declaration
from glyomo_core.io.spreadsheet import finite
from glyomo_core.results import CLASSES


@dataclass(frozen=True)
class Label:
    box: Box
    name: str
    """The class: the file's own word from a reader, and one of `CLASSES` once it is declared."""
    track: str = ""
    """The same in each frame for one target, if the format tells."""
    ignored: bool = False
    """Neither to be found nor a false alarm if it is."""


@dataclass
class Sheet:
    """One clip's labels as a reader finds them. A frame that the file lists as empty has an empty list."""

    frames: dict[int, list[Label]] = field(default_factory=lambda: defaultdict(list))
    lists_all_frames: bool = False
    """Whether the format lists empty frames too, so that an unlisted one was not labelled."""
    classes: tuple[str, ...] = CLASSES
    """Those that the format labels."""
    frame_count: int | None = None
    """That the footage must have, if the file tells."""
    first_pixel: int = 0
    """What the reader took the file to count pixels from."""
    relative: bool = False
    """Whether the file gives shares of each image, which the boxes here are of the first image's size."""
    lone_class: str = ""
    """The class number that means a drone when there is no other and nothing names it."""


@dataclass(frozen=True)
class Reel:
    """The footage that labels are for."""

    name: str
    footage: Footage
    declaration: Declaration
    shares_labels: bool = False
    """Whether other clips have the same label file or folder, which must then tell them apart by name."""

    @cached_property
    def picture(self) -> Box:
        """Of the first frame."""
        return _extent(next(self.footage.frames()).image)

    @cached_property
    def length(self) -> int:
        return self.footage.frame_count or sum(1 for _ in self.footage.frames())

    @cached_property
    def image_stems(self) -> tuple[str, ...]:
        """For a folder of images."""
        return tuple(file.stem for file in self.footage.files) if isinstance(self.footage, ImageFolder) else ()

    def picture_at(self, index: int) -> Box:
        """Slow: the images of a folder may differ in size, so that one is decoded."""
        if isinstance(self.footage, ImageFolder) and index < len(self.footage.files):
            return _extent(read_image(self.footage.files[index]))
        return self.picture

    def index(self, number: int, usual_first: int) -> int:
        first = usual_first if self.declaration.first_frame is None else self.declaration.first_frame
        if number < first:
            raise ValueError(f"there is a frame {number}, but frames count from {first}; if not, declare first_frame")
        return number - first

    def check_size(self, index: int, width: str | float | None, height: str | float | None) -> None:
        labelled = Box(0, 0, *(finite(str(side or 0).strip() or 0) for side in (width, height)))
        if labelled.w and labelled.h and labelled != self.picture and labelled != (found := self.picture_at(index)):
            raise ValueError(f"labelled at {labelled.w:g}x{labelled.h:g}, but frame {index} is {found.w:g}x{found.h:g}")

    def check_is_alone(self) -> None:
        if self.shares_labels:
            raise ValueError("it labels one clip, but would serve several; give --labels a folder with a file for each")


def _extent(image: Image) -> Box:
    return Box(0, 0, image.shape[1], image.shape[0])
