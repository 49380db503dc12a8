"""The closed loop, on simulated time: a synthetic sky, a simulated gimbal, and the product's own pointing."""

import dataclasses
import itertools
import math
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pytest

from glyomo_core import Box, Track
from glyomo_core.pointing.choice import Pursuit
from glyomo_core.pointing.controller import Controller
from glyomo_core.pointing.drive import Drive
from glyomo_core.pointing.guide import Guide
from glyomo_core.pointing.mount import Mount
from glyomo_core.pointing.optics import Optics
from glyomo_core.pointing.pointer import Pointer
from glyomo_core.pointing.rig import Rig
from glyomo_core.synthetic.pan_tilt import Hardware, PanTilt
from glyomo_core.synthetic.sky import Sky

TICK_S = 0.02
COVARIANCE = tuple(map(tuple, np.diag([0.5, 0.5, 0, 0, 1, 1, 1, 1]).tolist()))


def make_track(id, centre, stamp, label="drone", first_seen=0.0, size=6.0, score=0.8, state="tracked"):
    box = Box.around(centre, size, size)
    return Track(id, box, (0.0, 0.0), COVARIANCE, {}, label, score, state, "appearance", first_seen, stamp)


class IdealDetector:
    """The truth with half a pixel of noise. Whatever comes back into sight gets a new id."""

    def __init__(self, sky):
        self._sky, self._rng, self._ids, self._born = sky, np.random.default_rng(0), itertools.count(1), {}

    def tracks(self, exposure, stamp):
        seen = dict(self._sky.visible(exposure.stamp, exposure.to_base))
        self._born = {flyer: self._born.get(flyer) or (next(self._ids), stamp) for flyer in seen}
        return [
            make_track(id, self._rng.normal(seen[flyer], 0.5), stamp, flyer.name, first_seen, flyer.span_px)
            for flyer, (id, first_seen) in self._born.items()
        ]


@dataclass
class Flown:
    exposures: list = field(default_factory=list)
    most_tracks: int = 0
    targets: list = field(default_factory=list)
    commands: list = field(default_factory=list)
    """One a tick, as are the targets and the true angles."""
    angles: list = field(default_factory=list)

    def errors_deg(self, flyer, after_s):
        return np.degrees([exposure.error_rad(flyer) for exposure in self.exposures if exposure.stamp >= after_s])

    def rms_deg(self, flyer, after_s):
        return math.sqrt(np.mean(self.errors_deg(flyer, after_s) ** 2))

    def locks(self, after_s):
        return {target.lock_id for target in self.targets if target.stamp >= after_s}


def fly(
    flyers,
    seconds,
    detector=None,
    hardware=None,
    mount=None,
    drive=None,
    pursuit=None,
    clouds=14.0,
    start_azimuth_deg=0.0,
    stamp_late_s=0.0,
    image_delay_s=0.0,
    images_until_s=math.inf,
    cue=None,
    frozen=lambda now: False,
):
    """Without a detector, the ideal one stands in."""
    hardware, mount = hardware or Hardware(), mount or Mount()
    sky, gimbal = Sky(flyers, hardware.lens, clouds), PanTilt(hardware, mount, start_azimuth_deg)
    rig = Rig(mount, Optics(fov_deg=hardware.lens_fov_deg, image_delay_s=image_delay_s))
    guide, pointer, ideal = Guide(rig), Pointer(rig, pursuit or Pursuit()), IdealDetector(sky)
    controller, flown = Controller(mount, drive or Drive(command=hardware.command)), Flown()
    guide.cue = pointer.cue = controller.cue = cue
    controller.enable()
    size, image = (hardware.image_width_px, hardware.image_height_px), None
    for tick in range(round(seconds / TICK_S) + 1):
        now = tick * TICK_S
        reports, exposures = gimbal.run_until(now)
        for report in reports:
            for listener in (rig, controller):
                listener.add_joints(report.stamp, ["pan", "tilt"], report.angles_rad)
        for exposure in exposures if now <= images_until_s else ():
            stamp = exposure.stamp + stamp_late_s
            if detector:
                image = image if frozen(now) else sky.render(exposure.stamp, exposure.to_base)
                if guide.is_stale(image, stamp):
                    continue
                hints = guide.hints(stamp, *size, now)
                tracks = detector.update(image, stamp, hints.camera_motion, hints.cues).tracks
            else:
                tracks = ideal.tracks(exposure, stamp)
            pointer.see(tracks, stamp, *size, now)
            flown.most_tracks = max(flown.most_tracks, len(tracks))
        controller.target = pointer.target(now)
        if command := controller.step(now):
            gimbal.command(command)
        flown.exposures += exposures
        flown.targets.append(controller.target)
        flown.commands.append(command)
        flown.angles.append(gimbal.angles_rad)
    return flown


def fly_proportionally(flyer, seconds, gain_per_s):
    """The baseline: rates in proportion to the pixel offset.

    It has every advantage: the exact pixel, even outside the image, used on arrival, and no limits.
    """
    hardware, flown = Hardware(command="rate"), Flown()
    gimbal, lens = PanTilt(hardware, Mount()), hardware.lens
    for frame in range(round(seconds * hardware.image_hz)):
        (exposure,) = gimbal.run_until(frame / hardware.image_hz + hardware.image_latency_s)[1]
        flown.exposures.append(exposure)
        if pixel := lens.pixel(flyer.direction(exposure.stamp) @ exposure.to_base):
            gimbal.command(gain_per_s * np.subtract((lens.width / 2, lens.height / 2), pixel) / lens.focal_px)
    return flown


def pan(flyer, detector, hardware, joint_motion):
    """Each frame's tracks, as the camera rests for a second and then jerks to and fro at 40 degrees a second."""
    hardware = dataclasses.replace(hardware, command="rate")
    sky, gimbal = Sky([flyer], hardware.lens, clouds=0), PanTilt(hardware, Mount())
    rig, frames = Rig(optics=Optics(fov_deg=hardware.lens_fov_deg)), []
    guide = Guide(rig, joint_motion)
    for frame in range(48):
        now = frame / hardware.image_hz + hardware.image_latency_s
        reports, (exposure,) = gimbal.run_until(now)
        for report in reports:
            rig.add_joints(report.stamp, ["pan", "tilt"], report.angles_rad)
        motion = guide.hints(exposure.stamp, sky.lens.width, sky.lens.height, now).camera_motion
        frames.append(detector.update(sky.render(exposure.stamp, exposure.to_base), exposure.stamp, motion).tracks)
        gimbal.command([0 if frame < 28 else math.radians(40 if (frame - 28) // 5 % 2 else -40), 0])
    return frames


@pytest.fixture(scope="session")
def loop():
    return SimpleNamespace(fly=fly, pan=pan, fly_proportionally=fly_proportionally, tick_s=TICK_S)


@pytest.fixture(scope="session")
def track():
    return make_track


@pytest.fixture(scope="session")
def camera_info():
    """Makes an object with the fields of sensor_msgs/CameraInfo."""

    def make(focal=1000.0, model="plumb_bob", d=(0.0,) * 5, **changes):
        fields = {
            "width": 1920,
            "height": 1080,
            "distortion_model": model,
            "d": list(d),
            "k": [focal, 0, 959.5, 0, focal, 539.5, 0, 0, 1],
            "r": np.eye(3).ravel(),
            "p": [0.0] * 12,
            "binning_x": 0,
            "binning_y": 0,
            "roi": SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0, do_rectify=False),
        }
        return SimpleNamespace(**fields | changes)

    return make
