import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from glyomo_core import Box, Detection
from glyomo_core.evaluation.figures import figures
from glyomo_core.evaluation.matching import CENTRE
from glyomo_core.evaluation.scoring import Answer, ClipScore
from glyomo_core.io.frame import Frame
from glyomo_core.io.labels import Label
from glyomo_core.results import CLASSES
from glyomo_core.sightings.journal import Entry

IMAGE = np.zeros((64, 64), np.uint8)


def scored(frames, events=None, **options):
    """The figures for pairs of an answer and labels, at 10 frames a second."""
    score = ClipScore(**options)
    for index, (answer, labels) in enumerate(frames):
        score.add(Frame(index, index / 10, IMAGE), 0.1, answer, labels)
    if events is not None:
        score.add_sightings(events)
    return figures([score], CENTRE)


def found(x, track_id=1, score=0.9, name="drone"):
    return Detection(track_id, Box(x, 10, 6, 6), score, name, "appearance")


def label(x, name="drone", **more):
    return Label(Box(x, 10, 6, 6), name, **more)


def test_ap_is_that_of_pycocotools():
    rng = np.random.default_rng(0)
    frames, annotations, results = [], [], []
    for index in range(150):
        boxes = rng.uniform((0, 0, 5, 5), (60, 60, 30, 30), (rng.integers(5), 4))
        labels = [Label(Box(*box), CLASSES[rng.integers(3)]) for box in boxes.tolist()]
        rows = []
        for truth, box in 2 * list(zip(labels, boxes, strict=True)):
            name = truth.name if rng.random() < 0.8 else CLASSES[rng.integers(3)]
            rows.append(
                Detection(1, Box(*np.abs(box + rng.normal(0, 1.5, 4)).tolist()), rng.random(), name, "appearance")
            )
        frames.append((Answer([r for r in rows if r.score > 0.6], [r for r in rows if r.score <= 0.6]), labels))
        for out, things in (
            (annotations, [(k.name, k.box, 1) for k in labels]),
            (results, [(r.label, r.box, r.score) for r in rows]),
        ):
            for name, box, score in things:
                entry = {"image_id": index, "category_id": CLASSES.index(name), "bbox": list(vars(box).values())}
                out.append({**entry, "id": len(out) + 1, "score": score, "area": box.w * box.h, "iscrowd": 0})
    truth = COCO()
    images, categories = [{"id": i} for i in range(150)], [{"id": i} for i in range(3)]
    truth.dataset = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    truth.createIndex()
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate()
    reference.accumulate()
    precisions, ours = reference.eval["precision"][:, :, :, 0, -1], scored(frames)
    assert 0.1 < ours["map50_95"] == pytest.approx(precisions.mean(), abs=1e-5)
    for index, name in enumerate(CLASSES):
        assert ours["classes"][name]["iou:0.5"]["ap"] == pytest.approx(precisions[0, :, index].mean(), abs=1e-5)


def test_counts_worked_out_by_hand():
    answers = [[], [], [found(10)], [found(10), found(200, 9)], [found(10, 2)], [found(10, 2, name="bird")]]
    frames = [(Answer(rows, mode="local" if rows else "global", seconds=0.01), [label(10)]) for rows in answers]
    ours = scored([*frames, (Answer([found(200, 9)]), []), (Answer([]), []), (Answer([found(50, 5)]), None)])
    expected = {
        "frames": 9,
        "labelled_frames": 8,
        "precision": 3 / 5,
        "recall": 3 / 6,
        "f1": 6 / 11,
        "seen": 4 / 6,
        "named": 3 / 6,
        "stray": 2 / 6,
        "false_drone": 1 / 2,
        "false_tracks": 1,
        "false_tracks_per_hour": 3600 / 0.8,
        "drone_tracks_per_hour": 4 * 3600 / 0.9,
        "id_switches": 1,
    }
    assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    assert ours["time_to_first_detection_s"]["max"] == 0.2
    assert ours["mode_share"] == pytest.approx({"global": 1 / 3, "local": 2 / 3}, abs=1e-5)
    assert ours["latency_ms"] == {"p50": 10, "p99": 10}
    assert [(size["from_px"], size["recall"]) for size in ours["recall_by_size"] if size["labels"]] == [(4, 0.5)]


def test_unconfirmed_boxes_lengthen_the_curve_and_nothing_else():
    ours = scored([(Answer([found(10)], [found(99, 0, 0.95), found(50, 0, 0.1)]), [label(10), label(50)])])
    assert (ours["precision"], ours["recall"]) == (1, 0.5)
    assert ours["ap"] == pytest.approx((51 + 50 * 2 / 3) / 101, abs=1e-5)


def test_two_drones_without_label_ids_are_told_apart():
    frames = [
        (Answer([found(10 + i, 1), found(90 - i, 2)]), [label(10 + i), label(90 - i)][:: (-1) ** i]) for i in range(9)
    ]
    assert (scored(frames)["drones_labelled"], scored(frames)["id_switches"]) == (2, 0)


def test_what_was_not_labelled_is_not_an_error():
    rows = [found(10), found(50, 2), found(90, 3, name="bird")]
    ours = scored([(Answer(rows), [label(10), label(50, "ignore", ignored=True)])], classes=["drone"], tight=False)
    assert (ours["f1"], ours["stray"], ours["false_tracks"], ours["map50_95"]) == (1, 0, 0, None)
    assert ours["classes"]["bird"]["centre"]["precision"] is None


def test_alarms_worked_out_by_hand():
    """Two drones from 1 s on, of which the second is called a bird, and a lamp that is called a drone."""
    rows = [found(10, 1), found(200, 2, name="bird"), found(400, 3)]
    frames = [(Answer([]), [])] * 10 + [(Answer(rows), [label(10), label(200)])] * 50
    events = [Entry("noticed", 1, "a", 12), Entry("appeared", 1, "a", 17), Entry("appeared", 3, "b", 20)]
    ours = scored(frames, events)
    expected = {
        "alarmed": 1,
        "flights": 2,
        "flights_alarmed": 1,
        "alarms": 2,
        "noticed": 1,
        "false_alarms": 1,
        "false_alarms_per_hour": 600,
        "false_alarms_per_hour_upper95": 600 * 4.743865,  # half of chi-squared with 4 degrees of freedom
        "false_positives": 50,
        "dismissed": 0.5,
        "stray_tracks": 1,
    }
    assert {key: ours[key] for key in expected} == pytest.approx(expected)
    assert ours["time_to_alarm_s"] == {"p50": 0.7, "max": 0.7}


def test_no_false_alarm_in_a_minute_bounds_the_rate_at_180_an_hour():
    ours = scored([(Answer([]), [])] * 600, [])
    assert (ours["false_alarms"], ours["alarmed"]) == (0, None)
    assert ours["false_alarms_per_hour_upper95"] == pytest.approx(-60 * np.log(0.05))


def test_sparse_labels_judge_the_time_between_them_and_no_alarm_outside_them():
    sparse = [(Answer([found(50, 1)]), None if index % 10 else []) for index in range(61)]
    ours = scored(sparse + [(Answer([found(50, 2)]), None)] * 39, [Entry("appeared", 1), Entry("appeared", 2)])
    assert (ours["alarms"], ours["alarms_seconds"], ours["false_alarms"], ours["false_alarms_seconds"]) == (
        2,
        10,
        1,
        6.1,
    )


def test_labels_that_are_seconds_apart_are_one_flight():
    ours = scored([(Answer([found(i)] * (i > 25)), None if i % 20 else [label(i)]) for i in range(100)])
    assert (ours["drones_labelled"], ours["time_to_first_detection_s"]["p50"]) == (1, 4)


def test_a_flight_that_resumes_under_one_sighting_is_alarmed_and_not_counted_as_prompt():
    def spell(track_id):
        return [(Answer([found(10, track_id)]), [label(10)])] * 20

    ours = scored(spell(1) + [(Answer([]), [])] * 15 + spell(2), [Entry("appeared", 1, "a", 8), Entry("gone", 2, "a")])
    assert (ours["flights"], ours["flights_alarmed"], ours["time_to_alarm_s"]["p50"]) == (2, 2, 0.8)


def test_the_confusion_is_by_the_labels_size():
    large = Label(Box(100, 0, 20, 10), "bird")
    frames = [(Answer([found(10, name=name)]), [label(10), large]) for name in ("drone", "unknown", "unknown", "kite")]
    counts = {
        (size["from_px"], name, called): count
        for size in scored(frames)["confusion_by_size"]
        for name, row in size["labels"].items()
        for called, count in row.items()
        if count
    }
    assert counts == {
        (4, "drone", "drone"): 1,
        (4, "drone", "unknown"): 2,
        (4, "drone", "kite"): 1,
        (16, "bird", "missed"): 4,
    }
