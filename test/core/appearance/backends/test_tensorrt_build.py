"""Real builds by TensorRT-RTX, a sibling of TensorRT 11 that needs no GPU to build. It cannot run what it builds."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from glyomo_core.appearance.backends import BackendError, read_model
from glyomo_core.appearance.backends.tensor_rt.process import build_apart
from glyomo_core.appearance.card import ModelCard
from glyomo_core.appearance.cells import CellLayout
from glyomo_core.appearance.shipped import shipped_file
from glyomo_core.evidence import VIEW_SHAPES, WINDOW_SHAPES

LEAST_EFFORT = 0


@pytest.fixture
def as_tensorrt(tmp_path, monkeypatch):
    """Sets what the builder's process gets for `import tensorrt`."""
    monkeypatch.syspath_prepend(tmp_path)
    return (tmp_path / "tensorrt.py").write_text


@pytest.fixture
def rtx(need, as_tensorrt):
    need("tensorrt_rtx_bindings")
    as_tensorrt("import tensorrt_rtx_libs\nfrom tensorrt_rtx_bindings import *")


@pytest.mark.parametrize("path", sorted(shipped_file("default").parent.glob("*.onnx")), ids=lambda path: path.stem)
def test_every_shipped_model_builds(rtx, path):
    model, is_paper = read_model(path), path.stem.startswith("paper")
    layout = CellLayout(ModelCard.read(model.metadata, path), VIEW_SHAPES if is_paper else WINDOW_SHAPES)
    shape = layout.blank(layout.optics.shapes[-1])[: 1 if is_paper else None].shape
    plan = build_apart(model, shape, LEAST_EFFORT)
    assert b"trt" in plan[:4]
    assert len(plan) > len(model.graph) / 4


def test_fp32_is_not_rounded_to_tf32(rtx, tmp_path, small_graph):
    with (tmp_path / "tensorrt.py").open("a") as module:
        module.write("\nBuilder.build_serialized_network = lambda _, __, config: exit(")
        module.write("f'TF32 is {config.get_flag(BuilderFlag.TF32)}')")
    with pytest.raises(BackendError, match="TF32 is False"):
        build_apart(read_model(Path("m.onnx"), small_graph("Neg")), (1, 3, 8, 8), LEAST_EFFORT)


def test_a_layer_that_it_lacks_is_named_in_one_line(rtx, small_graph):
    model = read_model(Path("m.onnx"), small_graph("Inverse", domain="com.microsoft"))
    with pytest.raises(BackendError, match=r"^m\.onnx: TensorRT cannot build it: .*Inverse[^\n]*$"):
        build_apart(model, (1, 3, 8, 8), LEAST_EFFORT)


def test_a_builder_that_is_killed_is_an_error_and_no_more(as_tensorrt, small_graph):
    as_tensorrt("import os\nos.kill(os.getpid(), 9)")
    with pytest.raises(BackendError, match="signal 9 ended the process"):
        build_apart(read_model(Path("m.onnx"), small_graph("Neg")), (1, 3, 8, 8), LEAST_EFFORT)


def test_a_build_ends_with_the_program_that_wanted_it(as_tensorrt, tmp_path):
    os.mkfifo(tmp_path / "alive")
    as_tensorrt(f"import time\nalive = open({str(tmp_path / 'alive')!r}, 'w')\ntime.sleep(60)\nprint(1, file=alive)")
    program = """
import sys, threading, types
from glyomo_core.appearance.backends.tensor_rt.process import build_apart
model = types.SimpleNamespace(path="m.onnx", graph=b"")
threading.Thread(target=build_apart, args=(model, (1,), 0), daemon=True).start()
sys.stdin.read()
"""
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path) as wanter, (tmp_path / "alive").open() as alive:
        wanter.communicate()
        assert (wanter.returncode, alive.read()) == (0, "")
