"""A sighting's events, their ids and their JSON."""

from __future__ import annotations

import json
import secrets
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from glyomo_core.geometry import Box
from glyomo_core.pointing.directions import Bearing
from glyomo_core.pointing.fixes import bearings_of
from glyomo_core.pointing.rig import View
from glyomo_core.results import Track

FORMAT = "glyomo-sighting-1"
ID_PATTERN = r"\d{8}T\d{6}Z-[0-9a-f]{12}"

Kind = Literal["noticed", "appeared", "gone"]

_CALENDAR_S = (946_684_800, 4_102_444_800)  # 2000 to 2100; other stamps count from a boot or a simulation's start


def new_id() -> str:
    """It sorts by time, and is unique even on a board whose clock starts from the same second at each boot."""
    return f"{datetime.now(timezone.utc):%Y%m%dT%H%M%SZ}-{secrets.token_hex(6)}"


def utc_of(seconds: float | None) -> datetime | None:
    """None unless it can be a time since 1970."""
    if seconds is None or not _CALENDAR_S[0] <= seconds < _CALENDAR_S[1]:
        return None
    return datetime.fromtimestamp(seconds, timezone.utc)


@dataclass(frozen=True)
class Moment:
    """What is known of one image."""

    stamp: float
    utc: datetime | None = None
    view: View | None = None
    frame: int | None = None


@dataclass(frozen=True)
class Sighting:
    """The fields are those of msg/Sighting.msg."""

    id: str
    event: Kind
    camera: str
    moment: Moment
    track: Track
    duration_s: float
    interrupted: bool = False
    snapshot: Path | None = None
    clip: Path | None = None

    @classmethod
    def from_json(cls, line: bytes, folder: Path) -> Sighting:
        """Without the bearings, and with only as much of the track as a line holds."""
        event = json.loads(line)
        stamp, utc = float(event["stamp"]), event["utc"] and datetime.fromisoformat(event["utc"].replace("Z", "+00:00"))
        box, label, score = (
            Box(*(float(event["box"][key]) for key in "xywh")),
            str(event["label"]),
            float(event["score"]),
        )
        track = Track(int(event["track_id"]), box, (0, 0), (), {}, label, score, "tracked", "appearance", stamp, stamp)
        return cls(
            str(event["id"]),
            event["event"],
            str(event["camera"]),
            Moment(stamp, utc, frame=event["frame"]),
            track,
            float(event["duration_s"]),
            bool(event["interrupted"]),
            *(event[key] and folder / event[key] for key in ("snapshot", "clip")),
        )

    def __str__(self) -> str:
        cause = ", as the images stopped" if self.interrupted else ""
        return f"sighting {self.id}: {self.event} ({self.track.label}, track {self.track.id}){cause}"

    @property
    def utc(self) -> str | None:
        utc = self.moment.utc
        return utc.isoformat(timespec="milliseconds").replace("+00:00", "Z") if utc else None

    @property
    def bearings(self) -> tuple[Bearing | None, Bearing | None]:
        """From the camera and from its base."""
        return bearings_of(self.track, self.moment.view) if self.moment.view else (None, None)

    def json(self, folder: Path) -> str:
        """One line, with the paths relative to `folder`."""
        camera, base = (
            bearing and {"azimuth_rad": round(bearing.azimuth_rad, 6), "elevation_rad": round(bearing.elevation_rad, 6)}
            for bearing in self.bearings
        )
        return json.dumps(
            {
                "format": FORMAT,
                "id": self.id,
                "event": self.event,
                "camera": self.camera,
                "utc": self.utc,
                "stamp": round(self.moment.stamp, 6),
                "frame": self.moment.frame,
                "duration_s": round(self.duration_s, 3),
                "interrupted": self.interrupted,
                "track_id": self.track.id,
                "label": self.track.label,
                "score": round(self.track.score, 3),
                "box": {name: round(value, 2) for name, value in vars(self.track.box).items()},
                "camera_bearing": camera,
                "base_bearing": base,
                "snapshot": self.snapshot and self.snapshot.relative_to(folder).as_posix(),
                "clip": self.clip and self.clip.relative_to(folder).as_posix(),
            }
        )
