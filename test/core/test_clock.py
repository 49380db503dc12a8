import pytest

from glyomo_core.clock import Clock


@pytest.mark.parametrize(
    "stamps_ms",
    [(0, 33, 67, 63, 133, 167), (0, 33, 67, 61, 94, 128), (0, 33, 67, -80, -47, -13), (5, 5, 5, 5, 5, 5)],
    ids=["one is early", "the clock is nudged", "and further", "equal"],
)
def test_stamps_slightly_back_are_the_same_stream_at_its_own_pace(stamps_ms):
    clock = Clock()
    for stamp in stamps_ms:
        assert not clock.jumps(stamp / 1000, 10)
        assert clock.advance(stamp / 1000) == pytest.approx(1 / 30, abs=0.002)


def test_a_loop_or_a_long_gap_is_another_stream():
    (clock := Clock()).advance(100)
    assert [clock.jumps(stamp, 10) for stamp in (99.7, 99.8, 110, 110.1)] == [True, False, False, True]


def test_a_track_outlives_a_stamp_that_jitters_back(detector, scene):
    results = [detector.update(f.image, f.stamp - 0.038 * (f.index == 24)) for f in scene.frames()]
    ids = [[track.id for track in result.tracks] for result in results[23:]]
    assert ids[0] and ids == [ids[0]] * 7
