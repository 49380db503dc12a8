import math

import numpy as np
import pytest

from glyomo_core import ConfigError, InputError
from glyomo_core.geometry import project
from glyomo_core.pointing.choice import Pursuit
from glyomo_core.pointing.cue import LIFE_S, Cue
from glyomo_core.pointing.directions import Bearing, direction
from glyomo_core.pointing.drive import Drive
from glyomo_core.pointing.guide import Guide
from glyomo_core.pointing.mount import Mount
from glyomo_core.pointing.optics import Optics
from glyomo_core.pointing.pointer import Pointer
from glyomo_core.pointing.rig import Rig

SIZE, CENTRE = (1920, 1080), (960, 540)
STEP_S = 0.1


def fixed_rig():
    return Rig(Mount(fixed_mount=True), Optics(fov_deg=20))


def turn(rig, until_s, angles, names=("pan", "tilt")):
    for stamp in np.arange(0, until_s + 1e-6, 0.01):
        rig.add_joints(stamp, names, angles(stamp))
    return rig


class Watcher:
    """Shows a fixed camera's pointer some tracks, given as id: (x, label), for a while."""

    def __init__(self, track, **pursuit):
        self.pointer, self._track = Pointer(fixed_rig(), Pursuit(**pursuit)), track
        self._now, self._born = 0.0, {}

    def show(self, things, seconds=STEP_S):
        for _ in range(round(seconds / STEP_S)):
            now = self._now = self._now + STEP_S
            self._born = {id: self._born.get(id, now) for id in things}
            tracks = [
                self._track(id, (x(now) if callable(x) else x, 540), now, label, self._born[id])
                for id, (x, label) in things.items()
            ]
            self.pointer.see(tracks, now, *SIZE, now)
        return self.pointer.target(self._now)


def test_it_uses_the_angles_of_the_exposure_and_predicts_to_the_present(track):
    rig = turn(Rig(optics=Optics(fov_deg=20)), 1.3, lambda t: (0.2 * t, 0.0))
    pointer, lens = Pointer(rig), rig.view(0, *SIZE).lens
    for stamp in np.arange(31) / 30:  # the target gains 0.05 rad/s on the camera
        pointer.see([track(4, lens.pixel(direction(0.05 * stamp, 0)), stamp)], stamp, *SIZE, stamp + 0.3)
    target = pointer.target(1.3)
    assert (target.id, target.label, target.state, target.problem) == (4, "drone", "measured", "")
    assert target.age_s == pytest.approx(0.3)
    assert (target.base.azimuth_rad, target.base.azimuth_rate_rad_s) == pytest.approx((0.325, 0.25), abs=2e-3)
    assert (target.camera.azimuth_rad, target.camera.azimuth_rate_rad_s) == pytest.approx((0.065, 0.05), abs=2e-3)
    assert target.width_rad == pytest.approx(6 / lens.focal_px, rel=0.01)
    assert 0 < target.base.deviation_rad < pointer.target(1.45).base.deviation_rad


def test_a_target_passes_overhead(track):
    rig = Rig(Mount(fixed_mount=True, tilt_offset_deg=90), Optics(fov_deg=60))
    pointer, view = Pointer(rig), rig.view(0, *SIZE)
    for stamp in np.arange(61) / 30:
        pointer.see([track(1, view.pixel(direction(0, math.pi / 2 + 0.1 * (stamp - 1))), stamp)], stamp, *SIZE, stamp)
    base = pointer.target(2).base
    expected = (math.pi, math.pi / 2 - 0.1, -0.1)
    assert (abs(base.azimuth_rad), base.elevation_rad, base.elevation_rate_rad_s) == pytest.approx(expected, abs=2e-3)


def test_an_image_gets_the_calibration_of_its_own_stamp(camera_info):
    rig = Rig()
    for stamp, focal in ((1, 1000), (2, 2000), (3, 4000)):
        rig.add_camera_info(stamp, camera_info(focal))
    assert [rig.view(stamp, *SIZE).lens.focal_px for stamp in (1, 2, 2.5, 900)] == [1000, 2000, 2000, 4000]


def test_a_zoom_table():
    rig = turn(Rig(optics=Optics(zoom_fov_deg="0=90, 1=10, 2=5")), 3, lambda t: [t], ["zoom"])
    wide, between, narrow = (rig.view(stamp, *SIZE).lens.focal_px for stamp in (0, 0.5, 1))
    assert (wide, narrow) == pytest.approx((960, 960 / math.tan(math.radians(5))))
    assert between == pytest.approx(math.sqrt(wide * narrow))
    with pytest.raises(InputError, match="outside zoom_fov_deg"):
        rig.view(2.5, *SIZE)


def test_an_encoder_that_wraps_and_joints_in_separate_messages():
    rig = turn(Rig(), 1, lambda t: [math.remainder(3.1 + 0.1 * t, math.tau)], ["pan"])
    turn(rig, 1, lambda t: [5, 0.3], ["wheel", "tilt"])
    assert rig.pose(0.415).to_base[:, 0] == pytest.approx(direction(3.1415, 0.3))


@pytest.mark.parametrize(
    ("info", "stamp", "cause"),
    [
        (None, 1, "no camera_info"),
        ({"k": [0.0] * 9}, 1, "uncalibrated"),
        ({"width": 640, "height": 480}, 1, "is for 640x480"),
        ({}, -100, "use_sim_time"),
        ({}, 100, "use_sim_time"),
    ],
)
def test_without_a_lens_or_a_time_there_is_a_cause_and_no_bearing(camera_info, track, info, stamp, cause):
    rig = turn(Rig(), 1, lambda t: (0, 0))
    if info is not None:
        rig.add_camera_info(0, camera_info(**info))
    pointer = Pointer(rig)
    pointer.see([track(1, CENTRE, stamp)], stamp, *SIZE, 1)
    target = pointer.target(1)
    assert (target.state, target.camera, target.base) == ("lost", None, None)
    assert cause in target.problem


@pytest.mark.parametrize(
    ("until_s", "names", "angles", "cause"),
    [
        (-1, [], None, "no joint_states"),
        (1, ["yaw", "pitch"], lambda t: (0, 0), "no joint 'pan', only pitch, yaw"),
        (1, ["pan", "tilt"], lambda t: (), "no position for 'pan'"),
        (1, ["pan", "tilt"], lambda t: (0, math.nan), "NaN or infinity for 'tilt'"),
        (1, ["pan", "tilt"], lambda t: (0, math.nan if t > 0.95 else 0), "NaN or infinity for 'tilt'"),
        (0.3, ["pan", "tilt"], lambda t: (0, 0), "have stopped"),
    ],
)
def test_without_angles_there_is_a_cause_and_only_the_cameras_bearing(track, until_s, names, angles, cause):
    pointer = Pointer(turn(Rig(optics=Optics(fov_deg=20)), until_s, angles, names))
    pointer.see([track(1, (0, 540), 1)], 1, *SIZE, 1)
    target = pointer.target(1)
    assert (target.base, target.camera.azimuth_rad) == (None, pytest.approx(math.radians(10)))
    assert cause in target.problem


def test_joints_that_come_late_keep_the_lock(track):
    rig = Rig(optics=Optics(fov_deg=20))
    pointer = Pointer(rig)
    pointer.see([track(1, CENTRE, 0.9)], 0.9, *SIZE, 0.9)
    turn(rig, 1, lambda t: (1, 0))
    pointer.see([track(1, CENTRE, 1)], 1, *SIZE, 1)
    assert (pointer.target(1).lock_id, pointer.target(1).base.azimuth_rad) == (1, pytest.approx(1))


def test_a_repeated_image_is_a_stopped_camera(track):
    pointer = Pointer(fixed_rig())
    for now in (1, 1.1, 1.2, 1.3):
        pointer.see([track(1, CENTRE, 1)], 1, *SIZE, now)
    assert "image_timeout_s" in pointer.target(1.3).problem


def test_a_stamp_that_jitters_back_keeps_the_lock(track):
    pointer = Pointer(fixed_rig())
    for now, stamp in ((1, 1), (1.03, 0.996), (1.07, 1.07)):
        pointer.see([track(1, CENTRE, stamp, "drone", 0.9)], stamp, *SIZE, now)
    assert pointer.target(1.07).lock_id == 1


def test_it_prefers_a_drone_keeps_it_and_never_takes_a_bird(track):
    watcher = Watcher(track)
    assert watcher.show({1: (100, "bird")}, 2).state == "lost"
    assert watcher.show({1: (100, "bird"), 2: (500, "unknown"), 3: (900, "drone")}).id == 3
    assert watcher.show({3: (900, "drone"), 4: (960, "drone")}, 3).id == 3


def test_a_lesser_target_gives_way_to_a_lasting_drone(track):
    watcher = Watcher(track)
    watcher.show({1: (100, "unknown")})
    assert watcher.show({1: (100, "unknown"), 2: (900, "drone")}, 0.5).id == 1
    assert watcher.show({1: (100, "unknown"), 2: (900, "drone")}, 0.8).id == 2


def test_a_wavering_class_keeps_the_lock_but_a_bird_loses_it(track):
    watcher = Watcher(track)
    watcher.show({1: (100, "drone")}, 3)
    target = watcher.show({1: (100, "bird"), 2: (900, "drone")}, 1.5)
    assert (target.id, target.label) == (1, "drone")
    assert watcher.show({1: (100, "bird")}, 2).state == "lost"


def test_a_target_that_comes_back_from_a_gap_as_a_bird_is_dropped(track):
    pointer = Pointer(fixed_rig())
    pointer.see([track(1, CENTRE, 0)], 0, *SIZE, 0)
    pointer.see([track(1, CENTRE, 3, "bird"), track(2, (100, 540), 3)], 3, *SIZE, 3)
    assert pointer.target(3).id == 2


def test_a_cue_that_arrives_while_a_frame_is_prepared_holds():
    assert Cue(Bearing(0, 0), given=1.002).holds(1)


def test_a_selected_drone_stays_chosen_when_two_cross(track):
    watcher, two = Watcher(track), {1: (lambda t: 800 + 100 * t, "drone"), 2: (lambda t: 1100 - 100 * t, "drone")}
    assert watcher.show(two).id == 1
    watcher.pointer.chooser.select(2)
    target = watcher.show(two, 3)
    assert (target.id, target.selected) == (2, True)
    assert target.camera.azimuth_rate_rad_s > 0
    with pytest.raises(InputError, match="there are 1, 2"):
        watcher.pointer.chooser.select(9)


def test_a_bird_can_be_selected_and_released(track):
    watcher, both = Watcher(track), {1: (100, "bird"), 2: (900, "drone")}
    watcher.show(both)
    watcher.pointer.chooser.select(1)
    assert watcher.show(both, 2).id == 1
    watcher.pointer.chooser.release()
    assert watcher.show(both).id == 2
    assert Watcher(track, automatic=False).show(both).state == "lost"


def test_only_a_new_track_on_the_course_inherits_a_hidden_target(track):
    watcher, path = Watcher(track), lambda t: 300 + 200 * t
    passing = {2: (lambda t: 900 - 100 * t, "unknown")}
    watcher.show({1: (path, "drone"), **passing}, 1.5)
    assert watcher.show({**passing, 3: (path, "bird"), 4: (1800, "drone")}, 1.2).state == "predicted"
    target = watcher.show({**passing, 5: (path, "unknown")})
    assert (target.id, target.lock_id, target.state, target.label) == (5, 1, "measured", "drone")
    assert watcher.show({}, 1.9).state == "predicted"
    assert watcher.show({}, 0.2).state == "lost"


def test_a_cue_decides_between_equals(track):
    watcher = Watcher(track)
    watcher.pointer.cue = Cue(Bearing(math.radians(-7), 0), given=0)
    assert watcher.show({1: (960, "drone"), 2: (1630, "drone")}).id == 2


def test_the_guide_turns_joints_zoom_and_a_cue_into_pixels(camera_info):
    rig = turn(Rig(), 1, lambda t: (0.3 * t, 0.5))
    rig.add_camera_info(0, camera_info(3000))
    rig.add_camera_info(0.6, camera_info(3300))
    guide, star = Guide(rig), direction(0.2, 0.55)
    guide.cue = Cue(Bearing(0.2, 0.55), given=0)
    assert guide.hints(0.5, *SIZE, 0.5).camera_motion is None
    hints = guide.hints(0.6, *SIZE, 0.6)
    before, after = (rig.view(stamp, *SIZE).pixel(star) for stamp in (0.5, 0.6))
    assert project(hints.camera_motion, before) == pytest.approx(after, abs=0.01)
    assert hints.cues[0].centre == pytest.approx(after)
    assert guide.hints(0.7, *SIZE, LIFE_S + 1).cues == ()


@pytest.mark.parametrize("pan_rad", [1e-4, 1.5, 3.0])
def test_the_guide_leaves_noise_and_leaps_to_the_picture(pan_rad):
    guide = Guide(turn(Rig(optics=Optics(fov_deg=20)), 1, lambda t: (pan_rad * t, 0)))
    assert [guide.hints(stamp, *SIZE, stamp).camera_motion for stamp in (0, 1)] == [None, None]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Mount(pan_sign=0), "1 or -1"),
        (lambda: Mount(pan_joint="tilt"), "must differ"),
        (lambda: Optics(zoom_fov_deg="0=60"), "two or more"),
        (lambda: Optics(zoom_fov_deg="0=60, 1=nan"), "two or more"),
        (lambda: Optics(zoom_fov_deg="0=60, 1=3", fov_deg=20), "not both"),
        (lambda: Pursuit(target_classes="drones"), "must list some of"),
        (lambda: Drive(tilt_min_deg=90), "must not be above"),
        (lambda: Drive(command="speed"), "one of position, rate"),
    ],
)
def test_a_bad_setting_is_named(make, cause):
    with pytest.raises(ConfigError, match=cause):
        make()
