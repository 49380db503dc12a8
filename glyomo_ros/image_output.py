"""Pixels as an image message."""

from __future__ import annotations

import array

from sensor_msgs.msg import Image as ImageMessage

from glyomo_core.geometry import Image


def image_message(image: Image) -> ImageMessage:
    """Of uint8 BGR, or of uint8 or uint16 grey. The caller fills in the header."""
    height, width = image.shape[:2]
    encoding = "bgr8" if image.ndim == 3 else f"mono{8 * image.itemsize}"
    # rclpy takes an array.array as it is, and looks at every byte of anything else.
    data = array.array("B", image.tobytes())
    return ImageMessage(height=height, width=width, encoding=encoding, step=len(data) // height, data=data)
