"""A clip's labels in our classes and frame numbers."""

from __future__ import annotations

import dataclasses
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glyomo_core.errors import InputError
from glyomo_core.geometry import Box
from glyomo_core.io.frame import Footage
from glyomo_core.io.labels import per_clip, per_image
from glyomo_core.io.labels.cvat import read_cvat
from glyomo_core.io.labels.dataset import FILE_NAME, IGNORE, Declaration
from glyomo_core.io.labels.types import Label, Reel, Sheet
from glyomo_core.io.spreadsheet import blaming, check_boxes, read_text
from glyomo_core.io.stills import are_stills
from glyomo_core.results import CLASS_OF, CLASSES, UNKNOWN

_SPARSE_FROM = 3  # labelled frames

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Truth:
    origin: Path
    frames: dict[int, list[Label]]
    labelled_frames: str | tuple[range, ...]
    classes: tuple[str, ...]
    """Those that were labelled."""
    tight: bool
    frame_count: int | None
    relative_to: tuple[int, int] | None = None
    """The height and width that the boxes were scaled to, if the file gave shares of each image."""

    def in_picture(self, index: int, shape: tuple[int, ...]) -> list[Label] | None:
        """As `of`, for a frame of that shape: the images of a folder may differ in size."""
        labels = self.of(index)
        if not labels or self.relative_to in (None, shape[:2]):
            return labels
        down, across = np.divide(shape[:2], self.relative_to or 1).tolist()
        boxes = (Box(b.x * across, b.y * down, b.w * across, b.h * down) for b in (label.box for label in labels))
        return [dataclasses.replace(label, box=box) for label, box in zip(labels, boxes, strict=True)]

    def of(self, index: int) -> list[Label] | None:
        """None for a frame that was not labelled."""
        if self.labelled_frames == "listed":
            return self.frames.get(index)
        covered = isinstance(self.labelled_frames, str) or any(index in span for span in self.labelled_frames)
        return self.frames.get(index, []) if covered else None

    def check_length(self, least: int, most: int) -> None:
        """Given the bounds on the footage's number of frames."""
        if (last := max(self.frames, default=-1)) >= most:
            hint = "; if they count from 1, declare first_frame" if last == most else ""
            raise InputError(f"{self.origin}: labels run to frame {last}, but the footage ends at {most - 1}{hint}")
        if self.frame_count is not None and self.frame_count < least:
            raise InputError(f"{self.origin}: labels for {self.frame_count} frames, but the footage has {least}")


def read_truth(
    source: Path, footage: Footage, name: str, declaration: Declaration | None = None, shared: bool = False
) -> Truth:
    """`source` is a label file, a folder of them, or a topic if the footage is a bag.

    `shared` says that other clips have the same source.
    """
    declaration = declaration or Declaration()
    reel = Reel(name, footage, declaration, shared)
    with blaming(source):
        sheet = _read(source, reel)
        if declaration.first_pixel not in (None, sheet.first_pixel) and not sheet.relative:
            _shift(sheet, 1 if sheet.first_pixel else -1)
        _check_boxes(sheet, reel)
        frames = _in_our_classes(sheet, declaration)
    present = {label.name for labels in frames.values() for label in labels}
    truth = Truth(
        source,
        frames,
        declaration.labelled_frames or ("listed" if sheet.lists_all_frames else "all"),
        declaration.labelled_classes or tuple(kind for kind in CLASSES if kind in sheet.classes or kind in present),
        declaration.boxes != "padded",
        sheet.frame_count,
        (int(reel.picture.h), int(reel.picture.w)) if sheet.relative else None,
    )
    if footage.frame_count:
        truth.check_length(0, footage.frame_count)
    return truth if declaration.labelled_frames else _allowing_for_gaps(truth, footage)


def _allowing_for_gaps(truth: Truth, footage: Footage) -> Truth:
    """Nothing flies for single frames, so between scattered labels the frames were not labelled, or not looked at."""
    marked = sorted(index for index, labels in truth.frames.items() if labels)
    alone = [index for index in marked if not (truth.frames.get(index - 1) or truth.frames.get(index + 1))]
    alone = [index for index in alone if [] in (truth.of(index - 1), truth.of(index + 1))]
    if len(alone) < _SPARSE_FROM or 4 * len(alone) < 3 * len(marked) or are_stills(footage):
        return truth
    gaps = np.diff(marked)
    step = int(np.sort(gaps)[(len(gaps) - 1) // 2])
    is_regular = np.mean((abs(gaps - step) <= 1) | (gaps % step == 0)) >= 0.8
    if is_regular and not any(index + 1 in truth.frames for index in alone):
        _log.warning("%s is sparse, with 1 frame in %d labelled, so the rest count as unlabelled", truth.origin, step)
        return dataclasses.replace(truth, labelled_frames="listed")
    span = f"[{marked[0]}-{marked[-1]}/{step}]" if is_regular else f"[{', '.join(map(str, marked[:3]))}, ...]"
    advice = span if any(index + 1 in truth.frames for index in alone) else "listed"
    raise InputError(
        f"{truth.origin}: only scattered frames have boxes, and the rest would count as empty; "
        f"in {FILE_NAME}, declare 'labelled_frames: {advice}', or 'all' if they are empty"
    )


def _read(source: Path, reel: Reel) -> Sheet:
    if source.is_dir():
        files = per_image.label_files(source)
        if files[0].suffix.lower() != ".xml":
            return per_image.read_yolo(files, reel)
        if len(files) > 1:
            return per_image.read_voc(files, reel)
        with blaming(files[0]):
            return _read(files[0], reel)
    if not source.exists() and not source.suffix:
        from glyomo_core.io.bags.camera import BagCamera  # slow to import
        from glyomo_core.io.labels.topic import read_topic

        if isinstance(reel.footage, BagCamera):
            return read_topic(reel.footage, source.as_posix())
    ending = source.suffix.lower()
    if ending == ".xml":
        root = per_image.read_xml(source)
        return read_cvat(root, reel) if root.tag == "annotations" else per_image.read_voc([source], reel)
    if ending == ".json":
        if not isinstance(document := json.loads(read_text(source), object_pairs_hook=_without_repeats), dict):
            raise ValueError("expected COCO's or Anti-UAV's JSON, which is an object")
        if "gt_rect" not in document:
            return per_image.read_coco(document, reel)
        reel.check_is_alone()
        return per_clip.read_anti_uav(document)
    if ending in (".zip", ".xlsx", ".ods", ".mat"):
        raise ValueError("unpack it first" if ending == ".zip" else "this format is not read; save it as CSV")
    reel.check_is_alone()
    return (per_clip.read_text_file if ending == ".txt" else per_clip.read_csv)(source, reel)


def _without_repeats(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value:
            raise ValueError(f"the key {key!r} is repeated")
    return found


def _shift(sheet: Sheet, by: int) -> None:
    for labels in sheet.frames.values():
        boxes = [Box(each.box.x + by, each.box.y + by, each.box.w, each.box.h) for each in labels]
        labels[:] = [dataclasses.replace(label, box=box) for label, box in zip(labels, boxes, strict=True)]


def _check_boxes(sheet: Sheet, reel: Reel) -> None:
    frames = {index: [label.box for label in labels if not label.ignored] for index, labels in sheet.frames.items()}
    for index, boxes in frames.items():
        for box in (box for box in boxes if not box.iou(reel.picture)):
            if not box.iou(picture := reel.picture_at(index)):
                raise ValueError(
                    f"in frame {index} a box at {box.x:g}, {box.y:g} is outside the {picture.w:g}x{picture.h:g} picture"
                )
    check_boxes(frames)


def _in_our_classes(sheet: Sheet, declaration: Declaration) -> dict[int, list[Label]]:
    used = {label.name.strip().lower() for labels in sheet.frames.values() for label in labels if not label.ignored}
    lone = {sheet.lone_class: "drone"} if sheet.lone_class and used == {sheet.lone_class} else {}
    ours = {**CLASS_OF, **lone, **declaration.classes}
    if UNKNOWN in used - ours.keys():
        raise ValueError(
            f"the class {UNKNOWN!r} is the detector's word for what it could not name; give those rows their class, "
            f"or declare 'classes: {{{UNKNOWN}: ignore}}' in {FILE_NAME}"
        )
    if unknown := sorted(used - ours.keys()):
        raise ValueError(
            f"the class {unknown[0]!r} is not one of {', '.join(CLASSES)}; map it under classes in {FILE_NAME}"
        )

    def convert(label: Label) -> Label:
        name = ours.get(label.name.strip().lower(), IGNORE)
        return dataclasses.replace(label, name=name, ignored=label.ignored or name == IGNORE)

    return {index: [convert(label) for label in labels] for index, labels in sheet.frames.items()}
