"""From trainable weights to the ONNX file that the detector runs."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from glyomo_core.appearance.backends import open_backend, reference_backend
from glyomo_core.appearance.backends.references import add_references
from glyomo_core.appearance.card import NAMER_KEY, SCOUT_KEY, embedded
from glyomo_core.appearance.cells import CellLayout
from glyomo_core.errors import ModelError
from glyomo_core.evidence import VIEW_SHAPES, WINDOW_SHAPES
from glyomo_core.frames import PORTRAIT_PX
from glyomo_core.io.files import writing
from glyomo_core.training.network import Network
from glyomo_core.training.stem import folded
from glyomo_core.training.weights import load_weights

_OPSET = 17  # the newest that TensorRT 8.6 reads


def export(weights: Path, path: Path) -> None:
    """Write the ONNX file, having checked that it computes what the weights do."""
    network, card = load_weights(weights)
    frames, metadata = len(card.lags_s), card.metadata()
    places = {2: "rows", 3: "columns"} if len(card.strides) == 1 else {2: "places"}
    model = _graph(network, (frames, 128, 192), ("frames", "cells"), places, weights)
    if isinstance(network, Network) and network.scout and network.namer:
        scout = _graph(network.scout, (frames, 128, 192), ("frames", "logits"), places, weights)
        namer = _graph(network.namer, (frames, PORTRAIT_PX, PORTRAIT_PX), ("portraits", "logits"), {}, weights)
        add_references(namer, [(frames, PORTRAIT_PX, PORTRAIT_PX)])
        metadata |= embedded(SCOUT_KEY, scout.SerializeToString()) | embedded(NAMER_KEY, namer.SerializeToString())
    onnx.helper.set_model_props(model, metadata)
    shapes = WINDOW_SHAPES if len(card.strides) == 1 else VIEW_SHAPES
    add_references(model, [(frames, h, w) for w, h in CellLayout(card, shapes).optics.shapes])
    with writing(path) as partial:
        partial.write_bytes(model.SerializeToString())


def _graph(
    network: nn.Module, shape: tuple[int, int, int], names: tuple[str, str], places: dict[int, str], origin: Path
) -> onnx.ModelProto:
    """The input's height and width are free if the output has `places` that follow them."""
    frames = np.random.default_rng(0).integers(100, 140, (2, *shape), np.uint8)
    traced, (source, sink) = io.BytesIO(), names
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor starts at opset 18, and cannot convert every graph down.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            folded(network.eval()),
            (torch.from_numpy(frames[:1, :, :64, :64]),),
            traced,  # type: ignore[arg-type]
            input_names=[source],
            output_names=[sink],
            dynamic_axes={source: {0: "n", 2: "h", 3: "w"} if places else {0: "n"}, sink: {0: "n", **places}},
            opset_version=_OPSET,
            dynamo=False,
        )
    with torch.no_grad():
        expected = network(torch.from_numpy(frames)).numpy()
    exported = open_backend(origin, reference_backend(), graph=traced.getvalue())
    if not np.allclose(exported.run(frames), expected, 1e-3, 1e-2):
        raise ModelError(f"{origin}: the exported model does not agree with the weights")
    return onnx.load_from_string(traced.getvalue())
