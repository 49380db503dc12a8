from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from glyomo_core.grey import GreyConverter
from glyomo_core.io.encodings import decode_image
from glyomo_core.io.footage import open_footage


def scene(width=256, height=192):
    """Grey, with a sky that pales towards the ground and a bright spot in it."""
    image = np.linspace(40, 200, height)[:, None] + np.random.default_rng(0).normal(0, 3, (height, width))
    image[50:54, 100:104] += 40
    return image.astype(np.uint8)


def counts():
    return 7500 + 3 * scene().astype(np.uint16)


def contrast(grey):
    return grey[50:54, 100:104].mean() - grey[50:54, 110:130].mean()


def sun(frame):
    y, x = np.indices(frame.shape)
    return np.minimum(65535, frame + 2e5 * np.exp(-((x - 200) ** 2 + (y - 40) ** 2) / 100)).astype(np.uint16)


def patch(side, level):
    return lambda frame: cv2.rectangle(frame, (190, 10, side, side), level, -1)


def telemetry(frame):
    frame[:2] = np.random.default_rng(0).integers(65536, size=(2, frame.shape[1]))
    return frame


@pytest.mark.parametrize(
    "spoil",
    [
        *(patch(8, 65535), patch(60, 65535), patch(40, 0), patch(25, 16383), patch(20, 9500), sun, telemetry),
        lambda frame: cv2.rectangle(sun(frame), (0, 150, 40, 40), 0, -1),
    ],
    ids=["spark", "fire", "dead block", "14 bits", "exhaust", "sun", "telemetry", "both ends"],
)
def test_a_small_region_of_extremes_leaves_the_rest_its_contrast(spoil):
    clean = contrast(GreyConverter().convert(counts()))
    assert clean > 40
    assert contrast(GreyConverter().convert(spoil(counts()))) == pytest.approx(clean, rel=0.1)


def test_a_sun_that_comes_into_view_changes_nothing_else():
    converter = GreyConverter()
    before, after = (converter.convert(frame, 1 / 30)[:, :150].astype(int) for frame in (counts(), sun(counts())))
    assert np.abs(after - before).max() <= 1


def test_a_strip_of_warm_ground_keeps_its_detail():
    frame = counts()
    frame[-12:] += 700
    frame[-8:-4, 100:104] += 120
    grey = GreyConverter().convert(frame)
    assert grey[-8:-4, 100:104].mean() - grey[-8:-4, 110:130].mean() > 15


def test_a_region_at_the_edge_of_being_clipped_does_not_flicker():
    for side in range(20, 64, 2):
        converter = GreyConverter()
        seen = [contrast(converter.convert(patch(side + 2 * (i % 2), 9500)(counts()), 1 / 30)) for i in range(4)]
        assert np.ptp(seen) < 1


def stacked(picture, kelvin=280, between=0, after=0):
    """Two bytes a pixel: YUYV, and then temperatures in 1/64 K."""
    noise = np.random.default_rng(0).integers(65536, size=(16, picture.shape[1]))
    halves = 0x8000 + picture.astype(int), noise[:between], 64 * kelvin + 9 * picture.astype(int), noise[:after]
    return np.vstack(halves).astype("<u2")


def message(stack, encoding):
    height, width = stack.shape
    return SimpleNamespace(height=height, width=width, encoding=encoding, is_bigendian=0, step=2 * width, data=stack)


@pytest.mark.parametrize("encoding", ["yuyv", "mono16"])
@pytest.mark.parametrize(
    ("size", "layout"),
    [((256, 192), {}), ((256, 192), {"between": 4, "after": 4}), ((384, 288), {"kelvin": 235}), ((640, 512), {})],
)
def test_the_temperatures_below_a_picture_are_cut_off(size, layout, encoding):
    picture = scene(*size)
    image = decode_image(message(stacked(picture, **layout), encoding))
    assert image.shape[:2] == picture.shape
    assert np.corrcoef(GreyConverter().convert(image).ravel(), picture.ravel())[0, 1] > 0.999


@pytest.mark.parametrize(("codec", "layout"), [("rawvideo", "yuyv422"), ("libx264", "yuv420p")])
def test_and_from_a_recording(tmp_path, codec, layout):
    with av.open(str(tmp_path / "a.avi"), "w") as container:
        stream = container.add_stream(codec, 25, width=256, height=384, pix_fmt=layout)
        frame = av.VideoFrame.from_ndarray(stacked(scene()).view(np.uint8).reshape(384, 256, 2), "yuyv422")
        container.mux(stream.encode(frame) + stream.encode())
    assert [frame.image.shape for frame in open_footage(tmp_path / "a.avi").frames()] == [(192, 256, 3)]


@pytest.mark.parametrize("roll", [0, 192], ids=["below", "above"])
def test_the_detector_sees_no_temperatures_in_a_callers_own_frame(roll):
    stack = np.roll(stacked(scene()), roll, 0)
    for frame in (stack, cv2.cvtColor(stack.view(np.uint8).reshape(384, 256, 2), cv2.COLOR_YUV2BGR_YUY2)):
        grey = np.roll(GreyConverter().convert(frame), roll, 0)
        assert (contrast(grey) > 30, np.ptp(grey[192:])) == (True, 0)


@pytest.mark.parametrize(("lawn", "horizon"), [((40, 130, 80), 192), ((60, 140, 60), 170), ((60, 140, 60), 220)])
def test_a_grey_sky_over_a_lawn_is_one_picture(lawn, horizon):
    frame = cv2.cvtColor(scene(256, 384), cv2.COLOR_GRAY2BGR)
    frame[horizon:] = lawn
    assert np.array_equal(GreyConverter().convert(frame), cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
