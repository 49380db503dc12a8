"""The formats that hold a clip's labels in one file, by frame number."""

from __future__ import annotations

import re
import statistics
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from glyomo_core.errors import InputError
from glyomo_core.geometry import Box
from glyomo_core.io.labels.dataset import FILE_NAME
from glyomo_core.io.labels.shapes import between, flag
from glyomo_core.io.labels.types import Label, Reel, Sheet
from glyomo_core.io.spreadsheet import NoHeaderError, blaming, checked_box, finite, read_rows, read_text, whole

Lines = Sequence[tuple[str, str]]
"""Each after its place."""

_NO_DATA = re.compile(r"[,;]+|# .*")  # a spreadsheet's empty row, or NumPy's header
_NUMBER = re.compile(r"[-+.]*\d[-+.\de]*|nan", re.IGNORECASE)
# Of a box's area, if its far corner is taken for its size. No real size stays that close to the box's place.
_LEAST_GROWTH = 16


def read_text_file(path: Path, reel: Reel) -> Sheet:
    """Many formats end in .txt, so the lines must tell which it is."""
    lines = [(place, line.replace('"', "")) for place, line in lines_of(path) if not _NO_DATA.fullmatch(line)]
    if not lines and path.name == "gt.txt":  # exported from a clip in which nothing flies
        return _read_mot(path, lines, reel)
    first = lines[0][1] if lines else ""
    if first.startswith("time_layer"):
        return _read_purdue(lines, reel)
    if not _NUMBER.match(first):
        try:
            return read_csv(path, reel)
        except NoHeaderError as error:
            raise InputError(
                f"{error}, and it does not start with a number as the formats without a header do"
            ) from None
    if len(words := _words(first)) == 4 and all(map(_NUMBER.fullmatch, words)):
        return _read_rectangles(lines)
    if "," not in first and ";" not in first:
        return _read_drone_vs_bird(lines, reel)
    is_nps = reel.declaration.format == "nps" or (not reel.declaration.format and _is_nps(lines, reel))
    return _read_nps(lines, reel) if is_nps else _read_mot(path, lines, reel)


def read_csv(path: Path, reel: Reel) -> Sheet:
    """frame, x, y, w, h, class and perhaps track_id. Frames and pixels count from 0."""
    sheet = Sheet()
    for row in read_rows(path, ["class"]):
        with blaming(row.place):
            label = Label(row.box, row.cells["class"], row.cells.get("track_id", ""))
            sheet.frames[reel.index(row.frame, 0)].append(label)
    return sheet


def _read_mot(path: Path, lines: Lines, reel: Reel) -> Sheet:
    """MOTChallenge: frame, id, left, top, width, height, 0 to ignore, class, visibility. All count from 1.

    CVAT's export, which has a labels.txt beside it, counts pixels from 0.
    """
    names_file = path.with_name("labels.txt")
    names = class_names(names_file, first=1) if names_file.is_file() and names_file != path else {}
    sheet = Sheet() if names else Sheet(lone_class="1", classes=("drone",))
    shift = sheet.first_pixel = 0 if names else 1
    for place, line in lines:
        with blaming(place):
            if len(cells := _cells(line)) < 6 or ";" in line:
                raise ValueError(
                    "read as MOTChallenge, a line needs six or more numbers, with commas only between them"
                )
            if len(cells) != (columns := len(_cells(lines[0][1]))):
                raise ValueError(f"read as MOTChallenge, this line has {len(cells)} values and the first has {columns}")
            frame, track = (f"{finite(cell):.15g}" for cell in cells[:2])  # NumPy saves 1 as 1.000e+00
            x, y, w, h, *rest = cells[2:]
            # With ten columns, the last three are a position in the world and there is no class.
            kind = f"{finite(rest[1]):g}" if len(rest) in (2, 3) and finite(rest[1]) != -1 else "1"
            box, ignored = checked_box(finite(x) - shift, finite(y) - shift, w, h), bool(rest) and finite(rest[0]) == 0
            label = Label(box, names.get(kind, kind), "" if track == "-1" else track, ignored)
            sheet.frames[reel.index(whole(frame), 1)].append(label)
    # The images of a sequence are named after their frames, so one that is missing must not shift the rest.
    numbers = [int(stem) for stem in reel.image_stems if stem.isdecimal()]
    if len(numbers) == len(reel.image_stems) and numbers[:1] == [1] and max(sheet.frames, default=0) < numbers[-1]:
        indices = {number - 1: index for index, number in enumerate(numbers)}
        if numbers[-1] < 2 * len(numbers):
            sheet.frames = {indices[frame]: labels for frame, labels in sheet.frames.items() if frame in indices}
    return sheet


def _is_nps(lines: Lines, reel: Reel) -> bool:
    """A line with one drone has six numbers, like MOTChallenge's shortest: corners here, a width and height there."""
    rows = []
    for _, line in lines:
        with suppress(ValueError):
            rows.append(_nps_boxes(_cells(line)))
    boxes = [box for row in rows for box in row]
    if not boxes or 2 * len(rows) <= len(lines):
        return False
    as_mot = [Box(box.x, box.y, box.x + box.w, box.y + box.h) for box in boxes]
    growth = statistics.median(big.w * big.h / (box.w * box.h) for box, big in zip(boxes, as_mot, strict=True))
    overflows = any(box.x + box.w > reel.picture.w + 2 or box.y + box.h > reel.picture.h + 2 for box in as_mot)
    if overflows or growth > _LEAST_GROWTH or any(len(row) != 1 for row in rows):
        return True
    raise ValueError(
        "its lines may be MOTChallenge's, with a width and a height, or NPS-Drones', with two corners; "
        f"in {FILE_NAME}, declare 'format: mot' or 'format: nps'"
    )


def _read_nps(lines: Lines, reel: Reel) -> Sheet:
    """NPS-Drones and FL-Drones: the frame from 0, the count of drones, and left, top, right and bottom of each."""
    sheet = Sheet(classes=("drone",))
    for place, line in lines:
        with blaming(f"{place}, read as NPS-Drones"):
            cells = _cells(line)
            sheet.frames[reel.index(whole(cells[0]), 0)] += [Label(box, "drone") for box in _nps_boxes(cells)]
    return sheet


def _nps_boxes(cells: Sequence[str]) -> list[Box]:
    _, count, *corners = cells
    if len(corners) != 4 * whole(count):
        raise ValueError(f"{count} drones need {4 * whole(count)} values, not {len(corners)}")
    return [between(*corners[start : start + 4]) for start in range(0, len(corners), 4)]


def _read_purdue(lines: Lines, reel: Reel) -> Sheet:
    """NPS-Drones as first published: `time_layer: 1 detections: (top, left, bottom, right), `, with frames from 1."""
    sheet = Sheet(classes=("drone",))
    for place, line in lines:
        with blaming(place):
            if not (parts := re.fullmatch(r"time_layer:\s*(\d+)\s*detections:((?:\s*\([^()]*\),?)*)", line)):
                raise ValueError("expected 'time_layer: FRAME detections: (TOP, LEFT, BOTTOM, RIGHT), ...'")
            corners = (box.split(",") for box in re.findall(r"\((.*?)\)", parts[2]))
            boxes = (between(left, top, right, bottom) for top, left, bottom, right in corners)
            sheet.frames[reel.index(int(parts[1]), 1)] += [Label(box, "drone") for box in boxes]
    return sheet


def _read_rectangles(lines: Lines) -> Sheet:
    """Anti-UAV410 and DUT's tracking set: x, y, w and h, a line a frame. Without a drone they are 0, below 0 or NaN."""
    sheet = Sheet(lists_all_frames=True, classes=("drone",), frame_count=len(lines))
    for index, (place, line) in enumerate(lines):
        with blaming(place):
            if len(words := _words(line)) != 4:
                raise ValueError(f"read as Anti-UAV410, a line needs x, y, w and h, not {len(words)} values")
            absent = all(word.lower() == "nan" or finite(word) <= 0 for word in words)
            sheet.frames[index] = [] if absent else [Label(checked_box(*words), "drone", "1")]
    return sheet


def _read_drone_vs_bird(lines: Lines, reel: Reel) -> Sheet:
    """A line a frame, from 0: its number, the count of objects, and left, top, width, height and class of each."""
    sheet = Sheet(lists_all_frames=True, classes=("drone",))
    for place, line in lines:
        with blaming(place):
            frame, count, *words = line.split()
            if len(words) != 5 * whole(count):
                raise ValueError(
                    f"read as Drone-vs-Bird, {count} objects need {5 * whole(count)} values, not {len(words)}"
                )
            objects = (words[start : start + 5] for start in range(0, len(words), 5))
            sheet.frames[reel.index(whole(frame), 0)] += [Label(checked_box(*o[:4]), o[4]) for o in objects]
    return sheet


def read_anti_uav(document: dict[str, Any]) -> Sheet:
    """The lists gt_rect, of x, y, w and h, and exist, each with an entry a frame."""
    rectangles = document["gt_rect"]
    present = document.get("exist", [len(box) == 4 and any(map(finite, box)) for box in rectangles])
    if len(present) != len(rectangles):
        raise ValueError(f"exist has {len(present)} entries and gt_rect {len(rectangles)}")
    sheet = Sheet(lists_all_frames=True, classes=("drone",), frame_count=len(rectangles))
    for index, (exists, box) in enumerate(zip(present, rectangles, strict=True)):
        if not flag(exists):
            sheet.frames[index] = []
        elif len(box) == 4 and min(map(finite, box[2:])) > 0:  # a target with no box leaves its frame unlabelled
            sheet.frames[index] = [Label(checked_box(*box), "drone", "1")]
    return sheet


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.rstrip(", ").split(",")]


def _words(line: str) -> list[str]:
    return line.replace(",", " ").split()


def lines_of(path: Path) -> list[tuple[str, str]]:
    """Each line that is not blank, after its place."""
    lines = enumerate(read_text(path).splitlines(), 1)
    return [(f"{path}, line {number}", line.strip()) for number, line in lines if line.strip()]


def class_names(path: Path, first: int) -> dict[str, str]:
    """From a file with a name a line."""
    if not (lines := lines_of(path)):
        raise InputError(f"{path}: it names no class")
    return {str(number): name for number, (_, name) in enumerate(lines, first)}
