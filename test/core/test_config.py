import dataclasses
import runpy
from pathlib import Path

import pytest

from glyomo_core import Config, ConfigError
from glyomo_core.settings_file import OTHER_SETTINGS


def test_it_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Config().revisit_s = 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"revisit_s": -1}, "revisit_s must be from 0 to 10"),
        ({"revisit_s": float("nan")}, "revisit_s must be from"),
        ({"revisit_s": "soon"}, "revisit_s must be a number"),
        ({"max_tracks": 2.5}, "whole number"),
        ({"max_tracks": True}, "whole number"),
        ({"backend": "abacus"}, "one of auto"),
        ({"revisit": 1}, "did you mean revisit_s"),
    ],
)
def test_a_bad_setting_is_named(change, cause):
    with pytest.raises(ConfigError, match=cause):
        Config().replace(**change)


def test_presets():
    assert Config.preset("default") == Config()
    with pytest.raises(ConfigError, match="the presets are: default"):
        Config.preset("best")


@pytest.mark.parametrize(
    "data",
    [
        b"revisit_s: 1\n",
        b"revisit_s: 1e0\nuse_sim_time: true",
        b"\xef\xbb\xbf# slow\r\nrevisit_s: 1.0\r\n",
        "revisit_s: 1".encode("utf-16"),
        b"/**:\n  ros__parameters:\n    revisit_s: 1.0\n",
        b"revisit_s: 1\nappear_s: 2\nlatency_s: 0.1\nfov_deg: 20",
        b"detector: {ros__parameters: {revisit_s: 1}}\nsightings: {ros__parameters: {camera: north, gone_s: 5}}",
    ],
)
def test_load(tmp_path, data):
    (tmp_path / "c.yaml").write_bytes(data)
    assert Config.load(tmp_path / "c.yaml") == Config(revisit_s=1.0)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "No such file"),
        (b"a: [", "not valid YAML"),
        (b"- 1", "name: value"),
        (b"x: 1", "'x'"),
        (b"threads: 1\nthreads: 2", "'threads' is repeated in line 2"),
    ],
)
def test_a_bad_file_is_named_in_one_line(tmp_path, data, cause):
    if data:
        (tmp_path / "c.yaml").write_bytes(data)
    with pytest.raises(ConfigError, match=rf"^.*c\.yaml: .*{cause}.*\Z"):
        Config.load(tmp_path / "c.yaml")


def test_sections_that_disagree_are_refused(tmp_path):
    (tmp_path / "c.yaml").write_text("a: {ros__parameters: {revisit_s: 1}}\nb: {ros__parameters: {revisit_s: 2}}")
    with pytest.raises(ConfigError, match="revisit_s has different values"):
        Config.load(tmp_path / "c.yaml")


def test_a_file_may_name_every_documented_setting():
    groups = runpy.run_path(str(Path(__file__).parents[2] / "scripts/settings_page.py"))["GROUPS"]
    assert not {each.name for kind in groups if kind is not Config for each in kind.settings()} - OTHER_SETTINGS


def test_a_file_may_choose_a_preset_and_throw_switches(tmp_path):
    (tmp_path / "c.yaml").write_text("local_search: False\nmotion_detector: no\npreset: paper\nkeep_score: 0.15")
    expected = Config.preset("paper").replace(local_search=False, motion_detector=False, keep_score=0.15, threads=3)
    assert Config.load(tmp_path / "c.yaml", Config(threads=3)) == expected


@pytest.mark.parametrize("zones", ["1,2,3", "0,0,10,10; a,b,c,d", "0,0,-5,5", "0,0,nan,5"])
def test_a_bad_ignore_zone_is_named(zones):
    with pytest.raises(ConfigError, match="x,y,w,h"):
        Config(ignore_zones=zones)
