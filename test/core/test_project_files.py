"""What must be written in two places says the same in both."""

import importlib
import re
import runpy
import sys
from pathlib import Path

from packaging.requirements import Requirement

from glyomo_core import __version__

ROOT = Path(__file__).parents[2]
ROSDEP_NAMES = {"opencv-python-headless": "opencv", "pyyaml": "yaml"}


def test_the_settings_page_is_fresh_and_has_every_class(capsys):
    runpy.run_path(str(ROOT / "scripts/settings_page.py"), run_name="__main__")
    page = capsys.readouterr().out
    assert (ROOT / "docs/settings.md").read_text() == page, "run `make settings`"
    source = "".join(path.read_text() for path in (ROOT / "glyomo_core").rglob("*.py"))
    assert set(re.findall(r"(?m)^## (\w+)", page)) == set(re.findall(r"(?m)^class (\w+)\(Settings\)", source))


def test_a_ros_user_gets_every_dependency_from_rosdep_or_pip():
    (listed,) = re.findall(r"(?ms)^dependencies = \[(.*?)^\]", (ROOT / "pyproject.toml").read_text())
    needed = list(map(Requirement, re.findall(r'"(.+)",', listed)))
    from_apt = re.findall(r"<exec_depend>python3-(\S+)<", (ROOT / "package.xml").read_text())
    from_pip = re.findall(r"(?m)^\S+>=.+$", (ROOT / "requirements-pip.txt").read_text())
    assert from_pip == [str(each) for each in needed if ROSDEP_NAMES.get(each.name, each.name) not in from_apt]


def test_a_setuptools_that_cannot_read_pyproject_is_told_the_same(monkeypatch):
    given = {}
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("setuptools.__version__", "59.6.0")
    monkeypatch.setattr("setuptools.setup", given.update)
    if sys.version_info >= (3, 11):
        monkeypatch.setitem(sys.modules, "tomli", importlib.import_module("tomllib"))
    runpy.run_path("setup.py")
    assert (given["name"], given["version"]) == ("glyomo", __version__)
    assert given["entry_points"] == {"console_scripts": ["glyomo = glyomo_core.cli.main:main"]}
    assert "glyomo_core.io.bags" in given["packages"]
    assert "models/*" in given["package_data"]["glyomo_core"]
    assert "filterpy" in {Requirement(each).name for each in given["install_requires"]}
