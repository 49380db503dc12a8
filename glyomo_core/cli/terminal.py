"""What the subcommands share: error lines and checked arguments."""

from __future__ import annotations

import argparse
import importlib.util
import math
import sys
from collections.abc import Callable
from typing import TypeVar

from tqdm import tqdm

from glyomo_core.errors import GlyomoError

T = TypeVar("T", int, float)

BAD_INPUT = 2


def complain(message: object) -> None:
    tqdm.write(f"glyomo: {message}", sys.stderr)


class Failures:
    """The inputs of a batch that went wrong, each told as it happens."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, line: str) -> None:
        self.lines.append(line)
        complain(line)

    @property
    def status(self) -> int:
        return BAD_INPUT if self.lines else 0


def at_least(least: T) -> Callable[[str], T]:
    """An argument type for finite numbers of the kind of `least`."""

    def number(text: str) -> T:
        value = type(least)(text)
        if not least <= value < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return value

    return number


def need_training_extra() -> None:
    for name in ("torch", "safetensors"):
        if not importlib.util.find_spec(name):
            raise GlyomoError(f"this command needs {name}; in glyomo's folder, run: pip install '.[train]'")
