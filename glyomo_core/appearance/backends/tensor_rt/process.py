"""Builds an engine, or computes a reference output, in a process of its own.

The builder cannot be interrupted, and keeps hundreds of megabytes until its process ends. This way Ctrl-C
works, a node can shut down during a build, and the memory comes back. ONNX Runtime, which may compute
the reference, can abort its process on a Jetson.
"""

from __future__ import annotations

import atexit
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from glyomo_core.appearance.backends.base import BackendError, ModelFile, one_line


def build_apart(model: ModelFile, shape: tuple[int, ...], effort: int) -> bytes:
    return _made_by(f"{__package__}.builder", model, "TensorRT cannot build it", effort, *shape)


def reference_apart(model: ModelFile, shape: tuple[int, ...]) -> bytes:
    failure = "it has no reference output to check an engine against (export it again, or install OpenVINO)"
    return _made_by("glyomo_core.appearance.backends.references", model, failure, *shape)


def _made_by(module: str, model: ModelFile, failure: str, *arguments: int) -> bytes:
    try:
        with tempfile.TemporaryDirectory(prefix="glyomo") as folder:
            graph, product = Path(folder, "model.onnx"), Path(folder, "product")
            graph.write_bytes(model.graph)
            status, said = _run(folder, module, graph, product, *arguments)
            if status == 0:
                return product.read_bytes()
            cause = one_line(said) if status > 0 else f"signal {-status} ended the process; is memory short?"
    except OSError as error:
        cause = str(error)
    raise BackendError(f"{model.path}: {failure}: {cause}")


def _run(folder: str, *arguments: object) -> tuple[int, str]:
    command = [sys.executable, "-m", *map(str, arguments)]
    # It must import what this process does, and nothing from the working folder that this one would not.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=folder, env=environment, errors="replace"
    ) as child:
        atexit.register(child.kill)  # for a daemon thread, which gets no `finally`
        try:
            said, _ = child.communicate()
        finally:
            child.kill()
            atexit.unregister(child.kill)
    return child.returncode, said
