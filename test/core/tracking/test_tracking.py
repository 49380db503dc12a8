import itertools
import math

import numpy as np
import pytest

from glyomo_core import Box, Config
from glyomo_core.evidence import Candidate
from glyomo_core.frames import Pyramid
from glyomo_core.geometry import IDENTITY, similarity, translation
from glyomo_core.results import CLASSES, Window
from glyomo_core.tracking.classifier import label_for
from glyomo_core.tracking.clutter_map import ClutterMap
from glyomo_core.tracking.kalman import BoxFilter
from glyomo_core.tracking.score import MISS, TrackScore, fit_evidence, score_evidence
from glyomo_core.tracking.tracker import Naming, Tracker


def test_the_filter_follows_irregular_stamps():
    box_filter, time = BoxFilter(Box(0, 50, 6, 4), 200), 0
    for dt in [0.03, 0.1, 0.01, 0.2, 0.05] * 3:
        time += dt
        box_filter.predict(dt, 80, IDENTITY)
        box_filter.update(Box(90 * time, 50 - 30 * time, 6, 4))
    assert box_filter.velocity == pytest.approx((90, -30), abs=0.1)
    sure = box_filter.deviation_px
    box_filter.predict(0.5, 80, IDENTITY)
    assert box_filter.box.x == pytest.approx(90 * (time + 0.5), abs=0.1)
    assert box_filter.deviation_px > 5 * sure


def test_the_camera_moves_the_box_but_gives_it_no_speed():
    box_filter = BoxFilter(Box(10, 20, 6, 4), 200)
    box_filter.predict(0.1, 80, translation(5, 0) @ similarity(2))
    assert vars(box_filter.box) == pytest.approx({"x": 25, "y": 40, "w": 12, "h": 8})
    assert box_filter.velocity == (0, 0)


def seen(x, score=0.9, classes=(0.8, 0.1, 0.1), width=6):
    return Candidate(Box(x, 50, width, 4), score, "appearance", classes)


FRAME, GREY, PLAIN = Box(0, 0, 900, 100), np.zeros((100, 900), np.uint8), Naming(CLASSES)


def track(frames, camera_motion=IDENTITY, naming=PLAIN, fps=30, looks=lambda index: True, **settings):
    """The tracks after each frame of candidates."""
    config, tracker, tracks = Config(acquire_score=0.4, **settings), Tracker(itertools.count(1), naming), []
    for index, candidates in enumerate(frames):
        tracker.predict(1 / fps, camera_motion(index) if callable(camera_motion) else camera_motion, config)
        tracker.assign(candidates, index / fps, GREY, config)
        tracker.classify(Pyramid(GREY), candidates, config)
        tracker.settle([Window(FRAME, "global")] * looks(index), FRAME, config)
        tracks.append(tracker.report()[1])
    return tracks


def first_report(tracks):
    return next((index for index, each in enumerate(tracks) if each), math.inf)


class FirstClassIsClutter:
    """Stands in for a trained classifier: the network's first class is clutter, and the rest a drone."""

    def probabilities(self, features):
        clutter = np.exp(features[:, :1])
        return np.hstack([1 - clutter, 0 * clutter, 0 * clutter, clutter])


JUDGED, JUNK, SOUND = Naming(CLASSES, classifier=FirstClassIsClutter()), (0.98, 0.01, 0.01), (0.02, 0.49, 0.49)


def test_a_hit_is_weighed_by_its_fit_against_the_density_of_false_boxes():
    # One deviation out, in a Gaussian of variance 4, where one false box falls on 1,000 square pixels.
    assert fit_evidence(1, 4, 1e-3) == pytest.approx(math.log(0.85 * math.exp(-0.5) / (2 * math.pi * 4) / 1e-3))
    assert np.sign(score_evidence(np.array([0.3, 0.45, 0.6]), 0.45).round(9)).tolist() == [-1, 0, 1]


def test_weaker_evidence_takes_longer_to_confirm():
    strong, fair, weak = (
        first_report(track([[seen(10, score)]] * 30, confirm_evidence=5)) for score in (0.9, 0.6, 0.42)
    )
    assert strong < fair < weak < 20


def test_evidence_is_weighed_by_time_and_not_by_frames():
    slow, fast = (first_report(track([[seen(10, 0.5)]] * fps, fps=fps, confirm_evidence=6)) / fps for fps in (30, 120))
    assert slow == pytest.approx(fast, abs=0.05)


def test_a_flicker_is_never_reported():
    assert not any(track([[seen(10, 0.6)], *[[]] * 5] * 10))


def test_a_miss_costs_only_where_the_network_looked():
    assert track([[seen(10, 0.6)], *[[]] * 5] * 10, looks=lambda index: index % 6 == 0)[-1]


def test_a_long_life_does_not_outweigh_the_present():
    score, deletes = TrackScore(0), []
    for nats in [5] * 1000 + [MISS] * 8:
        score.wait(0.1)
        score.add(nats, 2)
        deletes.append(score.deletes)
    assert (deletes[-5], deletes[-1]) == (False, True)


def test_a_hidden_target_coasts_and_is_then_dropped():
    tracks = track([[seen(10)]] * 10 + [[]] * 35)
    assert (tracks[9][0].state, tracks[35][0].state, tracks[-1]) == ("tracked", "coasting", ())
    assert [t.id for t in track([[seen(10)]] * 10 + [[]] * 25 + [[seen(10)]] * 3)[-1]] == [1]


def test_clutter_is_not_reported_but_stills_report_everything():
    frames = [[seen(10, classes=JUNK), seen(300, classes=SOUND)]] * 60
    assert {round(t.box.x) for tracks in track(frames, naming=JUDGED) for t in tracks} == {300}
    assert len(track(frames, naming=JUDGED, confirm_evidence=0)[0]) == 2
    assert len(track(frames, naming=JUDGED, track_classifier=False)[-1]) == 2


@pytest.mark.parametrize(("x", "barred"), [(100, True), (160, True), (400, False)], ids=["sensor", "scene", "apart"])
def test_where_clutter_was_a_weak_box_starts_no_track_and_a_strong_one_does(x, barred):
    def reported(score, **settings):
        frames = [[seen(100, classes=JUNK)]] * 60 + [[]] * 35 + [[seen(x, score, SOUND)]] * 20
        return bool(track(frames, lambda i: translation(60 * (i == 94), 0), JUDGED, **settings)[-1])

    assert (reported(0.55), reported(0.9), reported(0.55, clutter_map=False)) == (not barred, True, True)


def test_the_clutter_map_forgets():
    clutter, boxes = ClutterMap(), [Box(10, 10, 4, 4)]
    clutter.add(boxes[0], 10)
    assert clutter.ratios(boxes) == pytest.approx([11])
    clutter.advance(120, IDENTITY)
    assert clutter.ratios(boxes) == pytest.approx([1], abs=0.05)


def test_a_drone_that_crosses_clutter_or_hovers_is_kept():
    road = [seen(x, classes=JUNK) for x in (200, 215, 230)]
    tracks = track([road] * 90 + [[seen(150 + min(i, 65), 0.7, SOUND)] for i in range(600)], naming=JUDGED)
    assert {(t.id, t.state) for each in tracks[100:] for t in each} == {(1, "tracked")}


def test_the_class_is_decided_over_the_track_or_left_unknown():
    assert track([[seen(10)]] * 30 + [[seen(10, classes=(0.1, 0.8, 0.1))]] * 4)[-1][0].label == "drone"
    assert track([[seen(10, classes=(0.35, 0.35, 0.3))]] * 10)[-1][0].label == "unknown"


@pytest.mark.parametrize(
    ("shares", "clutter", "label"),
    [
        ({"drone": 0.8, "bird": 0.2}, 0, "drone"),
        ({"drone": 0.2, "bird": 0.8}, 0, "unknown"),
        ({"drone": 0.01, "bird": 0.99}, 0, "bird"),
        ({"drone": 1.0, "bird": 0.0}, 0.5, "unknown"),
        ({"kite": 0.8, "bird": 0.2}, 0, "kite"),
    ],
)
def test_it_takes_more_to_dismiss_a_drone_than_to_name_one(shares, clutter, label):
    assert label_for(shares, clutter, 0.6) == label


def test_a_passing_snowflake_does_not_lead_a_drones_track_away():
    flake = [[seen(103 + 2 * index, classes=(0.1, 0.8, 0.1), width=3)] for index in range(6)]
    tracks = track([[seen(100, width=16)]] * 20 + flake + [[seen(100, width=16)]])
    assert all(abs(each[0].box.x - 100) < 1 for each in tracks[20:])
    assert (tracks[-1][0].id, tracks[-1][0].state) == (1, "tracked")


def test_a_jolt_keeps_the_id():
    assert [t.id for t in track([[seen(100)]] * 20 + [[seen(130), seen(100, 0.35)]] * 3)[-1]] == [1]
    assert [t.id for t in track([[seen(100)]] * 20 + [[seen(130)]] * 10)[-1]] == [1]


def test_a_crowd_does_not_push_out_a_confirmed_track():
    crowd = [seen(100 + 30 * i, 0.99) for i in range(20)]
    last = track([[seen(10)]] * 10 + [[*crowd, seen(10)]] * 30, max_tracks=4)[-1]
    assert (len(last), last[0].id) == (4, 1)


@pytest.mark.parametrize("classes", [CLASSES, CLASSES[::-1]], ids=["drone first", "drone last"])
def test_a_flock_neither_pushes_out_a_drone_nor_hides_the_next(classes):
    drone = tuple(0.8 if name == "drone" else 0.1 for name in classes)

    def frame(index):
        flock = [seen(200 + 20 * i + index, 0.99, (0.02, 0.96, 0.02)) for i in range(30)]
        return [seen(10, 0.7, drone), *flock * (index >= 10), *[seen(100, 0.7, drone)] * (index >= 30)]

    tracks = track([frame(index) for index in range(45)], naming=Naming(classes), max_tracks=8)
    assert [t.box.x for t in tracks[-1] if t.label == "drone"] == [10, 100]
    assert (tracks[-1][0].id, max(map(len, tracks))) == (1, 6)


def test_a_near_drones_rotors_start_no_tracks():
    config, tracker = Config(confirm_evidence=0), Tracker(itertools.count(1), PLAIN)
    drone, far = Candidate(Box(100, 20, 80, 40), 0.8, "appearance", (1, 0, 0)), seen(400)
    tracker.assign([drone], 0, GREY, config)
    tracker.settle([], FRAME, config)
    assert tracker.wholes([seen(105, 0.95), drone, far]) == [drone, far]


def test_targets_that_merge_as_they_cross_keep_their_ids():
    def frame(index):
        left, right = 100 + index, 160 - index
        return [seen(left), seen(right)] if abs(left - right) > 8 else [seen(130)]

    tracks = track([frame(index) for index in range(60)])
    assert [(t.id, round(t.box.x)) for t in tracks[-1]] == [(1, 159), (2, 101)]
