"""The file of cameras that the launch files read."""

import importlib
import traceback

import pytest

from glyomo_core import Config, ConfigError
from glyomo_core.settings_file import OTHER_SETTINGS
from glyomo_ros.cameras import COMMON, NODES, read_cameras
from glyomo_ros.transport import config_file


def test_a_parameter_goes_to_each_node_that_has_it():
    starts = {f"{start.namespace}/{start.executable}": start for start in read_cameras(config_file("cameras.yaml"))}
    assert len(starts) == 7
    assert [name for name, start in starts.items() if "tilt_sign" in start.parameters] == list(starts)[3:]
    assert [name for name, start in starts.items() if "speed_px_s" in start.parameters] == ["/zoom/detector"]
    assert starts["/zoom/gimbal"].remappings["detector/cue"] == "/wide/pointing/target"
    assert "start_enabled" not in starts["/zoom/gimbal"].parameters


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a section for each camera"),
        ("a: [", "not valid YAML"),
        ("a: {parameters: {source: 'rtsp://me:sesame@host}}", "not valid YAML"),
        ("a: {nodes: [camera], parameters: {source:rtsp://me:sesame@host}}", "as 'source: URL'"),
        ("a: {nodes: [camera], parameters: {source: ['rtsp://me:sesame@host']}}", "as 'source: URL'"),
        ("a: {topics: {image: 'rtsp://me:sesame@host'}}", "as 'source: URL'"),
        ("north gate:", "must be a ROS namespace"),
        ("a: {node: [detector]}", "did you mean nodes"),
        ("a: {nodes: detector}", "must be a list"),
        ("a: {nodes: [gimble]}", "did you mean gimbal"),
        ("a: {topics: {images: x}}", "did you mean image"),
        ("a: {parameters: {max_rate_deg_s: 5}}", "'max_rate_deg_s' is no parameter of these nodes"),
        ("a: {parameters: {fov_deg: 400}}", "a: fov_deg must be from 0 to 170"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "site.yaml").write_text(text)
    with pytest.raises(ConfigError, match=cause) as refusal:
        read_cameras(tmp_path / "site.yaml")
    assert "sesame" not in "".join(traceback.format_exception(refusal.value))


def test_the_names_that_a_settings_file_may_hold_are_those_of_the_nodes():
    modules = (importlib.import_module(f"glyomo_ros.{node}") for node in (*NODES, "replay"))
    names = {each.name for module in modules for each in (*COMMON, *module.SETTINGS)}
    assert names - {"preset", *(each.name for each in Config.settings())} == OTHER_SETTINGS
