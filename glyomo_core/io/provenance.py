"""Which footage a results table came from, and whether it is still as it was written. A CSV has no place for that."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.io.files import private_path, writing
from glyomo_core.io.paths import bag_files, image_files

_SAMPLES = 32
_SAMPLE_BYTES = 1 << 16


@dataclass(frozen=True)
class Provenance:
    """Footage is known by its content: memory cards share names and mount points, and files are moved."""

    source: str = ""
    """Where the footage was. Empty for footage that is no file."""
    length: int = 0
    """Its bytes, or for a folder its files."""
    footage_sha256: str = ""
    """Of samples from all over that length."""
    topic: str = ""
    """Of a bag, which may hold several cameras."""
    table_sha256: str = ""

    @classmethod
    def of(cls, source: Path | None, topic: str = "") -> Provenance:
        if source is None:
            return cls()
        try:
            length = len(_files(source)) if source.is_dir() else source.stat().st_size
            return cls(str(source.resolve()), length, _sampled(source, length), topic)
        except OSError as error:
            raise InputError(f"{source}: {error.strerror}") from error

    @classmethod
    def read(cls, table: Path) -> Provenance | None:
        """None if nothing is known."""
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(private_path(table, ".json").read_bytes()))
        return None

    def write(self, table: Path) -> None:
        """Notes the table as it is now."""
        signed = dataclasses.replace(self, table_sha256=_sha256(table))
        with writing(private_path(table, ".json")) as partial:
            partial.write_text(json.dumps(dataclasses.asdict(signed)), encoding="ascii")

    def is_from(self, source: Path | None) -> bool:
        """A recording that has only grown since is the same one."""
        with suppress(OSError):
            return self.footage_sha256 == (_sampled(source, self.length) if source else "")
        return False

    def is_intact(self, table: Path) -> bool:
        return not table.exists() or self.table_sha256 == _sha256(table)


def _files(folder: Path) -> list[Path]:
    return bag_files(folder) or image_files(folder)


def _sampled(source: Path, length: int) -> str:
    if not source.is_dir():
        return hashlib.sha256(_samples(source, length, _SAMPLES)).hexdigest()
    files = _spread(_files(source)[:length])
    count = _SAMPLES // max(1, len(files)) + 2
    return hashlib.sha256(b"".join(_samples(file, file.stat().st_size, count) for file in files)).hexdigest()


def _spread(files: Sequence[Path]) -> Sequence[Path]:
    return [*files[:: len(files) // _SAMPLES + 1], *files[-1:]]


def _samples(path: Path, length: int, count: int) -> bytes:
    samples = []
    with path.open("rb") as file:
        for number in range(count):
            file.seek(number * max(0, length - _SAMPLE_BYTES) // (count - 1))
            samples.append(file.read(min(length, _SAMPLE_BYTES)))
    return b"".join(samples)


def _sha256(table: Path) -> str:
    return hashlib.sha256(table.read_bytes()).hexdigest() if table.is_file() else ""
