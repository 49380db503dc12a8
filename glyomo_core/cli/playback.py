"""Runs the detector over one piece of footage and writes the results."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from tqdm import tqdm

from glyomo_core.cli.outputs import Outputs
from glyomo_core.detector import Detector
from glyomo_core.errors import InputError
from glyomo_core.io.annotation import annotate
from glyomo_core.io.frame import Footage, Frame, Topical
from glyomo_core.io.live import LiveCamera
from glyomo_core.io.prefetch import prefetched
from glyomo_core.io.recording import recording
from glyomo_core.io.table import results_table
from glyomo_core.results import Result
from glyomo_core.sightings.event import Sighting
from glyomo_core.sightings.review import sightings_log

_MOST_FAILURES = 10  # in a row

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    frame: Frame
    result: Result
    seconds: float
    """That `Detector.update` took."""
    sightings: Mapping[int, Sighting]
    """Those that have appeared and not gone, by track id."""


def with_progress(footage: Footage, every: int, name: str | None) -> Iterator[Frame]:
    """The frames, read ahead unless they would go stale, under a progress bar if it has a name and a terminal."""
    total = footage.frame_count and -(-footage.frame_count // every)
    frames = footage.frames(every) if isinstance(footage, LiveCamera) else prefetched(_timed(footage.frames(every)))
    yield from tqdm(frames, name, total, leave=False, unit="frame", disable=None if name else True)


def _timed(frames: Iterator[Frame]) -> Iterator[Frame]:
    started = time.perf_counter()
    for frame in frames:
        yield replace(frame, decode_s=time.perf_counter() - started)
        started = time.perf_counter()


def play(detector: Detector, footage: Footage, outputs: Outputs, every: int = 1, bar: bool = True) -> Iterator[Step]:
    """Damaged footage gives finished files for what could be read, and then its error."""
    detector.reset()
    live = isinstance(footage, LiveCamera)
    updates = _updates(detector, with_progress(footage, every, outputs.table.stem if bar else None), live)
    update, damage = next(updates, None), None
    if update is None:  # no file is begun for footage that has no frame
        return
    with ExitStack() as stack:
        stack.enter_context(outputs.claimed(footage.topic if isinstance(footage, Topical) else ""))
        write_rows = stack.enter_context(results_table(outputs.table))
        write_picture = outputs.video and stack.enter_context(recording(outputs.video, footage.fps / every))
        write_messages = write_sightings = None
        if outputs.sightings:
            path, debounce = outputs.sightings
            write_sightings = stack.enter_context(sightings_log(path, outputs.table.stem, debounce, live))
        if outputs.bag:
            from glyomo_core.io.bags.writing import results_bag

            write_messages = stack.enter_context(results_bag(outputs.bag, detector.backend_name))
        while update:
            frame, result, seconds = update
            latency_s = time.time() - frame.origin.stamp_ns / 1e9 if live else frame.decode_s + seconds
            write_rows(frame, result)
            if write_picture:
                write_picture(annotate(frame.image, result.mode, result.windows, result.tracks), frame.stamp)
            if write_messages:
                write_messages(frame, result, seconds, latency_s)
            yield Step(frame, result, seconds, write_sightings(frame, result) if write_sightings else {})
            try:
                update = next(updates, None)
            except InputError as error:
                update, damage = None, error
    if damage:
        raise InputError(f"{damage}; the results are incomplete, and those for the rest are in {outputs.table}")


def _updates(detector: Detector, frames: Iterator[Frame], live: bool) -> Iterator[tuple[Frame, Result, float]]:
    """A recording can be run again, but a live camera cannot, so there a failed update costs only its frame."""
    failures = 0
    for frame in frames:
        started = time.perf_counter()
        try:
            result = detector.update(frame.image, frame.stamp)
        except Exception as error:  # whatever the runtime raises
            if not live or isinstance(error, InputError):
                raise
            if (failures := failures + 1) == _MOST_FAILURES:
                raise InputError(f"the detector failed on {failures} frames in a row: {error}") from error
            _log.warning("skipped frame %d, on which the detector failed: %s", frame.index, error)
        else:
            failures = 0
            yield frame, result, time.perf_counter() - started
