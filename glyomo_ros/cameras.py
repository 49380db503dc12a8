"""The file that `cameras.launch.py` starts its nodes from, read and checked without `launch`."""

from __future__ import annotations

import difflib
import importlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glyomo_core import ConfigError
from glyomo_core.io.address import is_url
from glyomo_core.settings import Setting
from glyomo_core.settings_file import yaml_document
from glyomo_core.strict_yaml import SafeLoader
from glyomo_ros.lifecycle import AUTOSTART

NODES = ("detector", "pointing", "gimbal", "sightings", "overlay", "camera", "simulator")
SECTIONS = ("nodes", "topics", "parameters")
TOPICS = (
    *("image", "camera_info", "joint_states", "detector/cue", "detector/detections", "detector/tracks"),
    *("detector/status", "pointing/target", "pointing/direction", "pointing/marker", "gimbal/commands"),
    *("sightings/events", "overlay/image"),
)
COMMON = (AUTOSTART, Setting("use_sim_time", False, "Take the time from /clock."))

_MISPLACED_URL = "a camera's URL goes under parameters, as 'source: URL'"


@dataclass(frozen=True)
class NodeStart:
    executable: str
    namespace: str
    parameters: Mapping[str, Any]
    remappings: Mapping[str, str]


def read_cameras(path: Path) -> list[NodeStart]:
    """Each parameter of a camera goes to every one of its nodes that has it, so that they cannot disagree."""
    with yaml_document(path, SafeLoader) as document:
        if not isinstance(document, dict) or not document:
            raise ConfigError("expected a section for each camera, named after its namespace")
        return [start for name, camera in document.items() for start in _starts(str(name), camera)]


def _starts(name: str, camera: object) -> list[NodeStart]:
    try:
        if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
            raise ConfigError("a camera's name must be a ROS namespace, such as north or mast/zoom")
        camera = {} if camera is None else camera
        if not isinstance(camera, dict):
            raise ConfigError(f"expected some of the sections {', '.join(SECTIONS)}")
        _check_known("section", camera, SECTIONS)
        nodes, topics, given = (
            camera.get("nodes", ["detector"]),
            camera.get("topics") or {},
            camera.get("parameters") or {},
        )
        if not (isinstance(nodes, list) and isinstance(topics, dict) and isinstance(given, dict)):
            raise ConfigError("nodes must be a list, and topics and parameters lines of the form 'name: value'")
        _check_known("node", nodes, NODES)
        _check_known("topic", topics, TOPICS)
        settings = {node: (*COMMON, *importlib.import_module(f"glyomo_ros.{node}").SETTINGS) for node in nodes}
        _check_known("parameter of these nodes", given, {s.name for each in settings.values() for s in each})
        remappings = {topic: str(to) for topic, to in topics.items()}
        if any(map(is_url, remappings.values())):
            raise ConfigError(_MISPLACED_URL)
        return [
            NodeStart(
                node,
                f"/{name.lstrip('/')}",
                {s.name: s.checked(given[s.name]) for s in own if s.name in given},
                remappings,
            )
            for node, own in settings.items()
        ]
    except ConfigError as error:
        # Neither the message nor a traceback may quote a URL.
        raise ConfigError(f"{name}: {_MISPLACED_URL if any(map(is_url, str(error).split())) else error}") from None


def _check_known(kind: str, names: Iterable[object], known: Collection[str]) -> None:
    for name in map(str, names):
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            raise ConfigError(f"{name!r} is no {kind}" + (f"; did you mean {near[0]}?" if near else ""))
