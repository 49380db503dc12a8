"""Turn a video or an image folder into a ROS 2 bag."""

from __future__ import annotations

import argparse
import itertools
import re
from pathlib import Path

from glyomo_core.cli.outputs import check_spares, with_folders
from glyomo_core.cli.playback import with_progress
from glyomo_core.cli.terminal import at_least
from glyomo_core.errors import InputError, OutputError
from glyomo_core.io.files import claiming
from glyomo_core.io.footage import open_footage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT")
    add("--out", type=Path, required=True, metavar="DIR", help="the bag's new folder")
    add("--topic", type=_topic, default="/camera/image_raw", metavar="T", help="default: %(default)s")
    add("--storage", choices=("mcap", "sqlite3"), default="mcap", help="default: %(default)s")
    add("--codec", choices=("raw", "jpeg", "png"), default="raw", help="jpeg and png go on T/compressed (default: raw)")
    add("--fps", type=at_least(0.001), metavar="F", help="for footage without stamps")
    add("--stream", metavar="N", help="one of a video's streams, from 0")


def run(options: argparse.Namespace) -> int:
    from glyomo_core.io.bags.writing import camera_bag

    if options.out.exists():
        raise OutputError(f"{options.out} exists; --out names the bag's new folder")
    check_spares([options.out], with_folders([options.input]))
    if options.storage == "sqlite3" and re.search("[#?%]", str(options.out)):  # rosbags puts the path into a URI
        raise OutputError(f"{options.out}: a sqlite3 bag needs a path without #, ? and %")
    frames = with_progress(open_footage(options.input, options.fps, options.stream), 1, options.out.name)
    first, count, damage = next(frames), 0, None
    with claiming(options.out), camera_bag(options.out, options.topic, options.storage, options.codec) as write:
        try:
            for frame in itertools.chain([first], frames):
                write(frame)
                count += 1
        except InputError as error:
            damage = error
    if damage:
        raise InputError(f"{damage}; the other {count} frames are in {options.out}")
    print(f"Wrote {count} frames to {options.out}")
    return 0


def _topic(text: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+", name := f"/{text.lstrip('/')}", re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not a ROS topic name")
    return name
