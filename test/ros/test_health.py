import pytest
from diagnostic_msgs.msg import DiagnosticStatus

from glyomo_ros.health import RECENT_REPORTS, SILENCE_S, FrameCounts, Health


@pytest.mark.parametrize(
    ("counts", "level", "words"),
    [
        (FrameCounts(processed=30, skipped=2), DiagnosticStatus.OK, "detecting"),
        (FrameCounts(processed=10, skipped=20), DiagnosticStatus.WARN, "skipped 20 of the last 30"),
        (FrameCounts(processed=2, lost=28), DiagnosticStatus.WARN, "28 of the last 30 frames on /image never arrived"),
        (FrameCounts(processed=29, bad=1), DiagnosticStatus.WARN, "bad frames"),
        (FrameCounts(processed=30, tracks_dropped=7), DiagnosticStatus.WARN, "dropped 7 of the weakest tracks"),
        (FrameCounts(processed=30, jumps=1), DiagnosticStatus.WARN, "the stamps on /image jumped back"),
        (FrameCounts(bad=30), DiagnosticStatus.ERROR, "bad frames"),
    ],
)
def test_a_fault_is_reported_and_then_forgotten(counts, level, words):
    health = Health(100)
    health.counts = counts
    verdict = health.report(101, "/image", "")
    assert verdict.level == level
    assert words in verdict.message
    for second in range(RECENT_REPORTS):
        health.counts.processed += 30
        verdict = health.report(102 + second, "/image", "")
    assert verdict.level == DiagnosticStatus.OK


def test_silence_is_an_error_but_the_start_of_simulated_time_is_not():
    health = Health(0)
    assert health.report(1000, "/image", "").level == DiagnosticStatus.OK
    assert "no image on /image" in health.report(1001 + SILENCE_S, "/image", "").message
    health.counts.processed += 1
    assert health.report(1002 + SILENCE_S, "/image", "").level == DiagnosticStatus.OK


def test_the_wait_for_a_publisher_is_no_silence():
    health = Health(100)
    assert health.report(200, "", "").level == DiagnosticStatus.OK
    assert health.report(201, "/image", "").level == DiagnosticStatus.OK


def test_a_detector_that_finishes_no_frame_is_worse_than_one_that_is_slow_to_start():
    health, levels = Health(100), []
    for _ in range(RECENT_REPORTS):
        health.report(100, "", "")
    for second in range(RECENT_REPORTS):
        health.counts.skipped += 30
        levels.append(health.report(101 + second, "/image", "").level)
    assert (levels[0], levels[-1]) == (DiagnosticStatus.WARN, DiagnosticStatus.ERROR)
