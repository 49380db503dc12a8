"""For pip; the metadata is in pyproject.toml.

The pip 22.0.2 of JetPack 6 lets the system's setuptools 59 hide the newer one that it has fetched for the build.
That setuptools cannot read pyproject.toml, and would install an empty package named UNKNOWN.
"""

import re
from pathlib import Path
from typing import Any

import setuptools


def metadata() -> dict[str, Any]:
    import tomli

    file = tomli.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
    project, layout = file["project"], file["tool"]["setuptools"]
    (version,) = re.findall(r'__version__ = "(.+)"', Path("glyomo_core/__init__.py").read_text(encoding="utf-8"))
    return {
        "name": project["name"],
        "version": version,
        "description": project["description"],
        "python_requires": project["requires-python"],
        "install_requires": project["dependencies"],
        "extras_require": project["optional-dependencies"],
        "entry_points": {"console_scripts": [f"{name} = {main}" for name, main in project["scripts"].items()]},
        "packages": setuptools.find_packages(**layout["packages"]["find"]),
        "package_data": layout["package-data"],
    }


setuptools.setup(**(metadata() if int(setuptools.__version__.split(".")[0]) < 61 else {}))
