"""Runs the engines, each only after it has given the model's reference output."""

from __future__ import annotations

import logging
from functools import cache, partial

import numpy as np
import tensorrt as trt

from glyomo_core.appearance.backends.base import Backend, BackendError, ModelFile
from glyomo_core.appearance.backends.references import check, stored_reference
from glyomo_core.appearance.backends.tensor_rt.builder import DEFAULT_EFFORT, precision, sides
from glyomo_core.appearance.backends.tensor_rt.cache import Platform, cached_engine, cached_reference
from glyomo_core.appearance.backends.tensor_rt.gpu import Buffer, Stream, find_gpu
from glyomo_core.appearance.backends.tensor_rt.process import build_apart, reference_apart
from glyomo_core.geometry import Image

_log = logging.getLogger(__name__)


class TensorRt(Backend):
    name = "tensorrt"
    on_gpu = True

    def __init__(self, model: ModelFile, threads: int) -> None:
        super().__init__(model, threads)
        self._platform, self._stream = _platform(), Stream()
        self._runtime = _runtime()
        self._runners: dict[tuple[int, ...], _Runner] = {}

    @classmethod
    def device(cls) -> str:
        own = _platform()
        return f"{own.tensorrt}, {own.precision} on {own.gpu} (compute {own.compute_capability}, CUDA {own.cuda})"

    @classmethod
    def batches(cls, allowed: tuple[int, ...]) -> tuple[int, ...]:
        """Each size would be another engine to build, and a spare window costs a GPU little."""
        return allowed[-1:]

    def run(self, frames: Image) -> Image:
        if (shape := frames.shape) not in self._runners:
            self._model.check(frames)
            reference = stored_reference(self._model, shape[1:]) or cached_reference(
                self._model, shape, partial(reference_apart, self._model, shape)
            )
            build = partial(build_apart, self._model, shape, DEFAULT_EFFORT)
            engine = cached_engine(self._model, shape, self._platform, build, self._load)
            runner = _Runner(engine, shape, self._stream)
            check(self._model, shape, reference, runner.run)
            self._runners[shape] = runner
        return self._runners[shape].run(frames)

    def _load(self, plan: bytes) -> trt.ICudaEngine | None:
        return self._runtime.deserialize_cuda_engine(plan)


def _platform() -> Platform:
    gpu = find_gpu()
    return Platform(trt.__version__, precision(), gpu.name, gpu.compute_capability, gpu.cuda)


@cache
def _logger() -> trt.Logger:
    """TensorRT goes on using the first that it is given."""
    return trt.Logger(trt.ILogger.Severity.ERROR)


def _runtime() -> trt.Runtime:
    try:
        return trt.Runtime(_logger())
    except TypeError as error:  # how its bindings say that the library gave them nothing
        raise BackendError(f"TensorRT {trt.__version__} cannot start; is it built for the driver's CUDA?") from error


class _Runner:
    """An engine with its own context and buffers: a CUDA graph holds their addresses, so none may change."""

    def __init__(self, engine: trt.ICudaEngine, shape: tuple[int, ...], stream: Stream) -> None:
        self._engine, self._stream = engine, stream
        self._context = engine.create_execution_context()
        if self._context is None:
            raise BackendError("TensorRT cannot make an execution context; is GPU memory short?")
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        source, sink = sorted(names, key=lambda name: engine.get_tensor_mode(name) != trt.TensorIOMode.INPUT)
        if not self._context.set_input_shape(source, trt.Dims(list(shape))):
            raise BackendError(f"the TensorRT engine does not take an input of {shape}")
        self._input, self._output = self._bound(source), self._bound(sink)
        self._input.array[...] = 0
        # The first run finishes setting up, which a capture must not include.
        self._enqueue()
        stream.wait()
        self._launch = stream.captured(self._enqueue)
        if not self._launch:
            _log.warning("the TensorRT engine for %s cannot be a CUDA graph, and runs more slowly without", shape)

    def run(self, frames: Image) -> Image:
        np.copyto(self._input.array, frames)
        (self._launch or self._enqueue)()
        self._stream.wait()
        # A copy, as some Jetsons leave pinned memory uncached, and decoding reads it many times.
        return self._output.array.astype(np.float32)

    def _bound(self, name: str) -> Buffer:
        shape = sides(self._context.get_tensor_shape(name))
        if min(shape, default=0) < 1:
            raise BackendError(f"the size of the model's {name} depends on the picture; export it without NMS")
        buffer = Buffer(shape, np.dtype(trt.nptype(self._engine.get_tensor_dtype(name))))
        if not self._context.set_tensor_address(name, buffer.device):
            raise BackendError(f"TensorRT refuses the buffer for {name}")
        return buffer

    def _enqueue(self) -> None:
        self._stream.upload(self._input)
        if not self._context.execute_async_v3(self._stream.handle):
            raise BackendError("TensorRT could not run the engine")
        self._stream.download(self._output)
