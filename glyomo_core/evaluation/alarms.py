"""Judges a clip's sightings against its labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from glyomo_core.evaluation.identities import Flight
from glyomo_core.sightings.journal import Entry


@dataclass(frozen=True)
class Alarms:
    """An alarm is an `appeared` event. One whose track lies wholly outside the labels is neither true nor false."""

    noticed: int
    raised: int
    true: int
    false: int
    flights_alarmed: int
    delays_s: tuple[float, ...]


def judge(
    entries: Sequence[Entry], rows: Mapping[int, Counter[str]], flights: Sequence[Flight], stamps: Mapping[int, float]
) -> Alarms:
    """`rows` has how many of each track's detections were `judged`, and `on a drone`. `stamps` are by frame."""
    raised = [entry for entry in entries if entry.event == "appeared"]
    last_tracks = {entry.id: entry.track_id for entry in entries if entry.event == "gone" and entry.id}
    true, false, alarmed, delays_s = 0, 0, set(), []
    for alarm in raised:
        own = rows.get(alarm.track_id)
        if own is None or 2 * own["on a drone"] < own["judged"]:
            false += 1
        elif own["judged"]:
            true += 1
            tracks = {alarm.track_id, last_tracks.get(alarm.id, alarm.track_id)}
            stamp = None if alarm.frame is None else stamps.get(alarm.frame)
            for place, flight in enumerate(flight for flight in flights if flight.seen_by & tracks):
                # Labels that resume under a sighting already raised would count as a prompt alarm.
                if id(flight) not in alarmed and stamp is not None and (not place or flight.first_stamp <= stamp):
                    delays_s.append(max(0.0, stamp - flight.first_stamp))
                alarmed.add(id(flight))
    noticed = sum(entry.event == "noticed" for entry in entries)
    return Alarms(noticed, len(raised), true, false, len(alarmed), tuple(delays_s))
