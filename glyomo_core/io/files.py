"""Reading a file of a bounded size, and writing one so that it is whole or absent, and has one writer."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from filelock import FileLock, Timeout

from glyomo_core.errors import InputError, OutputError

EARLIER_SUFFIX = ".earlier"


def read_bytes(path: Path, most_mb: int) -> bytes:
    try:
        if (size_mb := path.stat().st_size / 1e6) > most_mb:
            raise InputError(f"{path}: the file has {size_mb:,.1f} MB, and the limit is {most_mb:,} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


def private_path(path: Path, suffix: str) -> Path:
    """Where glyomo keeps its own notes on an output."""
    return path.parent / ".glyomo" / (path.name.removesuffix(".csv") + suffix)


@contextmanager
def blaming_output(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror}") from error


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Refuses if another run is making that output. The claim ends with its process, however that ends."""
    lock = FileLock(private_path(path, ".lock"), timeout=0, thread_local=False)
    with blaming_output(path):
        try:
            private_path(path, "").parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise OutputError(f"{path} is being written by another run; wait, or choose another --out") from error
    try:
        yield
    finally:
        lock.release()


def set_aside(paths: Iterable[Path], folder: Path, name: str) -> Path:
    """Moves those that exist into the first free folder NAME.1.earlier, NAME.2.earlier..., and returns it."""
    with blaming_output(folder):
        names = (folder / f"{name}.{number}{EARLIER_SUFFIX}" for number in itertools.count(1))
        aside = next(itertools.filterfalse(os.path.lexists, names))
        for path in filter(os.path.lexists, paths):
            (moved := aside / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            path.rename(moved)
    return aside


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yields the name to write to, which becomes `path` if the block ends well and is left as it is if not."""
    partial = partial_path(path)
    with blaming_output(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if partial.is_symlink() or partial.is_file():  # writing through a link would change another file
            partial.unlink()
        yield partial
        for file in partial.iterdir() if partial.is_dir() else [partial]:
            with file.open("r+b") as written:  # or a power cut could leave the name without the content
                os.fsync(written.fileno())
        partial.replace(path)


@contextmanager
def writing_lines(path: Path) -> Iterator[Callable[[str], None]]:
    """As `writing`, but yields a function that takes lines. Whatever stops it, the file holds only whole ones."""
    with writing(path) as partial, FileIO(partial, "w") as file:

        def write(lines: str) -> None:
            with blaming_output(path):
                append_whole(file, lines.encode())

        yield write


def append_whole(file: FileIO, data: bytes) -> None:
    """A full disk takes a part of the data before it refuses the rest, so that part is taken back."""
    start = file.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[file.write(data) :]
    except OSError:
        file.truncate(start)
        raise


def check_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    with blaming_output(path):
        if path.exists() and not is_ours(path):
            raise OutputError(f"{path} exists and is not a result of glyomo; choose another --out")
