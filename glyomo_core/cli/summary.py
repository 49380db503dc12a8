"""The plain answer at the end of a run, such as "1 drone, 0:12-0:31"."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from glyomo_core.results import CLASSES, UNKNOWN, Result
from glyomo_core.sightings.coverage import Coverage
from glyomo_core.sightings.event import Sighting

_PLURALS = {"aircraft": "aircraft"}
_NOUNS = {UNKNOWN: "unknown object"}
_STILL_HINT = " (one frame confirms nothing; try --confirm-evidence 0 --hover-score 0)"
_SAME_SPELL_S = 2.0
_MOST_SPELLS = 5

Span = tuple[float, float]


class Summary:
    """Its times run on where the stamps jump back, so that the turns of a looped bag do not overlap."""

    def __init__(self) -> None:
        self.frames = 0
        self.ended_blind = False
        """Whether the camera was lost when the run ended."""
        self._coverage, self._time, self._offset = Coverage(), 0.0, 0.0
        self._labels: dict[int, Counter[str]] = defaultdict(Counter)
        self._sighted: dict[int, str] = {}
        self._spans: dict[tuple[int, int], Span] = {}
        """By the track's id and the number of outages before."""
        self._outages: list[Span] = []

    def add(self, result: Result) -> None:
        interval, before = self._coverage.advance(result.stamp), self._time
        if interval.restarted:
            self._offset = before + interval.watched_s - result.stamp
        self._time = max(before, result.stamp + self._offset)
        self.frames += 1
        if interval.blind_s > _SAME_SPELL_S:
            self._outages.append((before, self._time))
        for detection in result.detections:
            self._labels[detection.track_id][detection.label] += 1
            key = detection.track_id, len(self._outages)
            self._spans[key] = (self._spans.get(key, (self._time,))[0], self._time)

    def add_sightings(self, present: Mapping[int, Sighting]) -> None:
        self._sighted |= {track_id: sighting.track.label for track_id, sighting in present.items()}

    def __str__(self) -> str:
        spans: dict[str, list[Span]] = {name: [] for name in CLASSES}
        for (track_id, _), span in self._spans.items():
            spans.setdefault(self._class_of(track_id), []).append(span)
        parts = [_describe(name, sorted(found)) for name, found in spans.items() if found]
        hint = _STILL_HINT if self.frames == 1 and not parts else ""
        blind = [_listed(self._outages)] if self._outages else []
        if self.ended_blind:
            blind.append(f"after {_clock(math.floor(self._time))}")
        parts += [f"no images {', '.join(blind)}"] if blind else []
        return "; ".join(parts if spans["drone"] else ["no drone", *parts]) + hint

    def _class_of(self, track_id: int) -> str:
        """What it was called most often, unless its sighting said otherwise. A drone by either is a drone."""
        usual = self._labels[track_id].most_common(1)[0][0]
        sighted = self._sighted.get(track_id, usual)
        return usual if usual == "drone" else sighted


def _describe(name: str, spans: list[Span]) -> str:
    """The count is the most that were in view at once, since a target that is lost and found has two ids."""
    count = present = 0
    for _, leaves in sorted((time, leaves) for span in spans for time, leaves in zip(span, (False, True), strict=True)):
        present += -1 if leaves else 1
        count = max(count, present)
    spells = [list(spans[0])]
    for start, end in spans[1:]:
        if start <= spells[-1][1] + _SAME_SPELL_S:
            spells[-1][1] = max(spells[-1][1], end)
        else:
            spells.append([start, end])
    noun = _NOUNS.get(name, name)
    return f"{count} {noun if count == 1 else _PLURALS.get(name, noun + 's')}, {_listed(spells)}"


def _listed(spells: Sequence[Sequence[float]]) -> str:
    words = [f"{_clock(math.floor(start))}-{_clock(math.ceil(end))}" for start, end in spells[:_MOST_SPELLS]]
    more = len(spells) - _MOST_SPELLS
    return ", ".join(words) + (f" and {more} more" if more > 0 else "")


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
