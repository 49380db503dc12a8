"""The paper's system as a whole, with the shipped pair of models, on synthetic scenes."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest

from glyomo_core import Box, Config, Detector, ModelError
from glyomo_core.evidence import Candidate, Prospect
from glyomo_core.frames import History, Pyramid
from glyomo_core.geometry import IDENTITY
from glyomo_core.motion.follower import follow
from glyomo_core.synthetic.scene import Scene
from glyomo_core.tracking.single import SingleTracker

PAPER = Config.preset("paper")


@pytest.fixture(scope="module")
def flight(drone):
    return Scene([drone(150, 120, span_px=20)], size=(640, 480), frame_count=40, pan_px=10)


def test_table_i():
    assert (PAPER.local_after_hits, PAPER.global_after_misses, PAPER.roi_recentre_share) == (30, 60, 4 / 5)
    assert (PAPER.acquire_score, PAPER.keep_score, PAPER.motion_patch_px) == (0.3, 0.1, 50)
    assert (PAPER.roi_growth_px, PAPER.motion_template_weight) == (1, 0.6)
    assert Config.load(Path(__file__).parents[2] / "config/paper.yaml") == PAPER


@pytest.mark.parametrize("model", ["", "default"])
def test_it_searches_the_frame_and_after_30_hits_the_region(flight, model):
    detector = Detector(PAPER.replace(model=model))
    results = [detector.update(frame.image, frame.stamp) for frame in flight.frames()]
    assert [result.mode for result in results] == ["global"] * 30 + ["local"] * 10
    assert [[window.box.w for window in results[i].windows] for i in (29, 30)] == [[640], [300]]
    for index, result in enumerate(results):
        (found,) = result.detections
        assert found.box.distance(flight.truth(index)[0].box) < 4


@pytest.mark.parametrize(("motion", "sources"), [(True, ["motion"] * 6), (False, [])])
def test_motion_stands_in_for_the_network_if_it_is_switched_on(flight, motion, sources):
    detector, found = Detector(PAPER), []
    for frame in itertools.islice(flight.frames(), 16):
        if frame.index == 10:
            detector.reconfigure(PAPER.replace(acquire_score=1, motion_detector=motion))
        found += [(frame.index, d) for d in detector.update(frame.image, frame.stamp).detections if frame.index >= 10]
    assert [d.source for _, d in found] == sources
    assert all(d.box.distance(flight.truth(index)[0].box) < 4 for index, d in found)


def test_the_command_line_has_the_preset_and_its_switches(glyomo, clip, tmp_path):
    assert glyomo("detect", clip, "--preset", "paper", "--no-local-search", "--every", 5, "--out", tmp_path)[0] == 0
    rows = list(csv.DictReader((tmp_path / "flight.csv").open()))
    assert [(row["frame"], row["class"]) for row in rows] == [(str(index), "drone") for index in range(0, 30, 5)]


def test_the_preset_can_change_in_mid_stream(flight):
    detector, ids = Detector(), []
    for frame in itertools.islice(flight.frames(), 14):
        if frame.index == 10:
            detector.reconfigure(PAPER.replace(model="default"))
        result = detector.update(frame.image, frame.stamp)
        ids += [d.track_id for d in result.detections]
    assert (set(ids), len(result.windows)) == ({1}, 1)


def test_the_two_models_must_have_the_same_classes():
    with pytest.raises(ModelError, match="classes differ"):
        Detector(PAPER.replace(local_model="default"))


def history_of_a_speck(xs, pan_px=0):
    """A dark square in each frame, on a texture that slides by."""
    ground = np.kron(np.random.default_rng(0).integers(150, 190, (25, 40)), np.ones((4, 4))).astype(np.uint8)
    history = History()
    for index, x in enumerate(xs):
        image = ground[:, index * pan_px :][:, :100].copy()
        image[48:52, x : x + 4] = 20
        history.add(index / 30, Pyramid(image), IDENTITY, 0)
    return history, history.back(1).pyramid.level(1)[46:54, xs[1] - 2 : xs[1] + 6]


@pytest.mark.parametrize("pan_px", [0, 2])
@pytest.mark.parametrize(("predicted_x", "source", "x"), [(53, "motion", 52), (60, "predicted", 60)])
def test_a_match_stands_if_it_overlaps_the_prediction_which_otherwise_takes_its_place(pan_px, predicted_x, source, x):
    history, template = history_of_a_speck([40, 46, 52], pan_px)
    match = follow(history, Prospect(Box(predicted_x, 48, 4, 4), template, ((42, 50), (48, 50))), PAPER)
    assert (match.source, match.box) == (source, Box(x, 48, 4, 4))


def test_without_a_moving_region_or_two_earlier_frames_there_is_no_output():
    history, template = history_of_a_speck([40, 40, 40])
    assert follow(history, Prospect(Box(40, 48, 4, 4), template, ((42, 50), (42, 50))), PAPER) is None
    history, template = history_of_a_speck([40, 46])
    assert follow(history, Prospect(Box(46, 48, 4, 4), template, ((42, 50),)), PAPER) is None


def test_there_is_one_target_and_only_the_network_updates_its_filter():
    tracker, grey = SingleTracker(itertools.count(1), ("drone",)), np.zeros((100, 900), np.uint8)

    def step(*seen, bridged=None):
        tracker.predict(1 / 30, IDENTITY, PAPER)
        tracker.assign([Candidate(Box(x, 50, 6, 4), score, "appearance", (1,)) for x, score in seen], 0, grey, PAPER)
        for target in tracker.missed(PAPER):
            tracker.bridge(target, Candidate(Box(13, 50, 6, 4), 0.9, bridged), 0, grey)
        tracker.settle(1 / 30, Box(0, 0, 900, 100), PAPER)
        (found,), (track,) = tracker.report(PAPER)
        assert round(track.box.x) == found.box.x
        return found.track_id, found.box.x, found.source, round(tracker.targets[0].filter.box.x), track.state

    assert step((500, 0.4), (10, 0.5)) == (1, 10, "appearance", 10, "tracked")
    assert step(bridged="motion") == (1, 13, "motion", 10, "tracked")
    assert step(bridged="predicted") == (1, 13, "predicted", 10, "coasting")
    assert step((500, 0.6), (10, 0.5)) == (2, 500, "appearance", 500, "tracked")
