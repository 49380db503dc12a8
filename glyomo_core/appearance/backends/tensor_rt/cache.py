"""Engines on disk, each under a name made of everything that it depends on."""

from __future__ import annotations

import hashlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TypeVar

from glyomo_core.appearance.backends.base import BackendError, ModelFile
from glyomo_core.appearance.backends.builds import building

T = TypeVar("T")

_RECIPE = 2  # raise it when the same model would be built differently
_DIGEST_BYTES = 32

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Platform:
    tensorrt: str
    precision: str
    gpu: str
    compute_capability: str
    cuda: str


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "glyomo", "engines")


def cached_engine(
    model: ModelFile,
    shape: tuple[int, ...],
    platform: Platform,
    build: Callable[[], bytes],
    load: Callable[[bytes], T | None],
) -> T:
    """Builds unless a file is there, is whole and loads. `load` gives None for an engine that it refuses."""
    sides = "x".join(map(str, shape))
    path = _path(model, shape, astuple(platform), "engine")
    if (plan := _read(path)) and (engine := load(plan)) is not None:
        return engine
    with building(f"a TensorRT engine of {model.path.name} for {sides}"), _turn():
        # Another camera's process may have built it while this one waited.
        if (newer := _read(path)) and newer != plan and (engine := load(newer)) is not None:
            return engine
        plan = build()
        if (engine := load(plan)) is None:
            raise BackendError(f"{model.path}: TensorRT cannot load the engine that it has just built")
        _write(path, plan)
        return engine


def cached_reference(model: ModelFile, shape: tuple[int, ...], compute: Callable[[], bytes]) -> bytes:
    path = _path(model, shape, (), "reference")
    if not (reference := _read(path)):
        reference = compute()
        _write(path, reference)
    return reference


def _path(model: ModelFile, shape: tuple[int, ...], platform: tuple[str, ...], suffix: str) -> Path:
    key = hashlib.sha256(repr((_RECIPE, platform)).encode() + model.graph).hexdigest()
    return cache_folder() / f"{key[:24]}-{'x'.join(map(str, shape))}.{suffix}"


def _read(path: Path) -> bytes | None:
    """TensorRT trusts an engine, and may crash on a damaged one, so each ends in its digest."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    plan = data[:-_DIGEST_BYTES]
    return plan if hashlib.sha256(plan).digest() == data[-_DIGEST_BYTES:] else None


def _write(path: Path, plan: bytes) -> None:
    partial = path.with_suffix(f".{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(plan + hashlib.sha256(plan).digest())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        _log.warning(
            "%s: %s, so every start will build again; set XDG_CACHE_HOME to a folder that can be written",
            path.parent,
            error.strerror,
        )


@contextmanager
def _turn() -> Iterator[None]:
    """One build at a time: a build times the GPU to choose its kernels, and several would exhaust a board's memory."""
    with ExitStack() as stack:
        with suppress(OSError):  # `_write` reports a folder that cannot be written
            cache_folder().mkdir(parents=True, exist_ok=True)
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(stack.enter_context((cache_folder() / "lock").open("a")), fcntl.LOCK_EX)
        yield
