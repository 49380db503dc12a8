"""From the arguments of train to the footage that it learns from and the footage that it is scored on."""

from __future__ import annotations

import argparse
import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NoReturn

from glyomo_core.cli.inputs import Clip, clips_in
from glyomo_core.cli.labelling import LabelledClip, with_labels
from glyomo_core.errors import InputError
from glyomo_core.io.footage import open_footage
from glyomo_core.io.labels.dataset import FILE_NAME
from glyomo_core.io.labels.per_clip import lines_of
from glyomo_core.io.spreadsheet import blaming
from glyomo_core.training.clips import Source
from glyomo_core.training.split import held_out, scenes_of

_APART = ("val", "valid", "validation", "test")


@dataclass(frozen=True)
class TrainingData:
    sources: list[Source]
    held_out: list[LabelledClip]
    unlabelled: list[str]
    remark: str = ""
    """On the split."""

    def __str__(self) -> str:
        learning = [source for source in self.sources if source.truth]
        held = _some([each.clip.name for each in self.held_out]) or "none, so the model will not be scored"
        lines = [f"Clips to train on: {len(learning)}. Held out: {held}."]
        if self.remark:
            lines.append(self.remark)
        if self.unlabelled:
            lines.append(f"Left out for want of labels: {_some(self.unlabelled)}.")
        return "\n".join(lines)


def gather(options: argparse.Namespace) -> TrainingData:
    """Every label file is read here, so that a bad one stops the run before it has cost any time."""
    lists = [path for path in options.val if path.suffix.lower() == ".txt"]
    apart = [path for path in options.val if path not in lists]
    given, empty = ({clip.path.resolve() for clip in clips_in(p, _refuse)} for p in (apart, options.backgrounds))
    clips = {clip.path.resolve(): clip for clip in clips_in([*options.inputs, *apart], _refuse)}
    found = with_labels(list(clips.values()), options, _refuse)
    for each in (each for each in found if each.clip.path.resolve() in empty):
        truth = each.truth(each.open())
        if each.clip.path.resolve() in given or (truth and any(truth.frames.values())):
            raise InputError(f"{each.clip.path}: it has labelled targets or is held out, so it cannot be a background")
    found = [each for each in found if each.clip.path.resolve() not in empty]
    labelled = [each for each in found if each.labels]
    held = {each.clip.name for each in labelled if each.clip.path.resolve() in given}
    held = held.union(*(_listed(path, labelled) for path in lists))
    if options.val and not held:
        raise InputError(f"{options.val[0]}: no labelled clip to hold out")
    allowed = _listed(options.train, labelled) if options.train else {each.clip.name for each in labelled}
    if options.train and (both := allowed & held):
        raise InputError(f"{options.train}: {min(both)} is also held out by --val")
    used = [each for each in labelled if each.clip.name in allowed | held]
    sources, remark = {each.clip.name: _source(each) for each in used}, ""
    if len(used) > 1 and (held or options.val_share):
        held, remark = _split(used, sources, held, options.val_share)
    learning = [each for each in labelled if each.clip.name in allowed - held]
    if not learning:
        cause = "every labelled clip is held out" if labelled else "no labels were found near the clips; see --labels"
        raise InputError(f"{options.inputs[0]}: {cause}")
    backgrounds = [
        Source(path, open_footage(path, options.fps, options.topic), None, options.topic or "")
        for path in sorted(empty)
    ]
    return TrainingData(
        [*_with_known_classes(learning, [sources[each.clip.name] for each in learning]), *backgrounds],
        [each for each in labelled if each.clip.name in held],
        [each.clip.name for each in found if not each.labels],
        remark,
    )


def _split(
    clips: Sequence[LabelledClip], sources: Mapping[str, Source], given: set[str], share: float
) -> tuple[set[str], str]:
    """The clips to hold out, and a remark if they cannot give a fair score. The user's own choice stands."""
    names = {each.clip.path: each.clip.name for each in clips}
    declared = {each.clip.path: scene for each in clips if (scene := each.declaration.scene)}
    found = scenes_of(list(names), declared, lambda path: sources[names[path]].footage)
    # A guessed scene has a path for its name, and the split must not change when the data is moved.
    of_path = {str(path): name for path, name in names.items()}
    scenes = {names[path]: of_path.get(scene, scene) for path, scene in found.items()}
    with_drones = [
        name
        for name, source in sources.items()
        if source.truth and any(label.name == "drone" for labels in source.truth.frames.values() for label in labels)
    ]
    set_apart = given or {each.clip.name for each in clips if _is_set_apart(each.clip)}
    if not (held := set_apart or held_out(scenes, share, with_drones)):
        return held, (
            "All the clips seem to show one scene, and so the same flights. To get a score, "
            f"name their scenes in {FILE_NAME} or give --val."
        )
    learnt = {scene for name, scene in scenes.items() if name not in held}
    shared = _some(sorted(name for name in held if scenes[name] in learnt))
    return held, shared and f"The scores may flatter: the scene of {shared} seems to be in the training clips too."


def _refuse(line: str) -> NoReturn:
    raise InputError(line)


def _is_set_apart(clip: Clip) -> bool:
    """By the name of a folder below the input."""
    return clip.root != clip.path and any(part.lower() in _APART for part in clip.path.relative_to(clip.root).parts)


def _source(each: LabelledClip) -> Source:
    footage = each.open()
    return Source(each.clip.path, footage, each.truth(footage), each.topic or "", each.declaration.boxes)


def _with_known_classes(clips: Sequence[LabelledClip], sources: Sequence[Source]) -> list[Source]:
    """A class that no label in a clip's folder names was most likely not labelled, unless that is declared."""
    truths = [source.truth for source in sources if source.truth]
    named: dict[Path, set[str]] = defaultdict(lambda: {"drone"})
    for source, truth in zip(sources, truths, strict=True):
        named[source.path.parent] |= {label.name for labels in truth.frames.values() for label in labels}
    known = (
        each.declaration.labelled_classes
        or tuple(name for name in truth.classes if name in named[each.clip.path.parent])
        for each, truth in zip(clips, truths, strict=True)
    )
    return [
        dataclasses.replace(source, truth=dataclasses.replace(truth, classes=classes))
        for source, truth, classes in zip(sources, truths, known, strict=True)
    ]


def _listed(path: Path, clips: Sequence[LabelledClip]) -> set[str]:
    """The clips that a file names, one a line, with or without their endings. Folders tell namesakes apart."""
    chosen: set[str] = set()
    with blaming(path):
        if not (lines := lines_of(path)):
            raise ValueError("it names no clip")
    for place, line in lines:
        wanted = PureWindowsPath(line)  # which takes either slash
        named = [each.clip for each in clips if {wanted.name, wanted.stem} & set(each.names)]
        if len(named) > 1:
            folders = wanted.parent.parts
            named = [
                clip for clip in named if folders and clip.path.absolute().parent.parts[-len(folders) :] == folders
            ]
        if len(named) != 1:
            raise InputError(f"{place}: no labelled clip among the inputs is named {line!r}, or several are")
        chosen.add(named[0].name)
    return chosen


def _some(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
