"""Reference outputs: what a model gives on a CPU for a fixed test picture, to check an engine against.

Export stores them in the model. Run as a program, this computes one for a model that lacks it.
"""

from __future__ import annotations

import base64
import hashlib
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import onnx

from glyomo_core.appearance.backends import is_installed, open_backend, reference_backend
from glyomo_core.appearance.backends.base import BackendError, ModelFile
from glyomo_core.errors import GlyomoError
from glyomo_core.geometry import Image

KEY = "glyomo_references"
"""In a model's metadata: JSON with the digest of the graph, and float32 in base64 for each input shape."""

_MOST_VALUES = 4096
_ABSOLUTE, _RELATIVE = 0.1, 0.02  # the room for FP16; the second is a share of the largest value in a channel
_BEST_BOXES = 20
_PITCH_PX = 24

Sides = tuple[int, ...]


def add_references(model: onnx.ModelProto, inputs: Iterable[Sides]) -> None:
    """Store in the model its reference output for each input shape, given without the batch."""
    backend = open_backend(Path("the exported model"), reference_backend(), graph=model.SerializeToString())
    outputs = {
        _name(sides): base64.b64encode(_sampled(backend.run(picture(sides, backend.input_dtype)[None])[0])).decode()
        for sides in inputs
    }
    metadata = {each.key: each.value for each in model.metadata_props}
    onnx.helper.set_model_props(model, metadata | {KEY: json.dumps({"graph": _digest(model), "outputs": outputs})})


def stored_reference(model: ModelFile, sides: Sides) -> bytes | None:
    """None if the model has none for this input, or its graph has been changed since, as by quantising."""
    try:
        stored = json.loads(model.metadata[KEY])
        reference = base64.b64decode(stored["outputs"][_name(sides)])
        return reference if stored["graph"] == _digest(onnx.load_from_string(model.graph)) else None
    except (KeyError, TypeError, ValueError):
        return None


def check(model: ModelFile, shape: Sides, reference: bytes, run: Callable[[Image], Image]) -> None:
    """Raises `BackendError` unless `run` gives the reference for the test picture, at each place in a batch."""
    expected, test = np.frombuffer(reference, "<f4"), picture(shape[1:], model.input_dtype)
    for place in range(shape[0]):
        batch = np.zeros(shape, model.input_dtype)
        batch[place] = test
        output = run(batch)[place]
        if not (np.isfinite(output).all() and _agrees(output, expected)):
            raise BackendError(
                f"{model.path}: its engine for {_name(shape)} does not give the reference output, and is refused; "
                "name a CPU backend, and report this with the output of glyomo doctor"
            )


def picture(sides: Sides, dtype: np.dtype[np.generic]) -> Image:
    """Dark and bright squares of several sizes that move over a noisy ramp. It is the same on every machine."""
    planes, y, x = np.indices(sides)
    noise = np.frombuffer(hashlib.shake_128(b"glyomo").digest(planes.size), np.uint8).reshape(sides)
    (row, down), (column, across) = divmod(y + planes, _PITCH_PX), divmod(x + 2 * planes, _PITCH_PX)
    squares = np.maximum(abs(down - 12), abs(across - 12)) <= 1 + (row + 2 * column) % 5
    levels = 100 + 60 * y // sides[1] + noise % 8 + squares * np.where((row + column) % 3, -70, 70)
    return np.asarray(levels / 255 if dtype.kind == "f" else levels, dtype)


def _agrees(output: Image, expected: Image) -> bool:
    if (places := _places(output)).shape != expected.shape:
        return False
    # A channel holds logits, scores or pixels. In every layout, channels lie along the shortest axis.
    channels, largest = np.unravel_index(places, output.shape)[np.argmin(output.shape)], np.zeros(min(output.shape))
    np.maximum.at(largest, channels, abs(expected))
    room = _ABSOLUTE + _RELATIVE * largest[channels]
    if output.ndim == 2 and output.shape[1] == 6 and output.size == expected.size:
        # Boxes ranked by score, as an end-to-end YOLO gives. Rounding reorders them, so the best are sought anywhere.
        near = abs(output - expected.reshape(-1, 1, 6)[:_BEST_BOXES]) <= room[:6]
        return bool(near.all(axis=2).any(axis=1).mean() >= 0.9)
    return bool((abs(output.ravel()[places] - expected) <= room).all())


def _places(output: Image) -> Image:
    """A sample from all over the output, so that a model's file stays small."""
    if output.size <= _MOST_VALUES:
        return np.arange(output.size)
    return np.asarray(np.frombuffer(hashlib.shake_128(b"places").digest(4 * _MOST_VALUES), "<u4") % output.size)


def _sampled(output: Image) -> bytes:
    return output.ravel()[_places(output)].astype("<f4").tobytes()


def _digest(model: onnx.ModelProto) -> str:
    return hashlib.sha256(model.graph.SerializeToString()).hexdigest()


def _name(sides: Sides) -> str:
    return "x".join(map(str, sides))


if __name__ == "__main__":
    graph_path, out_path, *numbers = sys.argv[1:]
    try:
        # OpenVINO first, so that installing it is a cure where ONNX Runtime aborts.
        cpu = open_backend(Path(graph_path), "openvino" if is_installed("openvino") else "onnxruntime")
        frames = np.stack([picture(tuple(map(int, numbers[1:])), cpu.input_dtype)] * (cpu.input_shape[0] or 1))
        Path(out_path).write_bytes(_sampled(cpu.run(frames)[0]))
    except GlyomoError as error:
        sys.exit(str(error))
