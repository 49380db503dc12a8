"""The sightings of a live camera, kept in a folder under a quota."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av

from glyomo_core.errors import GlyomoError, OutputError
from glyomo_core.geometry import Image
from glyomo_core.io.files import blaming_output
from glyomo_core.results import Track
from glyomo_core.settings import Settings, setting
from glyomo_core.sightings import journal
from glyomo_core.sightings.album import Album
from glyomo_core.sightings.clips import Clip, Reel
from glyomo_core.sightings.event import Moment, Sighting
from glyomo_core.sightings.snapshot import write_snapshot
from glyomo_core.sightings.watch import Debounce, Watch

JOURNAL_NAME = "events.jsonl"

_MOST_CLIPS = 8  # running or waiting to be written, which bounds the memory in a swarm


@dataclass(frozen=True)
class Storage(Settings):
    quota_mb: float = setting(
        1000.0, "The most that a camera's snapshots and clips may take. The oldest go first.", (0.001, 1e7)
    )
    clip_before_s: float = setting(3.0, "How long before the event a clip starts.", (0, 30))
    clip_after_s: float = setting(3.0, "How long after the event it ends. With both at 0 there are no clips.", (0, 30))
    clip_fps: float = setting(10.0, "The most frames a second in a clip. Each costs a JPEG, event or not.", (1, 60))


def camera_folder(root: Path, camera: str) -> Path:
    """Directly under `root`, whatever the name holds."""
    return root / re.sub(r"[^\w-]", "_", camera)


class Lookout:
    """A disk or a frame that fails costs no event: the event lacks that file, and `problem` says why."""

    def __init__(self, folder: Path, camera: str, debounce: Debounce, storage: Storage) -> None:
        self.problem = ""
        """Of the latest sighting."""
        self.watch = Watch(debounce, camera, self._illustrate)
        self._storage, self._album, self._journal = storage, Album(folder), folder / JOURNAL_NAME
        with blaming_output(self._journal):
            folder.mkdir(parents=True, exist_ok=True)
            with self._journal.open("ab"):
                ours = journal.is_journal(self._journal)
        if not ours:
            raise OutputError(f"{self._journal} exists and is not glyomo's; choose another folder")
        self._reel = Reel(storage.clip_before_s, storage.clip_after_s, storage.clip_fps)
        self._scene: tuple[Callable[[], Image], Sequence[Track]] | None = None
        self._writer = ThreadPoolExecutor(1, "clips")
        self._writes: list[Future[None]] = []
        self._trim()

    def recover(self) -> list[Sighting]:
        """Ends the sightings that an earlier run left open. Call it before `see`."""
        left = journal.unfinished(self._journal)
        return self._noted([dataclasses.replace(each, event="gone", interrupted=True) for each in left])

    def film(self, stamp: float, decode: Callable[[], Image]) -> None:
        """Takes every image, with or without tracks. One that cannot be decoded raises `InputError`."""
        if self._storage.clip_before_s or self._storage.clip_after_s:
            self._write_later(self._reel.add(stamp, decode))

    def show(self, decode: Callable[[], Image], tracks: Sequence[Track]) -> None:
        """Takes an image together with its own tracks. A snapshot is cut from the latest."""
        self._scene = decode, tracks

    def see(self, moment: Moment, tracks: Sequence[Track]) -> list[Sighting]:
        return self._noted(self.watch.see(moment, tracks))

    def interrupt(self) -> list[Sighting]:
        """For when the images have stopped."""
        self._scene = None
        self._write_later(self._reel.cut())
        return self._noted(self.watch.interrupt())

    def close(self) -> None:
        """Returns once the clips are written. Call `interrupt` first."""
        self._writer.shutdown()

    def _noted(self, events: list[Sighting]) -> list[Sighting]:
        for event in events:
            with self._reporting():
                journal.append(self._journal, event)
        return events

    def _illustrate(self, sighting: Sighting) -> Sighting:
        self.problem, snapshot = "", None
        decode, tracks = self._scene or (None, ())
        box = next((track.box for track in tracks if track.id == sighting.track.id), None)
        if decode and box:
            with self._adding(path := self._album.snapshot(sighting.id, sighting.event)):
                write_snapshot(path, decode(), box)
                snapshot = path
        else:
            self.problem = f"sighting {sighting.id} has no snapshot: no image had the stamp of its tracks"
        # Notices get no clip, or a flock of far birds would keep the encoder busy.
        clip = self._clip_for(sighting) if sighting.event == "appeared" else None
        return dataclasses.replace(sighting, snapshot=snapshot, clip=clip)

    def _clip_for(self, sighting: Sighting) -> Path | None:
        """A clip shows the whole frame, so the drones of a swarm can share one."""
        self._writes = [write for write in self._writes if not write.done()]
        has_room = len(self._writes) + len(self._reel.running) < _MOST_CLIPS
        clip = self._reel.start(self._album.clip(sighting.id)) if has_room else self._reel.prolong()
        if clip is None and not has_room:
            self.problem = f"sighting {sighting.id} has no clip: {_MOST_CLIPS} are still being written"
        return clip

    def _write_later(self, clips: Sequence[Clip]) -> None:
        self._writes += [self._writer.submit(self._write, clip) for clip in clips]

    def _write(self, clip: Clip) -> None:
        with self._adding(clip.path):
            clip.write()

    @contextmanager
    def _adding(self, path: Path) -> Iterator[None]:
        with self._reporting(), self._album.adding(path):
            yield
        self._trim()

    def _trim(self) -> None:
        with self._reporting():
            self._album.trim(self._storage.quota_mb * 1e6)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (GlyomoError, av.FFmpegError) as error:
            self.problem = str(error)
