"""The check of an engine against reference outputs, with a CPU backend in the engine's place."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from glyomo_core.appearance.backends import BackendError, open_backend, read_model, reference_backend
from glyomo_core.appearance.backends.base import ModelFile
from glyomo_core.appearance.backends.references import check, stored_reference
from glyomo_core.appearance.backends.tensor_rt.half import halved
from glyomo_core.appearance.card import ModelCard
from glyomo_core.appearance.cells import CellLayout
from glyomo_core.appearance.shipped import shipped_file
from glyomo_core.evidence import VIEW_SHAPES, WINDOW_SHAPES

DEFAULT = shipped_file("default")
SHAPE = (2, 3, 80, 80)


@pytest.mark.parametrize("path", sorted(DEFAULT.parent.glob("*.onnx")), ids=lambda path: path.stem)
def test_every_shipped_model_has_references_that_its_fp16_form_meets(path):
    model = read_model(path)
    shapes = VIEW_SHAPES if path.stem.startswith("paper") else WINDOW_SHAPES
    layout = CellLayout(ModelCard.read(model.metadata, path), shapes)
    half = open_backend(path, reference_backend(), graph=halved(model.graph))
    for window in layout.optics.shapes:
        shape = layout.blank(window)[:1].shape
        reference = stored_reference(model, shape[1:])
        assert reference
        check(model, shape, reference, half.run)


@pytest.mark.parametrize(
    "fault",
    [
        np.zeros_like,
        lambda output: 1.1 * output,
        lambda output: output + np.where(np.arange(output.size).reshape(output.shape) == 5, np.nan, 0),
        lambda output: output[::-1],
        lambda output: output[[0, 0]],
        lambda output: np.roll(output, 1, axis=3),
        lambda output: output[..., 1:],
    ],
    ids=["zeros", "scaled", "one NaN", "batch reversed", "only the first", "a cell off", "another size"],
)
def test_a_wrong_output_is_refused(fault):
    model, right = read_model(DEFAULT), open_backend(DEFAULT, reference_backend())
    reference = stored_reference(model, SHAPE[1:])
    check(model, SHAPE, reference, right.run)
    with pytest.raises(BackendError, match="2x3x80x80 does not give the reference output"):
        check(model, SHAPE, reference, lambda frames: fault(right.run(frames)))


def test_references_do_not_outlive_a_change_of_the_graph():
    model = onnx.load(DEFAULT)
    model.graph.initializer[0].raw_data = bytes(len(model.graph.initializer[0].raw_data))
    assert stored_reference(read_model(DEFAULT, model.SerializeToString()), SHAPE[1:]) is None


def test_ranked_boxes_may_change_places_and_pixels_do_not_excuse_scores():
    model = ModelFile(Path("yolo.onnx"), b"", {}, (1, 3, 32, 32), np.dtype(np.float32))
    boxes = (np.random.default_rng(0).random((300, 6)) * (640, 640, 640, 640, 1, 0)).astype("<f4")
    check(model, (1, 3, 32, 32), boxes.tobytes(), lambda _: boxes[None, ::-1] * 1.002)
    for wrong in (boxes * (1, 1, 1, 1, 0, 1), boxes + np.array([30, 0, 30, 0, 0, 0])):
        with pytest.raises(BackendError):
            check(model, (1, 3, 32, 32), boxes.tobytes(), lambda _, wrong=wrong: wrong[None])
