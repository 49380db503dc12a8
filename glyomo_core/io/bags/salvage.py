"""Reads a bag file without its index, which `rosbags` needs and a power cut leaves unwritten."""

from __future__ import annotations

import bz2
import io
import mmap
import re
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from mcap import records
from mcap.stream_reader import StreamReader


@dataclass(frozen=True)
class Record:
    """One serialised message."""

    topic: str
    kind: str
    logged_ns: int
    data: bytes


def salvage(path: Path) -> Iterator[Record | None]:
    """Every message in the order of the file, and None for damage that it reads past. It ends with some error."""
    return {".mcap": _mcap, ".db3": _sqlite}.get(path.suffix, _ros1)(path)


def _mcap(path: Path) -> Iterator[Record]:
    kinds, channels = {0: ""}, {}
    with path.open("rb") as file:
        for record in StreamReader(file, validate_crcs=True).records:
            if isinstance(record, records.Schema):
                kinds[record.id] = record.name
            elif isinstance(record, records.Channel):
                channels[record.id] = record.topic, kinds[record.schema_id]
            elif isinstance(record, records.Message):
                yield Record(*channels[record.channel_id], record.log_time, record.data)


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # lets a file open that is shorter than its header says
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        for topic, logged_ns, data in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            yield Record(topics[topic][0], topics[topic][1], logged_ns, data)


_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"
# The length of a chunk's header, and then its first field.
_CHUNK_HEADER = re.compile(rb"[()]\0\0\0(\x04\0\0\0op=\x05|[\x0f\x10]\0\0\0compression=)")
_UNPACK: dict[bytes, Callable[[bytes], bytes]] = {b"none": bytes, b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress}


def _ros1(path: Path) -> Iterator[Record | None]:
    connections: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if file.readline(16) != b"#ROSBAG V2.0\n":
            raise ValueError("not a ROS 1 bag")
        while True:
            whole_to = file.tell()
            try:
                for record in _ros1_messages(file, connections):
                    whole_to = file.tell()
                    yield record
                break
            except Exception:  # damaged bytes make the unpacking raise nearly anything
                yield None
            if (start := _next_chunk(content, whole_to + 1)) is None:
                break
            file.seek(start)
    raise EOFError("the bag has no index")


def _next_chunk(content: mmap.mmap, start: int) -> int | None:
    found = _CHUNK_HEADER.search(content, start)
    return found.start() if found else None


def _ros1_messages(file: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    for header, data in _ros1_records(file):
        if header[b"op"] == _CONNECTION:
            kind = _fields(data)[b"type"].decode().replace("/", "/msg/")
            connections[header[b"conn"]] = header[b"topic"].decode(), kind
        elif header[b"op"] == _MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, data)


def _ros1_records(file: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    for header, data in zip(blocks := _blocks(file), blocks, strict=True):
        fields = _fields(header)
        if fields[b"op"] != _CHUNK:
            yield fields, data
        elif data:
            yield from _ros1_records(io.BytesIO(_UNPACK[fields[b"compression"]](data)))


def _fields(header: bytes) -> dict[bytes, bytes]:
    return dict(block.partition(b"=")[::2] for block in _blocks(io.BytesIO(header)))


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    while prefix := file.read(4):
        (size,) = struct.unpack("<I", prefix)
        if len(block := file.read(size)) < size:
            raise EOFError("a record is cut short")
        yield block
