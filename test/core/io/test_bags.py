import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import get_types_from_msg

from glyomo_core import Box, Detection, InputError, Result
from glyomo_core.cli.summary import Summary
from glyomo_core.io.bags.types import RAW_IMAGE, ros1_types, ros2_types
from glyomo_core.io.footage import open_footage
from glyomo_core.io.messages import GLYOMO_MSGS
from glyomo_core.io.paths import find_clips

EPOCH_S = 1_700_000_000


def image(index, encoding="mono8", ros1=False):
    """Frame `index` of a 10 Hz camera: 300 kB of noise whose first pixel is the index."""
    store = ros1_types() if ros1 else ros2_types()
    pixels = np.random.default_rng(index).integers(256, size=500 * 600, dtype=np.uint8)
    pixels[0] = index
    stamp = store.types["builtin_interfaces/msg/Time"](EPOCH_S + index // 10, index % 10 * 10**8)
    header = store.types["std_msgs/msg/Header"](*([index] if ros1 else []), stamp, "lens")
    message = store.types[RAW_IMAGE](header, 500, 600, encoding, 0, 600, pixels)
    return (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, RAW_IMAGE)


def write(path, storage="MCAP", mode="NONE", indices=range(20), topics=("/cam",), message=image):
    """Messages are logged a second apart, on another clock than their headers'. Returns the storage file."""
    ros1 = storage == "ROS1"
    if ros1:
        writer = rosbag1.Writer(path := path.with_suffix(".bag"))
        if mode != "NONE":
            writer.set_compression(writer.CompressionFormat[mode])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic in topics:
            connection = writer.add_connection(topic, RAW_IMAGE, typestore=ros1_types() if ros1 else ros2_types())
            for index in indices:
                writer.write(connection, (5 + index) * 10**9, image(index, ros1=True) if ros1 else message(index))
    return path if ros1 else next(file for file in path.iterdir() if file.suffix != ".yaml")


def read(path, topic=None):
    """The index in each frame's pixels, and the error that followed, if any."""
    indices = []
    try:
        for frame in open_footage(path, topic=topic).frames():
            indices.append(int(frame.image[0, 0]))
            assert frame.stamp == pytest.approx((indices[-1] - indices[0]) / 10)
    except InputError as error:
        return indices, str(error)
    return indices, None


KINDS = [
    *((storage, mode) for storage in ("MCAP", "SQLITE3") for mode in ("NONE", "FILE", "MESSAGE")),
    ("MCAP", "STORAGE"),
    ("ROS1", "NONE"),
    ("ROS1", "LZ4"),
]


@pytest.mark.parametrize(("storage", "mode"), KINDS)
def test_every_storage_is_read_as_a_folder_and_as_a_bare_file(tmp_path, storage, mode):
    (tmp_path / "a").mkdir()
    file = tmp_path / "été #1" / write(tmp_path / "a" / "b", storage, mode).relative_to(tmp_path / "a")
    (tmp_path / "a").rename(tmp_path / "été #1")
    for path in {file, file if storage == "ROS1" else file.parent}:
        assert read(path) == (list(range(20)), None)
    assert (open_footage(file).fps, open_footage(file).frame_count) == (10, 20)


@pytest.mark.parametrize(("storage", "mode"), KINDS)
def test_a_bag_cut_short_is_read_as_far_as_it_is_whole(tmp_path, storage, mode):
    file = write(tmp_path / "b", storage, mode)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10])
    (file.parent / "metadata.yaml").unlink(missing_ok=True)
    indices, error = read(file if storage == "ROS1" else file.parent)
    assert indices[:11] == list(range(11))
    assert "cut short" in error


@pytest.mark.parametrize(
    ("storage", "mode"), [("MCAP", "NONE"), ("MCAP", "STORAGE"), ("ROS1", "LZ4"), ("SQLITE3", "NONE")]
)
def test_a_bag_is_read_on_past_damage_in_its_middle(tmp_path, storage, mode):
    data = bytearray((file := write(tmp_path / "b", storage, mode)).read_bytes())
    data[len(data) * 4 // 10 : len(data) * 5 // 10] = bytes(len(data) * 5 // 10 - len(data) * 4 // 10)
    file.write_bytes(data)
    indices, error = read(file)
    assert (indices[:4], indices[-8:], sorted(set(indices))) == ([0, 1, 2, 3], list(range(12, 20)), indices)
    assert error.endswith("damaged" if storage == "ROS1" else f"damaged, which cost {20 - len(indices)} messages")


def test_a_split_bag_is_read_in_order_and_past_a_missing_part(tmp_path):
    (bag := tmp_path / "split").mkdir()
    for part in range(12):
        write(tmp_path / f"p{part}", indices=[part]).rename(bag / f"run_{part}.mcap")
    assert read(bag) == (list(range(12)), None)
    names = [file.name for file in bag.iterdir()]
    (bag / "run_3.mcap").unlink()
    assert "run_3.mcap is missing" in read(bag)[1]
    (bag / "metadata.yaml").write_text(f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}")
    (bag / "run_11.mcap").unlink()
    indices, error = read(bag)
    assert (len(indices), "run_3.mcap, run_11.mcap is missing" in error) == (10, True)
    camera = open_footage(bag)
    assert [camera.is_past_a_gap(index) for index in (2, 3)] == [False, True]


@pytest.mark.parametrize("first", [0, 7], ids=["whole", "circular"])
def test_a_bag_that_lyrical_split_is_one_clip_without_its_metadata(tmp_path, first):
    (bag := tmp_path / "rosbag2_2026_10_25-02_59_00").mkdir()
    names = {part: f"{part}_rosbag2_2026_10_25-02_{59 - part}_00.mcap" for part in range(first, 12)}
    for part, name in names.items():
        write(tmp_path / f"p{part}", indices=[part]).rename(bag / name)
    assert find_clips(bag) == [bag]
    assert read(bag) == (list(names), None)
    (bag / names[9]).unlink()
    indices, error = read(bag)
    assert indices == [part for part in names if part != 9]
    assert "9_rosbag2_*.mcap is missing" in error
    write(tmp_path / "other", indices=[0]).rename(bag / "10_rosbag2_2026_10_26-09_00_00.mcap")
    assert len(find_clips(bag)) == len(names)


def test_a_humble_bag_has_no_type_definitions_and_may_leave_its_last_messages_in_the_log(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old_0.db3", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);"
            f"INSERT INTO topics VALUES (1, '/cam', '{RAW_IMAGE}', 'cdr', '');"
        )
        database.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", [(i, image(i)) for i in range(3)])
        assert read(tmp_path / "old_0.db3") == ([0, 1, 2], None)
    assert read(tmp_path / "old_0.db3") == ([0, 1, 2], None)


def test_topics_are_listed_when_there_is_a_choice(tmp_path):
    file = write(tmp_path / "b", indices=[0], topics=("/left", "/right"))
    assert read(file)[1].endswith("--topic: /left, /right")
    assert read(file, "/rear")[1].endswith("no image topic /rear; there are: /left, /right")
    assert read(file, "right") == ([0], None)


def test_a_video_stream_is_refused_with_the_command_that_republishes_it(tmp_path, glyomo):
    with rosbag2.Writer(tmp_path / "b", version=8) as writer:
        kind = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
        writer.write(writer.add_connection("/cam/ffmpeg", kind, msgdef="uint8[] data", rihs01="none"), 0, b"?")
    status, _, (line,) = glyomo("detect", tmp_path / "b", "--out", tmp_path)
    assert (status, "ros2 run image_transport republish" in line, "in/ffmpeg:=/cam/ffmpeg" in line) == (2, True, True)


def test_a_bad_frame_is_skipped_under_its_own_number(tmp_path, glyomo):
    file = write(tmp_path / "b", indices=range(5), message=lambda i: bytes(image(i))[: 99 if i == 2 else None])
    frames = open_footage(file).frames()
    assert [next(frames).index for _ in range(4)] == [0, 1, 3, 4]
    status, _, (line,) = glyomo("detect", file, "--out", tmp_path)
    assert (status, "frame 2" in line, "incomplete" in line, (tmp_path / "b.csv").exists()) == (2, True, True, True)


def test_an_unsupported_encoding_or_a_file_that_is_no_bag_gets_one_line(tmp_path, glyomo):
    file = write(tmp_path / "b", indices=range(3), message=lambda index: image(index, "32FC1"))
    others = [tmp_path / name for name in ("w.mcap", "x.db3", "y.bag", "z.mcap.zstd")]
    for path in others:
        path.write_bytes(zstandard.compress(b"something else"))
    status, _, lines = glyomo("detect", file, *others, "--out", tmp_path / "out")
    assert (status, len(lines), (tmp_path / "out").exists()) == (2, 5, False)
    assert "unsupported image encoding '32FC1'" in lines[0]
    assert all("not a bag" in line for line in lines[1:])


@pytest.mark.parametrize(("name", "suffix"), [("raw", ""), ("compressed", "/compressed")])
def test_real_ros_1_bags(shared, name, suffix):
    kinds = {}
    for topic in ("camera/hand_color", "camera/hand_mono", "camera/frontleft", "depth/frontleft"):
        (frame,) = open_footage(shared / f"bags/{name}.bag", topic=f"/spot/{topic}/image{suffix}").frames()
        assert frame.header.stamp_ns // 10**9 in (1648052478, 1648052479)
        kinds[topic] = frame.image.ndim, frame.image.dtype.name
    assert list(kinds.values()) == [(3, "uint8"), (2, "uint8"), (2, "uint8"), (2, "uint16")]


def test_a_video_and_its_bags_give_the_same_table(glyomo, clip, tmp_path):
    shutil.copy(clip, tmp_path)
    for name, options in {"m": [], "s": ["--storage", "sqlite3"], "p": ["--codec", "png"]}.items():
        assert glyomo("bag", clip, "--out", tmp_path / name, *options)[0] == 0
    assert "without" in glyomo("bag", clip, "--out", tmp_path / "#1", "--storage", "sqlite3")[2][0]
    assert "exists" in glyomo("bag", clip, "--out", tmp_path / "m")[2][0]
    assert glyomo("detect", tmp_path, "--out", tmp_path / "out")[0] == 0
    (table,) = {(tmp_path / "out" / f"{name}.csv").read_text() for name in ("flight", "m", "s", "p")}
    assert table.count("drone") > 15


def test_the_results_bag_holds_the_tables_boxes(glyomo, clip, tmp_path):
    for _ in range(2):  # its own bag may be replaced
        assert glyomo("detect", clip, "--out", tmp_path, "--bag")[0] == 0
    with AnyReader([tmp_path / "flight.detections"]) as reader:
        *_, detections, status = (reader.deserialize(data, c.msgtype) for c, _, data in reader.messages())
        assert {c.topic: c.msgcount for c in reader.connections} == {"/detector/detections": 30, "/detector/status": 30}
    *_, row = csv.DictReader((tmp_path / "flight.csv").read_text().splitlines())
    (found,) = detections.detections
    assert found.bbox.center.position.x == pytest.approx(float(row["x"]) + float(row["w"]) / 2, abs=0.01)
    assert (found.id, found.results[0].hypothesis.class_id, status.mode) == (row["track_id"], row["class"], "local")


def test_the_results_bag_has_each_frames_timings(glyomo, tmp_path):
    assert glyomo("detect", write(tmp_path / "b", indices=range(3)), "--out", tmp_path, "--bag")[0] == 0
    with AnyReader([tmp_path / "b.detections"]) as reader:
        statuses = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages() if "status" in c.topic]
    assert [s.decode_s > 0 < s.detect_s and s.latency_s == s.decode_s + s.detect_s for s in statuses] == [True] * 3


def test_images_whose_headers_are_all_alike_are_timed_by_their_recording(tmp_path):
    camera = open_footage(write(tmp_path / "b", indices=[0, 1, 2, 4], message=lambda _: image(0)))
    assert (camera.fps, [frame.stamp for frame in camera.frames()]) == (1, [0, 1, 2, 4])


def test_a_looped_bag_has_one_drone_for_as_long_as_it_plays():
    summary = Summary()
    for index in range(90):
        drone = Detection(1 + index // 30, Box(1, 1, 5, 5), 0.9, "drone", "appearance")
        summary.add(Result(index % 30 / 30, (drone,), (), "local", (), (), 0))
    assert str(summary) == "1 drone, 0:00-0:03"


def test_the_results_bag_has_the_originals_headers_and_times(glyomo, tmp_path):
    assert glyomo("detect", write(tmp_path / "b", indices=[3]), "--out", tmp_path, "--bag")[0] == 0
    with AnyReader([tmp_path / "b.detections"]) as reader:
        connection, logged_ns, data = next(reader.messages())
        header = reader.deserialize(data, connection.msgtype).header
    assert (logged_ns, header.stamp.sec, header.stamp.nanosec, header.frame_id) == (8e9, EPOCH_S, 3e8, "lens")


@pytest.mark.parametrize("name", GLYOMO_MSGS)
def test_our_field_lists_are_those_of_the_ros_package(name):
    text = (Path(__file__).parents[3] / "msg" / f"{Path(name).name}.msg").read_text()
    assert get_types_from_msg(GLYOMO_MSGS[name], name) == get_types_from_msg(text, name)
