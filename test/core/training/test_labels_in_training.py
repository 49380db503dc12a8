"""What was not labelled is never taught as background."""

import argparse
import shutil

import cv2
import numpy as np
import pytest
import torch

from glyomo_core import Box, InputError
from glyomo_core.cli import train
from glyomo_core.cli.training_data import gather
from glyomo_core.results import CLASSES
from glyomo_core.training.clips import load_clips
from glyomo_core.training.cutouts import measure_clips
from glyomo_core.training.loss import goal, losses
from glyomo_core.training.staging import Truth


@pytest.fixture
def loaded(site, tmp_path):
    def load(declaration, most_bytes=1e9):
        for name in ("a.mp4", "a.csv"):
            shutil.copy(site / name, tmp_path)
        (tmp_path / "dataset.yaml").write_text(declaration)
        (clip,) = load_clips(gathered(tmp_path).sources, tmp_path, most_bytes)
        return clip

    return load


def test_unlabelled_frames_serve_only_as_the_past_of_labelled_ones(loaded):
    clip = loaded("labelled_frames: [7, 16]")
    assert (list(clip.labels), list(clip.frames)) == ([7, 16], [1, 4, 7, 10, 13, 16])
    assert [clip.before(7, steps)[0] for steps in (0, 1, 3)] == [7, 4, 1]


@pytest.mark.parametrize(
    ("declaration", "classes"), [("", ("drone",)), ("labelled_classes: [drone, bird]", CLASSES[:2])]
)
def test_a_class_that_no_label_names_counts_as_unlabelled_unless_it_is_declared(loaded, declaration, classes):
    assert loaded(declaration).classes == classes


@pytest.mark.parametrize(("declaration", "kept"), [("", True), ("boxes: padded", False)])
def test_tight_labels_keep_their_boxes(loaded, declaration, kept):
    clip = loaded(declaration)
    assert (measure_clips([clip])[0][9][0].box == clip.labels[9][0].box) == kept


def object_loss(class_logits, labelled, truths=()):
    """For one sure detection in a crop where nothing was labelled."""
    cells = torch.full((1, 8, 32, 32), -20.0)
    cells[0, :, 10, 10] = torch.tensor([5.0, 0, 0, 0, 0, *class_logits])
    planes = torch.from_numpy(goal(truths, 128, (4,), CLASSES))[None]
    return losses(cells, planes, torch.tensor([labelled]))["object"].item()


def test_a_bird_is_no_error_where_birds_were_not_labelled():
    bird, drone = (0, 9, 0), (9, 0, 0)
    assert object_loss(bird, (1.0, 0, 0)) < 1e-6
    assert min(object_loss(drone, (1.0, 0, 0)), object_loss(bird, (1.0, 1, 1))) > 4


def test_an_ignored_label_is_neither_target_nor_background():
    assert object_loss((9, 0, 0), (1.0, 1, 1), [Truth(Box(38, 38, 8, 8), (1, 0, 0), ignored=True)]) < 1e-6


def test_a_target_goes_to_the_head_of_its_size_and_another_class_to_none():
    truths = [
        Truth(Box(20, 20, 8, 8), (1, 0, 0)),
        Truth(Box(100, 100, 70, 60), (1, 0, 0)),
        Truth(Box(9, 200, 8, 8), (0, 1, 0)),
    ]
    class_weights = np.split(goal(truths, 256, (8, 16, 32), CLASSES[:1])[2], [32**2, 32**2 + 16**2])
    assert [weights.sum() for weights in class_weights] == pytest.approx([1, 1, 0])


def gathered(*arguments):
    parser = argparse.ArgumentParser()
    train.add_arguments(parser)
    return gather(parser.parse_args([*map(str, arguments), "--out", "x"]))


def stills(folder, sizes, step=1):
    """Images under images/FOLDER, with a YOLO label three quarters of the way across every `step`-th."""
    labels = folder.parent.parent / "labels" / folder.name
    for path in (folder, labels):
        path.mkdir(parents=True)
    for index, (w, h) in enumerate(sizes):
        cv2.imwrite(str(folder / f"{index}.png"), np.zeros((h, w), np.uint8))
        if index % step == 0:
            (labels / f"{index}.txt").write_text("0 0.75 0.5 0.1 0.1")


def test_yolo_stills_of_mixed_sizes_keep_their_boxes_and_their_own_split(tmp_path):
    for name in ("train", "val"):
        stills(tmp_path / "images" / name, [(160, 120), (320, 240)])
    data = gathered(tmp_path)
    assert [each.clip.name for each in data.held_out] == ["val"]
    (clip,) = load_clips(data.sources, tmp_path / "cache", 1e9)
    assert ([labels[0].box.centre for labels in clip.labels.values()], clip.steps) == ([(120, 60), (240, 120)], {})


def test_the_frames_between_sparse_labels_are_not_taught(tmp_path):
    stills(tmp_path / "images/flight", [(64, 64)] * 12, step=4)
    assert list(load_clips(gathered(tmp_path).sources, tmp_path / "cache", 1e9)[0].labels) == [0, 4, 8]


def test_a_list_tells_namesakes_apart_by_their_folders(site, tmp_path):
    for folder in ("day", "night"):
        shutil.copytree(site, tmp_path / folder)
    (tmp_path / "held.txt").write_text("night/a.mp4")
    assert [each.clip.name for each in gathered(tmp_path, "--val", tmp_path / "held.txt").held_out] == ["night_a"]


def test_a_clip_with_targets_is_no_background(site):
    with pytest.raises(InputError, match="cannot be a background"):
        gathered(site, "--backgrounds", site / "a.mp4")
