"""The breaks in a video file that FFmpeg passes over without an error.

Its log would tell of them, but PyAV's hook for that is shared by the whole process and can lock up threaded decoders.
"""

from __future__ import annotations

import os
from typing import BinaryIO

import numpy as np

TRANSPORT_STREAM, MATROSKA = "mpegts", "matroska,webm"

_CLOSE_PACKED = (MATROSKA, "flv", "nut")
_MOST_FRAMING_BYTES = 256  # between two packets of those

# ISO 13818-1 has packets of 188 bytes. A camcorder puts 4 before each, and a tuner 16 after.
_TS_SYNC = b"G"
_TS_LEADS = {188: 0, 192: 4, 204: 0}
_MOST_TS_BYTES = 2**24

_SEGMENT, _CLUSTER = 0x18538067, 0x1F43B675


def ends_whole(kind: str, file: BinaryIO) -> bool:
    """For the kinds of container that need not declare a length."""
    size = file.seek(0, os.SEEK_END)
    if kind == TRANSPORT_STREAM:  # judged from the end, since a capture may begin in the middle of a packet
        file.seek(max(0, size - 2 * max(_TS_LEADS)))
        tail = file.read()
        return any(tail[lead - each :: -each][:2] == 2 * _TS_SYNC for each, lead in _TS_LEADS.items())
    return kind != MATROSKA or _matroska_ends_at(file, size)


def has_skipped(kind: str, end: int, start: int) -> bool:
    """Whether bytes that could not be parsed lie between the end of a packet and the start of the next."""
    return kind in _CLOSE_PACKED and start - end > _MOST_FRAMING_BYTES


def is_continuous(file: BinaryIO, start: int, end: int) -> bool:
    """Whether a transport stream's counter runs on from the frame at one place to that at the other."""
    file.seek(start)
    data = np.frombuffer(file.read(min(max(0, end - start), _MOST_TS_BYTES) + 8), np.uint8)
    for each, lead in _TS_LEADS.items():
        sync, high, low, control = (data[lead + byte : len(data) - 3 + byte : each] for byte in range(4))
        if len(sync) and (sync == ord(_TS_SYNC)).all():
            counted = (high & 0x1F == high[0] & 0x1F) & (low == low[0]) & (control & 0x10 > 0)
            return bool((np.diff(control[counted]) & 0x0F <= 1).all())
    return False


def _matroska_ends_at(file: BinaryIO, size: int) -> bool:
    file.seek(0)
    while file.tell() < size:
        (name, _), (length, marker) = _ebml_number(file), _ebml_number(file)
        length -= marker
        if name in (_SEGMENT, _CLUSTER) and length == marker - 1:  # a live recorder leaves their size open
            continue
        if not 0 <= length <= size - file.tell():
            return False
        if name == _SEGMENT:
            break
        file.seek(length, os.SEEK_CUR)
    return True


def _ebml_number(file: BinaryIO) -> tuple[int, int]:
    """A number of RFC 8794 with the bit that marks its length, and that bit alone."""
    first = file.read(1) or b"\0"
    length = 9 - first[0].bit_length()
    return int.from_bytes(first + file.read(length - 1).ljust(length - 1), "big"), 1 << 7 * length
