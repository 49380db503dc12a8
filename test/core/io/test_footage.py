from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image
import pytest

from glyomo_core import InputError
from glyomo_core.io.footage import open_footage
from glyomo_core.io.paths import find_clips
from glyomo_core.io.recording import recording


def encode(path, codec="libx264", layout="yuv420p", options=None, rotation=0):
    """Three seconds of noise whose left half is bright."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, Fraction(20), width=96, height=64, pix_fmt=layout)
        if rotation:
            stream.set_display_rotation(rotation)
        for index in range(60):
            image = np.random.default_rng(index).integers(60, size=(64, 96, 3), dtype=np.uint8)
            image[:, :48] += 180
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
    return path


def test_a_variable_frame_rate_keeps_its_stamps(tmp_path):
    stamps, path = [0, 0.03, 0.2, 0.21, 0.5], tmp_path / "vol d'été 1.mp4"
    with recording(path, 30) as write:
        for stamp in stamps:
            write(np.zeros((33, 47, 3), np.uint8), stamp)
    assert [frame.stamp for frame in open_footage(path).frames()] == pytest.approx(stamps)
    assert [frame.index for frame in open_footage(path).frames(2)] == [0, 2, 4]


def test_a_phones_rotated_10_bit_video_is_upright(tmp_path):
    path = encode(tmp_path / "phone.mp4", layout="yuv420p10le", rotation=-90)
    image = next(open_footage(path).frames()).image
    assert (image.shape, image.dtype) == ((96, 64, 3), np.uint8)
    assert image[:40].mean() > 180  # turned clockwise, the left is the top


@pytest.mark.parametrize("share", [0.35, 0.6, 0.8])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", None),
        ("a.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mkv", "libx264", None),
        ("a.avi", "mpeg4", None),
    ],
)
def test_a_truncated_video_is_an_error_and_a_whole_one_is_not(tmp_path, name, codec, options, share):
    path = encode(tmp_path / name, codec, options=options)
    assert len(list(open_footage(path).frames())) == 60
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        list(open_footage(path).frames())


def test_images_are_read_in_natural_order_at_their_own_depth(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"f{number}.PNG"), np.full((8, 8), 1000 * number, np.uint16))
    (tmp_path / "._f1.png").write_text("left by macOS")
    (tmp_path / "notes.txt").write_text("not an image")
    frames = open_footage(tmp_path, fps=4).frames()
    assert [(frame.stamp, frame.image[0, 0]) for frame in frames] == [(0, 1000), (0.25, 2000), (0.5, 10000)]


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_truncated_image_is_named(tmp_path, suffix):
    data = cv2.imencode(suffix, np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8))[1]
    (tmp_path / f"a{suffix}").write_bytes(data.tobytes()[: len(data) // 2])
    with pytest.raises(InputError, match=f"a{suffix}: .*cut short"):
        list(open_footage(tmp_path).frames())


@pytest.mark.parametrize("name", ["a.avi", "a.ts"])
def test_damage_in_the_middle_is_an_error(tmp_path, name):
    data = bytearray(encode(tmp_path / name, "mpeg4").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        list(open_footage(tmp_path / name).frames())


def test_stamps_that_stand_still_are_recorded_at_the_frame_rate(tmp_path):
    with recording(tmp_path / "a.mp4", 10) as write:
        for _ in range(3):
            write(np.zeros((16, 16, 3), np.uint8), 0)
    assert [frame.stamp for frame in open_footage(tmp_path / "a.mp4").frames()] == pytest.approx([0, 0.1, 0.2])


def test_a_folder_gives_every_clip_below_it_but_no_previews(tmp_path):
    for name in ("cover.png", "x/a.MTS", "f/100.1.png", "f/100.05.png", "f/p.mp4", "b/r_0.db3", "b/r_1.db3", "b/c.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [str(clip.relative_to(tmp_path)) for clip in find_clips(tmp_path)] == [
        "b",
        "b/c.mp4",
        "f",
        "f/p.mp4",
        "x/a.MTS",
    ]
    assert [file.stem for file in open_footage(tmp_path / "f").files] == ["100.05", "100.1"]


def test_a_folder_gives_videos_of_any_ending_and_names_what_it_passes_over(tmp_path, caplog):
    video = encode(tmp_path / "a.mkv").read_bytes()
    names = ["a.mkv", "b.264", "c.3GP", "d.insv", "e.MOD", "no_ending"]
    for name in (*names, "a.LRV"):
        (tmp_path / name).write_bytes(video)
    for name in ("a.srt", "labels.txt", "thermal.seq", "LICENSE"):
        (tmp_path / name).write_text("something else")
    cv2.imwrite(str(tmp_path / "photo.ras"), np.zeros((16, 16), np.uint8))
    assert [clip.name for clip in find_clips(tmp_path)] == names
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ["photo.ras, thermal.seq"]


def pages(count=6, dtype=np.uint16):
    return [np.full((16, 24), 10 * page + 5, dtype) for page in range(count)]


def first_pixels(path, **options):
    return [(frame.stamp, int(frame.image.flat[0])) for frame in open_footage(path, **options).frames()]


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("a.tiff", "<u2", {"compression": "tiff_lzw"}),
        ("a.TIF", ">u2", {}),
        ("a.tif", "u1", {"big_tiff": True}),
        ("a.webp", "u1", {"lossless": True}),
        ("a.png", "u1", {"duration": 500}),
    ],
)
def test_every_page_of_an_image_file_is_a_frame(tmp_path, name, dtype, options):
    first, *rest = map(PIL.Image.fromarray, pages(dtype=dtype))
    for path in (tmp_path / name, tmp_path / f"b{name}"):
        first.save(path, save_all=True, append_images=rest, **options)
    assert find_clips(tmp_path) == [tmp_path / name, tmp_path / f"b{name}"]
    assert first_pixels(tmp_path / name, fps=2) == [(page / 2, 10 * page + 5) for page in range(6)]


def test_a_photographs_preview_is_no_frame(tmp_path):
    for number, page in enumerate(pages(3)):
        cv2.imwritemulti(str(tmp_path / f"{number}.tif"), [page, page[:8, :8]])
    assert (find_clips(tmp_path), first_pixels(tmp_path, fps=1)) == ([tmp_path], [(0, 5), (1, 15), (2, 25)])


@pytest.mark.parametrize("share", np.linspace(0.25, 0.95, 8))
def test_a_stack_that_is_cut_short_gives_its_whole_pages_and_says_so(tmp_path, share):
    cv2.imwritemulti(str(path := tmp_path / "a.tif"), pages())
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    seen = []
    with pytest.raises(InputError, match="cut short"):
        seen.extend(int(frame.image[0, 0]) for frame in open_footage(path).frames())
    assert (seen, len(seen) >= int(6 * share) - 1) == ([5, 15, 25, 35, 45, 55][: len(seen)], True)


@pytest.mark.parametrize(
    ("numbers", "stamps"),
    [
        ([1, 2, 3, 7, 8], [0, 1, 2, 6, 7]),
        ([0, 5, 10, 30, 35], [0, 1, 2, 6, 7]),
        ([120057, 120058, 120059, 120100, 120101], [0, 1, 2, 3, 4]),
        ([1700000000000 + 33 * step for step in (0, 1, 2, 3, 4)], [0, 1, 2, 3, 4]),
        ([3, 10, 11, 48, 90], [0, 1, 2, 3, 4]),
    ],
    ids=["counted", "every fifth", "time of day", "milliseconds", "picked"],
)
def test_images_that_are_missing_leave_their_time_and_are_told(tmp_path, caplog, numbers, stamps):
    for number, page in zip(numbers, pages(5), strict=True):
        cv2.imwrite(str(tmp_path / f"cam2_{number:06}.png"), page)
    assert [stamp for stamp, _ in first_pixels(tmp_path, fps=1)] == stamps
    assert ("3 frames are missing, in 2.00-6.00 s" in caplog.text) == (stamps[-1] == 7) == bool(caplog.text)
