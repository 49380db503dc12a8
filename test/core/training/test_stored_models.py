"""Models, weights and checkpoints of earlier releases."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from glyomo_core import Config, Detector
from glyomo_core.io.recording import recording

SAMPLES = Path(__file__).parents[2] / "samples"


def labels(model, scene):
    detector = Detector(Config(model=model))
    return [row.label for row in [detector.update(f.image, f.stamp) for f in scene.frames(3)][-1].detections]


@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_an_earlier_model_runs_and_its_weights_export(glyomo, scene, tmp_path, name):
    assert labels(SAMPLES / f"{name}.onnx", scene) == ["drone"]
    assert glyomo("export", shutil.copy(SAMPLES / f"{name}.safetensors", tmp_path))[0] == 0
    assert labels(tmp_path / f"{name}.onnx", scene) == ["drone"]


@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_earlier_weights_can_be_fine_tuned(glyomo, site, scene, tmp_path, name):
    start = SAMPLES / f"{name}.safetensors"
    assert glyomo("train", site / "a.mp4", "--start", start, "--steps", 2, "--out", tmp_path)[0] == 0
    assert labels(tmp_path / "model.onnx", scene) == ["drone"]


def test_a_run_that_an_earlier_release_began_goes_on(glyomo, tmp_path):
    run = shutil.copytree(SAMPLES / "stopped_run", tmp_path / "run")
    shutil.move(run / "a.csv", tmp_path)
    with recording(tmp_path / "a.mp4", 30) as put:
        for index in range(18):
            image = np.full((160, 192, 3), 180, np.uint8)
            image[40:46, 40 + 2 * index : 50 + 2 * index] = 60
            put(image, index / 30)
    network = ("--network", "paper-global", "--width", 0.05, "--no-attention")
    status, out, _ = glyomo("train", tmp_path / "a.mp4", "--steps", 4, "--start", "scratch", *network, "--out", run)
    assert (status, "Going on from step 2" in out) == (0, True)
