"""Our decoder and cv_bridge agree on the encodings that both know."""

import numpy as np
import pytest
from bench import png, raw

from glyomo_core.io.encodings import decode_image
from glyomo_ros.image_output import image_message

pytestmark = pytest.mark.cv_bridge

NOISE = np.random.default_rng(0).integers(0, 256, (24, 32, 4), np.uint8)
CHANNELS = {"bgr8": 3, "rgb8": 3, "bgra8": 4, "rgba8": 4, "bayer_rggb8": 1, "bayer_bggr8": 1, "bayer_gbrg8": 1}


@pytest.fixture
def bridge():
    from cv_bridge import CvBridge

    return CvBridge()


@pytest.mark.parametrize("encoding", CHANNELS)
def test_colour(bridge, encoding):
    message = raw(NOISE[..., : CHANNELS[encoding]], 0, encoding)
    np.testing.assert_array_equal(decode_image(message), bridge.imgmsg_to_cv2(message, "bgr8"))


def test_compressed(bridge):
    message = png(NOISE[..., :3], 0)
    np.testing.assert_array_equal(decode_image(message), bridge.compressed_imgmsg_to_cv2(message))


@pytest.mark.parametrize("pixels", [NOISE[..., :3], NOISE[..., 0], NOISE[..., 0] * np.uint16(257)])
def test_what_we_publish_comes_back(bridge, pixels):
    np.testing.assert_array_equal(bridge.imgmsg_to_cv2(image_message(pixels)), pixels)
    np.testing.assert_array_equal(decode_image(image_message(pixels)), pixels)
