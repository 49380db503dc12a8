"""The sightings of a recording."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from glyomo_core.io.files import writing_lines
from glyomo_core.io.frame import Frame
from glyomo_core.results import Result
from glyomo_core.sightings.album import Album
from glyomo_core.sightings.event import Moment, Sighting, utc_of
from glyomo_core.sightings.snapshot import write_snapshot
from glyomo_core.sightings.watch import Debounce, Watch


@contextmanager
def sightings_log(path: Path, camera: str, debounce: Debounce) -> Iterator[Callable[[Frame, Result], None]]:
    """Yields a function that takes a frame and its result. Snapshots go in the folder of the file's stem.

    Those of an earlier run are deleted once this one is whole.
    """
    album, snapshots = Album(path.with_suffix("")), []
    shown: Frame

    def illustrate(sighting: Sighting) -> Sighting:
        snapshots.append(album.snapshot(sighting.id, sighting.event))
        write_snapshot(snapshots[-1], shown.image, sighting.track.box)
        return dataclasses.replace(sighting, snapshot=snapshots[-1])

    watch = Watch(debounce, camera, illustrate)
    with writing_lines(path) as write_lines:

        def note(events: list[Sighting]) -> None:
            for event in events:
                write_lines(f"{event.json(path.parent)}\n")

        def write(frame: Frame, result: Result) -> None:
            nonlocal shown
            shown = frame
            stamp = frame.header.stamp_ns / 1e9 if frame.header else frame.stamp
            moment = Moment(stamp, utc_of(stamp if frame.header else frame.recorded_s), frame=frame.index)
            note(watch.see(moment, result.tracks))

        yield write
        note(watch.interrupt())
    album.keep_only(snapshots)
