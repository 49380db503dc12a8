"""The hardware and the versions, for a bug report. It names no user, host or folder."""

from __future__ import annotations

import importlib.metadata
import os
import platform
import re
from pathlib import Path

import cv2
import numpy as np

from glyomo_core import __version__

_PACKAGES = ("scipy", "filterpy", "av", "rosbags", "onnx", "cuda-bindings")


def description() -> dict[str, str]:
    # NumPy and OpenCV speak for themselves: on a Jetson they may not come from pip.
    libraries = [f"numpy {np.__version__}", f"OpenCV {cv2.__version__}", *filter(None, map(_version, _PACKAGES))]
    lines = {
        "glyomo": __version__,
        "Python": platform.python_version(),
        "System": platform.platform(),
        "Board": _found("/proc/device-tree/model", r"([^\0]+)"),
        "Jetson Linux": _found("/etc/nv_tegra_release", r"# (R\d+.*?REVISION: [\d.]+)"),
        "CPU": cpu(),
        "ROS 2": os.environ.get("ROS_DISTRO", ""),
        "Libraries": ", ".join(libraries),
    }
    return {name: value for name, value in lines.items() if value}


def cpu() -> str:
    name = _found("/proc/cpuinfo", r"model name\s*: (.+)") or platform.machine()
    return f"{name}, {cv2.getNumberOfCPUs()} cores available"


def is_jetson() -> bool:
    return "tegra" in platform.release()


def _version(package: str) -> str:
    try:
        return f"{package} {importlib.metadata.version(package)}"
    except importlib.metadata.PackageNotFoundError:
        return ""


def _found(path: str, pattern: str) -> str:
    try:
        match = re.search(pattern, Path(path).read_text(errors="replace"))
    except OSError:
        return ""
    return match[1].strip() if match else ""
