"""Writes ROS 2 bags: of a camera's frames, or of the detector's results."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from glyomo_core.errors import OutputError
from glyomo_core.geometry import Box
from glyomo_core.io.bags.types import COMPRESSED_IMAGE, DETECTIONS, NS_PER_S, RAW_IMAGE, STATUS, ros2_types
from glyomo_core.io.files import partial_path, writing
from glyomo_core.io.frame import Frame
from glyomo_core.results import Detection, Result

_MARK = "glyomo_results"
_VERSION: Final = 8  # of rosbag2's metadata: the oldest that rosbags writes


def is_results_bag(path: Path) -> bool:
    """Whether the folder holds a bag of results and nothing else."""
    metadata = path / "metadata.yaml"
    return metadata.is_file() and _MARK.encode() in metadata.read_bytes() and len(list(path.iterdir())) == 2


@contextmanager
def camera_bag(path: Path, topic: str, storage: str, codec: str) -> Iterator[Callable[[Frame], None]]:
    """Yields a function that takes a frame. `codec` is raw, jpeg or png."""
    with _bag(path, storage) as writer:
        kind = RAW_IMAGE if codec == "raw" else COMPRESSED_IMAGE
        publish = _publisher(writer, topic if codec == "raw" else f"{topic}/compressed", kind)

        def write(frame: Frame) -> None:
            image = frame.image
            if codec == "raw":
                encoding = "bgr8" if image.ndim == 3 else f"mono{8 * image.itemsize}"
                fields = (*image.shape[:2], encoding, 0, image[0].nbytes, image.reshape(-1).view(np.uint8))
                publish(frame, *fields)
            else:
                name = "png" if image.itemsize > 1 else codec  # JPEG cannot hold 16 bits
                publish(frame, name, cv2.imencode(f".{name}", image)[1].reshape(-1))

        yield write


@contextmanager
def results_bag(path: Path, backend: str) -> Iterator[Callable[[Frame, Result, float, float], None]]:
    """Yields a function that takes a frame, its result, its detect_s and its latency_s. The topics are the node's."""
    with _bag(path, "mcap") as writer:
        writer.set_custom_data(_MARK, "1")
        publish_detections = _publisher(writer, "/detector/detections", DETECTIONS)
        publish_status = _publisher(writer, "/detector/status", STATUS)
        processed = 0

        def write(frame: Frame, result: Result, detect_s: float, latency_s: float) -> None:
            nonlocal processed
            processed += 1
            publish_detections(frame, [_detection(frame, detection) for detection in result.detections])
            windows = [_new("glyomo_ros/msg/Window", w.mode, _box(w.box), w.scale) for w in result.windows]
            skipped = frame.index + 1 - processed
            timings = frame.decode_s, detect_s, latency_s
            publish_status(frame, result.mode, windows, backend, *timings, processed, skipped, 0, 0)

        yield write


@contextmanager
def _bag(path: Path, storage: str) -> Iterator[Writer]:
    shutil.rmtree(partial_path(path), ignore_errors=True)
    with writing(path) as partial:
        # The writer names its file after the folder, so the folder starts under its final name.
        try:
            with Writer(partial / path.name, version=_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
                yield writer
        except sqlite3.OperationalError as error:
            raise OutputError(f"{path}: cannot be written: {error}") from error
        for file in (partial / path.name).iterdir():
            file.rename(partial / file.name)
        (partial / path.name).rmdir()
        if is_results_bag(path):
            shutil.rmtree(path)


def _publisher(writer: Writer, topic: str, kind: str) -> Callable[..., None]:
    """A function that takes a frame, for the header, and the message's other fields in their order."""
    connection = writer.add_connection(topic, kind, typestore=ros2_types())

    def publish(frame: Frame, *fields: Any) -> None:
        data = ros2_types().serialize_cdr(_new(kind, _header(frame), *fields), kind)
        writer.write(connection, frame.origin.logged_ns, data)

    return publish


def _new(kind: str, *fields: Any) -> Any:
    return ros2_types().types[kind](*fields)


def _header(frame: Frame) -> Any:
    origin = frame.origin
    time = _new("builtin_interfaces/msg/Time", *divmod(origin.stamp_ns, NS_PER_S))
    return _new("std_msgs/msg/Header", time, origin.frame_id)


def _box(box: Box) -> Any:
    centre = _new("vision_msgs/msg/Pose2D", _new("vision_msgs/msg/Point2D", *box.centre), 0.0)
    return _new("vision_msgs/msg/BoundingBox2D", centre, box.w, box.h)


def _detection(frame: Frame, detection: Detection) -> Any:
    place, turn = _new("geometry_msgs/msg/Point", 0, 0, 0), _new("geometry_msgs/msg/Quaternion", 0, 0, 0, 1)
    pose = _new("geometry_msgs/msg/PoseWithCovariance", _new("geometry_msgs/msg/Pose", place, turn), np.zeros(36))
    hypothesis = _new("vision_msgs/msg/ObjectHypothesis", detection.label, detection.score)
    results = [_new("vision_msgs/msg/ObjectHypothesisWithPose", hypothesis, pose)]
    return _new("vision_msgs/msg/Detection2D", _header(frame), results, _box(detection.box), str(detection.track_id))
