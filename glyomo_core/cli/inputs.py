"""The footage arguments that detect and eval share, and the clips that they name."""

from __future__ import annotations

import argparse
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from glyomo_core.cli.terminal import at_least
from glyomo_core.config import Config
from glyomo_core.errors import GlyomoError, InputError
from glyomo_core.io.footage import stream_number
from glyomo_core.io.frame import DEFAULT_FPS
from glyomo_core.io.paths import clip_name, find_clips, image_files, is_bag
from glyomo_core.io.stills import SLOWEST_VIDEO_FPS, STILLS_FPS, look_unrelated
from glyomo_core.io.video import count_streams

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Clip:
    path: Path
    name: str
    """Of its results; no other clip of the run has it."""
    root: Path
    """The argument that it was found under."""
    topic: str | None = None
    """As `open_footage` takes it, once `by_stream` has chosen."""

    def __str__(self) -> str:
        return f"{self.path}: stream {self.topic}" if stream_number(self.topic) else str(self.path)

    def blamed(self, error: GlyomoError) -> str:
        return str(error) if str(error).startswith(str(self.path)) else f"{self.path}: {error}"


def add_footage(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a video, a bag, a folder of images, or a folder of those"
    )
    add("--topic", "--stream", metavar="T", help="one of several cameras: a bag's topic, or a video's stream from 0")
    add("--fps", type=at_least(0.001), metavar="F", help=f"for footage without stamps (default: {DEFAULT_FPS:g})")


def add_inputs(parser: argparse.ArgumentParser) -> None:
    add_footage(parser)
    parser.add_argument("--every", type=at_least(1), default=1, metavar="N", help="look only at frames 0, N, 2N...")


def clips_in(inputs: Sequence[Path], fail: Callable[[str], None]) -> list[Clip]:
    """Clips of one name in different folders are named FOLDER_NAME. What cannot be taken goes to `fail`."""
    found: dict[Path, tuple[Path, Path]] = {}
    for root in inputs:
        try:
            for path in find_clips(root):
                found.setdefault(path.absolute(), (path, root))
        except InputError as error:
            fail(str(error))
    uses = Counter(clip_name(path).casefold() for path in found if path.exists())
    clips: dict[str, Clip] = {}
    for path, root in found.values():
        name = clip_name(path)
        if uses[name.casefold()] > 1:
            name = f"{clip_name(path.parent)}_{name}"
        if not path.exists():
            fail(f"{path}: No such file or directory")
        elif (owner := clips.setdefault(name.casefold(), Clip(path, name, root)).path) != path:
            fail(f"{path}: its results would replace those of {owner}; run it with another --out")
    return list(clips.values())


def rate_of(clip: Path, given_fps: float | None) -> float | None:
    """As `open_footage` takes it."""
    if given_fps or not clip.is_dir() or not look_unrelated(image_files(clip)):
        return given_fps
    _log.warning("%s holds unrelated stills, so each counts alone; if it is video, give its --fps", clip)
    return STILLS_FPS


def suited(config: Config, clip: Path, fps: float | None) -> Config:
    """Among stills no track can be confirmed, so every box counts."""
    is_stills = fps and fps < SLOWEST_VIDEO_FPS and clip.is_dir() and not is_bag(clip)
    return config.replace(confirm_evidence=0, hover_score=0) if is_stills else config


def by_stream(clips: Sequence[Clip], topic: str | None) -> Iterator[Clip]:
    """A clip for each stream of a video, or for the one that `topic` names. From 1 on, they are NAME_streamN."""
    for clip in clips:
        if not clip.path.is_file() or is_bag(clip.path):
            yield replace(clip, topic=None if stream_number(topic) else topic)
            continue
        asked = stream_number(topic)
        for number in range(max(1, count_streams(clip.path))) if asked is None else [asked]:
            yield replace(clip, name=f"{clip.name}_stream{number}" if number else clip.name, topic=str(number))
