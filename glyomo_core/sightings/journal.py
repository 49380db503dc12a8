"""Events as JSON lines."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.io.files import append_whole, blaming_output, read_bytes
from glyomo_core.sightings.event import FORMAT, Sighting

_START = json.dumps({"format": FORMAT})[:-1].encode()
_MOST_MB = 250
_RECENT_BYTES = 2**20  # about 2,000 events
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True)
class Entry:
    """What scoring needs of a stored event."""

    event: str
    track_id: int
    id: str = ""
    frame: int | None = None


def read(path: Path) -> list[Entry]:
    entries = []
    for number, line in enumerate(read_bytes(path, _MOST_MB).splitlines(), 1):
        try:
            if line.strip():
                event = json.loads(line)
                frame = None if event.get("frame") is None else int(event["frame"])
                entries.append(Entry(event["event"], int(event["track_id"]), str(event.get("id", "")), frame))
        except _MALFORMED as error:
            raise InputError(f"{path}: line {number} is not a sighting's event") from error
    return entries


def unfinished(path: Path) -> list[Sighting]:
    """The recent `appeared` events that have no `gone`, as a crash or a power cut leaves them."""
    with blaming_output(path), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _RECENT_BYTES))
        lines = file.readlines()
    latest = {}
    for line in lines:
        with suppress(*_MALFORMED):  # it was torn
            sighting = Sighting.from_json(line, path.parent)
            latest[sighting.id] = sighting
    return [sighting for sighting in latest.values() if sighting.event == "appeared"]


def is_journal(path: Path) -> bool:
    """An empty one is, and so is one whose first line was cut short."""
    with path.open("rb") as file:
        start = file.readline(len(_START))
    return _START.startswith(start.rstrip(b"\n")) and start != b"\n"


def append(path: Path, sighting: Sighting) -> None:
    """Opens the file each time, so that it may be rotated, and has the line on the disk when it returns."""
    with blaming_output(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileIO(path, "a+") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            torn = file.read(1) not in (b"", b"\n")
            append_whole(file, b"\n" * torn + sighting.json(path.parent).encode() + b"\n")
            os.fsync(file.fileno())
