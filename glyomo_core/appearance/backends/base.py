"""What every backend is given, and what it must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from glyomo_core.errors import GlyomoError, ModelError
from glyomo_core.geometry import Image

_LONGEST_CAUSE = 300


class BackendError(GlyomoError):
    """A backend is missing, or cannot run a model that another might."""


@dataclass(frozen=True)
class ModelFile:
    path: Path
    graph: bytes = field(repr=False)
    metadata: Mapping[str, str]
    input_shape: tuple[int | None, ...]
    """None for a side that the model leaves free."""
    input_dtype: np.dtype[Any]

    def check(self, frames: Image) -> None:
        """Raises `ValueError` for an input that it would be futile to compile for."""
        if (
            frames.dtype != self.input_dtype
            or frames.ndim != len(self.input_shape)
            or any(own not in (None, side) for own, side in zip(self.input_shape, frames.shape, strict=True))
        ):
            raise ValueError(f"the model takes {self.input_dtype} {self.input_shape}")


def read_model(path: Path, graph: bytes | None = None) -> ModelFile:
    """For all backends, so that a bad file is refused in the same words. With `graph`, `path` only names it."""
    import onnx

    try:
        graph = path.read_bytes() if graph is None else graph
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    try:
        model = onnx.load_from_string(graph)
    except Exception:  # protobuf's error
        model = onnx.ModelProto()
    if not (model.graph.output and model.opset_import):
        raise ModelError(f"{path}: not an ONNX model, or cut short")
    weights = {each.name for each in model.graph.initializer}  # old exporters list them among the inputs
    if len(inputs := [each for each in model.graph.input if each.name not in weights]) != 1:
        raise ModelError(f"{path}: the model has {len(inputs)} inputs; glyomo gives it one")
    tensor = inputs[0].type.tensor_type
    floats: dict[int, str] = {onnx.TensorProto.FLOAT: "float32", onnx.TensorProto.FLOAT16: "float16"}
    shape = tuple(side.dim_value if side.dim_value > 0 else None for side in tensor.shape.dim)
    metadata = {each.key: each.value for each in model.metadata_props}
    return ModelFile(path, graph, metadata, shape, np.dtype(floats.get(tensor.elem_type, "uint8")))


class Backend(ABC):
    """One model in one runtime, for one thread at a time."""

    name: ClassVar[str]
    on_gpu: ClassVar[bool] = False

    def __init__(self, model: ModelFile, threads: int) -> None:
        self._model = model
        self.metadata, self.input_shape, self.input_dtype = model.metadata, model.input_shape, model.input_dtype

    @classmethod
    @abstractmethod
    def device(cls) -> str:
        """The runtime's version and what it computes on, or a `BackendError` if it cannot."""

    @classmethod
    def batches(cls, allowed: tuple[int, ...]) -> tuple[int, ...]:
        """Those of a layout's rising batch sizes that it should be called with."""
        return allowed

    @abstractmethod
    def run(self, frames: Image) -> Image:
        """The first output, as float32, for a contiguous batch. It is valid until the next call.

        The first call with each shape may compile the model for it, which can take minutes.
        """


def one_line(cause: object) -> str:
    """A runtime's own words, which may fill a screen."""
    words = " ".join(str(cause).split())
    return words if len(words) <= _LONGEST_CAUSE else f"...{words[-_LONGEST_CAUSE:]}"
