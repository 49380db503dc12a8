"""ONNX Runtime on the CPU, on the calling thread."""

from __future__ import annotations

import os

import numpy as np

from glyomo_core.appearance.backends.base import Backend, BackendError, ModelFile, one_line
from glyomo_core.geometry import Image

# The library reads this as it loads, and otherwise reports its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()


def _session(model: ModelFile, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # errors reach us as exceptions
    try:
        return onnxruntime.InferenceSession(model.graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower base
        raise BackendError(f"{model.path}: ONNX Runtime cannot load it: {one_line(error)}") from error


class OnnxRuntime(Backend):
    name = "onnxruntime"

    def __init__(self, model: ModelFile, threads: int) -> None:
        super().__init__(model, threads)
        self._session = _session(model, threads)
        self._binding = self._session.io_binding()
        self._names = self._session.get_inputs()[0].name, self._session.get_outputs()[0].name
        self._outputs: dict[tuple[int, ...], Image] = {}

    @classmethod
    def device(cls) -> str:
        return f"{onnxruntime.__version__}, FP32 on the CPU"

    def run(self, frames: Image) -> Image:
        source, sink = self._names
        output = self._outputs.get(frames.shape)
        if output is None:
            output = self._outputs[frames.shape] = np.array(self._session.run([sink], {source: frames})[0])
        else:
            self._binding.bind_input(source, "cpu", 0, frames.dtype, frames.shape, frames.ctypes.data)
            self._binding.bind_output(sink, "cpu", 0, output.dtype, output.shape, output.ctypes.data)
            self._session.run_with_iobinding(self._binding)
        return output.astype(np.float32, copy=False)
