"""The label arguments that eval and train share, and each clip's labels."""

from __future__ import annotations

import argparse
import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from glyomo_core.cli.inputs import Clip, by_stream, clips_in, rate_of
from glyomo_core.errors import InputError
from glyomo_core.io.footage import open_footage
from glyomo_core.io.frame import Footage
from glyomo_core.io.labels import Truth, read_truth
from glyomo_core.io.labels.dataset import Dataset, Declaration
from glyomo_core.io.labels.locate import find_labels
from glyomo_core.io.paths import clip_name

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledClip:
    clip: Clip
    labels: Path | None
    dataset: Dataset
    topic: str | None
    fps: float | None
    shares_labels: bool = False

    @property
    def names(self) -> tuple[str, str]:
        return self.clip.name, clip_name(self.clip.path)

    @property
    def declaration(self) -> Declaration:
        return self.dataset.declaration(*self.names)

    def open(self) -> Footage:
        return open_footage(self.clip.path, self.fps, self.topic)

    def truth(self, footage: Footage) -> Truth | None:
        if self.labels is None:
            return None
        return read_truth(self.labels, footage, self.names[1], self.declaration, self.shares_labels)


def add_labels(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--labels", type=Path, metavar="PATH", help="a file, a folder, or a topic of the bag (default: near each clip)")
    add("--dataset", type=Path, metavar="FILE", help="declares the labels (default: a dataset.yaml among the inputs)")


def with_labels(clips: Sequence[Clip], options: argparse.Namespace, fail: Callable[[str], None]) -> list[LabelledClip]:
    dataset, found = Dataset.load(options.dataset) if options.dataset else None, []
    for clip in clips:
        try:
            labels = find_labels(clip.path, options.labels, clip.root)
            fps = rate_of(clip.path, options.fps) if labels else options.fps
            declared = dataset or Dataset.near(clip.path)
            found.append(LabelledClip(_of_one_stream(clip, options.topic), labels, declared, options.topic, fps))
        except InputError as error:
            fail(clip.blamed(error))
    for origin, dataset in {each.dataset.origin: each.dataset for each in found}.items():
        if origin:
            _check_patterns(dataset, origin, [each for each in found if each.dataset.origin == origin])
    users = Counter(each.labels for each in found)
    return [dataclasses.replace(each, shares_labels=users[each.labels] > 1) for each in found]


def _of_one_stream(clip: Clip, topic: str | None) -> Clip:
    """Labels are for one camera. Its results have the name that `detect` gives them."""
    first, *others = by_stream([clip], topic)
    if others:
        _log.warning(
            "%s has %d video streams, and only 0 is read; --topic 1 takes the next", clip.path, len(others) + 1
        )
    return first


def _check_patterns(dataset: Dataset, origin: Path, clips: Sequence[LabelledClip]) -> None:
    """A mistyped pattern would drop its declaration. A run may take only some of the data set's clips, though."""
    names, folder = {name for each in clips for name in each.names}, origin.absolute().parent
    if not dataset.unmatched(names):
        return
    if at_home := all(each.clip.path.absolute().is_relative_to(folder) for each in clips):
        names |= {name for clip in clips_in([folder], lambda _: None) for name in (clip.name, clip_name(clip.path))}
    for pattern in dataset.unmatched(names):
        line = f"{origin}: {pattern!r} matches no clip; a name has no folder or ending, like {clips[0].clip.name!r}"
        if at_home:
            raise InputError(line)
        _log.warning("%s", line)
