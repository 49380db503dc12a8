import csv
import json
import os
import shutil
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import torch

from glyomo_core import Config, Detector
from glyomo_core.appearance.shipped import shipped_file
from glyomo_core.training import trainer
from glyomo_core.training.weights import load_weights, read_tensors


def curves(folder):
    return list(csv.DictReader((folder / "curves.csv").open()))


def held_out(folder):
    return json.loads((folder / "scores.json").read_text())["clips"]


def test_it_fine_tunes_the_shipped_weights_and_scores_a_held_out_clip(glyomo, site, tmp_path):
    status, out, _ = glyomo("train", site, "--out", tmp_path, "--minutes", 0.005)
    assert (status, "Left out for want of labels: bare." in out) == (0, True)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (len(scores["clips"]), scores["before"]["seen"] > 0.5, scores["after"]["seen"] > 0.5) == (1, True, True)
    card, shipped = (
        load_weights(p)[1] for p in (tmp_path / "model.safetensors", shipped_file("default", ".safetensors"))
    )
    assert card.training_command.startswith(f"{shipped.training_command}; glyomo train {site.name} ")
    assert str(site.parent) not in str(card)
    assert "then 2 labelled clips" in card.training_data
    assert ElementTree.parse(tmp_path / "curves.svg").findall(".//{*}polyline")
    assert not (tmp_path / "checkpoint.safetensors").exists()
    assert "would be lost" in glyomo("train", site, "--out", tmp_path)[2][0]


def test_training_from_scratch_learns(glyomo, site, tmp_path):
    assert glyomo("train", site, "--out", tmp_path, "--steps", 60, "--start", "scratch", "--val-share", 0)[0] == 0
    rows = curves(tmp_path)
    for name in ("box_loss", "object_loss", "scout_loss"):
        assert sum(float(row[name]) for row in rows[-5:]) < 0.9 * sum(float(row[name]) for row in rows[:5])
    Detector(Config(model=tmp_path / "model.onnx"))


def test_a_stopped_run_goes_on_to_the_weights_of_an_unbroken_one(glyomo, site, tmp_path, monkeypatch):
    command = ("train", site / "a.mp4", "--steps", 4, "--start", "scratch", "--width", 0.25, "--out")
    assert glyomo(*command, tmp_path / "whole")[0] == 0

    def stop_at_the_second_step(rows, *_):
        if len(rows) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(trainer, "write_curves", stop_at_the_second_step)
        assert glyomo(*command, tmp_path / "broken")[0] == 130
    assert "other data or options" in glyomo(*command, tmp_path / "broken", "--seed", 1)[2][0]
    assert "Going on from step 2" in glyomo(*command, tmp_path / "broken")[1]
    whole, broken = (read_tensors(tmp_path / name / "model.safetensors")[0] for name in ("whole", "broken"))
    assert all(torch.equal(whole[name], broken[name]) for name in whole)


def test_torchrun_shares_the_work(site, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    launch = ["--nproc-per-node", "2", "--master-addr", "127.0.0.1", "--master-port", port, "--local-addr", "127.0.0.1"]
    train = ["train", site / "a.mp4", "--steps", "2", "--start", "scratch", "--width", "0.25", "--out", tmp_path]
    out = subprocess.check_output(
        [sys.executable, "-m", "torch.distributed.run", *launch, "-m", "--", "glyomo_core.cli.main", *train],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        text=True,
        timeout=120,
    )
    assert (out.count("Wrote"), curves(tmp_path)[-1]["step"]) == (1, "2")


def test_ard_mav_as_it_is_distributed(glyomo, film, tmp_path):
    root = tmp_path / "ARD-MAV"
    for seed, name in enumerate(["phantom02", "phantom05"]):
        (root / "Annotations" / name).mkdir(parents=True)
        for number, b in enumerate(film(root / "videos" / f"{name}.mp4", seed), 1):
            corners = {"xmin": b.x + 1, "ymin": b.y + 1, "xmax": b.x + b.w, "ymax": b.y + b.h}
            box = "".join(f"<{key}>{round(value)}</{key}>" for key, value in corners.items())
            (root / "Annotations" / name / f"{name}_{number:04}.xml").write_text(
                f"<annotation><object><name>Drone</name><bndbox>{box}</bndbox></object></annotation>"
            )
    (tmp_path / "test.txt").write_text("phantom05\n")
    assert glyomo("train", root, "--val", tmp_path / "test.txt", "--out", tmp_path / "run", "--steps", 1)[0] == 0
    assert held_out(tmp_path / "run") == ["phantom05"]
    model = ("--model", tmp_path / "run/model.onnx", "--match", "iou:0.1")
    assert glyomo("eval", root / "videos/phantom05.mp4", *model, "--out", tmp_path / "scores")[0] == 0
    assert json.loads((tmp_path / "scores/metrics.json").read_text())["overall"]["seen"] > 0.5


def test_drone_vs_bird_as_it_is_distributed_with_the_papers_network(glyomo, film, tmp_path):
    videos, labels = tmp_path / "train_videos", tmp_path / "challenge/annotations"
    labels.mkdir(parents=True)
    for seed, name in enumerate(["gopro_000", "00_01_52_to_00_01_58"]):
        boxes = film(videos / f"{name}.mp4", seed)
        lines = [f"{i} 1 {b.x:.0f} {b.y:.0f} {b.w:.0f} {b.h:.0f} drone " for i, b in enumerate(boxes)]
        (labels / f"{name}.txt").write_text("\n".join(["0 0 ", *lines[1:]]))
    data, held = (videos, "--labels", labels), videos / "gopro_000.mp4"
    assert (
        glyomo("train", *data, "--val", held, "--network", "paper-local", "--out", tmp_path / "l", "--steps", 3)[0] == 0
    )
    assert held_out(tmp_path / "l") == ["gopro_000"]
    paper = ("--preset", "paper", "--local-model", tmp_path / "l/model.onnx", "--match", "iou:0.1")
    assert glyomo("eval", held, *data[1:], *paper, "--out", tmp_path / "scores")[0] == 0
    assert json.loads((tmp_path / "scores/metrics.json").read_text())["overall"]["labelled_frames"] == 18


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--val", "names.txt"), "line 2: no labelled clip among the inputs is named 'z.mp4'"),
        (("--val", "one.txt", "--train", "one.txt"), "also held out"),
        (("--val", "SITE"), "every labelled clip is held out"),
        (("--width", 2), "add --start scratch"),
        (("--start", "scratch", "--no-ghost"), "only the paper's"),
        (("--start", "one.txt"), "not a safetensors file"),
    ],
)
def test_a_bad_request_gets_one_line(glyomo, site, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.txt").write_text("clips\\a.mp4\r\nz.mp4\r\n")
    (tmp_path / "one.txt").write_text("a")
    status, _, (line,) = glyomo("train", site, "--out", "run", *(site if a == "SITE" else a for a in arguments))
    assert (status, cause in line) == (2, True)


def test_names_that_are_not_utf_8(glyomo, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / os.fsdecode(b"caf\xe9"))
    shape = ("--steps", 1, "--start", "scratch", "--width", 0.25, "--val-share", 0)
    assert glyomo("train", folder, *shape, "--out", folder / "run")[::2] == (0, [])
    assert "caf" in load_weights(folder / "run/model.safetensors")[1].training_command
