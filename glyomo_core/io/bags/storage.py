"""The topics and messages of a bag, whatever files it is stored in."""

from __future__ import annotations

import re
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from glyomo_core.errors import InputError, OutputError
from glyomo_core.io.bags.salvage import Record, salvage
from glyomo_core.io.bags.types import ros1_types, ros2_types
from glyomo_core.io.files import blaming_output, partial_path
from glyomo_core.io.paths import bag_files, lyrical_parts, natural_order

# Damaged bytes make the readers raise nearly anything, hence the broad handlers in this module.


class Bag:
    """A ROS 1 file, a ROS 2 file or a ROS 2 folder. Its files are read one after another, so one may be damaged."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = sorted({*bag_files(path), *_promised_files(path)}, key=natural_order) if path.is_dir() else [path]
        self.is_ros1 = path.is_file() and ".bag" in path.suffixes[-2:]
        self._kinds: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        """The number of messages on each topic."""
        self.gaps: dict[str, int] = {}
        """For a topic in which reading has met damage, the number of messages before it."""
        self.whole = True
        self._scratch: Path | None = None
        for file in self._files:
            try:
                for topic, kind, count in self._survey(file):
                    self._kinds[topic] = kind
                    self.counts[topic] += count
            except OutputError:
                raise
            except Exception:
                self.whole = False
        if not self._kinds:
            raise InputError(f"{path}: not a bag, or one with no readable message")

    def choose(self, topic: str | None, kinds: Sequence[str], noun: str) -> str:
        """The topic asked for, or else the only one of those types."""
        fitting = sorted(name for name, kind in self._kinds.items() if kind in kinds and self.counts[name])
        if not fitting:
            others = ", ".join(f"{name} ({kind})" for name, kind in sorted(self._kinds.items()))
            raise InputError(f"{self.path}: the bag has no {noun} messages; its topics are {others}")
        if topic is None and len(fitting) > 1:
            raise InputError(f"{self.path}: choose one of the {noun} topics with --topic: {', '.join(fitting)}")
        for name in fitting:
            if topic is None or name.strip("/") == topic.strip("/"):
                return name
        raise InputError(f"{self.path}: no {noun} topic {topic}; there are: {', '.join(fitting)}")

    def records(self, topic: str) -> Iterator[Record]:
        """All that can be read of a topic, and then an `InputError` if any file was damaged."""
        damaged: dict[str, None] = {}
        count = 0

        def note_damage(file: Path) -> None:
            damaged[file.name] = None
            self.gaps.setdefault(topic, count)

        for file in self._files:
            try:
                for record in self._read(file, topic):
                    if record:
                        count += 1
                        yield record
                    else:
                        note_damage(file)
            except OutputError:
                raise
            except Exception:
                note_damage(file)
        if damaged:
            which = f"{', '.join(damaged)} is missing," if self.path.is_dir() else "the bag is"
            lost = f", which cost {self.counts[topic] - count} messages" * (self.whole and count < self.counts[topic])
            raise InputError(f"{self.path}: {which} cut short or damaged" + lost)

    def message(self, record: Record) -> Any:
        try:
            if self.is_ros1:
                return ros1_types().deserialize_ros1(record.data, record.kind)
            data = record.data
            if data.startswith(zstandard.FRAME_HEADER):  # a bare file does not say that its messages are compressed
                data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
            return ros2_types().deserialize_cdr(data, record.kind)
        except Exception as error:
            raise InputError(f"a message on {record.topic} is not a whole {record.kind}") from error

    def _read(self, file: Path, topic: str) -> Iterator[Record | None]:
        """None stands for messages that are lost."""
        with self._open(file) as source:
            if isinstance(source, Path):
                yield from (record for record in salvage(source) if not record or record.topic == topic)
            elif wanted := [connection for connection in source.connections if connection.topic == topic]:
                yield from _indexed(source, wanted)

    def _unpack(self, file: Path) -> Path:
        """Only the latest part is kept, and only while the bag is."""
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix="glyomo-"))
            weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        unpacked = self._scratch / file.stem
        if not unpacked.exists():
            for earlier in self._scratch.iterdir():
                earlier.unlink()
            with file.open("rb") as packed, blaming_output(unpacked), partial_path(unpacked).open("wb") as out:
                zstandard.ZstdDecompressor().copy_stream(packed, out)
            partial_path(unpacked).rename(unpacked)
        return unpacked

    def _survey(self, file: Path) -> Iterator[tuple[str, str, int]]:
        with self._open(file) as source:
            if isinstance(source, Path):
                yield from ((record.topic, record.kind, 1) for record in salvage(source) if record)
            else:
                yield from ((each.topic, each.msgtype, each.msgcount) for each in source.connections)

    @contextmanager
    def _open(self, file: Path) -> Iterator[rosbag1.Reader | rosbag2.Reader | Path]:
        """A reader, or the file's path if it has to be salvaged."""
        with ExitStack() as stack:
            if file.suffix == ".zstd":
                file = self._unpack(file)
            source: rosbag1.Reader | rosbag2.Reader | Path = file
            # rosbags does not look at SQLite's log, which holds the last messages after a power cut.
            if not file.with_name(f"{file.name}-wal").exists():
                with suppress(Exception):
                    reader = rosbag1.Reader(file) if self.is_ros1 else rosbag2.Reader(file)
                    reader.open()
                    stack.callback(reader.close)
                    source = reader
            yield source


def _indexed(reader: rosbag1.Reader | rosbag2.Reader, wanted: list[Connection]) -> Iterator[Record | None]:
    """Past a damaged chunk, it asks for later and later messages until it meets a whole one."""
    count, promised, start_ns, failed = 0, sum(each.msgcount for each in wanted), reader.start_time, False
    step_ns = max(1, (reader.end_time - start_ns) // max(1, promised))
    while start_ns <= reader.end_time:
        try:
            for connection, logged_ns, data in reader.messages(wanted, start_ns if failed else None):
                count, start_ns = count + 1, logged_ns
                yield Record(connection.topic, connection.msgtype, logged_ns, data)
            break
        except Exception:
            start_ns, failed = start_ns + step_ns, True
            yield None
    if count < promised:
        yield None


def _promised_files(folder: Path) -> list[Path]:
    """The files that metadata.yaml lists or, if the recorder lost power before writing it, that the numbers imply."""
    try:
        listed = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        return [folder / Path(name).name for name in listed["relative_file_paths"]]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        if parts := lyrical_parts(bag_files(folder)):
            # A missing part's name held its time, which is lost. A circular recording deletes the first parts.
            lost = set(range(int(parts[0][1]), int(parts[-1][1]))) - {int(part[1]) for part in parts}
            return [folder / f"{number}_{parts[0][2]}_*{parts[0][3]}" for number in lost]
        parts = [
            part for file in bag_files(folder) if (part := re.fullmatch(r"(.*_)(0|[1-9]\d{0,3})(\..+)", file.name))
        ]
        numbers = range(int(parts[0][2]), int(parts[-1][2])) if parts else ()
        return [folder / f"{parts[0][1]}{number}{parts[0][3]}" for number in numbers]
