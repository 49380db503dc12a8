"""Where a clip's labels are, in the layouts that data sets and labelling tools have."""

from __future__ import annotations

import itertools
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.io.files import read_bytes
from glyomo_core.io.labels.per_image import label_files
from glyomo_core.io.paths import clip_name, files_in, find_clips, image_files
from glyomo_core.io.spreadsheet import MOST_MB
from glyomo_core.io.table import is_results_table

_LABEL_FOLDERS = ("labels", "Annotations", "annotations", "annos", "xml")
_IMAGE_FOLDERS = ("images", "img", "imgs", "jpegimages")
_ENDINGS = (".csv", ".txt", ".json", ".xml", "_label.json", "_gt.txt")
_IN_SEQUENCE = ("gt/gt.txt", "IR_label.json", "_annotations.coco.json", "annotations.xml")
_MARKS = {".json": (b'"gt_rect"', b'"annotations"'), ".xml": (b"<annotations",)}

_log = logging.getLogger(__name__)


def find_labels(clip: Path, given: Path | None = None, root: Path | None = None) -> Path | None:
    """The label file or folder: near the clip, or at or under `given`, which may mirror the folders under `root`."""
    if given and not given.is_dir():
        return given
    mirrored = clip.parent.relative_to(root) if root and root != clip else Path()
    clip, name = Path(os.path.normpath(clip.absolute())), clip_name(clip)
    results = None
    for place in _under(given, mirrored, clip, name) if given else _near(clip, name):
        if place.is_file() and is_results_table(place):
            results = results or place
        elif _holds_labels(place):
            return place
    reason = (
        f"{results} has the header of glyomo's results, which would score perfectly against themselves; "
        "if it has been corrected into labels, delete its score column or name the file itself with --labels"
    )
    if given:
        raise InputError(f"{given}: no labels for {name}" + (f": {reason}" if results else ""))
    if results:
        _log.warning("%s has no labels: %s", name, reason)
    return None


def _under(given: Path, mirrored: Path, clip: Path, name: str) -> Iterator[Path]:
    yield from _named(given / mirrored, name)
    yield from _named(given, name)
    yield from (given / inner for inner in _IN_SEQUENCE)
    yield from _coco_in(given / "annotations", clip, name, trusted=True)
    yield from (given / folder for folder in (*_LABEL_FOLDERS, "obj_train_data"))
    yield given
    yield from _coco_in(given, clip, name, trusted=True)


def _near(clip: Path, name: str) -> Iterator[Path]:
    yield from _named(clip.parent, name)
    for above in clip.parents[:2]:
        for folder in _LABEL_FOLDERS:
            yield from _named(above / folder, name)
    # Anti-UAV410 has annos/test beside test, and DUT's tracking set has V0GT beside V0.
    for folder in (*(f"{each}/{clip.parent.name}" for each in _LABEL_FOLDERS), f"{clip.parent.name}GT"):
        yield from _named(clip.parent.parent / folder, name)
    if clip.name == "img1":
        yield clip.parent / _IN_SEQUENCE[0]
    if not clip.is_dir():
        if (cvat := clip.with_name("annotations.xml")).is_file() and _is_meant(cvat, clip):
            yield cvat
        return
    for images in (folder for folder in (clip, *clip.parents[:2]) if folder.name.lower() in _IMAGE_FOLDERS):
        for labels in _LABEL_FOLDERS:
            yield images.parent / labels / clip.relative_to(images)
        yield images.parent / "annotations.xml"
        for place in (images.parent / "annotations", images.parent):
            yield from _coco_in(place, clip, name)
    for place in (clip, clip.parent / "annotations"):
        yield from _coco_in(place, clip, name)


def _named(folder: Path, name: str) -> Iterator[Path]:
    yield from (folder / f"{name}{ending}" for ending in (*_ENDINGS, *map(str.upper, _ENDINGS)))
    yield from (folder / name / inner for inner in _IN_SEQUENCE)
    yield folder / name


def _coco_in(folder: Path, clip: Path, name: str, trusted: bool = False) -> list[Path]:
    """The folder's COCO file for the clip: by its name, by the images that it lists or, if `trusted`, the only one."""
    if (own := folder / f"instances_{name}.json").is_file():
        return [own]
    files = files_in(folder, (".json",)) if folder.is_dir() else []
    files = [file for file in files if not _is_anothers(file, clip)]
    files = [file for file in files if _mentions(file, b'"annotations"') and _mentions(file, b'"images"')]
    if clip.is_dir() and not (trusted and len(files) == 1):
        images = image_files(clip)
        sample = itertools.product(images[:: len(images) // 50 + 1], (True, False))
        spellings = [os.fsencode(json.dumps(image.name, ensure_ascii=escaped)[1:]) for image, escaped in sample]
        files = [file for file in files if _mentions(file, *spellings)]
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1].name} may each be the labels of {name}; name one with --labels")
    return files


def _is_anothers(coco: Path, clip: Path) -> bool:
    """The subsets of an export may all have a frame_000000."""
    subset = coco.stem.removeprefix("instances_")
    return subset != coco.stem and (clip.parent / subset).is_dir()


def _is_meant(cvat: Path, video: Path) -> bool:
    """CVAT gives every export the same name, and notes the video's in it."""
    videos = [clip for clip in find_clips(video.parent) if clip.parent == video.parent and clip.is_file()]
    return videos == [video] or _mentions(cvat, b">%s<" % os.fsencode(video.name))


def _holds_labels(place: Path) -> bool:
    if place.is_dir():
        return bool(label_files(place))
    # Cameras write JSON and XML files of a clip's name too. An empty one is an export that failed.
    marks = _MARKS.get(place.suffix.lower())
    return place.is_file() and (not marks or not place.stat().st_size or _mentions(place, *marks))


def _mentions(file: Path, *words: bytes) -> bool:
    content = read_bytes(file, MOST_MB).replace(b"\0", b"")  # so that UTF-16 gets as far as its reader
    return any(word in content for word in words)
