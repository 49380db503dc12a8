"""Video files."""

from __future__ import annotations

import logging
import re
from array import array
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from glyomo_core.errors import InputError
from glyomo_core.io.containers import ends_whole
from glyomo_core.io.decoding import Decoding
from glyomo_core.io.frame import Frame
from glyomo_core.io.pixels import Pixels
from glyomo_core.io.timeline import listed, tell_of_holes

_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would play these as ANSI art
_NO_VIDEO = re.compile(r"_pipe$|^(image2|ico|hls|dash|concat|rawvideo)$")
_PREVIEW = Disposition.attached_pic | Disposition.timed_thumbnails
# Before version 19, PyAV refuses a file whose title or comment is not UTF-8.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}

_log = logging.getLogger(__name__)


def open_container(path: Path, **options: str) -> av.container.InputContainer:
    # An absolute path cannot be taken for a URL.
    container: av.container.InputContainer = av.open(str(path.absolute()), "r", options=options, **_LENIENT)
    return container


def camera_streams(container: av.container.InputContainer) -> list[av.VideoStream]:
    """The video streams, without cover pictures and thumbnails."""
    streams = () if container.format.name in _TEXT_FORMATS else container.streams.video
    return [stream for stream in streams if not stream.disposition & _PREVIEW]


def count_streams(path: Path) -> int:
    """0 for anything but a video file."""
    try:
        with open_container(path) as container:
            return len(camera_streams(container))
    except av.FFmpegError:
        return 0


def holds_video(path: Path) -> bool:
    """Whether FFmpeg knows a file for a video by its content. A still or a list of other files is none."""
    try:
        with open_container(path) as container:
            return (
                bool(camera_streams(container))
                and not _NO_VIDEO.search(container.format.name)
                and (
                    "mov" not in container.format.name or container.streams.video[0].frames != 1  # HEIC and AVIF
                )
            )
    except av.FFmpegError:
        return False


class Video:
    """One stream of a video file, upright and with its true stamps. `fallback_fps` is for one that has none."""

    def __init__(self, path: Path, fallback_fps: float, stream: int | None = None) -> None:
        self._path, self._number = path, stream or 0
        self._name = f"{path}: stream {stream}" if stream else str(path)
        self._options = {"framerate": str(fallback_fps)}
        with self._open() as container:
            video = self._choose(camera_streams(container), stream)
            self.fps = float((video.duration and video.average_rate) or video.guessed_rate or fallback_fps)
            self.frame_count = video.frames or None
            self._format = container.format.name
            self._created_s = _created_s(container.metadata.get("creation_time", ""))
            self._promised_s = (container.duration or 0) / av.time_base
            if self._format == "avi":
                # FFmpeg shrinks its duration to fit a short file, and without the index loses count at any damage.
                self._promised_s = video.frames * float(video.time_base or 0)
                self._options["fflags"] = "+sortdts"
            elif container.format.flags & av.format.Flags.no_timestamps.value:  # its duration is a guess
                self.fps, self._promised_s = float(video.guessed_rate or fallback_fps), 0.0

    def _choose(self, streams: list[av.VideoStream], asked: int | None) -> av.VideoStream:
        if not streams:
            raise InputError(f"{self._path}: not a video")
        if self._number >= len(streams):
            raise InputError(f"{self._path}: there is no video stream {asked}; the last is {len(streams) - 1}")
        if asked is None and len(streams) > 1:
            _log.warning(f"{self._path}: only stream 0 of its {len(streams)} video streams is read; see --stream")
        if not streams[self._number].codec_context:
            raise InputError(f"{self._name}: FFmpeg has no decoder for this video")
        return streams[self._number]

    def _open(self) -> av.container.InputContainer:
        try:
            return open_container(self._path, **self._options)
        except av.FFmpegError as error:
            cause = error.strerror if isinstance(error, OSError) else "not a video, or cut short before its index"
            raise InputError(f"{self._path}: {cause}") from error

    def frames(self, every: int = 1) -> Iterator[Frame]:
        pixels, stamps = Pixels(), array("d")
        with self._open() as container, self._path.open("rb") as file:
            decoding = Decoding(container, camera_streams(container)[self._number], file, self.fps)
            for picture in decoding.pictures():
                stamps.append(picture.stamp)
                if picture.index % every == 0:
                    recorded_s = self._created_s and self._created_s + picture.stamp
                    yield Frame(picture.index, picture.stamp, pixels.of(picture.frame), recorded_s=recorded_s)
            faults = self._faults(decoding, stamps[-1] + 1 / self.fps if stamps else 0, ends_whole(self._format, file))
        if faults := faults + ["has no frames"] * (not stamps):
            raise InputError(f"{self._name}: the video {' and '.join(faults)}")
        if decoding.lead_in:
            _log.warning(
                f"{self._name}: frame 0 is its first key frame; the {decoding.lead_in} before it are not whole"
            )
        tell_of_holes(self._name, stamps)

    def _faults(self, decoding: Decoding, held_s: float, is_whole: bool) -> list[str]:
        faults, (first_s, last_s) = [], decoding.span_s
        # Some containers count their duration from zero and some from the first packet.
        if last_s > first_s and last_s - min(first_s, 0) < self._promised_s - 0.2 - 2 / self.fps:
            faults.append(f"is cut short at {held_s:.1f} s of {self._promised_s:.1f} s")
        elif not is_whole:
            faults.append(f"is cut short at {held_s:.1f} s")
        if decoding.lost:
            spans = [f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in decoding.lost]
            several = sum(map(len, decoding.lost)) > 1
            faults.append(f"is damaged, which cost frame{'s' * several} {listed(spans)}")
        return faults or ["is damaged"] * decoding.damaged


def _created_s(tag: str) -> float | None:
    """FFmpeg gives the tag in UTC. One without a zone is a local time of who knows where."""
    try:
        return datetime.strptime(tag, "%Y-%m-%dT%H:%M:%S.%fZ").replace(tzinfo=timezone.utc).timestamp()
    except ValueError:
        return None
