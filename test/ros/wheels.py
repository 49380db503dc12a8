"""`check` exits with the reason if this Python cannot use the ROS wheels. `repair` makes installed ones buildable."""

import platform
import re
import sys
import sysconfig
from pathlib import Path

HEADERS = Path(sysconfig.get_path("include"))


def check():
    libc, version = platform.libc_ver()
    if platform.machine() != "x86_64" or libc != "glibc" or [int(part) for part in version.split(".")] < [2, 28]:
        sys.exit("the ROS wheels exist only for x86-64 Linux with glibc 2.28 or later")
    if platform.python_implementation() != "CPython" or not (3, 10) <= sys.version_info[:2] <= (3, 14):
        sys.exit("the ROS wheels need CPython 3.10 to 3.14 (set PYTHON)")
    if not (HEADERS / "Python.h").exists():
        sys.exit("building messages needs Python's headers (python3-dev)")


def repair():
    """The wheels' CMake files name the include folders of the machine that built them."""
    import numpy

    for path in Path(sys.prefix, "share").rglob("*.cmake"):
        text, changes = re.subn(r'"/opt/python/[^"]*"', f'"{HEADERS};{numpy.get_include()}"', path.read_text())
        if changes:
            path.write_text(text)


if __name__ == "__main__":
    {"check": check, "repair": repair}[sys.argv[1]]()
