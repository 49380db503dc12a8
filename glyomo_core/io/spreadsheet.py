"""CSV files of boxes, as programs write them and as spreadsheets save them."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.geometry import Box
from glyomo_core.io.files import read_bytes

MOST_MB = 250

_NUMBERS = ("x", "y", "w", "h", "score")
_GROUPED = re.compile(r"-?[1-9]\d?[.,]\d{3}")  # 1,234 and 1.234 may each be a thousand or one
_TITLE_LINES = 20
_MOST_BOXES = 2000  # in a frame
_FARTHEST_PX = 1e6


def read_text(path: Path, most_mb: int = MOST_MB) -> str:
    try:
        return read_bytes(path, most_mb).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Turns a failure to parse into an `InputError` that names the place."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from error
    except (
        ValueError,
        TypeError,
        AttributeError,
        LookupError,
        OverflowError,
        RuntimeError,
        SyntaxError,
        csv.Error,
    ) as error:
        raise InputError(f"{place}: {error}") from error


def finite(text: str | float) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except (ValueError, TypeError):
        pass
    raise ValueError(f"{text!r} is not a number")


def whole(text: str) -> int:
    if not (digits := re.fullmatch(r"(\d+)([.,]00?)?", text)):
        raise ValueError(f"{text!r} is not a plain whole number from 0")
    return int(digits[1])


def checked_box(*values: str | float) -> Box:
    """From x, y, w and h."""
    x, y, w, h = map(finite, values)
    if w <= 0 or h <= 0:
        raise ValueError(f"a box is {w:g} by {h:g}; its width and height must be above 0")
    if (farthest := max(abs(x), abs(y), w, h)) > _FARTHEST_PX:
        raise ValueError(f"a box has the coordinate {farthest:g}, and the limit is {_FARTHEST_PX:,.0f} px")
    return Box(x, y, w, h)


def check_boxes(frames: Mapping[int, Sequence[Box]]) -> None:
    for index, boxes in frames.items():
        if len(boxes) > _MOST_BOXES:
            raise ValueError(f"frame {index} has {len(boxes):,} boxes, and the limit is {_MOST_BOXES:,}")
    if any(frames.values()) and all(max(box.x, box.y, box.size) <= 1 for boxes in frames.values() for box in boxes):
        raise ValueError("every coordinate is at most 1; this format needs pixels, not shares of the image")


@dataclass(frozen=True)
class Row:
    place: str
    frame: int
    box: Box
    cells: dict[str, str]
    """By column, in lower case, with decimal points."""


class NoHeaderError(InputError):
    """A table lacks the columns that were asked for."""


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """Each row's place, and its cells under their columns' names in lower case. Numbers get decimal points."""
    lines = read_text(path).splitlines()
    with blaming(path):
        start, delimiter, header = _header(path, lines, columns)
        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
        rows = [(start + 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader]
        rows = [(number, row) for number, row in rows if any(row) and _as_header(row) != header]
        _check_decimals([c for _, row in rows for n, c in zip(header, row, strict=False) if n in _NUMBERS], delimiter)
    table = []
    for number, row in rows:
        if any(row[len(header) :]) or any(header[len(row) :]):
            raise InputError(f"{path}, line {number}: {len(row)} values under {len(header)} columns")
        cells = {n: c.replace(",", ".") if n in _NUMBERS else c for n, c in zip(header, row, strict=False)}
        table.append((f"{path}, line {number}", cells))
    return table


def read_rows(path: Path, more: Sequence[str]) -> Iterator[Row]:
    """The rows of a table with the columns frame, x, y, w, h and those in `more`."""
    for place, written in read_table(path, ("frame", "x", "y", "w", "h", *more)):
        cells = {name: cell.lower() for name, cell in written.items()}
        with blaming(place):
            row = Row(place, whole(cells["frame"]), checked_box(*(cells[name] for name in "xywh")), cells)
        yield row


def _as_header(cells: Sequence[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _header(path: Path, lines: Sequence[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    for start, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in ",;\t|":
            header = _as_header(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if set(columns) <= set(header):
                if twice := [name for name in columns if header.count(name) > 1]:
                    raise ValueError(f"there are two columns named {twice[0]}")
                return start, delimiter, header
    raise NoHeaderError(f"{path}: no row names the columns {', '.join(columns)}")


def _check_decimals(numbers: Sequence[str], delimiter: str) -> None:
    points, commas = ([number for number in numbers if mark in number] for mark in ".,")
    foreign = points if delimiter == ";" else commas
    if (points and commas) or (foreign and all(map(_GROUPED.fullmatch, foreign))):
        raise ValueError(f"{(foreign or commas)[0]!r} is ambiguous; use one decimal mark and no thousands separator")
