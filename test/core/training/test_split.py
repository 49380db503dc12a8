"""One flight is never on both sides of the default split."""

import argparse
import shutil

import av
import cv2
import numpy as np
import pytest

from glyomo_core import InputError
from glyomo_core.cli import train
from glyomo_core.cli.training_data import gather
from glyomo_core.training.split import held_out, scenes_of


@pytest.fixture
def video(tmp_path):
    """Writes a labelled clip that has a frame for each of some numbered views."""

    def write(name, *views, time=None):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with av.open(path, "w") as file:
            file.metadata.update({"creation_time": f"2030-01-31T{time}:00Z"} if time else {})
            stream = file.add_stream("libx264", 10, width=96, height=64)
            for view in views:
                picture = cv2.resize(np.random.default_rng(view).integers(0, 255, (16, 24), np.uint8), (96, 64))
                file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
            file.mux(stream.encode())
        path.with_suffix(".csv").write_text("frame,x,y,w,h,class\n0,9,9,5,5,drone")
        return path

    return write


def together(paths):
    scenes = scenes_of(paths)
    return [list(dict.fromkeys(scenes.values())).index(scenes[path]) for path in paths]


def gathered(*arguments):
    parser = argparse.ArgumentParser()
    train.add_arguments(parser)
    return gather(parser.parse_args([*map(str, arguments), "--out", "x"]))


@pytest.mark.parametrize(
    "names",
    [
        ("visible/V_DRONE_054.mp4", "thermal/IR_DRONE_054.mp4"),
        ("take/visible.mp4", "take/infrared.mp4"),
        ("DJI_0007_W.mp4", "DJI_0007_T.mp4"),
        ("flight_part1.mp4", "flight_part2.mp4"),
        ("0925_1_1/visible.mp4", "0925_1_2/infrared.mp4"),
    ],
)
def test_names_join_two_sensors_and_consecutive_clips(video, names):
    assert together([video(names[0], 1), video(names[1], 2), video("other.mp4", 3)]) == [0, 0, 1]


def test_the_view_and_the_time_join_clips(video):
    clips = [video("a.mp4", 1), video("b.mp4", 1, time="08:00"), video("c.mp4", 2, time="08:10")]
    assert together([*clips, video("d.mp4", 3, time="15:00")]) == [0, 0, 0, 1]


def test_in_a_single_series_a_clip_goes_with_the_one_that_it_runs_on_into(video):
    assert together([video("c1.mp4", 1, 2), video("c2.mp4", 2, 3), video("c3.mp4", 4, 5)]) == [0, 0, 1]


def test_a_table_names_scenes_and_overrides_the_guess(video, tmp_path):
    clips = [video("set/V_1.mp4", 1), video("set/V_2.mp4", 1), video("set/x.mp4", 2), video("set/y.mp4", 2)]
    (tmp_path / "set/clips.csv").write_text("name,length\nV_1,3")
    (table := tmp_path / "clips.csv").write_text("Path;Scene\nset/V_1.mp4;Quay\nset\\V_2.mp4;hill\n./set/x.mp4;quay\n")
    assert list(scenes_of(clips).values()) == ["quay", "hill", "quay", "quay"]
    table.write_text("path,scene\nset/x.mp4,quay\nset/x.mp4,hill")
    with pytest.raises(InputError, match=r"line 3: set/x\.mp4 is already in the scene quay"):
        scenes_of(clips)


def test_whole_scenes_make_the_share_whatever_their_order():
    scenes = {f"clip{i}": f"scene{i // 2}" for i in range(20)}
    held = held_out(scenes, 0.2)
    assert (len(held), len({scenes[name] for name in held})) == (4, 2)
    assert held == held_out(dict(reversed(scenes.items())), 0.2)
    assert [len(held_out(scenes, share)) for share in (0, 0.01, 1)] == [0, 2, 18]


@pytest.mark.parametrize("flown", [(a, b) for a in "abcd" for b in "efg"])
def test_both_sides_get_drones(flown):
    scenes = {name: name for name in "abcdefg"}
    assert [len(held_out(scenes, share, flown) & set(flown)) for share in (0.2, 0.9)] == [1, 1]
    assert flown[0] not in held_out(scenes, 0.9, flown[:1])


def test_train_holds_out_a_declared_scene_and_remarks_on_a_divided_one(video, tmp_path):
    for view, name in enumerate(["quay_a", "quay_b", "hill_a", "hill_b", "hill_c"]):
        video(f"{name}.mp4", view)
    (tmp_path / "dataset.yaml").write_text("scene: hill\nclips: {quay_*: {scene: quay}}")
    data = gathered(tmp_path)
    assert ([each.clip.name for each in data.held_out], data.remark) == (["quay_a", "quay_b"], "")
    assert "the scene of hill_a seems to be in" in str(gathered(tmp_path, "--val", tmp_path / "hill_a.mp4"))


def test_one_scene_is_not_divided(video, tmp_path):
    video("visible.mp4", 1), video("thermal.mp4", 2)
    data = gathered(tmp_path)
    assert (data.held_out, len(data.sources), "one scene" in str(data)) == ([], 2, True)


def test_the_split_moves_with_the_data(video, tmp_path):
    for view, name in enumerate("abcdefgh"):
        video(f"here/{name}.mp4", view)
    folders = tmp_path / "here", shutil.copytree(tmp_path / "here", tmp_path / "there")
    here, there = ([each.clip.name for each in gathered(folder).held_out] for folder in folders)
    assert (here, len(here)) == (there, 2)
