"""From ONNX bytes to a serialised engine for one input shape. Run as a program, it builds one: see `process`."""

from __future__ import annotations

import sys
from pathlib import Path

import tensorrt as trt

from glyomo_core.appearance.backends.base import BackendError
from glyomo_core.appearance.backends.tensor_rt.half import halved

FP16_IN_GRAPH, FP16_BY_FLAG = "FP16 in the graph", "FP16 by builder flag"
DEFAULT_EFFORT = 3
"""TensorRT's optimisation level, from 0 to 5."""

_WORKSPACE_BYTES = 256 << 20  # unlimited, it may take all of a board's memory, which the CPU shares


def precision() -> str:
    """How this TensorRT is made to use FP16. The graph is preferred, as there we choose which layers stay FP32."""
    if not hasattr(trt.IBuilderConfig, "builder_optimization_level"):
        raise BackendError(f"TensorRT {trt.__version__} is too old; glyomo needs 8.6, which JetPack 6 has, or newer")
    return FP16_IN_GRAPH if "STRONGLY_TYPED" in trt.NetworkDefinitionCreationFlag.__members__ else FP16_BY_FLAG


def sides(dims: trt.Dims) -> tuple[int, ...]:
    return tuple(dims[index] for index in range(len(dims)))


def build(graph: bytes, shape: tuple[int, ...], effort: int) -> bytes:
    logger = trt.Logger(trt.ILogger.Severity.ERROR)
    builder = trt.Builder(logger)
    config = builder.create_builder_config()
    config.builder_optimization_level = effort
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    config.clear_flag(trt.BuilderFlag.TF32)  # or what we keep in FP32 may be rounded to the 10 bits of FP16
    if precision() == FP16_IN_GRAPH:
        graph, kind = halved(graph), "STRONGLY_TYPED"
    else:
        config.set_flag(trt.BuilderFlag.__members__["FP16"])
        kind = "EXPLICIT_BATCH"
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.__members__[kind]))

    parser = trt.OnnxParser(network, logger)
    if not parser.parse(graph):
        raise BackendError("; ".join(str(parser.get_error(index)) for index in range(parser.num_errors)))
    while network.num_outputs > 1:
        network.unmark_output(network.get_output(1))
    source = network.get_input(0)
    if sides(source.shape) != shape:
        profile, only = builder.create_optimization_profile(), trt.Dims(list(shape))
        profile.set_shape(source.name, only, only, only)
        config.add_optimization_profile(profile)

    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise BackendError("the builder gave no engine")
    return bytes(plan)


if __name__ == "__main__":
    graph_path, plan_path, effort, *shape = sys.argv[1:]
    try:
        Path(plan_path).write_bytes(build(Path(graph_path).read_bytes(), tuple(map(int, shape)), int(effort)))
    except BackendError as error:
        sys.exit(str(error))
