"""What must be written in two places says the same in both."""

import re
import runpy
from pathlib import Path

from packaging.requirements import Requirement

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
