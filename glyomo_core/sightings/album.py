"""A folder of snapshots and clips. It deletes only files that have both our kind of name and our mark."""

from __future__ import annotations

import itertools
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from glyomo_core.errors import OutputError
from glyomo_core.io.files import partial_path
from glyomo_core.io.recording import is_recording
from glyomo_core.sightings.event import ID_PATTERN, Kind
from glyomo_core.sightings.snapshot import is_snapshot

_NAME = re.compile(rf"{ID_PATTERN}\.(jpg|noticed\.jpg|mp4)(\.partial)?")


class Album:
    """`adding` and `trim` may be called from different threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock, self._numbers = threading.Lock(), itertools.count(1)
        self._added: dict[Path, int] = {}
        self._unfinished: set[Path] = set()

    def snapshot(self, sighting_id: str, event: Kind = "appeared") -> Path:
        return self.folder / f"{sighting_id}{'.noticed' * (event == 'noticed')}.jpg"

    def clip(self, sighting_id: str) -> Path:
        return self.folder / f"{sighting_id}.mp4"

    @contextmanager
    def adding(self, path: Path) -> Iterator[None]:
        """Write the file within this. Until then it is spared, and afterwards it is the newest whatever its date."""
        with self._lock:
            self._unfinished |= {path, partial_path(path)}
        try:
            yield
        finally:
            with self._lock:
                self._unfinished -= {path, partial_path(path)}
                self._added[path] = next(self._numbers)

    def trim(self, quota_bytes: float) -> None:
        """Deletes the oldest until the rest fit. Dates order only those of earlier runs: a clock may have been set."""
        with self._lock:
            dated, failure = [], None
            for path in self._named():
                with suppress(FileNotFoundError):
                    status = path.stat()
                    dated.append((self._added.get(path, 0), status.st_mtime_ns, path, status.st_size))
            self._added = {path: number for number, _, path, _ in dated if number}
            total = sum(size for *_, size in dated)
            for *_, path, size in sorted(dated):
                if total > quota_bytes and path not in self._unfinished:
                    try:
                        _delete_if_ours(path)
                        total -= size
                    except OutputError as error:
                        failure = error
        if failure:
            raise failure

    def keep_only(self, kept: Collection[Path]) -> None:
        for path in self._named():
            if path not in kept:
                _delete_if_ours(path)

    def _named(self) -> list[Path]:
        try:
            paths = list(self.folder.iterdir()) if self.folder.is_dir() else []
            return [path for path in paths if _NAME.fullmatch(path.name) and path.is_file() and not path.is_symlink()]
        except OSError as error:
            raise OutputError(f"{self.folder}: {error.strerror}") from error


def _delete_if_ours(path: Path) -> None:
    try:
        # What a power cut left unfinished has no mark yet.
        if path.suffix == ".partial" or (is_snapshot if path.suffix == ".jpg" else is_recording)(path):
            path.unlink()
    except FileNotFoundError:
        pass
    except OSError as error:
        raise OutputError(f"{path}: cannot be deleted: {error.strerror}") from error
