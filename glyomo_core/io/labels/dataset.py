"""dataset.yaml: what a data set declares about its labels, and which of its clips to report apart."""

from __future__ import annotations

import dataclasses
import itertools
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from glyomo_core.io.spreadsheet import blaming, read_text, whole
from glyomo_core.results import CLASSES
from glyomo_core.strict_yaml import TextLoader

FILE_NAME = "dataset.yaml"
IGNORE = "ignore"

_MOST_MB = 2


@dataclass(frozen=True)
class Declaration:
    """For one clip. None leaves the matter to the label format."""

    classes: Mapping[str, str] = field(default_factory=dict)
    labelled_classes: tuple[str, ...] | None = None
    labelled_frames: str | tuple[range, ...] | None = None
    first_frame: int | None = None
    first_pixel: int | None = None
    format: str | None = None
    boxes: str | None = None
    scene: str | None = None


_KEYS = (*(each.name for each in dataclasses.fields(Declaration)), "clips", "groups")


@dataclass(frozen=True)
class Dataset:
    rules: tuple[tuple[str, dict[str, Any]], ...] = ()
    """Patterns of clip names with the fields that they set; later ones win."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    origin: Path | None = None

    @classmethod
    def load(cls, path: Path) -> Dataset:
        with blaming(path):
            document = _mapping(read_yaml(path) or {}, "the file")
            if "names" in document:  # Ultralytics' file of the same name
                document = {key: value for key, value in document.items() if key in _KEYS}
            groups = {name: _words(names) for name, names in _mapping(document.pop("groups", {}), "groups").items()}
            clips = _mapping(document.pop("clips", {}), "clips")
            rules = [("*", document), *((pattern, _mapping(rule, pattern)) for pattern, rule in clips.items())]
            return cls(tuple((name, {k: _field(k, v) for k, v in rule.items()}) for name, rule in rules), groups, path)

    @classmethod
    def near(cls, clip: Path) -> Dataset:
        """The nearest declaration above a clip, however the clip was named on the command line."""
        clip = Path(os.path.normpath(clip.absolute()))
        paths = (folder / name for folder in (clip, *clip.parents) for name in (FILE_NAME, "dataset.yml"))
        return next(map(cls.load, filter(Path.is_file, paths)), cls())

    def unmatched(self, names: Collection[str]) -> list[str]:
        """The patterns under clips and groups that fit none of these names."""
        patterns = [*(pattern for pattern, _ in self.rules[1:]), *itertools.chain(*self.groups.values())]
        return [pattern for pattern in patterns if not _matches(names, pattern)]

    def declaration(self, *names: str) -> Declaration:
        declaration = Declaration()
        for pattern, changes in self.rules:
            if _matches(names, pattern):
                classes = {**declaration.classes, **changes.get("classes", {})}
                declaration = dataclasses.replace(declaration, **{**changes, "classes": classes})
        return declaration

    def groups_of(self, *names: str) -> tuple[str, ...]:
        return tuple(group for group, patterns in self.groups.items() if any(_matches(names, p) for p in patterns))


def read_yaml(path: Path) -> Any:
    """Only text, lists and mappings come out."""
    try:
        return yaml.load(read_text(path, _MOST_MB), TextLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from error


def _matches(names: Collection[str], pattern: str) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def _field(key: str, value: Any) -> Any:
    if key == "classes":
        classes: dict[str, str] = {}
        for name, word in _mapping(value, key).items():
            if classes.setdefault(name.strip().lower(), ours := _one_of(word, (*CLASSES, IGNORE))) != ours:
                raise ValueError(f"the class {name!r} is mapped twice")
        return classes
    if key == "labelled_classes":
        return tuple(_one_of(name, CLASSES) for name in _words(value))
    if key == "labelled_frames":
        return value.lower() if str(value).lower() in ("all", "listed") else tuple(map(_frames, _words(value)))
    if key == "first_frame":
        return whole(value)
    if key == "first_pixel":
        return int(_one_of(value, ("0", "1")))
    if key == "format":
        return _one_of(value, ("mot", "nps"))
    if key == "boxes":
        return _one_of(value, ("tight", "padded"))
    if key == "scene":
        return str(value).lower()
    raise ValueError(f"there is no key {key!r}; the keys are {', '.join(_KEYS)}")


def _frames(text: str) -> range:
    span = re.fullmatch(r"(\d+)(?:-(\d+)(?:/([1-9]\d*))?)?", text.replace(" ", ""))
    if not span or int(span[2] or span[1]) < int(span[1]):
        raise ValueError(f"labelled_frames takes all, listed, or spans such as 0-299 and 0-999/10, not {text!r}")
    return range(int(span[1]), int(span[2] or span[1]) + 1, int(span[3] or 1))


def _one_of(value: Any, choices: tuple[str, ...]) -> str:
    if str(value).lower() not in choices:
        raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
    return str(value).lower()


def _words(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list) else [value]))


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must hold lines of the form 'name: value'")
    return value
