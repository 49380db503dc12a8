import importlib.util
import os
import sys
from pathlib import Path

import pytest

WORKER = os.environ.get("PYTEST_XDIST_WORKER")

# Before anything loads ROS: stay on this machine, away from other ROS systems on it and from the other workers.
os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_LOCALHOST_ONLY="1",
    ROS_DOMAIN_ID=str(20 + (os.getppid() + int(WORKER.removeprefix("gw")) if WORKER else os.getpid()) % 80),
    ROS_PYTHON_CHECK_FIELDS="1",
    ORT_DISABLE_TELEMETRY="1",
    OMP_NUM_THREADS="1",
    OPENCV_FOR_THREADS_NUM="1",
)
for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
    os.environ.pop(name, None)
sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("bench")

HAS_RCLPY = importlib.util.find_spec("rclpy") is not None


def pytest_ignore_collect(collection_path):
    """Without rclpy the other modules cannot be imported, and this one says so."""
    return True if not HAS_RCLPY and collection_path.name != "test_install.py" else None


def pytest_runtest_setup(item):
    """Where cv_bridge can be installed, its absence is a failure."""
    if item.get_closest_marker("cv_bridge") and sys.version_info >= (3, 13):
        pytest.importorskip("cv_bridge", reason="with the ROS wheels, cv_bridge needs Python 3.12 (set PYTHON)")


@pytest.fixture(scope="session")
def ros(missing, tmp_path_factory):
    """rclpy, started in the environment that the launch files give. The nodes inherit it."""
    if not HAS_RCLPY:
        missing("there is no rclpy; `make test-ros` sets it up")
    import rclpy

    from glyomo_ros.transport import node_environment

    os.environ.update(node_environment(), ROS_LOG_DIR=str(tmp_path_factory.mktemp("ros_log")))
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def bench(ros, tmp_path):
    from bench import Bench

    bench = Bench(tmp_path)
    yield bench
    bench.close()


@pytest.fixture
def patched_nodes(tmp_path, monkeypatch):
    """Call it with Python code, to run in each node that starts afterwards, from a file in `tmp_path`."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return (tmp_path / "sitecustomize.py").write_text


@pytest.fixture(scope="session")
def drone_frames():
    """Two seconds of a drone that is easy to see, in small frames to keep the tests quick."""
    from glyomo_core.diagnostics.workload import circling_drones

    return [frame.image for frame in circling_drones([14], (640, 360), 60).frames()]
