"""The figures of metrics.json, for one clip or many. A figure that the data cannot give is None."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from glyomo_core.evaluation.matching import CENTRE, COCO, REPORTED, Criterion
from glyomo_core.evaluation.ranking import Curve, curve
from glyomo_core.evaluation.scoring import MISSED, SIZE_EDGES_PX, ClipScore
from glyomo_core.results import CLASSES, UNKNOWN

Figures = dict[str, Any]

_SIZES = [
    {"from_px": low, "below_px": high} for low, high in zip((0, *SIZE_EDGES_PX), (*SIZE_EDGES_PX, None), strict=True)
]


def figures(scores: Sequence[ClipScore], criterion: Criterion) -> Figures:
    counts = _total(score.counts for score in scores)
    seconds = sum(score.seconds for score in scores)
    has_ids = not counts["rows without an id"]
    tracks = _total(Counter({name: len(ids) for name, ids in score.tracks.items()}) for score in scores)
    latencies_ms = 1000 * np.frombuffer(b"".join(score.latencies_s for score in scores), np.float32)
    flights = [flight for score in scores for flight in score.identities.flights]
    delays = [flight.found_after_s for flight in flights if flight.found_after_s is not None]
    labelled_s = sum(score.drone_labelled_seconds for score in scores)
    false_tracks = sum(len(score.claimed_ids - score.true_ids) for score in scores) if has_ids and labelled_s else None
    stray_tracks = sum(bool(rows["stray"] and not rows["seen"]) for score in scores for rows in score.rows.values())
    confusion = _total(score.confusion for score in scores)
    drones = _total(Counter({called: count}) for (_, name, called), count in confusion.items() if name == "drone")
    classes = {name: {str(c): _accuracy(class_curve(scores, name, c)) for c in REPORTED} for name in CLASSES}
    coco = [ap for name in CLASSES for c in COCO if (ap := class_curve(scores, name, c).average_precision) is not None]
    return {
        "frames": counts["frames"],
        "labelled_frames": counts["labelled frames"],
        "seconds": round(seconds, 3),
        "labelled_seconds": round(labelled_s, 3),
        **classes["drone"][str(criterion)],
        "map50_95": _ratio(sum(coco), len(coco)),
        "seen": _ratio(counts["seen"], counts["labels"]),
        "named": _ratio(counts["named"], counts["labels"]),
        "stray": _ratio(counts["stray"], counts["stray"] + counts["seen"]),
        "dismissed": _ratio(drones["bird"] + drones["aircraft"], drones.total()),
        "false_drone": _ratio(counts["false drone frames"], counts["droneless frames"]),
        "false_tracks": false_tracks,
        **_hourly("false_tracks", false_tracks, labelled_s),
        "stray_tracks": stray_tracks if has_ids and counts["labelled frames"] else None,
        **_sightings(scores),
        "id_switches": sum(flight.switches for flight in flights) if has_ids and flights else None,
        "time_to_first_detection_s": _percentiles(delays, p50=50, max=100),
        "drones_labelled": len(flights),
        "drones_never_found": len(flights) - len(delays),
        "recall_by_size": _recall_by_size(_total(score.by_size for score in scores)),
        "confusion_by_size": _confusion_by_size(confusion),
        "classes": classes,
        "tracks": dict(tracks) if has_ids else None,
        **_hourly("drone_tracks", tracks["drone"] if has_ids else None, seconds),
        "mode_share": _shares(_total(score.modes for score in scores)),
        "source_share": _shares(_total(score.sources for score in scores)),
        "latency_ms": _percentiles(latencies_ms, p50=50, p99=99),
    }


def class_curve(scores: Sequence[ClipScore], name: str, criterion: Criterion) -> Curve:
    """Padded labels say nothing about IoU, so their clips count only by centre."""
    usable = (score for score in scores if name in score.rankings and (score.tight or criterion == CENTRE))
    return curve([score.rankings[name] for score in usable], criterion)


def seem_padded(scores: Sequence[ClipScore]) -> bool:
    """Whether labels that count as tight are mostly far larger than the detections that hit them."""
    tight = [score for score in scores if score.tight]
    hits = sum(count for score in tight for (_, hit), count in score.by_size.items() if hit)
    return 2 * sum(score.counts["padded hits"] for score in tight) > hits


def _accuracy(result: Curve) -> Figures:
    return {
        "precision": _ratio(result.hits, result.claims),
        "recall": _ratio(result.hits, result.labels),
        "f1": _ratio(2 * result.hits, result.claims + result.labels),
        "ap": None if result.average_precision is None else round(result.average_precision, 6),
        "hits": result.hits,
        "misses": result.labels - result.hits,
        "false_positives": result.claims - result.hits,
    }


def _recall_by_size(counts: Counter[tuple[int, bool]]) -> list[Figures]:
    bins = []
    for index, size in enumerate(_SIZES):
        labels = counts[index, True] + counts[index, False]
        bins.append({**size, "labels": labels, "recall": _ratio(counts[index, True], labels)})
    return bins


def _confusion_by_size(counts: Counter[tuple[int, str, str]]) -> list[Figures]:
    answers = dict.fromkeys((*CLASSES, UNKNOWN, *sorted({called for *_, called in counts} - {MISSED}), MISSED))
    return [
        {**size, "labels": {name: {called: counts[index, name, called] for called in answers} for name in CLASSES}}
        for index, size in enumerate(_SIZES)
    ]


def _sightings(scores: Sequence[ClipScore]) -> Figures:
    """Of the clips whose sightings are known."""
    known = [(score, score.alarms) for score in scores if score.alarms]
    judged = [(score, alarms) for score, alarms in known if score.drone_labelled_seconds]
    flown = [alarms for score, alarms in judged if score.identities.flights]
    watched_s, judged_s = sum(s.seconds for s, _ in known), sum(s.drone_labelled_seconds for s, _ in judged)
    raised = sum(alarms.raised for _, alarms in known) if known else None
    false = sum(alarms.false for _, alarms in judged) if judged else None
    flights = sum(len(score.identities.flights) for score, _ in judged)
    return {
        "alarmed": _ratio(sum(alarms.true > 0 for alarms in flown), len(flown)),
        "flights": flights if judged else None,
        "flights_alarmed": sum(alarms.flights_alarmed for alarms in flown) if judged else None,
        "time_to_alarm_s": _percentiles([delay for alarms in flown for delay in alarms.delays_s], p50=50, max=100),
        "false_alarms": false,
        "false_alarms_seconds": round(judged_s, 3),
        **_hourly("false_alarms", false, judged_s),
        "alarms": raised,
        "alarms_seconds": round(watched_s, 3),
        **_hourly("alarms", raised, watched_s),
        "noticed": sum(alarms.noticed for _, alarms in known) if known else None,
    }


def _hourly(name: str, count: int | None, seconds: float) -> Figures:
    """With the exact one-sided bound for a Poisson rate (Garwood's), which for no events is 3 in the time watched."""
    counts = {"": count, "_upper95": None if count is None else float(gammaincinv(count + 1, 0.95))}
    return {f"{name}_per_hour{end}": None if n is None else _ratio(3600 * n, seconds) for end, n in counts.items()}


def _total(counters: Iterable[Counter[Any]]) -> Counter[Any]:
    return sum(counters, Counter())


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 6) if whole else None


def _shares(counts: Counter[str]) -> Figures:
    return {name: _ratio(count, counts.total()) for name, count in sorted(counts.items())}


def _percentiles(values: Any, **levels: int) -> Figures:
    return {name: round(float(np.percentile(values, at)), 3) if len(values) else None for name, at in levels.items()}
