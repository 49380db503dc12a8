import dataclasses
import json
import math
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from glyomo_core import Box, OutputError, Track
from glyomo_core.io.files import partial_path
from glyomo_core.io.footage import open_footage
from glyomo_core.pointing.mount import Mount
from glyomo_core.pointing.optics import Optics
from glyomo_core.pointing.rig import Rig
from glyomo_core.sightings.album import Album
from glyomo_core.sightings.event import Moment, new_id, utc_of
from glyomo_core.sightings.lookout import Lookout, Storage, camera_folder
from glyomo_core.sightings.snapshot import write_snapshot
from glyomo_core.sightings.watch import Debounce, Watch

EPOCH_S = 1_700_000_000
BOX = Box(158, 58, 4, 4)


def track(id, stamp, label="drone", first_seen=0.0):
    covariance = tuple(map(tuple, np.eye(8).tolist()))
    return Track(id, BOX, (0, 0), covariance, {}, label, 0.8, "tracked", "appearance", first_seen, stamp)


def events_of(*spells):
    """Each spell is its seconds and its tracks as id: label. Ten frames a second."""
    watch, frame, events = Watch(Debounce(), "north"), 0, []
    for seconds, things in spells:
        for _ in range(round(10 * seconds)):
            events += watch.see(Moment(frame / 10), [track(id, frame / 10, label) for id, label in things.items()])
            frame += 1
    return events


def outline(events):
    return [(event.event, event.moment.stamp, event.track.id) for event in events]


def test_a_drone_that_is_lost_and_found_is_one_sighting():
    events = events_of((1, {}), (2, {1: "drone"}), (1.5, {}), (1, {2: "drone"}), (2, {2: "unknown"}), (4, {}))
    assert outline(events) == [("appeared", 1.5, 1), ("gone", 7.4, 2)]
    assert events[0].id == events[1].id
    assert (events[1].duration_s, events[1].interrupted) == (pytest.approx(6.4), False)


def test_glimpses_birds_and_a_birds_odd_frames_make_none():
    assert not events_of((0.4, {1: "drone"}), (4, {}), *[(0.3, {2: "drone"}), (1, {2: "bird"})] * 5)


def test_a_lasting_unknown_is_noticed_once_and_never_appears_or_goes():
    events = events_of((5, {1: "unknown"}), (1, {}), (5, {2: "unknown"}), (4, {}))
    assert outline(events) == [("noticed", 2.0, 1)]


def test_a_notice_that_proves_a_drone_appears_under_the_same_id():
    events = events_of((3, {1: "unknown"}), (1, {1: "drone"}), (3, {1: "unknown"}), (4, {}))
    assert outline(events) == [("noticed", 2.0, 1), ("appeared", 3.4, 1), ("gone", 6.9, 1)]
    assert (len({event.id for event in events}), events[1].duration_s) == (1, pytest.approx(3.4))


def test_a_bird_that_is_unknown_at_first_or_now_and_then_is_not_noticed():
    assert not events_of(*[(1.5, {1: "unknown"}), (2, {1: "bird"})] * 5)


def test_two_drones_and_a_return_each_get_their_own():
    events = events_of((1, {1: "drone"}), (1, {1: "drone", 2: "drone"}), (4, {}), (1, {3: "drone"}))
    assert [event.event for event in events] == ["appeared", "appeared", "gone", "gone", "appeared"]
    assert len({event.id for event in events}) == 3


def flown(*flights, stamps=None, view=lambda stamp: None):
    """Each flight is its start, end, first x, speed and size. Its track's id is its place from 1."""
    watch, events = Watch(Debounce(), "north"), []
    for stamp in stamps or [frame / 10 for frame in range(120)]:
        tracks = [
            dataclasses.replace(
                track(id, stamp, first_seen=start),
                box=Box.around((x + speed * (stamp - start), 60), size, size),
                velocity=(speed, 0),
            )
            for id, (start, end, x, speed, size) in enumerate(flights, 1)
            if start <= stamp < end
        ]
        events += watch.see(Moment(stamp, view=view(stamp)), tracks)
    return events


def tracks_by_sighting(events):
    return sorted([other.track.id for other in events if other.id == e.id] for e in events if e.event == "appeared")


@pytest.mark.parametrize(
    ("second", "same"),
    [
        pytest.param((3, 5, 1000, 300, 8), True, id="flies on"),
        pytest.param((3, 5, 690, 0, 8), True, id="stops"),
        pytest.param((4.8, 7, 1540, 300, 8), True, id="at the last moment"),
        pytest.param((5.1, 7, 1630, 300, 8), False, id="too late"),
        pytest.param((3, 5, 400, 300, 8), False, id="behind it"),
        pytest.param((3, 5, 1800, -300, 8), False, id="across the picture"),
        pytest.param((3, 5, 1000, 300, 60), False, id="much larger"),
        pytest.param((1.5, 5, 560, 300, 8), False, id="seen together"),
    ],
)
def test_a_new_track_takes_over_a_sighting_only_if_it_can_be_the_lost_drone(second, same):
    assert tracks_by_sighting(flown((0, 2, 100, 300, 8), second)) == ([[1, 2]] if same else [[1, 1], [2, 2]])


def test_two_drones_that_are_lost_together_each_keep_their_own():
    events = flown((0, 2, 100, 0, 8), (0, 2, 160, 0, 8), (3, 5, 150, 0, 8), (3, 5, 110, 0, 8))
    assert tracks_by_sighting(events) == [[1, 4], [2, 3]]


@pytest.mark.parametrize(("x", "same"), [(1440, True), (960, False)])
def test_a_drone_is_known_again_by_its_bearing_when_the_camera_has_turned(x, same):
    def view(stamp):
        turn_deg = math.degrees(math.atan(math.tan(math.radians(10)) / 2)) if stamp > 2.5 else 0
        return Rig(Mount(fixed_mount=True, pan_offset_deg=turn_deg), Optics(fov_deg=20)).view(stamp, 1920, 120)

    events = flown((0, 2, 960, 0, 8), (3, 5, x, 0, 8), view=view)
    assert tracks_by_sighting(events) == ([[1, 2]] if same else [[1, 1], [2, 2]])


def test_a_drone_that_is_found_again_as_unknown_stays_one_sighting():
    events = events_of((2, {1: "drone"}), (2, {}), (3, {2: "unknown"}), (1, {2: "drone"}), (4, {}))
    assert outline(events) == [("appeared", 0.5, 1), ("gone", 7.9, 2)]


def test_a_long_outage_ends_a_sighting_and_is_no_part_of_the_next():
    events = flown((0, 20, 100, 0, 8), stamps=[frame / 10 for frame in (*range(20), *range(80, 100))])
    assert [(e.event, e.moment.stamp, round(e.duration_s, 3), e.interrupted) for e in events] == [
        ("appeared", 0.5, 0.5, False),
        ("gone", 1.9, 1.9, True),
        ("appeared", 8.5, 0.5, False),
    ]


def test_a_short_outage_counts_neither_as_seen_nor_as_unseen():
    stamps = [frame / 10 for frame in (*range(20), *range(45, 80))]
    assert not flown((1.8, 4.65, 100, 0, 8), stamps=stamps)
    assert tracks_by_sighting(flown((0, 1, 100, 0, 8), stamps=stamps[:27])) == [[1]]


def test_a_time_lapse_has_no_outage():
    assert outline(flown((0, 99, 100, 0, 8), stamps=[0, 5, 10, 15])) == [("appeared", 5, 1)]


def test_stamps_that_jump_back_interrupt_and_stamps_that_stand_still_do_not():
    watch = Watch(Debounce(), "north")
    events = [event for stamp in [5] * 20 + [0] for event in watch.see(Moment(stamp), [track(1, stamp)])]
    assert [(event.event, event.interrupted) for event in events] == [("appeared", False), ("gone", True)]


def live(folder, meanwhile=lambda: None, named_from=0, **storage):
    """Six seconds whose grey level tells the time, with a drone from 3 s on."""
    lookout, events = Lookout(folder, "north", Debounce(), Storage(**storage)), []
    view = Rig(Mount(fixed_mount=True, pan_offset_deg=90), Optics(fov_deg=20)).view(0, 320, 120)
    meanwhile()
    for frame in range(180):
        stamp, image = EPOCH_S + frame / 30, np.full((120, 320), 60 + frame, np.uint8)
        tracks = [track(1, stamp, "drone" if frame >= named_from else "unknown")] if frame >= 90 else []
        image[58:62, 158:162] *= not tracks
        lookout.film(stamp, image.copy)
        lookout.show(image.copy, tracks)
        events += lookout.see(Moment(stamp, utc_of(stamp), view), tracks)
    events += lookout.interrupt()
    lookout.close()
    return lookout, events


def test_an_event_has_a_line_a_magnified_snapshot_and_a_clip_from_before_it(tmp_path):
    lookout, events = live(tmp_path, clip_before_s=2, clip_after_s=1)
    appeared, gone = map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines())
    assert (appeared["id"], appeared["camera"], appeared["utc"]) == (events[0].id, "north", "2023-11-14T22:13:23.500Z")
    assert appeared["base_bearing"] == pytest.approx({"azimuth_rad": math.pi / 2, "elevation_rad": 0}, abs=1e-5)
    assert (gone["id"], gone["event"], gone["interrupted"], lookout.problem) == (appeared["id"], "gone", True, "")
    magnified = cv2.imread(str(tmp_path / appeared["snapshot"]))[:, -480:]
    assert (magnified[240, :, 1] < 50).sum() == pytest.approx(60, abs=2)
    times = [(frame.image[:20].mean() - 60) / 30 for frame in open_footage(tmp_path / appeared["clip"]).frames()]
    assert (times[0], times[-1], len(times) / 10) == pytest.approx((1.5, 4.5, 3), abs=0.25)


def test_a_notice_has_a_snapshot_of_its_own_under_the_quota_and_no_clip(tmp_path):
    noticed, appeared, gone = live(tmp_path, named_from=160)[1]
    assert (noticed.event, noticed.clip, gone.snapshot) == ("noticed", None, appeared.snapshot)
    assert set(tmp_path.glob("*Z-*")) == {noticed.snapshot, appeared.snapshot, appeared.clip}
    assert noticed.snapshot != appeared.snapshot
    Album(tmp_path).trim(0)
    assert not list(tmp_path.glob("*Z-*"))


def test_a_restart_appends_under_new_ids_even_after_a_torn_line(tmp_path):
    live(tmp_path, clip_before_s=0, clip_after_s=0)
    with (tmp_path / "events.jsonl").open("a") as file:
        file.write('{"format": "glyomo-si')
    live(tmp_path, clip_before_s=0, clip_after_s=0)
    lines = (tmp_path / "events.jsonl").read_text().splitlines()
    assert len({json.loads(line)["id"] for line in lines[:2] + lines[3:]}) == 2
    assert not list(tmp_path.glob("*.mp4"))


def test_a_sighting_that_a_crash_left_open_is_ended_once(tmp_path):
    journal, sample = tmp_path / "events.jsonl", Path(__file__).with_name("appeared-0.1.0.jsonl").read_text()
    live(tmp_path, clip_before_s=0, clip_after_s=0)
    journal.write_text(journal.read_text() + sample + '{"format": "glyomo-si')
    assert [len(Lookout(tmp_path, "north", Debounce(), Storage()).recover()) for _ in range(2)] == [1, 0]
    changes = {"event": "gone", "interrupted": True, "camera_bearing": None, "base_bearing": None}
    assert json.loads(journal.read_text().splitlines()[-1]) == json.loads(sample) | changes


def test_every_drone_of_a_swarm_has_a_clip_that_runs_past_its_event(tmp_path):
    lookout, events = Lookout(tmp_path, "north", Debounce(), Storage(clip_before_s=0.5, clip_after_s=1.5)), []
    for frame in range(40):
        stamp, image = frame / 10, np.full((48, 64), 20 + 5 * frame, np.uint8)
        lookout.film(stamp, image.copy)
        events += lookout.see(Moment(stamp), [track(id, stamp) for id in range(min(frame + 1, 12))])
    lookout.close()
    assert (len(events), len(list(tmp_path.glob("*.mp4")))) == (12, 8)
    for event in events:
        *_, last = open_footage(event.clip).frames()
        assert (last.image.mean() - 20) / 50 > event.moment.stamp + 1.4


def test_the_quota_deletes_the_oldest_of_our_own_and_nothing_else(tmp_path):
    album = Album(tmp_path)
    ours = [album.snapshot(new_id()) for _ in range(4)]
    for age, path in enumerate(ours):
        write_snapshot(path, np.zeros((120, 320), np.uint8), BOX)
        os.utime(path, (1000 - age, 1000 - age))
    foreign = [album.snapshot(new_id()), album.clip(new_id()), tmp_path / "holiday.jpg"]
    for path in foreign[:2]:
        path.write_bytes(cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tobytes())
        os.utime(path, (1, 1))
    shutil.copy(ours[0], foreign[2])
    with album.adding(ours[3]):
        pass
    album.trim(2.5 * ours[0].stat().st_size)
    assert set(tmp_path.iterdir()) == {ours[0], ours[3], *foreign}


def test_a_clock_that_was_set_back_does_not_make_the_quota_take_the_new_files(tmp_path):
    old = [live(tmp_path)[1][0] for _ in range(2)]
    for age, sighting in enumerate(old):
        for path in (sighting.snapshot, sighting.clip):
            os.utime(path, (4e9 + age, 4e9 + age))
    quota_bytes = 1.05 * sum(path.stat().st_size for path in tmp_path.glob("*Z-*"))
    new = live(tmp_path, quota_mb=quota_bytes / 1e6)[1][0]
    assert new.snapshot.exists() and new.clip.exists() and not old[0].snapshot.exists()


def test_the_quota_spares_a_clip_that_is_being_written_but_not_a_leftover(tmp_path):
    album = Album(tmp_path)
    begun, left = (partial_path(album.clip(new_id())) for _ in range(2))
    for path in (begun, left):
        path.write_bytes(b"half")
    with album.adding(begun.with_suffix("")):
        album.trim(0)
    assert list(tmp_path.iterdir()) == [begun]


def test_a_file_that_cannot_be_deleted_does_not_end_the_quota(tmp_path, monkeypatch):
    album, unlink = Album(tmp_path), Path.unlink
    stuck, other = (album.snapshot(new_id()) for _ in range(2))
    for path in (stuck, other):
        write_snapshot(path, np.zeros((120, 320), np.uint8), BOX)
    os.utime(stuck, (1, 1))
    monkeypatch.setattr(Path, "unlink", lambda path: path.rmdir() if path == stuck else unlink(path))
    with pytest.raises(OutputError, match="cannot be deleted"):
        album.trim(1.5 * stuck.stat().st_size)
    assert list(tmp_path.iterdir()) == [stuck]


@pytest.mark.parametrize("camera", ["..", "../north", "/etc", "mast/zoom", "a\0b"])
def test_a_cameras_name_stays_inside_the_folder(tmp_path, camera):
    assert camera_folder(tmp_path, camera).resolve().parent == tmp_path.resolve()


def test_a_live_camera_keeps_to_its_quota(tmp_path):
    first = live(tmp_path)[1][0]
    quota_bytes = 1.1 * (first.snapshot.stat().st_size + first.clip.stat().st_size)
    second = live(tmp_path, quota_mb=quota_bytes / 1e6)[1][0]
    assert set(tmp_path.iterdir()) == {tmp_path / "events.jsonl", second.snapshot, second.clip}


def test_a_disk_that_fails_costs_no_event(tmp_path):
    def fail():
        shutil.rmtree(tmp_path / "disk")
        (tmp_path / "disk").touch()

    lookout, events = live(tmp_path / "disk", fail)
    assert [(event.event, event.snapshot) for event in events] == [("appeared", None), ("gone", None)]
    assert "cannot be written" in lookout.problem


def test_anothers_file_is_not_appended_to(tmp_path):
    (tmp_path / "events.jsonl").write_text('{"mine": 1}\n')
    with pytest.raises(OutputError, match="is not glyomo's"):
        live(tmp_path)
    assert (tmp_path / "events.jsonl").read_text() == '{"mine": 1}\n'
