"""Keeps track ids unique while the node is active."""

from __future__ import annotations

from dataclasses import replace

from glyomo_core import Result


class Identities:
    """A replaced detector counts from 1 again, and a subscriber would take a stranger for its target."""

    def __init__(self) -> None:
        self._offset = self._highest = 0

    def restart(self) -> None:
        self._offset = self._highest

    def continued(self, result: Result) -> Result:
        tracks = tuple(replace(track, id=track.id + self._offset) for track in result.tracks)
        detections = tuple(replace(found, track_id=found.track_id + self._offset) for found in result.detections)
        self._highest = max([self._highest, *(track.id for track in tracks)])
        return replace(result, tracks=tracks, detections=detections)
