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
    """Makes the flight of a synthetic multirotor in a straight line."""

    def make(x, y, vx=60.0, vy=0.0, span_px=14.0):
        airframe = airframes.multirotor(np.random.default_rng(3))
        return Flight("drone", airframe, lambda t: (x + vx * t, y + vy * t), span_px, contrast=-90)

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
