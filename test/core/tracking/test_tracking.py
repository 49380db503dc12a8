import itertools

import numpy as np
import pytest

from glyomo_core import Box, Config
from glyomo_core.evidence import Candidate
from glyomo_core.geometry import IDENTITY, similarity, translation
from glyomo_core.results import CLASSES
from glyomo_core.tracking.kalman import BoxFilter
from glyomo_core.tracking.tracker import Tracker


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


def track(frames, camera_motion=IDENTITY, **settings):
    """The tracks after each frame of candidates."""
    config = Config(acquire_score=0.4, confirm_evidence=0.9, hover_score=0.55, **settings)
    tracker, tracks = Tracker(itertools.count(1), CLASSES), []
    for index, candidates in enumerate(frames):
        tracker.predict(1 / 30, camera_motion(index) if callable(camera_motion) else camera_motion, config)
        tracker.assign(candidates, index / 30, np.zeros((100, 900), np.uint8), config)
        tracker.settle(1 / 30, Box(0, 0, 900, 100), config)
        tracks.append(tracker.report(config)[1])
    return tracks


@pytest.mark.parametrize(("score", "frames"), [(0.9, 2), (0.6, 5)])
def test_weaker_evidence_takes_longer_to_confirm(score, frames):
    assert [len(tracks) for tracks in track([[seen(10, score)]] * frames)] == [0] * (frames - 1) + [1]


def test_a_flicker_is_never_reported():
    assert not any(track([[seen(10, 0.7)], [], []] * 10))


@pytest.mark.parametrize(
    ("pan_px", "step_px", "reported"),
    [(0, 0, False), (2, 2, False), (2, 0, False), (0, 2, True), (2, 3, True)],
    ids=["lamp", "lamp in a pan", "dust in a pan", "flying", "flying in a pan"],
)
def test_a_faint_thing_is_reported_only_if_it_moves_by_itself(pan_px, step_px, reported):
    frames = [[seen(10 + step_px * index, 0.5)] for index in range(90)]
    assert any(track(frames, translation(pan_px, 0))) == reported


def test_a_bright_thing_counts_as_hovering_unless_it_is_pinned_to_the_sensor():
    assert track([[seen(10, 0.65)]] * 30)[-1]
    assert not any(track([[seen(10, 0.65)]] * 30, translation(2, 0)))


def test_dust_that_passed_for_a_hovering_target_ends_when_the_camera_pans():
    tracks = track([[seen(10)]] * 120, lambda index: translation(2, 0) if 30 <= index < 60 else IDENTITY)
    assert tracks[29] and not any(tracks[40:])


def test_a_target_that_the_camera_then_follows_exactly_is_kept():
    frames = [[seen(10 + 2 * min(index, 15))] for index in range(120)]
    assert track(frames, lambda index: translation(-2 * (index > 15), 0))[-1][0].id == 1


def test_a_faint_target_that_stops_is_kept_and_one_that_starts_is_found():
    assert track([[seen(10 + 2 * min(index, 15), 0.5)] for index in range(200)])[-1][0].id == 1
    assert track([[seen(10 + max(0, 2 * (index - 60)), 0.5)] for index in range(75)])[-1][0].id == 1


@pytest.mark.parametrize(
    ("step_px", "classes", "width", "kept"),
    [
        (0.2, (0.8, 0.1, 0.1), 6, True),
        (0.2, (0, 0.5, 0.5), 6, False),
        (2, (0, 0.5, 0.5), 6, True),
        (2, (0.4, 0, 0.6), 40, False),
        (2, (1, 0, 0), 40, True),
    ],
    ids=["slow drone", "car on the horizon", "bird", "cloud", "near drone"],
)
def test_a_low_score_is_enough_for_a_blur_that_travels_or_may_be_a_drone(step_px, classes, width, kept):
    frames = [[seen(10 + step_px * i, 0.9 if i < 5 else 0.49, classes, width)] for i in range(400)]
    assert any(t.id == 1 for t in track(frames, path_weight=0)[-1]) == kept


def test_a_new_or_faint_track_needs_more_to_be_called_a_drone():
    def labels(score, classes):
        tracks = track([[seen(10 + 5 * index, score, classes)] for index in range(150)])
        return tracks[14][0].label, tracks[-1][0].label

    assert labels(0.9, (0.8, 0.1, 0.1)) == ("drone", "drone")
    assert labels(0.9, (0.48, 0.42, 0.1)) == ("unknown", "drone")
    assert labels(0.47, (0.48, 0.42, 0.1)) == ("unknown", "unknown")


def test_a_track_that_stays_weak_coasts_and_is_dropped():
    tracks = track([[seen(10)]] * 5 + [[seen(10, 0.25)]] * 60)
    assert (tracks[12][0].state, tracks[40][0].state, tracks[-1]) == ("tracked", "coasting", ())


def test_the_class_is_decided_over_the_track_or_left_unknown():
    assert track([[seen(10)]] * 10 + [[seen(10, classes=(0, 1, 0))]] * 2)[-1][0].label == "drone"
    assert track([[seen(10, classes=(0.35, 0.35, 0.3))]] * 5)[-1][0].label == "unknown"


def test_a_passing_snowflake_does_not_lead_a_drones_track_away():
    flake = [[seen(103 + 2 * index, classes=(0.1, 0.8, 0.1), width=5)] for index in range(6)]
    tracks = track([[seen(100, width=14)]] * 20 + flake + [[seen(100, width=14)]])
    assert all(abs(each[0].box.x - 100) < 1 for each in tracks[20:])
    assert (tracks[-1][0].id, tracks[-1][0].state) == (1, "tracked")


def test_a_jolt_keeps_the_id():
    assert [t.id for t in track([[seen(100)]] * 20 + [[seen(130), seen(100, 0.35)]] * 3)[-1]] == [1]
    assert [t.id for t in track([[seen(100)]] * 20 + [[seen(130)]] * 10)[-1]] == [1]


def test_a_crowd_does_not_push_out_a_confirmed_track():
    crowd = [seen(100 + 30 * i, 0.99) for i in range(20)]
    last = track([[seen(10)]] * 10 + [[*crowd, seen(10)]] * 30, max_tracks=4)[-1]
    assert (len(last), last[0].id) == (4, 1)


@pytest.mark.parametrize(("birds", "most"), [(16, 6), (30, 4)], ids=["a flock", "a blizzard"])
def test_a_flock_neither_pushes_out_a_drone_nor_hides_the_next(birds, most):
    def frame(index):
        flock = [seen(200 + 20 * i + index, 0.99, (0.05, 0.9, 0.05)) for i in range(birds)]
        return [seen(10, 0.7), *flock * (index >= 10), *[seen(100, 0.7)] * (index >= 30)]

    tracks = track([frame(index) for index in range(45)], max_tracks=8)
    assert [(t.id, t.box.x) for t in tracks[-1] if t.label == "drone"] == [(1, 10), (most + 1, 100)]
    assert max(map(len, tracks)) == most


def test_company_names_a_blur_a_bird_but_not_a_drone_that_was_there_first():
    def frame(index):
        return [seen(100 + 15 * i, classes=(0.65, 0.3, 0.05)) for i in range(1 if index < 30 else 10)]

    assert [t.label for t in track([frame(index) for index in range(90)])[-1][:6]] == ["drone"] + ["bird"] * 5
    assert {t.label for t in track([frame(30)] * 60, flock_weight=0)[-1]} == {"drone"}
    assert "drone" not in {t.label for t in track([frame(30)] * 60)[-1]}


def test_without_local_search_a_new_track_waits_for_the_sweep():
    assert track([[seen(10)], [], [], []] * 3, local_search=False)[-1]


def test_a_near_drones_rotors_start_no_tracks():
    config, tracker = Config(confirm_evidence=0), Tracker(itertools.count(1), CLASSES)
    drone, far = Candidate(Box(100, 20, 80, 40), 0.8, "appearance", (1, 0, 0)), seen(400)
    tracker.assign([drone], 0, np.zeros((100, 900), np.uint8), config)
    tracker.settle(1 / 30, Box(0, 0, 900, 100), config)
    assert tracker.wholes([seen(105, 0.95), drone, far]) == [drone, far]


def test_one_hop_from_a_twig_to_the_next_is_not_flight():
    assert not any(track([[seen(10 if index < 4 else 16, 0.5)] for index in range(90)]))


def test_a_sure_look_outweighs_many_doubtful_ones():
    frames = [[seen(10, classes=(0.99, 0.005, 0.005))]] * 10 + [[seen(10, classes=(0.3, 0.55, 0.15))]] * 30
    assert track(frames)[-1][0].label == "drone"


@pytest.mark.parametrize(
    ("place", "label"),
    [
        (lambda t: 12 * t, "aircraft"),
        (lambda t: 40 * np.sin(1.5 * t), "drone"),
        (lambda t: 150 * t, "drone"),
        (lambda t: 0, "drone"),
    ],
    ids=["slow and steady", "weaving", "cruising", "hovering"],
)
def test_the_path_names_a_blur_that_looks_a_little_more_like_a_drone(place, label):
    frames = [[seen(100 + place(index / 30), classes=(0.65, 0.05, 0.3))] for index in range(120)]
    assert track(frames)[-1][0].label == label
    assert track(frames, path_weight=0)[-1][0].label == "drone"


def test_targets_that_merge_as_they_cross_keep_their_ids():
    def frame(index):
        left, right = 100 + index, 160 - index
        return [seen(left), seen(right)] if abs(left - right) > 8 else [seen(130)]

    tracks = track([frame(index) for index in range(60)])
    assert [(t.id, round(t.box.x)) for t in tracks[-1]] == [(1, 159), (2, 101)]
