"""An evaluation as a whole, and the two forms that are text: metrics.json and the terminal's table."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from glyomo_core import __version__
from glyomo_core.config import Config
from glyomo_core.evaluation.figures import Figures, figures, seem_padded
from glyomo_core.evaluation.matching import Criterion
from glyomo_core.evaluation.scoring import ClipScore
from glyomo_core.results import CLASSES, UNKNOWN
from glyomo_core.sightings.watch import Debounce

FORMAT = "glyomo metrics"
FORMAT_VERSION = 2

# Heading, path into the figures, format.
_COLUMNS = (
    ("frames", ("frames",), "d"),
    ("labelled", ("labelled_frames",), "d"),
    ("precision", ("precision",), ".3f"),
    ("recall", ("recall",), ".3f"),
    ("F1", ("f1",), ".3f"),
    ("AP", ("ap",), ".3f"),
    ("alarms", ("alarms",), "d"),
    ("false alarms", ("false_alarms",), "d"),
    ("drone tracks", ("tracks", "drone"), "d"),
    ("false tracks", ("false_tracks",), "d"),
    ("id switches", ("id_switches",), "d"),
    ("p50 ms", ("latency_ms", "p50"), ".1f"),
)


@dataclass(frozen=True)
class ScoredClip:
    name: str
    groups: tuple[str, ...]
    score: ClipScore
    complete: bool
    topic: str | None
    labels: Path | None
    dataset: Path | None

    def sources(self) -> dict[str, Any]:
        labels, dataset = (path and str(path) for path in (self.labels, self.dataset))
        return {"complete": self.complete, "topic": self.topic, "labels": labels, "dataset": dataset}


@dataclass(frozen=True)
class Outcome:
    clips: Sequence[ScoredClip]
    criterion: Criterion
    config: Config | None
    """None for stored results."""
    errors: Sequence[str]
    debounce: Debounce | None = None

    @cached_property
    def metrics(self) -> dict[str, Any]:
        def of(clips: Sequence[ScoredClip]) -> Figures:
            return figures([clip.score for clip in clips], self.criterion)

        groups = dict.fromkeys(group for clip in self.clips for group in clip.groups)
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "glyomo": __version__,
            "match": str(self.criterion),
            "config": self.config and dataclasses.asdict(self.config),
            "debounce": self.debounce and dataclasses.asdict(self.debounce),
            "complete": not self.errors,
            "errors": list(self.errors),
            "overall": of(self.clips),
            "groups": {group: of([clip for clip in self.clips if group in clip.groups]) for group in groups},
            "clips": {clip.name: {**clip.sources(), **of([clip])} for clip in self.clips},
        }

    def notes(self) -> list[str]:
        notes = []
        if bare := sum(not clip.labels for clip in self.clips):
            notes.append(f"No labels were found for {bare} of {len(self.clips)} clips, so accuracy leaves them out.")
        counts = [clip.score.counts for clip in self.clips if clip.labels]
        if left := sum(count["frames"] - count["labelled frames"] for count in counts):
            notes.append(
                f"{left} frames of labelled clips count as unlabelled, and accuracy leaves them out. "
                "If they are empty, declare 'labelled_frames: all' in dataset.yaml."
            )
        if silent := sum(not clip.score.alarms for clip in self.clips):
            notes.append(
                f"The results of {silent} of {len(self.clips)} clips have no NAME.sightings.jsonl, "
                "so the figures of alarms leave them out."
            )
        if foreign := {name for clip in self.clips for name in clip.score.tracks} - {*CLASSES, UNKNOWN}:
            notes.append(
                f"The results' classes {', '.join(sorted(foreign))} are none of ours; dataset.yaml can map them."
            )
        if seem_padded([clip.score for clip in self.clips]):
            notes.append(
                "The labels are mostly far larger than the boxes that hit them, so IoU says little. "
                "If they are padded, declare 'boxes: padded' in dataset.yaml."
            )
        return notes

    def table(self) -> list[list[str]]:
        """A heading row, then the clips, the groups and the total. A column with nothing in it is left out."""
        rows = [*self.metrics["clips"].items(), *((f"[{g}]", f) for g, f in self.metrics["groups"].items())]
        rows.append(("[all]", self.metrics["overall"]))
        columns = [["clip", *(name for name, _ in rows)]]
        for heading, path, spec in _COLUMNS:
            cells = [_cell(found, path, spec) for _, found in rows]
            if set(cells) != {"-"}:
                columns.append([heading, *cells])
        return [list(row) for row in zip(*columns, strict=True)]

    def confusion(self) -> list[list[str]]:
        """A heading row, then what the labels of each class and size were called, as shares. Empty without labels."""
        sizes = self.metrics["overall"]["confusion_by_size"]
        rows = [
            [f"{name}, {size_name(size)}", str(total), *(shown(count / total) for count in called.values())]
            for name in CLASSES
            for size in sizes
            if (total := sum((called := size["labels"][name]).values()))
        ]
        return rows and [["labelled as", "labels", *sizes[0]["labels"]["drone"]], *rows]

    def sightings(self) -> list[tuple[str, str]]:
        """What an operator would have been told, each figure after its heading."""
        overall = self.metrics["overall"]
        delay, flights = overall["time_to_alarm_s"], overall["flights"]
        lines = [
            ("Flights alarmed", f"{overall['flights_alarmed']} of {flights}" if flights else ""),
            ("Share of the clips with a drone that had a true alarm", shown(overall["alarmed"], ".3f", "")),
            ("Seconds to alarm", _listed(".2f", median=delay["p50"], longest=delay["max"])),
            ("False alarms", _rate(overall, "false_alarms", overall["false_alarms"], overall["false_alarms_seconds"])),
            ("All alarms", _rate(overall, "alarms", overall["alarms"], overall["alarms_seconds"])),
            ("Unknown objects noticed", shown(overall["noticed"], "d", "")),
        ]
        return [line for line in lines if line[1]]

    def details(self) -> list[tuple[str, str]]:
        """The overall figures that are not in the table, each after its heading."""
        overall = self.metrics["overall"]
        lines = [
            (
                f"Drones by {name}",
                _listed(precision=found["precision"], recall=found["recall"], F1=found["f1"], AP=found["ap"]),
            )
            for name, found in overall["classes"]["drone"].items()
        ]
        first = overall["time_to_first_detection_s"]
        lines += [
            (
                "All classes",
                _listed(**{k: overall[k] for k in ("seen", "named", "stray")}, **{"mAP50-95": overall["map50_95"]}),
            ),
            ("Share of droneless frames with a drone reported", shown(overall["false_drone"], ".3f", "")),
            ("Share of drone labels dismissed as a bird or an aircraft", shown(overall["dismissed"], ".3f", "")),
            ("False tracks", _rate(overall, "false_tracks", overall["false_tracks"], overall["labelled_seconds"])),
            (
                "Drone tracks",
                _rate(overall, "drone_tracks", (overall["tracks"] or {}).get("drone"), overall["seconds"]),
            ),
            ("Stray tracks of any class", shown(overall["stray_tracks"], "d", "")),
            ("Seconds to first detection", _listed(".2f", median=first["p50"], longest=first["max"])),
            (
                "Drones never found",
                f"{overall['drones_never_found']} of {n}" if (n := overall["drones_labelled"]) else "",
            ),
            ("Recall by size", _listed(**{f"{size_name(b)}:": b["recall"] for b in overall["recall_by_size"]})),
            ("Share of frames by mode", _listed(**overall["mode_share"])),
            ("Share of detections by source", _listed(**overall["source_share"])),
            ("Latency in ms", _listed(".1f", **overall["latency_ms"])),
        ]
        return [line for line in lines if line[1]]

    def __str__(self) -> str:
        lists = ([f"{heading}: {text}" for heading, text in lines] for lines in (self.details(), self.sightings()))
        blocks = [_aligned(self.table()), _aligned(self.confusion()), *lists, self.notes()]
        return "\n\n".join("\n".join(block) for block in blocks if block)


def size_name(size: Figures) -> str:
    return f"{size['from_px']}-{size['below_px']} px" if size["below_px"] else f"{size['from_px']}+ px"


def shown(value: float | None, spec: str = ".3f", otherwise: str = "-") -> str:
    return otherwise if value is None else format(value, spec)


def _aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table]


def _rate(found: Figures, name: str, count: int | None, seconds: float) -> str:
    """Always with the time watched and the bound, since a minute without an event proves little."""
    rate, bound = found[f"{name}_per_hour"], found[f"{name}_per_hour_upper95"]
    if rate is None:
        return ""
    time = f"{seconds / 3600:.1f} h" if seconds >= 3600 else _figure(seconds) + " s"
    limit = f"at most {_figure(bound)} an hour with 95% confidence"
    return f"{count} in {time}, or {_figure(rate)} an hour; {limit}" if count else f"none in {time}; {limit}"


def _figure(value: float) -> str:
    """To three significant digits or the whole number, and so never rounded to zero."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value))) if value else 0}f}"


def _cell(found: Figures, path: Sequence[str], spec: str) -> str:
    value = found[path[0]]
    return shown(value.get(path[1], 0) if isinstance(value, dict) else value, spec)


def _listed(spec: str = ".3f", /, **values: float | None) -> str:
    return ", ".join(f"{name} {value:{spec}}" for name, value in values.items() if value is not None)
