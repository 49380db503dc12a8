"""The formats that label images by their names: YOLO, Pascal VOC and COCO."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

from glyomo_core.geometry import Box
from glyomo_core.io.files import read_bytes
from glyomo_core.io.labels.dataset import FILE_NAME, read_yaml
from glyomo_core.io.labels.per_clip import class_names, lines_of
from glyomo_core.io.labels.shapes import enclosing, flag, turned
from glyomo_core.io.labels.types import Label, Reel, Sheet
from glyomo_core.io.paths import files_in
from glyomo_core.io.spreadsheet import MOST_MB, blaming, checked_box, finite, whole

_NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels")
_NOT_LABELS = (*_NAME_LISTS, "readme", "license", "licence", "notes")
_NUMBERED = re.compile(r"(.*?)[-_ .]*(\d+)")
_ARD_MAV = re.compile(r"phantom\d+_\d{4}")


def label_files(folder: Path) -> list[Path]:
    """A folder's VOC files or, if it has none, its YOLO files."""
    texts = [file for file in files_in(folder, (".txt",)) if not file.name.lower().startswith(_NOT_LABELS)]
    return files_in(folder, (".xml",)) or texts


def read_xml(path: Path) -> ElementTree.Element:
    return ElementTree.fromstring(read_bytes(path, MOST_MB).lstrip())


def read_yolo(files: Sequence[Path], reel: Reel) -> Sheet:
    """A line an object: its class number, and a box or an outline in shares of the image. No file, no object."""
    names, has_keypoints = _yolo_project(files[0].parent)
    sheet = Sheet(lone_class="" if names else "0", relative=True)
    for position, index in frames_of([file.name for file in files], reel).items():
        labels = sheet.frames[index]
        for place, line in lines_of(files[position]):
            with blaming(place):
                kind, *numbers = line.split()
                box, kind = _yolo_box(numbers[:4] if has_keypoints else numbers, reel.picture), str(whole(kind))
                labels.append(Label(box, names.get(kind, kind)))
    return sheet


def _yolo_box(numbers: Sequence[str], picture: Box) -> Box:
    """A segment's outline and a turned box are both lists of corners. An odd number at the end is a score."""
    shares = [finite(number) for number in numbers[: len(numbers) // 2 * 2]]
    is_box = len(shares) == 4
    slack = 0.01 if is_box else 0.5  # a turned box may stick out of the picture
    if len(shares) < 4 or not all(-slack <= share <= 1 + slack for share in shares):
        raise ValueError("expected a class and the box's centre, width and height, or its corners, each from 0 to 1")
    if not is_box and len(numbers) % 2:
        raise ValueError("an outline needs pairs of numbers; for keypoints, data.yaml must have kpt_shape")
    pixels = [share * (picture.h if place % 2 else picture.w) for place, share in enumerate(shares)]
    x, y, w, h = pixels[:4]
    return checked_box(x - w / 2, y - h / 2, w, h) if is_box else enclosing(pixels)


def _yolo_project(folder: Path) -> tuple[dict[str, str], bool]:
    """The names of the class numbers, and whether keypoints follow each box."""
    for above in (folder, *folder.absolute().parents[:2]):
        project: dict[str, Any] = {}
        for path in _among(above, (FILE_NAME, "dataset.yml", "data.yml", "data.yaml")):
            with blaming(path):
                project |= read_yaml(path) or {}
        for path in _among(above, _NAME_LISTS):
            return class_names(path, first=0), "kpt_shape" in project
        if names := project.get("names"):
            numbered = names.items() if isinstance(names, dict) else enumerate(names)
            return {str(number): str(name) for number, name in numbered}, "kpt_shape" in project
    return {}, False


def _among(folder: Path, names: Sequence[str]) -> list[Path]:
    """The folder's files of those names, in the letter cases that people and Windows give them."""
    paths = (folder / name for name in names)
    cases = (
        (p, p.with_suffix(p.suffix.upper()), p.with_name(p.name.upper()), p.with_name(p.name.capitalize()))
        for p in paths
    )
    return [path for spellings in cases for path in spellings if path.is_file()]


def read_voc(files: Sequence[Path], reel: Reel) -> Sheet:
    """An XML file an image."""
    sheet, usual_first = Sheet(lists_all_frames=True), None
    with blaming(files[0]):
        if _ARD_MAV.fullmatch(files[0].stem):
            usual_first = 1
        elif re.fullmatch(r"frame_\d{6}", files[0].stem) and _is_from_cvat(read_xml(files[0]), files[0]):
            usual_first = 0
    for position, index in frames_of([file.name for file in files], reel, usual_first).items():
        with blaming(file := files[position]):
            if (root := read_xml(file)).tag != "annotation":
                raise ValueError("not a Pascal VOC annotation")
            reel.check_size(index, root.findtext("size/width"), root.findtext("size/height"))
            # VOC's own corners are the first and last pixel inside the box, from 1. CVAT's are its edges, from 0,
            # and Roboflow's are its edges, from 1.
            declared = reel.declaration.first_pixel
            shift = sheet.first_pixel = int(not _is_from_cvat(root, file)) if declared is None else declared
            inclusive = bool(shift) and not root.findtext("source/database", "").startswith("roboflow")
            sheet.frames[index] = [_voc_label(element, shift, inclusive) for element in root.findall("object")]
    return sheet


def _is_from_cvat(root: ElementTree.Element, file: Path) -> bool:
    source = [root.findtext(f"source/{key}", "").strip() for key in ("annotation", "image")]
    if source == ["Unknown"] * 2 or "CVAT" in source or root.find("object/attributes/attribute") is not None:
        return True
    return root.find("source") is None and (file.parent.parent / "labelmap.txt").is_file()


def _voc_label(element: ElementTree.Element, shift: int, inclusive: bool) -> Label:
    left, top, right, bottom = (finite(element.findtext(f"bndbox/{k}", "")) for k in ("xmin", "ymin", "xmax", "ymax"))
    box = checked_box(left - shift, top - shift, right - left + inclusive, bottom - top + inclusive)
    more = {each.findtext("name"): each.findtext("value", "") for each in element.findall("attributes/attribute")}
    difficult = element.findtext("difficult", "").lower().replace("unspecified", "")
    name, track = element.findtext("name", ""), more.get("track_id", "")
    return Label(turned(box, more.get("rotation")), name, track, flag(difficult))


def read_coco(document: dict[str, Any], reel: Reel) -> Sheet:
    """Images, categories, and annotations whose boxes are x, y, w and h in pixels from 0."""
    categories, images = (_by_id(document[key], key) for key in ("categories", "images"))
    labels = defaultdict(list)
    for annotation in document["annotations"]:
        image, category = str(annotation["image_id"]), str(annotation["category_id"])
        if image not in images:
            raise ValueError(f"an annotation has the image_id {image}, which no image has")
        if category not in categories:
            raise ValueError(f"an annotation has the category_id {category}, which no category has")
        if not isinstance(corners := annotation["bbox"], list) or len(corners) != 4:
            raise ValueError(f"a bbox must be a list of x, y, w and h, not {corners!r}")
        more = annotation.get("attributes") or {}
        box = turned(checked_box(*corners), more.get("rotation"))
        track = annotation.get("track_id", more.get("track_id"))
        ignored = flag(annotation.get("iscrowd")) or flag(annotation.get("ignore"))
        track = "" if str(track) in ("None", "-1") else str(track)
        labels[image].append(Label(box, str(categories[category]["name"]), track, ignored))
    sheet, listed = Sheet(lists_all_frames=True), list(images.values())
    for position, index in frames_of([image["file_name"] for image in listed], reel).items():
        reel.check_size(index, listed[position].get("width"), listed[position].get("height"))
        sheet.frames[index] = labels[str(listed[position]["id"])]
    return sheet


def _by_id(entries: Iterable[dict[str, Any]], kind: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for entry in entries:
        if found.setdefault(str(entry["id"]), entry) != entry:
            raise ValueError(f"two {kind} have the id {entry['id']}")
    return found


def frames_of(names: Sequence[str], reel: Reel, usual_first: int | None = None) -> dict[int, int]:
    """From the position of each of the clip's image names to its frame. The names may cover other clips too."""
    paths = [PurePosixPath(name.replace("\\", "/")) for name in names]
    indices = {stem: index for index, stem in enumerate(reel.image_stems)}
    stems = [path.name if path.name in indices else path.stem for path in paths]
    numbered = [_NUMBERED.fullmatch(stem) for stem in stems]
    owners = [(*path.parent.parts, match[1] if match else "") for path, match in zip(paths, numbered, strict=True)]
    own = [i for i, owner in enumerate(owners) if reel.name in owner]
    if reel.shares_labels and not own:
        raise ValueError(f"it serves several clips, and names no frame of {reel.name}")
    if indices:
        if own and not any(reel.name in path.parent.parts for path in paths):  # a few may just begin with its name
            own = sorted({*own, *(i for i, stem in enumerate(stems) if stem in indices)})
        own = own or list(range(len(paths)))
        if strangers := [paths[i] for i in own if stems[i] not in indices]:
            raise ValueError(f"{strangers[0]} labels an image that is not in {reel.name}")
        frames = {i: indices[stems[i]] for i in own}
    else:
        own = own or list(range(len(paths)))
        numbers = {i: int(match[2]) for i in own if (match := numbered[i])}
        if len(numbers) < len(own) or len({owners[i] for i in own}) > 1:
            raise ValueError(f"the names must end in a frame number, after {reel.name} if they cover several clips")
        first = _first_number(set(numbers.values()), reel, usual_first)
        frames = {i: reel.index(number, first) for i, number in numbers.items()}
    if len(set(frames.values())) < len(frames):
        raise ValueError(f"two of the labelled images are the same frame of {reel.name}")
    return frames


def _first_number(numbers: set[int], reel: Reel, usual: int | None) -> int:
    if reel.declaration.first_frame is not None or 0 in numbers or not numbers:
        return 0
    if usual is not None:
        return usual
    if reel.length not in numbers:
        raise ValueError(f"the names do not show whether frames count from 0 or 1; declare first_frame in {FILE_NAME}")
    return 1
