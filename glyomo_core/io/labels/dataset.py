"""dataset.yaml: what a data set declares about its labels, and which of its clips to report apart."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from glyomo_core.io.spreadsheet import blaming, read_text, whole
from glyomo_core.results import CLASSES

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
    boxes: str | None = None
    scene: str | None = None


@dataclass(frozen=True)
class Dataset:
    rules: tuple[tuple[str, dict[str, Any]], ...] = ()
    """Patterns of clip names with the fields that they set; later ones win."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    origin: Path | None = None

    @classmethod
    def load(cls, path: Path) -> Dataset:
        with blaming(path):
            # As text throughout, or YAML would read a clip named 010 as 8 and a class named no as false.
            document = _mapping(read_yaml(path) or {}, "the file")
            if "names" in document:  # Ultralytics' file of the same name
                return cls()
            groups = {name: _words(names) for name, names in _mapping(document.pop("groups", {}), "groups").items()}
            clips = _mapping(document.pop("clips", {}), "clips")
            rules = [("*", document), *((pattern, _mapping(rule, pattern)) for pattern, rule in clips.items())]
            return cls(tuple((name, {k: _field(k, v) for k, v in rule.items()}) for name, rule in rules), groups, path)

    @classmethod
    def near(cls, clip: Path) -> Dataset:
        """The nearest declaration above a clip, however the clip was named on the command line."""
        clip = Path(os.path.normpath(clip.absolute()))
        return next((cls.load(f / FILE_NAME) for f in (clip, *clip.parents) if (f / FILE_NAME).is_file()), cls())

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
        return yaml.load(read_text(path, _MOST_MB), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from error


def _matches(names: tuple[str, ...], pattern: str) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def _field(key: str, value: Any) -> Any:
    if key == "classes":
        return {name.lower(): _one_of(ours, (*CLASSES, IGNORE)) for name, ours in _mapping(value, key).items()}
    if key == "labelled_classes":
        return tuple(_one_of(name, CLASSES) for name in _words(value))
    if key == "labelled_frames":
        return value if value in ("all", "listed") else tuple(map(_frames, _words(value)))
    if key == "first_frame":
        return whole(value)
    if key == "boxes":
        return _one_of(value, ("tight", "padded"))
    if key == "scene":
        return str(value).lower()
    keys = [each.name for each in dataclasses.fields(Declaration)]
    raise ValueError(f"there is no key {key!r}; the keys are {', '.join(keys)}, clips and groups")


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
