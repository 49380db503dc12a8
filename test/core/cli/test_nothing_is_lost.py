import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import Writer

from glyomo_core.io.bags import writing
from glyomo_core.io.bags.types import RAW_IMAGE
from glyomo_core.io.frame import Frame
from glyomo_core.io.recording import recording

KILLED_HALF_WAY = """
import os, signal, sys
from glyomo_core.cli import main, summary
summary.Summary.add = lambda _, result: result.stamp > 0.7 and os.kill(os.getpid(), signal.SIGKILL)
main.main(sys.argv[1:])
"""


@contextmanager
def disk_with_room_for(size):
    """Each file takes that many bytes, and then fails in the middle of a write, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def assert_whole_rows(path):
    text = path.read_text()
    assert (text.count("\n") > 1, text[-1], {line.count(",") for line in text.splitlines()}) == (True, "\n", {9})


def test_a_kill_leaves_whole_rows_and_the_earlier_results(glyomo, clip, tmp_path):
    command = ["detect", str(clip), "--out", str(tmp_path), "--video", "--bag", "--every", "2", "--appear-s", "9"]
    assert glyomo(*command)[0] == 0
    earlier = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert subprocess.run([sys.executable, "-c", KILLED_HALF_WAY, *command]).returncode == -9
    assert {p: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file() and ".partial" not in str(p)} == earlier
    assert_whole_rows(tmp_path / "flight.csv.partial")
    assert (glyomo(*command)[0], list(tmp_path.glob("*.partial"))) == (0, [])


def test_a_full_disk_leaves_whole_rows(glyomo, clip, tmp_path):
    with disk_with_room_for(400):
        status, _, (line,) = glyomo("detect", clip, "--out", tmp_path, "--appear-s", 9)
    assert (status, "flight.csv: cannot be written" in line) == (2, True)
    assert {path.suffix for path in tmp_path.glob("flight*")} == {".partial"}
    assert_whole_rows(tmp_path / "flight.csv.partial")


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (["detect", "--video", "--every", 5, "--appear-s", 9], "flight.annotated.mp4"),
        (["detect", "--bag", "--every", 5, "--appear-s", 9], "flight.detections"),
        (["eval", "--every", 10], "metrics.json"),
        (["bag"], "out"),
        (["bag", "--storage", "sqlite3"], "out"),
    ],
)
def test_a_full_disk_gets_one_line_and_no_half_file(glyomo, clip, tmp_path, options, name):
    with disk_with_room_for(3000):
        status, _, (line,) = glyomo(*options, clip, "--out", tmp_path / "out")
    finished = tmp_path / name, tmp_path / "out" / name
    assert (status, f"{name}: cannot be written" in line, any(path.exists() for path in finished)) == (2, True, False)


@pytest.fixture
def card(tmp_path):
    """Writes a tiny clip with a number of frames, under the name that every card's first clip has."""

    def write(folder, frames):
        with recording(path := tmp_path / folder / "DJI_0001.MP4", 30) as put:
            for index in range(frames):
                put(np.full((64, 64, 3), frames, np.uint8), index / 30)
        return path

    return write


def results(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("command", ["detect", "eval"])
def test_the_results_of_another_input_that_still_exists_are_an_error(glyomo, card, tmp_path, command):
    first, out = card("a", 2), tmp_path / "out"
    assert glyomo(command, first, "--out", out)[0] == 0
    earlier = results(out)
    status, _, (line,) = glyomo(command, card("b", 3), "--out", out)
    assert (status, f"holds the results of {first}" in line, results(out)) == (2, True, earlier)


@pytest.mark.parametrize("second", ["a", "b"], ids=["same mount point", "another"])
def test_a_second_card_leaves_the_results_of_the_first(glyomo, card, tmp_path, second):
    glyomo("detect", first := card("a", 2), "--out", out := tmp_path / "out", "--video")
    earlier = results(out)
    first.unlink()
    status, _, (line,) = glyomo("detect", card(second, 3), "--out", out)
    assert (status, "was of other footage" in line, results(out / "DJI_0001.1.earlier")) == (0, True, earlier)
    assert set(results(out)) == {"DJI_0001.csv", "DJI_0001.sightings.jsonl"}
    assert glyomo("detect", card(second, 4), "--out", out)[0] == 0
    assert (results(out / "DJI_0001.1.earlier"), (out / "DJI_0001.2.earlier").is_dir()) == (earlier, True)


def test_a_second_card_leaves_the_report_of_the_first(glyomo, card, tmp_path):
    glyomo("eval", card("a", 2), "--out", out := tmp_path / "out")
    earlier = (out / "metrics.json").read_bytes()
    assert glyomo("eval", card("a", 3), "--out", out)[0] == 0
    assert (out / "report.1.earlier/metrics.json").read_bytes() == earlier


def test_a_bags_second_camera_leaves_the_results_of_the_first(glyomo, tmp_path):
    with Writer(bag := tmp_path / "rig", version=8) as writer:
        for topic in ("/left", "/right"):
            image = np.zeros((64, 64), np.uint8)
            writing._publisher(writer, topic, RAW_IMAGE)(Frame(0, 100, image), 64, 64, "mono8", 0, 64, image.ravel())
    for _ in range(2):
        assert glyomo("detect", bag, "--out", tmp_path, "--topic", "/left")[::2] == (0, [])
    status, _, (line,) = glyomo("detect", bag, "--out", tmp_path, "--topic", "/right")
    assert (status, "was of the topic /left" in line, (tmp_path / "rig.1.earlier/rig.csv").exists()) == (0, True, True)


def test_footage_that_was_moved_or_has_grown_replaces_its_results(glyomo, tmp_path):
    (folder := tmp_path / "a/flight").mkdir(parents=True)
    for number in range(3):
        cv2.imwrite(str(folder / f"{number}.png"), np.full((64, 64), number, np.uint8))
        assert glyomo("detect", folder, "--out", tmp_path / "out")[::2] == (0, [])
        folder = folder.parent.rename(tmp_path / f"moved{number}") / "flight"
    cv2.imwrite(str(folder / "1.png"), np.full((64, 64), 9, np.uint8))
    assert "was of other footage" in glyomo("detect", folder, "--out", tmp_path / "out")[2][0]


@pytest.mark.parametrize("reason", ["had been edited", "was not known to be of this footage"])
def test_a_corrected_table_or_one_from_an_older_release_is_kept(glyomo, card, tmp_path, reason):
    glyomo("detect", clip := card("a", 2), "--out", out := tmp_path / "out")
    (table := out / "DJI_0001.csv").write_text(mine := table.read_text() + "1,0.03,1,5,5,4,4,1,drone,appearance\n")
    if "known" in reason:
        shutil.rmtree(out / ".glyomo")
    status, _, (line,) = glyomo("detect", clip, "--out", out)
    assert (status, reason in line, (out / "DJI_0001.1.earlier" / table.name).read_text()) == (0, True, mine)
    assert glyomo("detect", clip, "--out", out)[::2] == (0, [])


def test_stored_results_of_other_footage_get_a_warning(glyomo, card, tmp_path):
    glyomo("detect", card("a", 2), "--out", tmp_path / "out")
    status, _, (line,) = glyomo("eval", card("b", 3), "--results", tmp_path / "out", "--out", tmp_path / "scores")
    assert (status, "is not that footage" in line) == (0, True)


def test_a_failed_eval_keeps_the_last_report(glyomo, card, tmp_path):
    good, bad, out = card("data", 2).rename(tmp_path / "data/good.mp4"), card("data", 3), tmp_path / "out"
    for _ in range(2):
        assert glyomo("eval", good.parent, "--out", out)[::2] == (0, [])
    earlier = results(out)
    bad.with_suffix(".csv").write_text("frame,x,y,w,h,class\n1,1O,10,10,10,drone")
    assert (glyomo("eval", bad, "--out", out)[0], results(out)) == (2, earlier)
    assert glyomo("eval", good.parent, "--out", out)[0] == 2
    assert results(out / "report.1.earlier") == {name: earlier[name] for name in ("metrics.json", "report.html")}


PAUSED_HALF_WAY = """
import sys
from glyomo_core import Detector
from glyomo_core.cli.main import main
update = Detector.update
def paused(detector, image, stamp):
    if 0.05 < stamp < 0.1:
        input("paused\\n")
    return update(detector, image, stamp)
Detector.update = paused
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.parametrize("command", ["detect", "eval"])
def test_two_runs_share_a_folder_but_never_a_file(glyomo, card, tmp_path, command):
    other, clip, out = card("a", 2).rename(tmp_path / "other.mp4"), card("a", 3), tmp_path / "out"
    arguments = [sys.executable, "-c", PAUSED_HALF_WAY, command, clip, "--out", out]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline() == b"paused\n"
        status, _, (line,) = glyomo("detect", clip, "--out", out)
        assert (status, "is being written by another run" in line) == (2, True)
        assert glyomo("eval", other, "--out", out)[0] == (2 if command == "eval" else 0)
        first.communicate(b"\n")
    assert (first.returncode, (out / "DJI_0001.csv").exists(), list(out.glob("*.partial"))) == (0, True, [])


def run_apart(*arguments, **streams):
    command = [sys.executable, "-m", "glyomo_core.cli.main", *arguments]
    return subprocess.run(command, **{"stderr": subprocess.PIPE, "text": True, **streams})


@pytest.mark.parametrize("command", ["detect", "eval"])
def test_a_closed_pipe_costs_no_result(card, tmp_path, command):
    card("a", 2).rename(tmp_path / "a/other.mp4")
    reader, writer = os.pipe()
    os.close(reader)
    done = run_apart(command, card("a", 3).parent, "--out", tmp_path / "out", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, len(list(tmp_path.glob("out/*.csv")))) == (0, "", 2)


def test_a_full_standard_output_gets_one_line(card, tmp_path):
    with Path("/dev/full").open("w") as full:
        done = run_apart("detect", card("a", 2), "--out", tmp_path, stdout=full)
    assert (done.returncode, done.stderr) == (2, "glyomo: standard output cannot be written: No space left on device\n")


def test_closed_streams_cost_no_result(glyomo, card, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        assert glyomo("detect", card("a", 2), tmp_path / "gone.mp4", "--out", tmp_path)[0] == 2
    assert (tmp_path / "DJI_0001.csv").exists()


@pytest.mark.parametrize("command", ["detect", "eval", "bag"])
def test_a_folder_that_takes_no_files_gets_one_line(glyomo, card, command):
    status, _, (line,) = glyomo(command, card("a", 2), "--out", "/sys/out")
    assert (status, "cannot be written" in line) == (2, True)


def test_names_that_are_not_utf_8(glyomo, clip, tmp_path):
    (folder := tmp_path / (name := os.fsdecode(b"caf\xe9"))).mkdir()
    video, out = Path(shutil.copy(clip, folder / f"{name}.mp4")), folder / "out"
    shutil.copy(clip.with_suffix(".csv"), video.with_suffix(".csv"))
    status, text, errors = glyomo("detect", video, "--out", out, "--video", "--bag", "--appear-s", 0, "--every", 3)
    assert (status, errors, "caf\\udce9.mp4" in text, (out / f"{name}.csv").exists()) == (0, [], True, True)
    assert glyomo("eval", video, "--results", out, "--out", out, "--every", 15)[::2] == (0, [])
    assert glyomo("bag", video, "--out", folder / name, "--codec", "jpeg")[::2] == (0, [])
    assert glyomo("detect", folder / name, "--out", folder / "again", "--every", 15)[::2] == (0, [])


def test_no_output_replaces_an_input(glyomo, clip, tmp_path):
    options = ("--out", tmp_path, "--video", "--every", 15)
    glyomo("detect", clip, *options)
    earlier = (annotated := tmp_path / "flight.annotated.mp4").stat()
    status, _, (line,) = glyomo("detect", clip, annotated, *options)
    assert (status, "is an input" in line, annotated.stat().st_ino) == (2, True, earlier.st_ino)

    (tmp_path / "rescued.partial").mkdir()
    inside = Path(shutil.copy(clip, tmp_path / "rescued.partial"))
    status, _, (line,) = glyomo("bag", inside, "--out", tmp_path / "rescued")
    assert (status, "is an input" in line, inside.exists()) == (2, True, True)


def test_nothing_is_written_through_a_link(glyomo, clip, tmp_path):
    (labels := tmp_path / "labels.csv").write_text("mine")
    (tmp_path / "flight.csv.partial").symlink_to(labels)
    assert (glyomo("detect", clip, "--out", tmp_path, "--every", 15)[0], labels.read_text()) == (0, "mine")
