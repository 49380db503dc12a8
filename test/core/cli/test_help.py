import subprocess
import sys


def test_help_does_not_wait_for_filterpy():
    command = [sys.executable, "-X", "importtime", "-m", "glyomo_core.cli.main", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "detect" in run.stdout
    assert "numpy" in run.stderr
    assert "filterpy" not in run.stderr
