"""Which files and folders are footage."""

from __future__ import annotations

import os
import re
from decimal import Decimal
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.io.files import EARLIER_SUFFIX

ANNOTATED_SUFFIX = ".annotated.mp4"
RESULTS_BAG_SUFFIX = ".detections"
SIGHTINGS_SUFFIX = ".sightings"

_OWN_FOLDERS = (RESULTS_BAG_SUFFIX, SIGHTINGS_SUFFIX, EARLIER_SUFFIX, ".partial")
_IMAGES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_VIDEOS = (
    ".avi",
    ".flv",
    ".h264",
    ".h265",
    ".m2ts",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".mts",
    ".ts",
    ".webm",
    ".wmv",
)
_ROS2_FILES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_BAGS = (*_ROS2_FILES, ".bag", ".bag.active")


def natural_order(path: Path) -> list[str | Decimal]:
    """A sort key that puts frame2 before frame10, and the stamp 100.05 before 100.1."""
    number = r"(\d+\.\d+)" if re.fullmatch(r"\D*\d+\.\d+", path.stem) else r"(\d+)"
    return [Decimal(part) if i % 2 else part for i, part in enumerate(re.split(number, path.name.lower()))]


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = (f for f in folder.iterdir() if f.name.lower().endswith(suffixes) and not f.name.startswith("."))
    return sorted((file for file in found if not file.is_dir()), key=natural_order)


def image_files(folder: Path) -> list[Path]:
    return files_in(folder, _IMAGES)


def bag_files(folder: Path) -> list[Path]:
    return files_in(folder, _ROS2_FILES)


def lyrical_parts(files: list[Path]) -> list[re.Match[str]]:
    """The number, name and suffix of each, if all are of one recording and named as from ROS 2 Lyrical on."""
    pattern = r"(0|[1-9]\d{0,4})_(.*)_\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d(\..+)"
    parts = [part for file in files if (part := re.fullmatch(pattern, file.name))]
    numbers, names = ({part[group] for part in parts} for group in (1, 2))
    return parts if len(numbers) == len(files) and len(names) == 1 else []


def is_bag(path: Path) -> bool:
    """A folder without metadata is one bag if its files are numbered parts of one name, as a recorder leaves them."""
    if not path.is_dir():
        return path.name.endswith(_BAGS)
    files = bag_files(path)
    if lyrical_parts(files):
        return True
    parts = {re.sub(r"_\d+$", "", clip_name(file)) for file in files}
    recorded = len(parts) == 1 and (parts == {clip_name(path)} or clip_name(files[0]).endswith("_0"))
    return recorded or (bool(files) and (path / "metadata.yaml").exists())


def clip_name(path: Path) -> str:
    """What its results and labels are named after."""
    if path.is_dir():
        path = Path(os.path.normpath(path.absolute()))
        return path.parent.name if path.name == "img1" else path.name  # a MOTChallenge sequence
    return path.with_suffix("").stem if path.suffix in (".zstd", ".active") else path.stem


def find_clips(path: Path) -> list[Path]:
    """A file, a bag's folder or a folder of images is a clip; any other folder gives the clips anywhere below it."""
    try:
        clips = _below(path) if path.is_dir() else [path]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not clips:
        raise InputError(f"{path}: the folder has no images, videos or bags")
    return clips


def _below(folder: Path) -> list[Path]:
    whole_bag = is_bag(folder)
    clips = [
        f for f in files_in(folder, _VIDEOS if whole_bag else _VIDEOS + _BAGS) if not f.name.endswith(ANNOTATED_SUFFIX)
    ]
    for inner in sorted(folder.iterdir(), key=natural_order):
        if inner.is_dir() and not inner.name.startswith(".") and inner.suffix not in _OWN_FOLDERS:
            clips += _below(inner)
    # No more than a picture for each other clip is a set of previews, not footage.
    return [folder, *clips] if whole_bag or len(image_files(folder)) > len(clips) else clips
