import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from glyomo_core import Box, Config, Detector, Window
from glyomo_core.appearance.backends import open_backend
from glyomo_core.appearance.card import NAMER_KEY, SCOUT_KEY, embedded_graph
from glyomo_core.appearance.decoding import decode
from glyomo_core.appearance.shipped import shipped_file
from glyomo_core.io.labels import Label
from glyomo_core.results import CLASSES
from glyomo_core.training import samples
from glyomo_core.training.clips import Clip
from glyomo_core.training.cutouts import measure
from glyomo_core.training.design import NETWORKS, Design
from glyomo_core.training.loss import goal, losses
from glyomo_core.training.replay import read_actors
from glyomo_core.training.staging import Truth
from glyomo_core.training.weights import read_tensors, write_tensors

SHIPPED_MODEL = shipped_file("default")
SHIPPED_WEIGHTS = SHIPPED_MODEL.with_suffix(".safetensors")


@pytest.mark.parametrize("name", NETWORKS)
def test_the_shipped_weights_export_to_the_shipped_model(glyomo, tmp_path, name):
    assert glyomo("export", shipped_file(name, ".safetensors"), "--out", tmp_path / "again.onnx")[0] == 0
    shipped, again = (open_backend(path, "onnxruntime") for path in (shipped_file(name), tmp_path / "again.onnx"))
    assert (again.metadata.keys(), again.metadata["glyomo"]) == (shipped.metadata.keys(), shipped.metadata["glyomo"])
    for key, side in {None: 320, SCOUT_KEY: 320, NAMER_KEY: 32}.items():
        if key is None or key in shipped.metadata:
            graphs = (key and embedded_graph(each.metadata, key) for each in (shipped, again))
            paths = (shipped_file(name), tmp_path / "again.onnx")
            one, other = (open_backend(p, "onnxruntime", graph=g) for p, g in zip(paths, graphs, strict=True))
            frames = np.random.default_rng(1).integers(256, size=(2, one.input_shape[1], side, side), dtype=np.uint8)
            assert np.allclose(one.run(frames), other.run(frames), atol=1e-2, rtol=1e-3)


def test_the_shipped_model_is_small_and_made_for_tensorrt():
    assert max(path.stat().st_size for path in SHIPPED_MODEL.parent.iterdir()) <= 4e6
    model = onnx.load(SHIPPED_MODEL)
    assert model.opset_import[0].version <= 17
    assert model.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.UINT8
    assert [node.op_type for node in model.graph.node if model.graph.input[0].name in node.input] == ["Cast"]


def test_weights_of_format_1_still_export_and_run(glyomo, scene, tmp_path):
    tensors, _ = read_tensors(SHIPPED_WEIGHTS)
    card = {"classes": CLASSES, "lags_s": [0, 0.1, 0.3], "strides": [4], "largest_px": 64, "format_version": 1}
    card |= {
        "training_data": "",
        "training_command": "",
        "input_layout": "uint8 NCHW, aligned grey frames, newest first",
    }
    own = {name: tensor for name, tensor in tensors.items() if not name.startswith(("scout.", "namer."))}
    write_tensors(own, {"glyomo": json.dumps(card)}, tmp_path / "old.safetensors")
    assert glyomo("export", tmp_path / "old.safetensors")[0] == 0
    model = onnx.load(tmp_path / "old.onnx")
    onnx.helper.set_model_props(model, {"glyomo": json.dumps(card)})
    onnx.save(model, tmp_path / "old.onnx")
    detector = Detector(Config(model=tmp_path / "old.onnx"))
    assert [detector.update(frame.image, frame.stamp) for frame in scene.frames(3)][-1].detections[0].label == "drone"


def test_bad_weights_get_one_line(glyomo, tmp_path):
    (tmp_path / "w.safetensors").write_bytes(SHIPPED_WEIGHTS.read_bytes()[:5000])
    status, _, (line,) = glyomo("export", tmp_path / "w.safetensors")
    assert (status, "cut short" in line) == (2, True)


def test_the_goal_decodes_to_the_truth_and_costs_nothing_when_met():
    truth, crop = Truth(Box(40.3, 71.2, 7, 3), (0, 1, 0)), Box(0, 0, 128, 128)
    planes = goal([truth], 128, (4,), CLASSES)
    cells = planes[3:].reshape(8, 32, 32).copy()
    cells[0] = torch.logit(torch.from_numpy(cells[0]), 1e-6).numpy()
    (found,) = decode(cells, 4, Window(crop, "local"), crop, 0.5)
    assert vars(found.box) == pytest.approx(vars(truth.box), abs=1e-4)
    parts = losses(torch.from_numpy(cells)[None], torch.from_numpy(planes)[None], torch.ones(1, 3))
    assert parts["object"] + parts["box"] < 1e-4


def test_a_padded_label_is_tightened_unless_nothing_stands_out():
    image, label = np.full((100, 100), 180, np.uint8), Label(Box(30, 35, 36, 24), "drone")
    assert not measure(image, label).tight
    image[46:50, 44:53] = 100
    target = measure(image, label)
    assert (target.box, round(target.contrast)) == (Box(44, 46, 9, 4), -80)


def test_real_birds_and_aircraft_are_replayed_for_footage_of_drones_alone(monkeypatch):
    frames = {index: np.full((160, 160), 180, np.uint8) for index in range(8)}
    for frame in frames.values():
        frame[46:50, 44:53] = 100
    labels = {index: [Label(Box(44, 46, 9, 4), "drone")] for index in frames}
    clip = Clip(Path("a.mp4"), frames, labels, {index: (index - 1, np.eye(3)) for index in range(1, 8)})
    sampler, shipped, pasted = samples.Sampler([clip], [], Design(), 0, 2), read_actors(), []
    sampler.replay(shipped)
    monkeypatch.setattr(samples, "fly", lambda rng, stack, actor, *_: pasted.append(id(actor)))
    for seed in range(30):
        sampler.draw(np.random.default_rng(seed), 128)
    assert {actor.shares for actor in shipped if id(actor) in pasted} == {(0, 1, 0), (0, 0, 1)}
