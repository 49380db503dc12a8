"""Which clips are held out. Whole scenes: a scene's clips show the same flights, and would give each other away."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from glyomo_core.geometry import Image
from glyomo_core.io.footage import open_footage
from glyomo_core.io.frame import Footage
from glyomo_core.io.labels.scenes import declared_scenes

_SENSORS = {"eo", "infrared", "ir", "lwir", "rgb", "t", "thermal", "v", "vis", "visible", "w", "wide", "z", "zoom"}
_SAME_OUTING_S = 1800.0  # a battery's life
_CLOCK_WAS_SET_S = 1e9  # earlier times count from when the recorder was switched on
_THUMBNAIL = (48, 36)
_SAME_VIEW = 0.8  # the correlation of two thumbnails' detail

Pair = tuple[Path, Path]


def scenes_of(
    clips: Sequence[Path],
    declared: Mapping[Path, str] | None = None,
    open_clip: Callable[[Path], Footage] = open_footage,
) -> dict[Path, str]:
    """Each clip's scene: the one in `declared`, or in the nearest clips.csv, or else a guess.

    A guessed scene is named after its first clip. It joins clips whose names differ only in the sensor, that were
    recorded at about the same time, that open on the same view, or that are numbered one after the other.
    """
    known = {**declared_scenes(clips), **(declared or {})}
    if all(clip in known for clip in clips):
        return {clip: known[clip] for clip in clips}
    seen = [_Recording.of(clip, open_clip(clip)) for clip in sorted(clips)]
    links = [*_twins(seen), *_simultaneous(seen), *_alike(seen, [each.view for each in seen])]
    scenes = _joined(clips, known, [*links, *_consecutive(seen)])
    if len(set(scenes.values())) == 1 < len(set(_joined(clips, known, links).values())):
        # Everything is one numbered series, so numbers tell nothing. A clip then goes with any that it runs on into.
        ends = [_last_view(open_clip(each.path)) for each in seen]
        scenes = _joined(clips, known, [*links, *_alike(seen, ends)])
    return scenes


def held_out(scenes: Mapping[str, str], share: float, with_drones: Collection[str] = ()) -> set[str]:
    """From each clip's scene, the clips of whole scenes that make about that share: at least one scene, never all.

    Both sides get some of the clips `with_drones`, if two scenes have any. The order of the clips does not matter.
    """
    sizes, wanted = Counter(scenes.values()), share * len(scenes)
    order = sorted(sizes, key=lambda scene: hashlib.sha256(scene.encode(errors="replace")).digest())
    flown = {scenes[name] for name in with_drones}
    if not share or len(order) < 2:
        return set()
    choice = [scene for scene in order if scene in flown] if len(flown) > 1 else order
    kept = max(reversed([scene for scene in order if scene in flown] or order), key=sizes.__getitem__)
    held = {min((scene for scene in choice if scene != kept), key=lambda scene: max(0, sizes[scene] - wanted))}
    for scene in order:
        if scene != kept and sum(sizes[each] for each in held) + sizes[scene] / 2 < wanted:
            held.add(scene)
    return {name for name, scene in scenes.items() if scene in held}


@dataclass(frozen=True)
class _Recording:
    path: Path
    words: tuple[str, ...]
    """Of its whole path, but for those that name a sensor."""
    span_s: tuple[float, float] | None
    """When it began and ended, in seconds since 1970."""
    view: NDArray[np.float32]

    @classmethod
    def of(cls, path: Path, footage: Footage) -> _Recording:
        first = next(footage.frames())
        start = (first.header.stamp_ns / 1e9 if first.header else first.recorded_s) or 0
        span = (start, start + (footage.frame_count or 0) / footage.fps) if start > _CLOCK_WAS_SET_S else None
        words = re.findall(r"\d+|[^\W\d_]+", str(path.absolute() if path.is_dir() else path.absolute().with_suffix("")))
        return cls(path, tuple(w.lower() for w in words if w.lower() not in _SENSORS), span, _view(first.image))


def _view(image: Image) -> NDArray[np.float32]:
    """A thumbnail's detail as a unit vector, so that exposure and the sky's gradient do not count."""
    small = np.atleast_3d(cv2.resize(image, _THUMBNAIL, interpolation=cv2.INTER_AREA)).mean(axis=2, dtype=np.float32)
    detail: NDArray[np.float32] = (small - cv2.GaussianBlur(small, (0, 0), 4)).ravel()
    return detail / np.float32(np.linalg.norm(detail) or 1)


def _last_view(footage: Footage) -> NDArray[np.float32]:
    return _view(deque(footage.frames(max(1, round(footage.fps / 10))), maxlen=1)[0].image)


def _twins(seen: Sequence[_Recording]) -> Iterable[Pair]:
    first = {each.words: each.path for each in seen}
    return ((each.path, first[each.words]) for each in seen)


def _simultaneous(seen: Sequence[_Recording]) -> Iterable[Pair]:
    dated = sorted((each.span_s, each.path) for each in seen if each.span_s)
    ends = itertools.accumulate((span[1] for span, _ in dated), max)
    neighbours = zip(itertools.pairwise(dated), ends, strict=False)
    return ((a, b) for ((_, a), (span, b)), end in neighbours if span[0] - end < _SAME_OUTING_S)


def _alike(seen: Sequence[_Recording], views: Sequence[NDArray[np.float32]]) -> Iterable[Pair]:
    """The clips whose entry in `views` is the view that another opens on."""
    likeness = np.stack(views) @ np.stack([each.view for each in seen]).T
    return ((seen[a].path, seen[b].path) for a, b in np.argwhere(likeness > _SAME_VIEW))


def _consecutive(seen: Sequence[_Recording]) -> Iterable[Pair]:
    """Neighbours in a numbered series."""
    numbered = {}
    for each in seen:
        if places := [place for place, word in enumerate(each.words) if word.isdecimal()]:
            numbered[each.words[: places[-1]], each.words[places[-1] + 1 :], int(each.words[places[-1]])] = each
    for (before, after, number), each in numbered.items():
        if following := numbered.get((before, after, number + 1)):
            yield each.path, following.path


def _joined(clips: Sequence[Path], known: Mapping[Path, str], links: Iterable[Pair]) -> dict[Path, str]:
    """A declared scene stands, and takes in the undeclared clips that are linked to it."""
    groups = DisjointSet(clips)
    for a, b in links:
        if a not in known or b not in known:
            groups.merge(a, b)
    scenes: dict[Path, str] = {}
    for group in groups.subsets():
        name = min((known[clip] for clip in group if clip in known), default=str(min(group)))
        scenes |= {clip: known.get(clip, name) for clip in group}
    return {clip: scenes[clip] for clip in clips}
