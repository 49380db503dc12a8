"""The entry point: finds the subcommand, and turns bad input into one line and status 2."""

from __future__ import annotations

import argparse
import importlib
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from glyomo_core import __version__
from glyomo_core.cli.streams import guarded_streams
from glyomo_core.cli.terminal import BAD_INPUT, complain
from glyomo_core.errors import GlyomoError
from glyomo_core.io.address import is_url

_COMMANDS = ("demo", "detect", "eval", "bag", "train", "export", "bench", "doctor")
_MODULES = {"eval": "evaluate"}
_URL = "<URL>"
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


@contextmanager
def _telling(level: int) -> Iterator[None]:
    """Shows the library's log."""
    log, teller = logging.getLogger("glyomo_core"), _Teller()
    before = log.level
    log.addHandler(teller)
    log.setLevel(level)
    try:
        yield
    finally:
        log.removeHandler(teller)
        log.setLevel(before)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    """A URL may hold a password, so it goes into `url` and no message or path ever sees it."""
    parser = _Parser(prog="glyomo", description="Find drones that are a few pixels wide in video.")
    parser.add_argument("--version", action="version", version=f"glyomo {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [name for name in _COMMANDS if name in arguments[:1]] or _COMMANDS:  # the others are slow to import
        module = importlib.import_module(f"glyomo_core.cli.{_MODULES.get(name, name)}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--verbose", action="store_true", help="say which backend runs, as on a terminal")
        command.set_defaults(run=module.run)
    options, unknown = parser.parse_known_args([_URL if is_url(argument) else argument for argument in arguments])
    urls = list(filter(is_url, arguments))
    if unknown and urls:  # such as --pw and a password, or the rest of one that has a space
        names = [word.partition("=")[0] if word.startswith("--") else "..." for word in unknown]
        parser.error(f"unrecognized arguments: {' '.join(names)}")
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if urls and (arguments[0] != "detect" or len(urls) != options.inputs.count(Path(_URL))):
        parser.error("a URL can only be the input of detect")
    options.url = urls[0] if urls else None
    return options


def main(arguments: Sequence[str] | None = None) -> int:
    with guarded_streams() as out:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        out.flush()
        if out.failure:
            complain(f"standard output cannot be written: {out.failure.strerror}")
        return status or (BAD_INPUT if out.failure else 0)


def _run(arguments: Sequence[str]) -> int:
    try:
        options = _parse(arguments)
        # A script that reads the errors gets only what went wrong.
        with _telling(logging.INFO if options.verbose or sys.stderr.isatty() else logging.WARNING):
            return int(options.run(options))
    except GlyomoError as error:
        complain(error)
        return BAD_INPUT
    except OSError as error:  # what the system refuses is no fault of the program
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("interrupted")
        return _INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
