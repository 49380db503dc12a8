import numpy as np
import pytest

from glyomo_core import Detector
from glyomo_core.cli.main import main
from glyomo_core.io.recording import recording
from glyomo_core.synthetic import airframes
from glyomo_core.synthetic.scene import Flight, Scene


@pytest.fixture
def detector():
    return Detector()


@pytest.fixture(scope="session")
def drone():
    """Makes the flight of a synthetic octocopter in a straight line. Its shape is fixed, unlike those of training."""
    part, ring = airframes.Part, 0.283 * np.exp(2j * np.pi * np.arange(10) / 10)
    parts = [part([(-0.083, 0, 0), (0.083, 0, 0)], 0.336, 0.835), part([(0.1, 0, -0.2), (0.1, 0, -0.32)], 0.2, 0.275)]
    parts += [part([(x / 2, y / 2, 0), (x, y, -0.557)], 0.04, 0.74) for x in (-0.3, 0.3) for y in (-0.35, 0.35)]
    for tip in 0.8 * np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8):
        parts.append(part([(z.real, z.imag, 0.132) for z in tip + ring], 0.02, opacity=0.283))
        parts.append(part([(0, 0, 0), (tip.real, tip.imag, 0)], 0.042, 0.74))
        parts.append(part([(tip.real, tip.imag, z) for z in (-0.132, 0.132)], 0.12))

    def make(x, y, vx=60.0, vy=0.0, span_px=14.0):
        return Flight("drone", lambda _: parts, lambda t: (x + vx * t, y + vy * t), span_px, contrast=-90)

    return make


@pytest.fixture(scope="session")
def scene(drone):
    """One second of one drone, small enough to be quick."""
    return Scene([drone(150, 120)], size=(640, 480), frame_count=30, pan_px=20)


@pytest.fixture(scope="session")
def clip(scene, tmp_path_factory):
    """`scene` as an MP4, with its labels beside it."""
    path = tmp_path_factory.mktemp("clip") / "flight.mp4"
    rows = ["frame,x,y,w,h,class"]
    with recording(path, scene.fps) as write:
        for frame in scene.frames():
            write(frame.image, frame.stamp)
            rows += [
                f"{frame.index},{t.box.x},{t.box.y},{t.box.w},{t.box.h},{t.name}" for t in scene.truth(frame.index)
            ]
    path.with_suffix(".csv").write_text("\n".join(rows))
    return path


@pytest.fixture
def glyomo(capfd):
    """Runs the command line, and gives its status, its output and its lines of error."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit_:
            status = exit_.code
        out, err = capfd.readouterr()
        return status, out, err.splitlines()

    return run
