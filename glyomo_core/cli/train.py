"""Fine-tune the model on labelled footage, or train one from scratch, and score it before and after."""

from __future__ import annotations

import argparse
import shlex
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

from glyomo_core.appearance.shipped import shipped_file
from glyomo_core.cli.inputs import add_footage
from glyomo_core.cli.labelling import add_labels
from glyomo_core.cli.terminal import at_least, need_training_extra
from glyomo_core.errors import ConfigError, OutputError
from glyomo_core.io.files import claiming
from glyomo_core.training.design import NETWORKS, Design
from glyomo_core.training.recipe import Recipe, RunFiles

_SCRATCH = "scratch"
_STEPS = {"fine-tuning": 3000, "from scratch": 30000}
_SWITCHES = {"extra_head": "the fourth head", "ghost": "Ghost blocks", "attention": "TFE, SSFF and CPAM"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_footage(parser)
    add_labels(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="where the model goes; a stopped run there goes on")
    add("--backgrounds", nargs="+", type=Path, default=[], metavar="PATH", help="footage in which nothing flies")
    add("--val", nargs="+", type=Path, default=[], metavar="PATH", help="footage to hold out, or a .txt of its names")
    add("--val-share", type=at_least(0.0), default=0.2, metavar="F", help="without --val, hold out this share of clips")
    add("--train", type=Path, metavar="LIST", help="a .txt of the names of the only clips to train on")
    add("--minutes", type=at_least(0.001), metavar="M", help="train for this long, apart from decoding and scoring")
    lengths = ", ".join(f"{steps} {kind}" for kind, steps in _STEPS.items())
    add("--steps", type=at_least(1), metavar="N", help=f"train for this many batches (default: {lengths})")
    add("--seed", type=at_least(0), default=0)
    add("--start", metavar="WEIGHTS", help=f"a .safetensors file, or {_SCRATCH} (default: the shipped weights)")
    add("--cache", type=Path, metavar="DIR", help="where decoded frames are kept (default: OUT/cache)")
    add("--cache-gb", type=at_least(0.001), default=20.0, metavar="GB", help="thin the footage to fit (default: 20)")
    add = parser.add_argument_group("the network", f"All but --network need --start {_SCRATCH}.").add_argument
    add("--network", choices=NETWORKS, help="(default: default)")
    add("--width", type=at_least(0.05), metavar="F", help="multiplies the channels (default: 1)")
    for name, meaning in _SWITCHES.items():
        flag = f"--no-{name.replace('_', '-')}"
        add(flag, dest=name, action="store_false", default=None, help=f"the paper's network without {meaning}")


def run(options: argparse.Namespace) -> int:
    need_training_extra()
    recipe, files = _recipe(options), RunFiles.under(options.out)
    for path in () if files.checkpoint.exists() else vars(files).values():
        if path.exists():
            raise OutputError(f"{path} exists and would be lost; choose another --out")
    from glyomo_core.cli.training_data import gather
    from glyomo_core.cli.validation import validate
    from glyomo_core.training.export import export
    from glyomo_core.training.team import joined_team
    from glyomo_core.training.trainer import train

    with ExitStack() as stack:
        with joined_team() as team:
            data = gather(options)
            if team.leads:
                stack.enter_context(claiming(files.weights))
                print(data, flush=True)
            train(recipe, data.sources, files, team)
        if team.leads:
            export(files.weights, files.model)
            print(f"Wrote {files.model}, {files.weights} and {files.picture}", flush=True)
            if data.held_out:
                print(validate(data.held_out, recipe, files))
            files.checkpoint.unlink()
    return 0


def _recipe(options: argparse.Namespace) -> Recipe:
    start = _start(options)
    usual = None if options.minutes else _STEPS["fine-tuning" if isinstance(start, Path) else "from scratch"]
    cache = options.cache or options.out / "cache"
    command = _command(options, options.steps or usual)
    return Recipe(start, options.steps or usual, options.minutes, options.seed, command, cache, 1e9 * options.cache_gb)


def _start(options: argparse.Namespace) -> Path | Design:
    shape = {f.name: value for f in fields(Design) if (value := getattr(options, f.name, None)) is not None}
    if options.start == _SCRATCH:
        design = Design(options.network or NETWORKS[0], helpers=options.network in (None, NETWORKS[0]), **shape)
        if not design.is_paper and shape.keys() & _SWITCHES.keys():
            raise ConfigError("only the paper's networks have the switches of its Table IV")
        return design
    if shape:
        raise ConfigError(f"weights fix the network's shape; to choose it, add --start {_SCRATCH}")
    if options.start and options.network:
        raise ConfigError("the weights of --start fix the network; leave out --network")
    return Path(options.start) if options.start else shipped_file(options.network or NETWORKS[0], ".safetensors")


def _command(options: argparse.Namespace, steps: int | None) -> str:
    """With the paths cut to their names, since a model may be passed on."""

    def words(value: object) -> list[str]:
        values = value if isinstance(value, list) else [value]
        return [each.resolve().name if isinstance(each, Path) else str(each) for each in values]

    given = {**vars(options), "steps": steps, "start": options.start and Path(options.start).name}
    names = (
        "backgrounds",
        "labels",
        "dataset",
        "topic",
        "fps",
        "val",
        "val_share",
        "train",
        "network",
        "width",
        "start",
        "minutes",
        "steps",
        "seed",
    )
    line = ["glyomo", "train", *words(options.inputs)]
    for name in (name for name in names if given[name] not in (None, [])):
        line += [f"--{name.replace('_', '-')}", *words(given[name])]
    return shlex.join(line + [f"--no-{name.replace('_', '-')}" for name in _SWITCHES if given[name] is False])
