"""Which files and folders are footage."""

from __future__ import annotations

import logging
import os
import re
from decimal import Decimal
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.io.files import EARLIER_SUFFIX
from glyomo_core.io.stacks import PAGED, is_stack
from glyomo_core.io.timeline import listed
from glyomo_core.io.video import holds_video

ANNOTATED_SUFFIX = ".annotated.mp4"
RESULTS_BAG_SUFFIX = ".detections"
SIGHTINGS_SUFFIX = ".sightings"

_log = logging.getLogger(__name__)


def _endings(words: str) -> tuple[str, ...]:
    return tuple(f".{word}" for word in words.split())


_OWN_FOLDERS = (RESULTS_BAG_SUFFIX, SIGHTINGS_SUFFIX, EARLIER_SUFFIX, ".partial")
_IMAGES = _endings("bmp jfif jp2 jpe jpeg jpg pgm png pnm ppm tif tiff webp")
# A file of any other ending is a video if FFmpeg finds one in it. These get their error even if it does not.
_VIDEOS = _endings(
    "264 265 3g2 3gp asf avi dav flv h264 h265 hevc m2ts m2v m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf ts webm wmv"
)
_PROXIES = _endings("lrf lrv thm")  # a camera's small copies of its own videos
_NO_FOOTAGE = _endings(
    "cache cfg csv db db3-shm db3-wal gpx htm html ini ipynb json jsonl lock log m3u8 mat md mp3 names npy npz "
    "onnx partial pdf pt py safetensors sh srt toml tsv txt wav xls xlsx xml yaml yml"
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
    """Those that are one frame each."""
    return [file for file in files_in(folder, _IMAGES) if not is_stack(file)]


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
        return path.name.lower().endswith(_BAGS)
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
    """A file, a bag's folder or a folder of images is a clip; any other folder gives the clips anywhere below it.

    What may be footage and is not taken is logged.
    """
    if not path.is_dir():
        return [path]
    passed: list[Path] = []
    clips = _below(path, passed)
    names = listed([str(file.relative_to(path)) for file in passed])
    if not clips:
        raise InputError(f"{path}: the folder has no images, videos or bags" + f", only {names}" * bool(passed))
    if passed:
        _log.warning(f"{path}: passed over what is no video, bag or sequence of images: {names}")
    return clips


def _below(folder: Path, passed: list[Path]) -> list[Path]:
    try:
        whole_bag, images = is_bag(folder), image_files(folder)
        entries = sorted((entry for entry in folder.iterdir() if not entry.name.startswith(".")), key=natural_order)
    except OSError:  # it fails as a clip, with its cause, and the others are still read
        return [folder]
    clips, taken = [], {*images, *(bag_files(folder) if whole_bag else ())}
    for file in (entry for entry in entries if entry not in taken and not entry.is_dir()):
        name = file.name.lower()
        if name.endswith((ANNOTATED_SUFFIX, *_NO_FOOTAGE, *_PROXIES)):
            continue
        if name.endswith(_VIDEOS + _BAGS + PAGED) or (file.is_file() and holds_video(file)):
            clips.append(file)
        elif file.suffix:
            passed.append(file)
    if not clips:
        clips = [file for file in files_in(folder, _PROXIES) if holds_video(file)]
    for inner in entries:
        if inner.is_dir() and inner.suffix not in _OWN_FOLDERS:
            clips += _below(inner, passed)
    # No more than a picture for each other clip is a set of previews, not footage.
    if len(images) > len(clips) and not whole_bag:
        return [folder, *clips]
    passed += images
    return [folder, *clips] if whole_bag else clips
