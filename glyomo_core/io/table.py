"""The results CSV: one row a detection."""

from __future__ import annotations

import csv
import io
import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import cast

from glyomo_core.io.files import writing_lines
from glyomo_core.io.frame import Frame
from glyomo_core.io.spreadsheet import blaming, check_boxes, finite, read_rows
from glyomo_core.results import CLASS_OF, Detection, Result, Source

COLUMNS = ("frame", "stamp", "track_id", "x", "y", "w", "h", "score", "class", "source")

_TELLING_FRAMES = 8  # fewer may share a step by chance

_log = logging.getLogger(__name__)


def is_results_table(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(200).rstrip() == ",".join(COLUMNS).encode()


@contextmanager
def results_table(path: Path) -> Iterator[Callable[[Frame, Result], None]]:
    """Yields a function that takes a frame and its result. A frame with a header keeps that stamp."""
    with writing_lines(path) as write_lines:
        write_lines(",".join(COLUMNS) + "\n")

        def write(frame: Frame, result: Result) -> None:
            stamp = Decimal(frame.header.stamp_ns).scaleb(-9) if frame.header else frame.stamp
            table = csv.writer(lines := io.StringIO(), lineterminator="\n")
            for d in result.detections:
                box = (f"{value:.2f}" for value in (d.box.x, d.box.y, d.box.w, d.box.h))
                table.writerow((frame.index, f"{stamp:.6f}", d.track_id, *box, f"{d.score:.3f}", d.label, d.source))
            write_lines(lines.getvalue())

        yield write


def read_results(path: Path, classes: Mapping[str, str], every: int = 1) -> dict[int, list[Detection]]:
    """Any detector's rows, by frame, with `classes` renamed. No track is 0, and ids that are names get numbers."""
    frames = defaultdict(list)
    ids = {"": 0, "-1": 0}
    for row in read_rows(path, ["class"]):
        with blaming(row.place):
            name = classes.get(row.cells["class"], row.cells["class"])
            if not name or name.isdigit():
                raise ValueError(f"the class must be a name, such as drone, not {name!r}")
            own = re.sub(r"[.,]0+$", "", row.cells.get("track_id", ""))  # pandas writes 1 as 1.0
            track_id = (own.isdecimal() and int(own)) or ids.setdefault(own, -len(ids))
            score, source = finite(row.cells.get("score", 1)), cast(Source, row.cells.get("source", ""))
            frames[row.frame].append(Detection(track_id, row.box, score, CLASS_OF.get(name, name), source))
    with blaming(path):
        check_boxes({index: [detection.box for detection in detections] for index, detections in frames.items()})
    if len(frames) >= _TELLING_FRAMES and every % (step := math.gcd(*frames)):
        _log.warning("%s has rows for 1 frame in %d only; if the rest were skipped, give --every %d", path, step, step)
    return dict(frames)
