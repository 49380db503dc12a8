"""Command-line options for `Config` and the other groups of settings."""

from __future__ import annotations

import argparse
import dataclasses
from pathlib import Path
from typing import Any, TypeVar

from glyomo_core.config import PRESETS, Config
from glyomo_core.settings import Settings
from glyomo_core.settings_file import settings_in

S = TypeVar("S", bound=Settings)


def add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings", "An option overrides the file, and the file the preset.")
    group.add_argument("--preset", default="default", metavar="NAME", help=f"one of: {', '.join(PRESETS)}")
    group.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of settings")
    add_options(group, Config)


def add_options(group: argparse._ArgumentGroup, kind: type[Settings]) -> None:
    for setting in kind.settings():
        default = f" (default: {setting.default})" if setting.default != "" else ""
        flag, help_ = "--" + setting.name.replace("_", "-"), setting.description + default
        if isinstance(setting.default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=help_)
        else:
            metavar = "|".join(setting.choices) or ("TEXT" if isinstance(setting.default, str) else "N")
            group.add_argument(flag, type=type(setting.default), metavar=metavar, help=help_)


def given(options: argparse.Namespace, kind: type[Settings]) -> dict[str, Any]:
    return {each.name: value for each in kind.settings() if (value := getattr(options, each.name)) is not None}


def settings_from(options: argparse.Namespace, kind: type[S]) -> S:
    """For the groups beside `Config`. It is `config_from` that refuses a name which no group has."""
    settings = kind()
    if options.config:
        with settings_in(options.config, kind) as values:
            settings = kind(**{each.name: values[each.name] for each in kind.settings() if each.name in values})
    return dataclasses.replace(settings, **given(options, kind))


def config_from(options: argparse.Namespace, **defaults: object) -> Config:
    """`defaults` are the command's own, under the file and the options."""
    config = Config.preset(options.preset).replace(**defaults)
    if options.config:
        config = Config.load(options.config, config)
    return config.replace(**given(options, Config))
