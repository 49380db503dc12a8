"""Our calls against the names and signatures in NVIDIA's own bindings of each version, which `make test` fetches.

The libraries behind them are gigabytes and need a GPU. Empty ones let the bindings be imported, and no more.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import glyomo_core.appearance.backends.tensor_rt as package

PRECISIONS = {"8.6.1": "FP16 by builder flag", "10.3.0": "FP16 in the graph", "11.4.0.106": "FP16 in the graph"}

DESCRIBE = """
import sys
import tensorrt_bindings as trt
from mypy.stubgenc import InspectionStubGenerator

generator = InspectionStubGenerator("tensorrt_bindings.tensorrt", ["tensorrt_bindings.tensorrt"])
generator.generate_module()
open("generated.txt", "w").write(generator.output())
assert trt.__version__ and trt.nptype(trt.uint8).__name__ == "uint8"

sys.modules["tensorrt"] = trt
from glyomo_core.appearance.backends.tensor_rt.builder import precision, sides

assert sides(trt.Dims([4, 3, -1, 8])) == (4, 3, -1, 8)
print(precision())
"""

WRONG = """
import tensorrt as trt
def wrong(context: trt.IExecutionContext) -> None:
    context.execute_async_v3()
    context.set_tensor_address(0, 0)
    context.set_input_sides("x", (1,))
"""


def run(folder, *command, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not done.stderr
    return done.stdout


def make_empty_libraries(extension, major, folder):
    wanted = re.findall(r" U (\S*(?:Parser|parser|Plugin|_INTERNAL)\S*)", run(folder, "nm", "-Du", extension))
    (folder / "empty.c").write_text("".join(f"void {name}(void) {{}}\n" for name in wanted))
    for name in ("nvinfer", "nvinfer_plugin", "nvonnxparser", "nvparsers"):
        run(folder, "cc", "-shared", "-fPIC", "empty.c", "-o", f"lib{name}.so.{major}")


def mended(stubs):
    # One or two signatures that we never use have a default before an argument without one.
    stubs = re.sub(r"(?m)^( +def \w+)\(.* = \.\.\., \w+: [^=]*?[,)].*", r"\1(self): ...", stubs)
    # The data type `bool` would hide the built-in, and Python cannot see the buffer protocol before 3.12.
    stubs = re.sub(r"(?m)^bool: .*", "", stubs)
    stubs = re.sub(r"(?m)^class IHostMemory.*", r"\g<0>\n    def __bytes__(self) -> bytes: ...", stubs)
    return f"{stubs}\n__version__: str\ndef nptype(kind: DataType) -> type: ...\n"  # from the package's Python part


@pytest.mark.parametrize("version", PRECISIONS)
def test_our_calls_fit(version, tmp_path, tmp_path_factory, missing):
    bindings = Path(sys.prefix, "tensorrt-bindings", version)
    if not (extension := bindings / "tensorrt_bindings" / "tensorrt.so").exists():
        missing(f"there are no bindings of TensorRT {version}; `make test` fetches them where they exist")
    make_empty_libraries(extension, version.split(".")[0], tmp_path)
    said = run(
        tmp_path, Path(sys.prefix, "jetpack/bin/python"), "-c", DESCRIBE, PYTHONPATH=bindings, LD_LIBRARY_PATH=tmp_path
    )
    assert said.strip() == PRECISIONS[version]

    (tmp_path / "tensorrt.pyi").write_text(mended((tmp_path / "generated.txt").read_text()))
    (tmp_path / "wrong.py").write_text(WRONG)
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nignore_missing_imports = True\nno_site_packages = True\nfollow_imports = skip\n"
        "[mypy-tensorrt]\nignore_errors = True\n"
    )
    ours = [Path(package.__file__).with_name(name) for name in ("builder.py", "backend.py")]
    cache = tmp_path_factory.getbasetemp() / "mypy"
    report = run(tmp_path, sys.executable, "-m", "mypy", "--cache-dir", cache, *ours, "wrong.py")
    assert sorted(re.findall(r"(\w+\.pyi?:\d+): error", report)) == ["wrong.py:4", "wrong.py:5", "wrong.py:6"], report
