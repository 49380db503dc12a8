"""The sightings of one run of the command line."""

from __future__ import annotations

import dataclasses
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from glyomo_core.io.files import writing_lines
from glyomo_core.io.frame import Frame
from glyomo_core.results import Result
from glyomo_core.sightings.album import Album
from glyomo_core.sightings.event import Moment, Sighting, utc_of
from glyomo_core.sightings.snapshot import write_snapshot
from glyomo_core.sightings.watch import Debounce, Watch

_POLL_S = 0.1

_log = logging.getLogger(__name__)


@contextmanager
def sightings_log(
    path: Path, camera: str, debounce: Debounce, live: bool = False
) -> Iterator[Callable[[Frame, Result], Mapping[int, Sighting]]]:
    """Yields a function that takes a frame and its result, and returns `Watch.present`.

    Snapshots go in the folder of the file's stem, and those of an earlier run are deleted once this one is whole.
    If it is `live`, the events are also logged, and a silence ends the sightings without waiting for a frame.
    """
    album, snapshots = Album(path.with_suffix("")), []
    shown: Frame
    lock, heard = threading.Lock(), time.monotonic()

    def illustrate(sighting: Sighting) -> Sighting:
        snapshots.append(album.snapshot(sighting.id, sighting.event))
        write_snapshot(snapshots[-1], shown.image, sighting.track.box)
        return dataclasses.replace(sighting, snapshot=snapshots[-1])

    watch = Watch(debounce, camera, illustrate)
    with writing_lines(path) as write_lines, ExitStack() as stack:

        def note(events: list[Sighting]) -> None:
            for event in events:
                write_lines(f"{event.json(path.parent)}\n")
                if live:
                    _log.info("%s", event)

        def write(frame: Frame, result: Result) -> Mapping[int, Sighting]:
            nonlocal shown, heard
            stamp = frame.header.stamp_ns / 1e9 if frame.header else frame.stamp
            moment = Moment(stamp, utc_of(stamp if frame.header else frame.recorded_s), frame=frame.index)
            with lock:
                shown, heard = frame, time.monotonic()
                note(watch.see(moment, result.tracks))
                return watch.present

        def notice_silence() -> None:
            with lock:
                if time.monotonic() - heard > watch.patience_s:
                    note(watch.interrupt())

        stack.callback(lambda: note(watch.interrupt()))  # also when an error ends the run
        if live:
            stack.enter_context(_polling(notice_silence))
        yield write
    album.keep_only(snapshots)


@contextmanager
def _polling(poll: Callable[[], None]) -> Iterator[None]:
    """On a thread, since the caller is the one who waits for the camera. An error is raised when the block ends."""
    done = threading.Event()

    def run() -> None:
        while not done.wait(_POLL_S):
            poll()

    with ThreadPoolExecutor(1, "silence") as pool:
        polls = pool.submit(run)
        try:
            yield
        finally:
            done.set()
        polls.result()
