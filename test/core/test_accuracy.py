"""The accuracy gate: the defaults on the validation footage, by the reference scorer, which eval must match."""

import json
import subprocess
import sys

import pytest


def videos(folder, step=1):
    return sorted(path for path in folder.iterdir() if path.suffix != ".csv")[::step]


@pytest.fixture
def score(glyomo, shared, tmp_path):
    def run(clips):
        (tmp_path / "labels").mkdir()
        for labels in (clip.with_suffix(".csv") for clip in clips):
            (tmp_path / "labels" / labels.name).symlink_to(labels)
        assert glyomo("eval", "--jobs", 2, "--backend", "onnxruntime", *clips, "--out", tmp_path / "out")[0] == 0
        command = [sys.executable, shared / "tools/score.py", tmp_path / "labels", tmp_path / "out"]
        reference = json.loads(subprocess.check_output(command))
        ours = json.loads((tmp_path / "out" / "metrics.json").read_text())["overall"]
        # The reference cannot know of the frames after a clip's last row, so it may count fewer as droneless.
        same = reference.keys() - {"false_drone"}
        assert {key: ours[key] for key in same} == pytest.approx({key: reference[key] for key in same}, abs=0.001)
        return reference

    return run


@pytest.mark.parametrize(("name", "least"), [("visible", 0.96), ("thermal", 0.98), ("moving", 0.85)])
def test_drones_are_found(score, shared, name, least):
    assert score(videos(shared / "data/val" / name))["f1"] >= least


def test_drones_are_found_in_1080p_composites(score, shared, tmp_path):
    sources = sorted((shared / "data/val/visible").glob("V_DRONE_0?[037].mp4"))
    subprocess.check_call([sys.executable, shared / "tools/widen.py", tmp_path / "wide", *sources])
    assert score(videos(tmp_path / "wide"))["f1"] >= 0.93


def test_birds_and_aircraft_are_not_called_drones(score, shared):
    assert score(videos(shared / "data/val/others", 3))["false_drone"] <= 0.08
