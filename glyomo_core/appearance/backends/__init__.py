"""The runtimes that run a model file. Each is imported only when it is wanted."""

from __future__ import annotations

import importlib
import importlib.util
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from glyomo_core.appearance.backends.base import Backend as Backend
from glyomo_core.appearance.backends.base import BackendError as BackendError
from glyomo_core.appearance.backends.base import one_line
from glyomo_core.appearance.backends.base import read_model as read_model

T = TypeVar("T")

# Fastest first, each under the name of its library. A race at start-up would make results depend on the load.
_CLASSES = {
    "tensorrt": "tensor_rt.backend:TensorRt",
    "openvino": "open_vino:OpenVino",
    "onnxruntime": "onnx_runtime:OnnxRuntime",
}
BACKENDS = tuple(_CLASSES)

_log = logging.getLogger(__name__)


def open_backend(path: Path, name: str = "auto", threads: int = 1, graph: bytes | None = None) -> Backend:
    """With `graph`, those ONNX bytes are run instead of the file's, and `path` only names them in errors."""
    model = read_model(path, graph)
    return with_backend(name, lambda kind: kind(model, threads))


def with_backend(name: str, load: Callable[[type[Backend]], T]) -> T:
    """`load` on the named backend, or for auto on the fastest with which it raises no `BackendError`."""
    if name != "auto":
        return load(backend_class(name))
    *faster, last = [each for each in BACKENDS if is_installed(each)] or [reference_backend()]
    for each in faster:
        try:
            loaded = load(backend_class(each))
            break
        except BackendError as error:
            _log.warning("backend auto passes over %s: %s", each, error)
    else:
        each, loaded = last, load(backend_class(last))
    _log.info("backend auto takes %s", each)
    return loaded


def reference_backend() -> str:
    """The CPU backend that others must agree with. Which one is installed depends on the Python."""
    return "onnxruntime" if is_installed("onnxruntime") else "openvino"


def is_installed(name: str) -> bool:
    # A mere folder of that name on the path has no origin.
    spec = importlib.util.find_spec(name)
    return bool(spec and spec.origin)


def backend_class(name: str) -> type[Backend]:
    """Raises `BackendError`, with the cure, unless the backend can run on this machine."""
    if name not in _CLASSES:
        raise BackendError(f"there is no backend {name!r}; the backends are: auto, {', '.join(BACKENDS)}")
    if not is_installed(name):
        raise BackendError(f"the backend {name} is not installed; {_cure(name)}")
    module, attribute = _CLASSES[name].split(":")
    try:
        kind: type[Backend] = getattr(importlib.import_module(f"{__name__}.{module}"), attribute)
    except (ImportError, OSError) as error:
        raise BackendError(f"the backend {name} cannot be loaded: {one_line(error)}; {_cure(name)}") from error
    kind.device()
    return kind


def _cure(name: str) -> str:
    if name == "onnxruntime":
        return "on Python 3.14 or older, run: pip install onnxruntime"
    jetson = " (on a Jetson, in a venv made with --system-site-packages)" if name == "tensorrt" else ""
    return f"in glyomo's folder, run: pip install '.[{name}]'{jetson}"
