"""clips.csv: a table that gives each clip's path and its scene."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from glyomo_core.errors import InputError
from glyomo_core.io.spreadsheet import NoHeaderError, read_table

FILE_NAME = "clips.csv"


def declared_scenes(clips: Iterable[Path]) -> dict[Path, str]:
    """For each clip that a clips.csv above it lists, or above the file that it is a link to."""
    tables, scenes = cache(_read), {}
    for clip in clips:
        spellings = (Path(os.path.normpath(clip.absolute())), clip.resolve())
        found = (tables(folder / FILE_NAME).get(_composed(path)) for path in spellings for folder in path.parents)
        if scene := next(filter(None, found), None):
            scenes[clip] = scene
    return scenes


def _read(table: Path) -> dict[Path, str]:
    scenes: dict[Path, str] = {}
    try:
        rows = read_table(table, ("path", "scene")) if table.is_file() else []
    except NoHeaderError:  # a table of something else
        return {}
    for place, cells in rows:
        path = _composed(Path(os.path.normpath(table.parent / cells["path"].replace("\\", "/"))))
        if scenes.setdefault(path, scene := unicodedata.normalize("NFKC", cells["scene"]).lower()) != scene:
            raise InputError(f"{place}: {cells['path']} is already in the scene {scenes[path]}")
    return scenes


def _composed(path: Path) -> Path:
    """macOS stores an accent apart from its letter."""
    return Path(unicodedata.normalize("NFC", str(path)))
