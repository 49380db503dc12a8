"""Our side of the TensorRT backend, with stand-ins for TensorRT and the GPU. It shows nothing about either.

ONNX Runtime plays the engine, and host memory the GPU's. Each CUDA call also goes to the real bindings, which
check its arguments before they find that there is no driver.
"""

import ctypes
import gc
import importlib
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

from glyomo_core import Config, Detector
from glyomo_core.appearance.backends import BackendError, open_backend, read_model
from glyomo_core.appearance.backends.onnx_runtime import OnnxRuntime
from glyomo_core.appearance.backends.references import KEY
from glyomo_core.appearance.shipped import shipped_file
from glyomo_core.evidence import WINDOW_SHAPES

PACKAGE = "glyomo_core.appearance.backends.tensor_rt"


class StandInCuda:
    def __init__(self, real):
        self._real, self.held, self._queue, self._capture = real, {}, [], None
        self.driver, self.launches, self.can_capture = 99000, 0, True
        self.fault = lambda output: output

    def __getattr__(self, name):
        real, own = getattr(self._real, name), getattr(type(self), name.removeprefix("cuda"), None)
        if own is None:
            return real

        def call(*arguments):
            assert real(*arguments)[0] is not None
            return self._real.cudaError_t.cudaSuccess, own(self, *arguments)

        return call

    def enqueue(self, work):
        (self._queue if self._capture is None else self._capture).append(work)

    def _hold(self, thing, kind=int):
        handle = ctypes.addressof(thing) if isinstance(thing, ctypes.Array) else id(thing)
        self.held[handle] = thing
        return kind(handle)

    def _release(self, handle):
        del self.held[int(handle)]

    Free = FreeHost = StreamDestroy = GraphDestroy = GraphExecDestroy = _release

    def DriverGetVersion(self):
        return self.driver

    def GetDeviceProperties(self, index):
        return SimpleNamespace(name=b"Stand-in\0\0", major=8, minor=7)

    def Malloc(self, size):
        return self._hold(ctypes.create_string_buffer(size))

    MallocHost = Malloc

    def StreamCreateWithFlags(self, flags):
        return self._hold(object(), self._real.cudaStream_t)

    def MemcpyAsync(self, target, source, size, kind, stream):
        assert len(self.held[target]) == len(self.held[source]) == size
        self.enqueue(lambda: ctypes.memmove(target, source, size))

    def StreamSynchronize(self, stream):
        assert self._capture is None
        while self._queue:
            self._queue.pop(0)()

    def StreamBeginCapture(self, stream, mode):
        self._capture = []

    def StreamEndCapture(self, stream):
        graph, self._capture = self._capture, None
        return self._hold(graph, self._real.cudaGraph_t)

    def GraphInstantiate(self, graph, flags):
        return self._hold(list(self.held[int(graph)]), self._real.cudaGraphExec_t)

    def GraphLaunch(self, executable, stream):
        self.launches += 1
        self._queue += self.held[int(executable)]


class StandInEngine:
    """It is its own context, and lists its output first."""

    num_io_tensors = 2

    def __init__(self, cuda, plan):
        self._cuda, self._addresses = cuda, {}
        self._network = OnnxRuntime(read_model(Path("plan"), plan), 1)
        self.get_tensor_name, self.get_tensor_mode = ["out", "in"].__getitem__, str.upper

    def create_execution_context(self):
        return self

    def set_input_shape(self, name, shape):
        frames = np.zeros(shape, self._network.input_dtype)
        self._like = {name: frames, "out": self._network.run(frames)}
        return True

    def get_tensor_shape(self, name):
        return self._like[name].shape

    def get_tensor_dtype(self, name):
        return self._like[name].dtype

    def set_tensor_address(self, name, address):
        self._addresses[name] = address
        return True

    def execute_async_v3(self, stream):
        held, network = self._cuda.held, self._network
        source, sink = (
            np.frombuffer(held[self._addresses[name]], self._like[name].dtype).reshape(self._like[name].shape)
            for name in ("in", "out")
        )
        self._cuda.enqueue(lambda: np.copyto(sink, self._cuda.fault(network.run(source))))
        return self._cuda.can_capture or self._cuda._capture is None


@pytest.fixture
def cuda(need, monkeypatch, tmp_path):
    need("cuda")
    gpu = importlib.import_module(f"{PACKAGE}.gpu")
    if gpu.runtime.cudaDriverGetVersion()[1]:
        pytest.skip("there is a driver, which must not get made-up addresses; the tests on the GPU cover this")
    cuda = StandInCuda(gpu.runtime)
    cuda.builds = []
    trt = SimpleNamespace(
        __spec__=ModuleSpec("tensorrt", None, origin=__file__),
        __version__="0",
        IBuilderConfig=SimpleNamespace(builder_optimization_level=0),
        NetworkDefinitionCreationFlag=SimpleNamespace(__members__={"STRONGLY_TYPED": 0}),
        ILogger=SimpleNamespace(Severity=SimpleNamespace(ERROR=1)),
        TensorIOMode=SimpleNamespace(INPUT="IN"),
        Logger=str,
        Dims=tuple,
        Runtime=lambda logger: SimpleNamespace(deserialize_cuda_engine=lambda plan: StandInEngine(cuda, plan)),
        nptype=np.dtype,
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(gpu, "runtime", cuda)
    monkeypatch.setitem(sys.modules, "tensorrt", trt)
    monkeypatch.setitem(sys.modules, "openvino", None)
    backend = importlib.import_module(f"{PACKAGE}.backend")
    monkeypatch.setattr(backend, "build_apart", lambda model, shape, _: cuda.builds.append(shape) or model.graph)
    yield cuda
    for name in ("backend", "builder"):
        del sys.modules[f"{PACKAGE}.{name}"]


@pytest.mark.parametrize("can_capture", [True, False])
def test_a_detector_builds_a_few_engines_once_and_frees_all(cuda, scene, can_capture):
    cuda.can_capture = can_capture
    own, reference = Detector(Config(threads=2)), Detector(Config(backend="onnxruntime", scout_score=0))
    assert own.backend_name == "tensorrt"
    built = list(cuda.builds)
    assert len(set(built)) == len(built)
    assert {(w, h) for _, _, h, w in built} >= set(WINDOW_SHAPES)
    for frame in scene.frames(3):
        found, expected = (each.update(frame.image, frame.stamp).detections for each in (own, reference))
        assert [d.box.centre for d in found] == [pytest.approx(d.box.centre, abs=0.01) for d in expected]
    assert found
    assert (cuda.launches > 0) == can_capture

    Detector(Config(backend="tensorrt"))
    assert cuda.builds == built
    del own
    gc.collect()
    assert not cuda.held


@pytest.mark.parametrize(("driver", "cure"), [(0, "no NVIDIA driver"), (11040, r"cuda-bindings==11\.\*")])
def test_without_a_usable_driver_auto_says_why_and_the_name_is_an_error(cuda, caplog, driver, cure):
    cuda.driver = driver
    assert Detector().backend_name == "onnxruntime"
    assert "passes over tensorrt" in caplog.text
    with pytest.raises(BackendError, match=cure):
        Detector(Config(backend="tensorrt"))


def test_doctor_counts_the_builds(cuda, glyomo):
    status, out, _ = glyomo("doctor", "--backend", "tensorrt", "--frames", 1)
    assert status == 0
    assert "on Stand-in (compute 8.7, CUDA 99.0)" in out
    assert f"building {len(cuda.builds)} engines" in out


def test_a_shipped_model_needs_no_other_runtime(cuda, monkeypatch, glyomo):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(f"{PACKAGE}.process._run", lambda *_: pytest.fail("a reference was computed"))
    assert Detector().backend_name == "tensorrt"
    assert glyomo("doctor", "--backend", "tensorrt", "--frames", 1)[0] == 0


def test_a_wrong_engine_is_refused_whether_new_or_cached(cuda, caplog):
    cuda.fault = lambda output: output + 0.3
    with pytest.raises(BackendError, match="does not give the reference output"):
        Detector(Config(backend="tensorrt"))
    built = list(cuda.builds)
    assert Detector().backend_name == "onnxruntime"
    assert "does not give the reference output" in caplog.text
    assert cuda.builds == built


def test_a_model_without_references_gets_one_from_the_cpu_once(cuda, monkeypatch, tmp_path):
    model, frames = onnx.load(shipped_file("default")), np.zeros((2, 3, 80, 80), np.uint8)
    onnx.helper.set_model_props(model, {each.key: each.value for each in model.metadata_props if each.key != KEY})
    onnx.save(model, path := tmp_path / "old.onnx")
    assert len(open_backend(path, "tensorrt").run(frames)) == 2
    monkeypatch.setattr(f"{PACKAGE}.process._run", lambda *_: (-6, ""))
    cuda.fault = np.negative
    with pytest.raises(BackendError, match="does not give the reference output"):
        open_backend(path, "tensorrt").run(frames)
    with pytest.raises(BackendError, match=r"no reference output.*signal 6"):
        open_backend(path, "tensorrt").run(frames[..., :64].copy())
