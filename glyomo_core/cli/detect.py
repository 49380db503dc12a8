"""Find drones in videos, bags, image folders or a live camera."""

from __future__ import annotations

import argparse
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from glyomo_core.cli.inputs import add_inputs, by_stream, clips_in, rate_of, suited
from glyomo_core.cli.outputs import Outputs, check_spares, with_folders
from glyomo_core.cli.playback import play
from glyomo_core.cli.settings import add_options, add_settings, config_from, settings_from
from glyomo_core.cli.summary import Summary
from glyomo_core.cli.terminal import Failures
from glyomo_core.detector import Detector
from glyomo_core.errors import GlyomoError, InputError
from glyomo_core.io.address import Address, is_live
from glyomo_core.io.footage import open_footage
from glyomo_core.io.frame import Footage
from glyomo_core.io.live import Capture, LiveCamera
from glyomo_core.sightings.event import new_id
from glyomo_core.sightings.watch import Debounce


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add = parser.add_argument
    add("--out", type=Path, default=Path("out"), metavar="DIR", help="where NAME.csv goes (default: %(default)s)")
    add("--video", action="store_true", help="also write NAME.annotated.mp4")
    add("--bag", action="store_true", help="also write NAME.detections, a ROS 2 bag of what the node would publish")
    live = parser.add_argument_group("live camera", "INPUT may be one URL or V4L2 device. Ctrl-C ends the run.")
    add_options(live, Capture)
    add_options(parser.add_argument_group("sightings", "The events of NAME.sightings.jsonl."), Debounce)
    add_settings(parser)


def run(options: argparse.Namespace) -> int:
    debounce, capture = settings_from(options, Debounce), settings_from(options, Capture)
    if camera := options.url or next(filter(is_live, map(str, options.inputs)), None):
        if len(options.inputs) > 1:
            raise InputError("a live camera has no end, so it must be the only input")
        return _watch(Address.parse(camera), capture, debounce, options)
    detector, failures = Detector(config := config_from(options)), Failures()
    clips = clips_in(options.inputs, failures.add)
    spared = with_folders([clip.path for clip in clips])
    for clip in by_stream(clips, options.topic):
        try:
            footage = open_footage(clip.path, fps := rate_of(clip.path, options.fps), clip.topic)
            detector.reconfigure(config if options.fps else suited(config, clip.path, fps))
            outputs = Outputs.named(options.out, clip.name, options.video, options.bag, debounce, clip.path)
            check_spares(outputs.paths, spared)
            print(f"{clip}: {_summary(detector, footage, outputs, options.every)}", flush=True)
        except GlyomoError as error:
            failures.add(clip.blamed(error))
    return failures.status


def _watch(address: Address, capture: Capture, debounce: Debounce, options: argparse.Namespace) -> int:
    detector = Detector(config_from(options))
    # A live run cannot be repeated, so its name is one that no other has.
    outputs = Outputs.named(options.out, f"{address.name}_{new_id()}", options.video, options.bag, debounce)
    with _until_told() as stop:
        camera = LiveCamera(address, capture, stop)
        summary = _summary(detector, camera, outputs, options.every)
    summary.ended_blind = bool(camera.problem)
    print(
        f"{address}: {summary}\nThe results are in {outputs.table}" if summary.frames else f"{address}: no frame came"
    )
    return 0


def _summary(detector: Detector, footage: Footage, outputs: Outputs, every: int) -> Summary:
    summary = Summary()
    for step in play(detector, footage, outputs, every):
        summary.add_sightings(step.sightings)
        summary.add(step.result)
    return summary


@contextmanager
def _until_told() -> Iterator[threading.Event]:
    """Ctrl-C and a service manager's SIGTERM set the event, and break nothing off."""
    stop = threading.Event()
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        yield stop
