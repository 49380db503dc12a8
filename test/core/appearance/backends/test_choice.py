import logging
import subprocess
import sys
from pathlib import Path

import pytest

from glyomo_core import Config, Detector
from glyomo_core.appearance.backends import BACKENDS, BackendError, open_backend


@pytest.fixture(autouse=True)
def _without_tensorrt(monkeypatch, need):
    need("openvino")
    monkeypatch.setitem(sys.modules, "tensorrt", None)


def test_the_setting_offers_every_backend():
    (setting,) = (setting for setting in Config.settings() if setting.name == "backend")
    assert set(setting.choices) == {"auto", *BACKENDS}


def test_auto_takes_the_first_that_is_installed_and_says_so(monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    assert Detector().backend_name == "openvino"
    monkeypatch.setitem(sys.modules, "openvino", None)
    assert Detector().backend_name == "onnxruntime"
    assert caplog.messages == ["backend auto takes openvino", "backend auto takes onnxruntime"]


@pytest.mark.parametrize("name", ["tensorrt", "openvino"])
def test_a_missing_backend_that_is_named_is_an_error(glyomo, monkeypatch, clip, tmp_path, name):
    monkeypatch.setitem(sys.modules, name, None)
    status, _, (line,) = glyomo("detect", clip, "--backend", name, "--out", tmp_path)
    assert status == 2
    assert f"pip install '.[{name}]'" in line
    assert not list(tmp_path.iterdir())


def test_a_broken_installation_is_passed_over_by_auto_only(monkeypatch, tmp_path, caplog, small_graph):
    (tmp_path / "tensorrt.py").write_text("raise ImportError('libnvinfer.so.10: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "tensorrt")
    monkeypatch.delitem(sys.modules, "glyomo_core.appearance.backends.tensor_rt.backend", raising=False)
    assert open_backend(Path("m.onnx"), graph=small_graph("Neg")).name == "openvino"
    assert "passes over tensorrt" in caplog.text
    with pytest.raises(BackendError, match="cannot be loaded: libnvinfer"):
        Detector(Config(backend="tensorrt"))


def test_a_model_that_one_backend_cannot_compile_goes_to_the_next(small_graph, caplog):
    graph = small_graph("Inverse", domain="com.microsoft")
    assert open_backend(Path("m.onnx"), graph=graph).name == "onnxruntime"
    assert "passes over openvino" in caplog.text
    with pytest.raises(BackendError, match=r"^m\.onnx: OpenVINO cannot compile it: [^\n]*$"):
        open_backend(Path("m.onnx"), "openvino", graph=graph)


@pytest.mark.parametrize("name", ["openvino", "onnxruntime"])
def test_a_runtime_loads_late_alone_and_without_its_telemetry(name):
    program = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from glyomo_core import Config, Detector
import glyomo_core.cli.main
runtimes, name = {"onnxruntime", "openvino", "tensorrt", "cuda"}, sys.argv[1]
assert not {"onnx", *runtimes} & set(sys.modules)
Detector(Config(backend=name, threads=1))
assert runtimes & set(sys.modules) == {name}
assert name == "openvino" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"
print([name for name in sys.modules if name.startswith("openvino_telemetry")])
"""
    assert subprocess.check_output([sys.executable, "-c", program, name], text=True) == "[]\n"


def test_without_onnx_runtime_auto_and_doctor_take_openvino(monkeypatch, glyomo):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert Detector().backend_name == "openvino"
    status, out, _ = glyomo("doctor", "--frames", 1)
    assert (status, out.splitlines()[-1]) == (0, "Nothing to fix: backend auto takes openvino.")
