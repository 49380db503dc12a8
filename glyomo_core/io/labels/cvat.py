"""CVAT's own XML, "for images" and "for video". Frames and pixels count from 0."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from glyomo_core.geometry import Box
from glyomo_core.io.labels.per_image import frames_of
from glyomo_core.io.labels.shapes import between, enclosing, flag, turned
from glyomo_core.io.labels.types import Label, Reel, Sheet
from glyomo_core.io.spreadsheet import checked_box, finite, whole

_MOST_FRAMES = 10_000_000


def read_cvat(root: Element, reel: Reel) -> Sheet:
    sheet = Sheet(lists_all_frames=True)
    if images := root.findall("image"):
        names = [f"{image.get('subset', '.')}/{image.attrib['name']}" for image in images]
        # CVAT names a video's frames after their numbers.
        own_names = all(image.attrib["name"].startswith(_name(whole(image.get("id", "0")))) for image in images)
        for position, index in frames_of(names, reel, 0 if own_names else None).items():
            image = images[position]
            reel.check_size(index, image.get("width"), image.get("height"))
            sheet.frames[index] = [Label(_box(shape), shape.attrib["label"]) for shape in image if shape.tag != "tag"]
        return sheet
    reel.check_is_alone()
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise ValueError("it holds the tracks of several of CVAT's tasks; export each task apart")
    reel.check_size(0, *(root.findtext(f"meta//original_size/{side}") for side in ("width", "height")))
    # An export's images are those of its span alone, under their numbers in the video.
    span, exported = _span(root), {stem: index for index, stem in enumerate(reel.image_stems)}
    is_export = bool(span) and all(_name(number) in exported for number in span)

    def labels_in(number: int) -> list[Label]:
        return sheet.frames[exported[_name(number)] if is_export else reel.index(number, 0)]

    sheet.lists_all_frames = bool(span)
    for number in span:
        labels_in(number)
    for track in root.findall("track"):
        for shape in (shape for shape in track if not flag(shape.get("outside", "0"))):
            label = Label(_box(shape), track.attrib["label"], track.attrib["id"])
            labels_in(whole(shape.attrib["frame"])).append(label)
    return sheet


def _name(number: int) -> str:
    return f"frame_{number:06}"


def _span(root: Element) -> range:
    """The frames that the task or job was given, if the file tells."""
    start, stop, step = (
        root.findtext(f"meta//{key}", "").strip() for key in ("start_frame", "stop_frame", "frame_filter")
    )
    if not stop:
        return range(0)
    if whole(stop) > _MOST_FRAMES:
        raise ValueError(f"stop_frame is {stop}, and the limit is {_MOST_FRAMES:,}")
    return range(whole(start or "0"), whole(stop) + 1, whole(step.removeprefix("step=") or "1"))


def _box(shape: Element) -> Box:
    def numbers(*names: str) -> list[float]:
        return [finite(shape.attrib[name]) for name in names]

    if shape.tag == "box":
        return turned(between(*numbers("xtl", "ytl", "xbr", "ybr")), shape.get("rotation"))
    if shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return turned(checked_box(x - across, y - down, 2 * across, 2 * down), shape.get("rotation"), ellipse=True)
    if shape.tag == "polygon":
        return enclosing([finite(number) for number in shape.attrib["points"].replace(";", ",").split(",")])
    if shape.tag == "mask":
        return checked_box(*numbers("left", "top", "width", "height"))
    raise ValueError(f"a <{shape.tag}> has no extent; draw boxes, ellipses, polygons or masks")
