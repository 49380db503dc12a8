"""The detector's settings. The YAML file, the command line and the ROS parameters all derive from here."""

from __future__ import annotations

import dataclasses
import difflib
import math
import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from glyomo_core.errors import ConfigError
from glyomo_core.geometry import Box
from glyomo_core.settings import Settings, setting
from glyomo_core.settings_file import settings_in

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # The rest of the paper's Table I is the defaults of the settings that only its policies read.
    "paper": {
        "search": "switching",
        "tracking": "single",
        "alignment": "patch",
        "acquire_score": 0.3,
        "keep_score": 0.1,
        "motion_similarity": 0.0,
        "max_motion_s": 60.0,
        "max_coast_s": 2.0,
    },
}


@dataclass(frozen=True)
class Config(Settings):
    """Frozen, validated settings. `Config()` is the default preset."""

    model: str = setting(
        "",
        "The ONNX file to run, of glyomo or of Ultralytics, or default or paper for a shipped model. "
        "Empty means the shipped model that suits the search.",
        reloads_model=True,
    )
    local_model: str = setting("", "Another model for the local windows. Empty means the same.", reloads_model=True)
    backend: str = setting(
        "auto",
        "The runtime that runs the model. auto takes the first of tensorrt, openvino and onnxruntime that can.",
        choices=("auto", "onnxruntime", "openvino", "tensorrt"),
        reloads_model=True,
    )
    threads: int = setting(
        0, "CPU threads for the network. 0 takes the available cores, up to 4.", (0, 64), reloads_model=True
    )
    search: str = setting(
        "sweeping",
        "sweeping searches every pixel and each track; switching, as the paper, a shrunk frame or one region.",
        choices=("sweeping", "switching"),
        reloads_model=True,
    )
    tracking: str = setting(
        "evidence",
        "evidence confirms any number of tracks; single, as the paper, reports each frame's best box or prediction.",
        choices=("evidence", "single"),
    )
    alignment: str = setting(
        "frame",
        "Whether the camera's motion is fitted to the frame or, as in the paper, only to the motion detector's patch.",
        choices=("frame", "patch"),
    )
    local_search: bool = setting(True, "Look closely around known targets.")
    motion_detector: bool = setting(True, "Let motion stand in for the network where it misses a known target.")
    ignore_zones: str = setting("", "Where nothing is reported: x,y,w,h in pixels, with a semicolon between zones.")
    revisit_s: float = setting(
        0.25,
        "The sweep searches every pixel this often. Lower finds new targets sooner and costs more; "
        "0 searches all of every frame.",
        (0, 10),
    )
    scout_score: float = setting(
        0.22,
        "On a CPU, the sweep's network looks only where a cheaper one scores this. "
        "Lower misses less and costs more; 0 looks everywhere.",
        (0, 0.9),
        reloads_model=True,
    )
    acquire_score: float = setting(
        0.45, "The network score that starts a track. Lower finds fainter targets and more clutter.", (0.01, 1)
    )
    hover_score: float = setting(
        0.68,
        "The network score that a still or a large target needs, or less if it looks like a drone. "
        "Lower finds fainter hovering targets, and more lamps and clouds.",
        (0, 1),
    )
    keep_score: float = setting(
        0.3, "The network score that continues a track. Lower holds fading targets longer.", (0.01, 1)
    )
    candidate_score: float = setting(
        0.2, "The least network score in a result's unconfirmed boxes. It changes no detection.", (0.01, 1)
    )
    confirm_evidence: float = setting(
        1.0,
        "How much score above acquire_score a track must gather before it is reported. "
        "Higher is slower and surer; 0 reports at first sight.",
        (0, 100),
    )
    class_confidence: float = setting(
        0.45,
        "The share of a track's class votes that names it. Below it the class is unknown. "
        "A new or faint track needs more to be called a drone.",
        (0, 1),
    )
    path_weight: float = setting(
        4.0,
        "How much a slow, steady path counts for an aircraft, and an agile one against. "
        "Lower it if drones on autopilot are called aircraft; 0 goes by looks alone.",
        (0, 20),
    )
    flock_weight: float = setting(
        4.0, "How much being among many of its size counts for a bird. Lower it to watch for swarms.", (0, 20)
    )
    max_coast_s: float = setting(1.0, "How long a track that nothing measures keeps its id.", (0, 60))
    max_tracks: int = setting(
        16,
        "The most tracks at once; each costs time. The least like a drone give way, "
        "and only drones may take the last quarter.",
        (1, 1000),
    )
    speed_px_s: float = setting(
        200.0, "The typical image speed of a new target. Raise it for fast, near targets.", (1, 10000)
    )
    manoeuvre_px_s: float = setting(
        80.0, "How much a target's velocity typically changes in a second. Higher follows sharper turns.", (1, 10000)
    )
    max_motion_s: float = setting(0.5, "How long the motion detector may stand in for the network.", (0, 60))
    motion_patch_px: int = setting(50, "The least side of the patch that is searched for motion.", (16, 512))
    motion_template_weight: float = setting(
        0.6, "The weight of looks against displacement in a motion match (k2 of Eq. 10; k3 is the rest).", (0, 1)
    )
    motion_similarity: float = setting(
        0.8,
        "The least similarity (Eq. 10) of a motion match. Lower bridges more gaps and follows more clutter.",
        (0, 1),
    )
    local_after_hits: int = setting(30, "Switching: the hits in a row that begin local search (N_g).", (1, 10000))
    global_after_misses: int = setting(60, "Switching: the misses in a row that end local search (N_l).", (1, 10000))
    roi_px: int = setting(300, "Switching: the side of the local region.", (32, 4096))
    roi_growth_px: float = setting(1.0, "Switching: how much the region grows with each miss (k1 of Eq. 1).", (0, 1000))
    roi_recentre_share: float = setting(
        0.8, "Switching: the region moves once the target is this share of the way to its edge (R_s).", (0, 1)
    )

    def check(self) -> None:
        _zones(self.ignore_zones)

    def ignores(self, box: Box) -> bool:
        return any(zone.contains(box.centre) for zone in _zones(self.ignore_zones))

    @classmethod
    def preset(cls, name: str) -> Config:
        if name not in PRESETS:
            raise ConfigError(f"there is no preset {name!r}; the presets are: {', '.join(PRESETS)}")
        return cls(**PRESETS[name])

    @classmethod
    def load(cls, path: str | os.PathLike[str], base: Config | None = None) -> Config:
        """`base`, or the defaults, changed by a YAML file: plain `name: value` lines or a ROS parameter file."""
        with settings_in(path, cls) as changes:
            if "preset" in changes:
                preset = cls.preset(str(changes.pop("preset")))
                changes = {name: getattr(preset, name) for own in PRESETS.values() for name in own} | changes
            return (base or cls()).replace(**changes)

    def replace(self, /, **changes: Any) -> Config:
        """A copy with some settings changed."""
        names = [each.name for each in self.settings()]
        for name in changes:
            if name not in names:
                near = difflib.get_close_matches(name.lower(), names, n=1)
                raise ConfigError(f"there is no setting {name!r}" + (f"; did you mean {near[0]}?" if near else ""))
        return dataclasses.replace(self, **changes)


@lru_cache
def _zones(text: str) -> tuple[Box, ...]:
    zones = []
    for zone in filter(str.strip, text.split(";")):
        try:
            x, y, w, h = map(float, zone.split(","))
        except ValueError:
            x = y = w = h = math.nan
        if not (math.isfinite(x + y + w + h) and min(w, h) > 0):
            raise ConfigError(f"each of ignore_zones must be x,y,w,h with w and h above 0, not {zone.strip()!r}")
        zones.append(Box(x, y, w, h))
    return tuple(zones)
