"""Check this machine: versions, backends, their agreement and speed, and what to fix. Paste it into a bug report."""

from __future__ import annotations

import argparse
import time

from glyomo_core.appearance.backends import BACKENDS, BackendError, backend_class, is_installed, reference_backend
from glyomo_core.appearance.backends.builds import watching_builds
from glyomo_core.cli.bench import synthetic, timings
from glyomo_core.cli.settings import add_settings, config_from
from glyomo_core.cli.terminal import at_least
from glyomo_core.config import Config
from glyomo_core.detector import Detector

_FAULTS_FOUND = 1
_SPANS_PX = (10, 20, 48)  # so that nearly any model finds something
_CAMERA_FPS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frames", type=at_least(1), default=60, metavar="N", help="for each check (default: %(default)s)"
    )
    add_settings(parser)


def run(options: argparse.Namespace) -> int:
    from glyomo_core.diagnostics import machine

    config = config_from(options)
    for name, value in machine.description().items():
        _say(name, value)
    changed = [f"{s.name}={getattr(config, s.name)}" for s in config.settings() if getattr(config, s.name) != s.default]
    _say("Settings", ", ".join(changed) or "the defaults")

    faults, means_ms = [], {}
    for name in BACKENDS if config.backend == "auto" else (config.backend,):
        print()
        if config.backend == "auto" and not is_installed(name) and not (name == "tensorrt" and machine.is_jetson()):
            _say(name, "not installed")
            continue
        try:
            means_ms[name] = _examine(config.replace(backend=name), options.frames)
        except BackendError as error:
            _say(name, "FAILED")
            faults.append(str(error))

    print()
    for fault in faults:
        _say("Fix", fault)
    for advice in _advice(config, means_ms, machine.is_jetson()):
        _say("Advice", advice)
    if not faults:
        taken = f"backend auto takes {next(iter(means_ms))}" if config.backend == "auto" else f"{config.backend} works"
        print(f"Nothing to fix: {taken}.")
    return _FAULTS_FOUND if faults else 0


def _examine(config: Config, count: int) -> float:
    """Returns the mean time of a frame in milliseconds, or raises `BackendError`."""
    from glyomo_core.diagnostics.agreement import compare, reference_for
    from glyomo_core.diagnostics.machine import is_jetson
    from glyomo_core.diagnostics.speed import WARM_UP_FRAMES
    from glyomo_core.diagnostics.workload import circling_drones

    kind = backend_class(config.backend)
    _say(kind.name, kind.device())
    started, builds = time.perf_counter(), list[str]()
    with watching_builds(builds.append):
        detector = Detector(config)
    engines = f", building {sum(map(bool, builds))} engines" if builds else ", from cached engines"
    _say("", f"loaded in {time.perf_counter() - started:.1f} s{engines if kind.on_gpu else ''}")

    if kind.on_gpu:
        _say("", "each engine gives the model's reference outputs")
    reference = reference_backend()
    # ONNX Runtime can abort on a Jetson, so checking TensorRT there does not open it.
    if kind.name != reference and is_installed(reference) and not (kind.on_gpu and is_jetson()):
        scene = circling_drones(_SPANS_PX, (640, 512), WARM_UP_FRAMES + count)
        agreement = compare(reference_for(detector), detector, scene.frames())
        _say("", f"against {reference}: {agreement if agreement.total else 'UNCHECKED, as neither found anything'}")
        if not agreement.holds:
            raise BackendError(f"{kind.name} disagrees with {reference}; use --backend {reference}, and report this")

    lines, mean_ms = timings(detector, synthetic(count), count)
    for line in lines:
        _say("", line)
    return mean_ms


def _advice(config: Config, means_ms: dict[str, float], is_jetson: bool) -> list[str]:
    """`means_ms` begins with the backend that the settings lead to."""
    if not means_ms:
        return []
    taken, fastest, advice = next(iter(means_ms)), min(means_ms, key=means_ms.__getitem__), []
    if means_ms[fastest] < 0.85 * means_ms[taken]:
        advice.append(f"{fastest} was faster than {taken} in this run; --backend {fastest} takes it")
    if means_ms[fastest] > 1000 / _CAMERA_FPS:
        cures = ["raise revisit_s"] if config.search == "sweeping" else ["use the default preset"]
        cures += ["raise the power mode with nvpmodel and run jetson_clocks"] if is_jetson else []
        advice.append(f"too slow for 1080p at {_CAMERA_FPS} frames a second; {', or '.join(cures)}")
    return advice


def _say(name: str, text: object) -> None:
    """At once, so that the last line shows where a crash came."""
    print(f"{name:<14}{text}", flush=True)
