"""The camera follows a synthetic drone. `pytest -s` prints the figures of docs/gimbal.md."""

import dataclasses
import math

import numpy as np
import pytest

from glyomo_core import Config, Detector
from glyomo_core.pointing.cue import Cue
from glyomo_core.pointing.directions import Bearing
from glyomo_core.pointing.drive import Drive
from glyomo_core.pointing.mount import Mount
from glyomo_core.synthetic import airframes
from glyomo_core.synthetic.pan_tilt import Hardware, weaving_drone
from glyomo_core.synthetic.sky import Flyer

SETTLE_S = 2
IP_CAMERA = Hardware(image_latency_s=0.3, joint_hz=5)


@pytest.fixture
def detector():
    return Detector(Config(threads=1))


def flying(path_deg, **changes):
    return dataclasses.replace(weaving_drone(), path_deg=path_deg, **changes)


def crossing(start_deg=-3.0, **changes):
    return flying(lambda t: (start_deg + 5 * t / math.cos(math.radians(20)), 20), **changes)


def test_a_weaving_drone_is_held_for_a_minute_with_half_the_error_of_proportional_control(loop, detector):
    drone, seconds = weaving_drone(), SETTLE_S + 60
    flown = loop.fly([drone], seconds, detector)
    plain = {gain: loop.fly_proportionally(drone, seconds, gain).rms_deg(drone, SETTLE_S) for gain in (8, 11, 12, 13)}
    best = min(plain, key=plain.get)
    rms, worst = flown.rms_deg(drone, SETTLE_S), flown.errors_deg(drone, SETTLE_S).max()
    print(f"\nweave: {rms:.2f} deg RMS, {worst:.2f} at worst; proportional {plain[best]:.2f} at a gain of {best}/s")
    assert min(plain) < best < max(plain)
    assert flown.errors_deg(drone, 0)[0] == pytest.approx(5, abs=0.01)
    assert rms <= min(1, plain[best] / 2)


def test_a_detector_of_three_frames_a_second_keeps_the_gimbal_turning_until_it_stops(loop):
    drone = crossing()
    flown = loop.fly([drone], 8, hardware=Hardware(image_hz=3), images_until_s=7)
    states = {target.stamp: target.state for target in flown.targets}
    assert "lost" not in [state for stamp, state in states.items() if 1 < stamp < 7]
    assert {state for stamp, state in states.items() if stamp > 7.5} == {"lost"}
    assert flown.errors_deg(drone, 3)[:12].max() < 0.3


def test_a_frozen_picture_stops_the_gimbal_which_then_finds_the_drone_again(loop, detector):
    drone = crossing()
    flown = loop.fly([drone], 6, detector, frozen=lambda now: 3 < now < 4)
    pans_deg = {stamp: math.degrees(flown.angles[round(stamp / loop.tick_s)][0]) for stamp in (3, 3.6, 4)}
    assert abs(pans_deg[4] - pans_deg[3]) < 2
    assert pans_deg[4] == pytest.approx(pans_deg[3.6], abs=0.02)
    assert flown.errors_deg(drone, 5.5).max() < 0.5


def test_a_slow_ip_camera_follows_a_crossing_drone_without_oscillation(loop, detector):
    drone = crossing()
    flown = loop.fly([drone], 8, detector, IP_CAMERA)
    errors = flown.errors_deg(drone, 3)
    rates = np.degrees(np.diff(flown.angles, axis=0))[round(3 / loop.tick_s) :, 0] / loop.tick_s
    print(f"\nIP camera: {flown.rms_deg(drone, 3):.2f} deg RMS, {errors.max():.2f} at worst", end="; ")
    print(f"pan rate {rates.min():.1f} to {rates.max():.1f} deg/s")
    assert flown.errors_deg(drone, 0).max() < 5.6  # half the image's height
    assert errors.max() < 0.5
    assert rates.min() > 0  # it never turns back


def test_the_lock_survives_a_bird_and_an_occlusion(loop, detector):
    drone = crossing(hidden_s=(4.5, 5.5))
    azimuth, elevation = drone.path_deg(3)
    wings = airframes.bird(np.random.default_rng(1))
    bird = Flyer("bird", wings, lambda t: (azimuth - 2 * (t - 3), elevation + 0.5 * (t - 3)), span_px=14)
    flown = loop.fly([drone, bird], 6.5, detector)
    states = {round(target.stamp, 2): target.state for target in flown.targets}
    print(f"\nbird and occlusion: {flown.errors_deg(drone, SETTLE_S).max():.2f} deg at worst")
    assert (states[5.4], states[6.5]) == ("predicted", "measured")
    assert flown.most_tracks >= 2
    assert len(flown.locks(SETTLE_S)) == 1
    assert flown.errors_deg(drone, SETTLE_S).max() < 1


def test_joints_carry_a_track_through_a_fast_pan_over_blank_sky(loop):
    """The pan has nothing to do with the drone."""
    hardware = Hardware(image_width_px=960, image_height_px=540, lens_fov_deg=10)
    drone = flying(lambda t: (-4 + 0.5 * t, 20))

    def measured(joint_motion):
        frames = loop.pan(drone, Detector(Config(threads=1)), hardware, joint_motion)
        return [[t.id for t in tracks if t.state == "tracked"] for tracks in frames[-20:]]

    assert measured(True).count([1]) >= 18
    assert measured(False).count([1]) < 15


@pytest.mark.parametrize("command", ["position", "rate"])
def test_a_stop_follows_the_last_image_within_0_3_s(loop, command):
    flown = loop.fly([crossing()], 2.6, hardware=Hardware(command=command), images_until_s=2)
    last = flown.commands[-1]
    stopped_s = loop.tick_s * (1 + max(i for i, each in enumerate(flown.commands) if each != last)) - 2
    print(f"\n{command}: stop commanded {stopped_s:.2f} s after the last image")
    assert 0 < stopped_s <= 0.3
    assert last == ((0, 0) if command == "rate" else pytest.approx(flown.angles[-1], abs=1e-3))


@pytest.mark.parametrize("command", ["position", "rate"])
def test_an_awkward_mount_follows_through_the_half_turn(loop, command):
    mount = Mount(pan_sign=-1, tilt_sign=-1, tilt_offset_deg=7, camera_yaw_deg=4, camera_roll_deg=170)
    drone, drive = crossing(172), Drive(command=command, pan_endless=True)
    flown = loop.fly([drone], 3, None, Hardware(command=command), mount, drive, start_azimuth_deg=175)
    assert flown.errors_deg(drone, 1.2).max() < 0.3


@pytest.mark.parametrize("late_s", [-0.05, 0.05])
def test_stamps_that_are_50_ms_off_do_not_shake_it(loop, late_s):
    drone = flying(lambda t: (4, 22))
    assert loop.fly([drone], 3, stamp_late_s=late_s).errors_deg(drone, SETTLE_S).max() < 0.1


def test_images_that_are_stamped_on_arrival_need_their_delay(loop):
    drone = crossing()
    flown = loop.fly([drone], 4, hardware=IP_CAMERA, stamp_late_s=0.3, image_delay_s=0.3)
    assert flown.errors_deg(drone, 3).max() < 0.5


def test_a_cue_turns_the_camera_to_a_drone_that_is_out_of_view(loop):
    drone = flying(lambda t: (60, 35))
    flown = loop.fly([drone], 3, cue=Cue(Bearing(math.radians(62), math.radians(33)), given=0))
    assert flown.errors_deg(drone, 2.5).max() < 0.2
