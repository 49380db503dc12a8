"""The `detector` node: images in; detections, tracks and status out."""

from __future__ import annotations

import dataclasses
import time
import traceback
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from vision_msgs.msg import Detection2DArray

from glyomo_core import Config, ConfigError, Detector, InputError
from glyomo_core.clock import JITTER_S
from glyomo_core.config import PRESETS
from glyomo_core.grey import check_frame
from glyomo_core.io.connection import Capture
from glyomo_core.io.encodings import decode_image
from glyomo_core.io.freeze import Freeze
from glyomo_core.pointing.guide import Guide
from glyomo_core.settings import Setting
from glyomo_ros.conversions import NS_PER_S, detections_message, nanoseconds, tracks_message, window_message
from glyomo_ros.diagnostics import Diagnostics, Report, problem
from glyomo_ros.health import Health
from glyomo_ros.identities import Identities
from glyomo_ros.image_input import ImageInput, ImageMessage
from glyomo_ros.lifecycle import LOG_REPEAT_S, ManagedNode
from glyomo_ros.loading import Loader
from glyomo_ros.msg import DetectorStatus, TrackArray
from glyomo_ros.process import run
from glyomo_ros.receipts import Receipts
from glyomo_ros.rig_input import RIG_SETTINGS, RigInput, listen_to_cues
from glyomo_ros.worker import NewestWorker

PRESET = Setting("preset", "default", "Where the other settings start from. Read at start-up.", choices=tuple(PRESETS))
JOINT_MOTION = Setting(
    "joint_motion", True, "Take the camera's motion from joint_states where known. Turn it off on a base that turns."
)
FROZEN = next(setting for setting in Capture.settings() if setting.name == "frozen_s")
GUIDANCE = (JOINT_MOTION, FROZEN, *RIG_SETTINGS)
SETTINGS = (PRESET, *GUIDANCE, *Config.settings())
OUTPUT_DEPTH = 10


class DetectorNode(ManagedNode):
    def __init__(self) -> None:
        self._loader: Loader | None = None
        super().__init__("detector", [PRESET, *GUIDANCE], fixed_while_active=GUIDANCE)
        preset = Config.preset(self.setting(PRESET.name))
        self.declare_settings(dataclasses.replace(s, default=getattr(preset, s.name)) for s in Config.settings())
        logged = ("silence", "jump", "lost", "slow", "stuck", "building", "reloading", "unloaded")
        Diagnostics(self, self._report, logged, overriding=lambda: self._loader.verdict if self._loader else None)

    def configure(self, undo: ExitStack) -> None:
        self._loader = Loader(Config(**{s.name: self.setting(s.name) for s in Config.settings()}))
        undo.callback(setattr, self, "_loader", None)
        undo.callback(self._loader.close)
        self._detections = self.output(undo, Detection2DArray, "~/detections", OUTPUT_DEPTH)
        self._tracks = self.output(undo, TrackArray, "~/tracks", OUTPUT_DEPTH)
        self._status = self.output(undo, DetectorStatus, "~/status", OUTPUT_DEPTH)

    def activate(self, undo: ExitStack) -> None:
        loader = self._loader
        assert loader is not None
        if loader.detector:
            loader.detector.reset()
        self._health = Health(self.now_s())
        self._origin_ns: int | None = None
        self._stamp_ns, self._freeze = 0, Freeze(self.setting(FROZEN.name))
        self._identities = Identities()
        self._receipts = Receipts(self._detections, self._tracks, self._status)
        self._rig = RigInput(self, undo)
        self._guide, self._unguided = Guide(self._rig.rig, self.setting(JOINT_MOTION.name)), "no image yet"
        listen_to_cues(self, undo, "~/cue", lambda cue: setattr(self._guide, "cue", cue))
        self._worker = NewestWorker[ImageMessage](lambda message: self._process_or_skip(loader, message))
        undo.callback(self._worker.close)
        self._input = ImageInput(self, undo, self._on_image, self._on_lost)

    def apply_settings(self, changes: Mapping[str, Any]) -> None:
        if PRESET.name in changes and changes[PRESET.name] != self.setting(PRESET.name):
            raise ConfigError("preset can only be chosen at start-up")
        own = {s.name: changes[s.name] for s in Config.settings() if s.name in changes}
        if own and self._loader is not None:
            self._loader.reconfigure(own)

    def _on_image(self, message: ImageMessage) -> None:
        if self._worker.offer(message):
            self._health.counts.skipped += 1

    def _on_lost(self, count: int) -> None:
        self._health.counts.lost += count

    def _process_or_skip(self, loader: Loader, message: ImageMessage) -> None:
        if not (detector := loader.detector):
            return
        try:
            self._process(detector, loader, message)
        except InputError as error:
            self._count_bad(str(error))
            self.get_logger().warning(f"skipped a bad frame: {error}", throttle_duration_sec=LOG_REPEAT_S)
        except Exception as error:  # An unattended node must outlive it.
            self._count_bad(f"the detector failed: {error!r}")
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=LOG_REPEAT_S)
            if loader.note_failure(self._health.last_fault):
                self._identities.restart()

    def _count_bad(self, fault: str) -> None:
        self._health.last_fault = fault
        self._health.counts.bad += 1

    def _process(self, detector: Detector, loader: Loader, message: ImageMessage) -> None:
        header, stamp_ns = message.header, nanoseconds(message.header.stamp)
        started = time.perf_counter()
        frame = decode_image(message)
        decoded = time.perf_counter()
        # As floats, seconds since 1970 are off by up to 0.1 us, enough to round a time step unlike a replay from 0.
        if self._origin_ns is None:
            self._origin_ns = stamp_ns
        check_frame(frame)  # first, or the guide would count a frame that the detector refuses
        self._freeze.see(frame, self.now_s())
        if self._freeze.fault:  # a result would hold a sighting open, and keep a gimbal turning
            raise InputError(f"{self._freeze.fault}; for a still or a simulation, set frozen_s to 0")
        self._health.counts.jumps += self._stamp_ns - stamp_ns > JITTER_S * NS_PER_S
        self._stamp_ns = stamp_ns
        with self._rig.lock:
            if self._guide.is_stale(frame, stamp_ns / NS_PER_S):
                stale = "skipped a frame that has not changed although the camera has turned"
                self.get_logger().warning(stale, throttle_duration_sec=LOG_REPEAT_S)
                return
            hints = self._guide.hints(stamp_ns / NS_PER_S, frame.shape[1], frame.shape[0], self.now_s())
        self._unguided = hints.problem
        with loader.lock:
            result = detector.update(frame, (stamp_ns - self._origin_ns) / NS_PER_S, hints.camera_motion, hints.cues)
            backend = detector.backend_name
        detected = time.perf_counter()
        loader.note_success()
        result = self._identities.continued(result)

        self._receipts.check()
        self._detections.publish(detections_message(result, header))
        latency_s = self.now_s() - stamp_ns / NS_PER_S
        self._tracks.publish(tracks_message(result, header, width=frame.shape[1], height=frame.shape[0]))
        self._health.counts.processed += 1
        self._health.counts.tracks_dropped += result.dropped
        self._status.publish(
            DetectorStatus(
                header=header,
                mode=result.mode,
                windows=[window_message(window) for window in result.windows],
                backend=backend,
                decode_s=decoded - started,
                detect_s=detected - decoded,
                latency_s=latency_s,
                **self._health.counts.frames,
            )
        )

    def _report(self) -> Report:
        assert self._loader is not None
        detector = self._loader.detector
        connection, counts, cue = self._input.connection, self._health.counts, self._guide.cue
        verdict = self._health.report(self.now_s(), connection.topic if connection else "", self._input.problem)
        if not verdict.cause and (stalled := self._receipts.stalled):
            stall = f"a subscriber of {', '.join(stalled)} has stalled or is on a slow link"
            verdict = problem(f"{stall}; it misses messages, and the others do not wait for it", fatal=False)
        if not verdict.cause and self._unguided and cue and cue.holds(self.now_s()):
            verdict = problem(f"cannot follow a cue: {self._unguided}", fatal=False)
        if not verdict.cause and self._freeze.doubt:
            verdict = problem(f"detecting, but {self._freeze.doubt}", fatal=False)
        return verdict, {
            "input": connection or "none",
            "backend": detector.backend_name if detector else "none",
            "reloads": self._loader.reloads,
            **counts.frames,
            "tracks_dropped": counts.tracks_dropped,
            "stamp_jumps": counts.jumps,
            "orientation": self._unguided or "known",
        }


def main() -> int:
    return run(DetectorNode)
