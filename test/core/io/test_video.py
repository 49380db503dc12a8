"""Each frame here is noise around a bar that spells its number, so a test sees which frame it got, and if whole."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from glyomo_core import InputError
from glyomo_core.io.footage import open_footage

FPS, COUNT, GOP = 25, 60, 10
OPTIONS = {
    "mjpeg": {"qmax": "3"},
    "libx264": {"x264-params": "b-adapt=0:scenecut=0", "preset": "veryfast", "crf": "12"},
    "libx265": {"x265-params": "log-level=none:scenecut=0:open-gop=0:b-adapt=0", "preset": "ultrafast", "crf": "12"},
}
NOISE = np.random.default_rng(0).integers(256, size=(48 + COUNT, 96, 1), dtype=np.uint8)


def picture(number):
    image = NOISE[number : number + 64 - 16].repeat(3, 2)
    bits = np.array([255 * (number >> bit & 1) for bit in range(6)], np.uint8).repeat(16)
    return np.vstack([np.tile(bits[None, :, None], (16, 1, 3)), image])


def number_of(image):
    return sum(1 << bit for bit in range(6) if image[4:12, 16 * bit + 4 : 16 * bit + 12].mean() > 128)


def encode(path, codec="libx264", bf=0, numbers=range(COUNT), rate=FPS, **muxing):
    options = {"g": str(GOP), "bf": str(bf)} | OPTIONS.get(codec, {"qmax": "3", "sc_threshold": "1000000000"})
    layout = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    with av.open(str(path), "w", **muxing) as container:
        stream = container.add_stream(codec, rate, options, width=96, height=64, pix_fmt=layout)
        for number in numbers:
            frame = av.VideoFrame.from_ndarray(picture(number), "bgr24")
            frame.pts, frame.time_base = number, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def remux(source, path, change=lambda index, packet: packet):
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for index, packet in enumerate([packet for packet in old.demux() if packet.size]):
            if change(index, packet):
                packet.stream = stream
                new.mux(packet)
    return path


def packets(path):
    """The place and size of each."""
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux() if packet.size]


def read(path, **options):
    """The number, stamp in frames and content of each frame, and the error that followed, if any."""
    seen = []
    try:
        for frame in open_footage(path, **options).frames():
            number = number_of(frame.image)
            whole = number < COUNT and np.abs(frame.image.astype(int) - picture(number)).mean() < 12
            seen.append((frame.index, round(frame.stamp * FPS, 1), number if whole else "smeared"))
    except InputError as error:
        return seen, str(error)
    return seen, ""


def true(numbers):
    return [(number, number, number) for number in numbers]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *((f"a.{ending}", "libx264") for ending in ("mp4", "avi", "asf", "h264", "ts", "mpg", "flv", "mkv", "m2ts")),
        *((f"a.{ending}", "mpeg4") for ending in ("avi", "asf")),
        *(("a.hevc", "libx265"), ("a.ts", "libx265"), ("a.mxf", "mpeg2video"), ("a.m2v", "mpeg2video")),
    ],
)
def test_b_frames_have_their_true_stamps(tmp_path, caplog, name, codec):
    assert read(encode(tmp_path / name, codec, bf=3)) == (true(range(COUNT)), "")
    assert not caplog.messages


@pytest.mark.parametrize("name", ["copy.mp4", "copy.mkv"])
def test_a_copy_that_stores_the_order_of_decoding_as_its_times(tmp_path, name):
    def in_order(index, packet):
        packet.pts = packet.dts = round(index / FPS / packet.time_base)
        return True

    assert read(remux(encode(tmp_path / "a.mp4", bf=3), tmp_path / name, in_order)) == (true(range(COUNT)), "")


def test_a_bare_stream_without_a_rate_is_timed_by_fps(tmp_path):
    frames = list(open_footage(encode(tmp_path / "a.mjpeg", "mjpeg", numbers=range(4)), fps=8).frames())
    assert [frame.stamp for frame in frames] == pytest.approx([0, 0.125, 0.25, 0.375])


def test_joined_files_play_on(tmp_path):
    parts = [encode(tmp_path / f"{part}.ts", bf=3, numbers=range(30)).read_bytes() for part in "ab"]
    (tmp_path / "both.ts").write_bytes(b"".join(parts))
    assert read(tmp_path / "both.ts") == ([(index, index, index % 30) for index in range(60)], "")


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path, caplog):
    def trimmed(index, packet):
        packet.pts, packet.dts = (tick - round(4 / FPS / packet.time_base) for tick in (packet.pts, packet.dts))
        return True

    path = remux(encode(tmp_path / "a.mp4", bf=3), tmp_path / "b.mp4", trimmed)
    assert (*read(path), caplog.messages) == ([(index, index, index + 4) for index in range(56)], "", [])


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_recording_that_begins_between_key_frames_begins_at_the_next(tmp_path, caplog, codec):
    path = encode(tmp_path / "a.ts", codec)
    path.write_bytes(path.read_bytes()[: packets(path)[0][0]] + path.read_bytes()[packets(path)[4][0] :])
    assert read(path) == ([(index, index, index + GOP) for index in range(COUNT - GOP)], "")
    assert "the 6 before it are not whole" in caplog.text


@pytest.mark.parametrize(("hit", "fill"), [(1, b"\0"), (13, b"\xff"), (20, b"\0"), (59, b"\xff")])
@pytest.mark.parametrize(
    ("name", "codec", "bf"),
    [
        *((f"a.{ending}", "libx264", bf) for ending in ("mp4", "avi", "mkv") for bf in (0, 3)),
        *(("a.mp4", "libx265", 0), ("a.avi", "mpeg4", 0), ("a.avi", "mjpeg", 0)),
    ],
)
def test_a_bad_packet_costs_no_more_than_the_frames_up_to_the_next_key_frame(tmp_path, name, codec, bf, hit, fill):
    data = bytearray(encode(path := tmp_path / name, codec, bf).read_bytes())
    at, size = packets(path)[hit]
    at += 4 * name.endswith(".mkv")  # past the block's header
    data[at : at + size] = fill * size
    path.write_bytes(data)
    seen, error = read(path)
    spared = [number for number in range(COUNT) if not hit // GOP * GOP - bf <= number < hit // GOP * GOP + GOP]
    assert [each for each in seen if each[0] in spared] == true(spared)
    assert "is damaged, which cost frame" in error
    if not bf and hit < COUNT - 1:  # an error in the decoder's flush takes the frames of its other threads with it
        end = hit + 1 if codec == "mjpeg" else hit // GOP * GOP + GOP
        assert seen == true([*range(hit), *range(end, COUNT)])
        assert error.endswith(f"frame {hit}" if end == hit + 1 else f"frames {hit}-{end - 1}")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_bad_first_frame_keeps_the_numbers_of_the_rest(tmp_path, name):
    data = bytearray(encode(path := tmp_path / name).read_bytes())
    at, size = packets(path)[0]
    data[at + 4 : at + size] = b"\xff" * (size - 4)
    path.write_bytes(data)
    assert read(path) == (true(range(GOP, COUNT)), f"{path}: the video is damaged, which cost frames 0-9")


@pytest.mark.parametrize("name", ["a.ts", "a.mkv", "a.avi", "a.mp4", "a.flv"])
def test_frames_after_lost_sectors_keep_their_numbers(tmp_path, name):
    options = {"cluster_time_limit": "300"} if name == "a.mkv" else {}
    data = bytearray(encode(path := tmp_path / name, options=options).read_bytes())
    start, end = packets(path)[23][0] + 9, packets(path)[26][0] + 9
    data[start:end] = bytes(end - start)
    path.write_bytes(data)
    seen, error = read(path)
    assert (seen[:22], seen[-20:], seen) == (true(range(22)), true(range(40, 60)), true(each[0] for each in seen))
    assert "is damaged, which cost frames 2" in error


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mkv", "libx264", {"live": "1"}),
        ("a.mkv", "mjpeg", {"live": "1"}),
        ("a.ts", "libx265", {}),
        ("a.m2ts", "libx264", {}),
        ("a.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.flv", "libx264", {"flvflags": "no_duration_filesize"}),
        ("a.h264", "libx264", {}),
        ("a.mjpeg", "mjpeg", {}),
    ],
)
def test_a_recording_without_a_length_that_ends_inside_a_frame(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, options=options)
    assert read(path, fps=FPS) == (true(range(COUNT)), "")
    at, size = packets(path)[45]
    path.write_bytes(path.read_bytes()[: at + size // 2 | 1])
    seen, error = read(path, fps=FPS)
    assert (seen[:44], len(seen) <= 46) == (true(range(44)), True)
    assert "cut short" in error or error.endswith(("cost frame 45", "-45"))


@pytest.mark.parametrize(("name", "bf"), [("a.mp4", 3), ("a.mkv", 0), ("a.ts", 0), ("a.avi", 0)])
def test_frames_that_the_recorder_dropped_are_told(tmp_path, caplog, name, bf):
    numbers = [number for number in range(COUNT) if number != 7 and not 25 < number < 50]
    seen, error = read(encode(tmp_path / name, bf=bf, numbers=numbers))
    assert (seen, error) == ([(index, number, number) for index, number in enumerate(numbers)], "")
    assert "25 frames are missing, in 0.24-0.32 s, 1.00-2.00 s" in caplog.text


def two_cameras(path):
    with av.open(str(path), "w") as container:
        streams = [container.add_stream("mjpeg", FPS, width=96, height=64, pix_fmt="yuvj420p") for _ in range(2)]
        for number in range(6):
            stream = streams[number % 2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(number), "bgr24")))
    return path


def test_each_stream_can_be_read_and_none_is_passed_over_in_silence(tmp_path, caplog):
    path = two_cameras(tmp_path / "a.mkv")
    found = [[number_of(frame.image) for frame in open_footage(path, topic=each).frames()] for each in "01"]
    assert (found, caplog.messages) == ([[0, 2, 4], [1, 3, 5]], [])
    assert "no video stream 2; the last is 1" in read(path, topic="2")[1]
    assert (len(read(path)[0]), "only stream 0 of its 2 video streams" in caplog.text) == (3, True)


def test_detect_takes_every_stream(tmp_path, glyomo):
    path = two_cameras(tmp_path / "a.mkv")
    status, out, errors = glyomo("detect", path, "--out", tmp_path / "all")
    assert (status, errors, out.splitlines()) == (0, [], [f"{path}: no drone", f"{path}: stream 1: no drone"])
    assert glyomo("detect", path, "--out", tmp_path / "one", "--stream", 1)[0] == 0
    tables = [table.relative_to(tmp_path).as_posix() for table in sorted(tmp_path.glob("*/*.csv"))]
    assert tables == ["all/a.csv", "all/a_stream1.csv", "one/a_stream1.csv"]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_display_matrix_turns_and_mirrors(tmp_path, turns, mirrored):
    path = encode(tmp_path / "a.mp4", numbers=[5])
    stored = next(open_footage(path).frames()).image
    # ISO 14496-12: (x, y) goes to (a x + c y, b x + d y). With y down, this step is a clockwise turn.
    matrix = np.diag([-1 if mirrored else 1, 1]) @ np.linalg.matrix_power([[0, 1], [-1, 0]], turns)
    data, ((a, b), (c, d)) = bytearray(path.read_bytes()), (matrix * 2**16).tolist()
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    shown = np.rot90(stored[:, ::-1] if mirrored else stored, -turns)
    assert np.array_equal(next(open_footage(path).frames()).image, shown)


@pytest.mark.parametrize("layout", ["gray16le", "gbrp16le", "yuv444p16le"])
def test_a_narrow_range_of_16_bits_is_kept(tmp_path, layout):
    counts = np.tile(np.arange(7000, 7192, 2, dtype=np.uint16), (64, 1))
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", FPS, width=96, height=64, pix_fmt=layout)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(counts, "gray16le")) + stream.encode())
    (frame,) = open_footage(tmp_path / "a.mkv").frames()
    assert (frame.image.dtype, len(np.unique(frame.image)) > 40) == (np.uint16, True)


def test_a_damaged_video_gives_a_whole_bag_of_its_other_frames(tmp_path, glyomo):
    data = bytearray(encode(path := tmp_path / "a.mp4").read_bytes())
    at, size = packets(path)[13]
    data[at : at + size] = b"\xff" * size
    path.write_bytes(data)
    status, _, (line,) = glyomo("bag", path, "--out", tmp_path / "bag")
    assert (status, "cost frames 13-19; the other 53 frames" in line) == (2, True)
    assert [each[1:] for each in read(tmp_path / "bag")[0]] == [(n, n) for n in (*range(13), *range(20, COUNT))]
