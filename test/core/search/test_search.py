import numpy as np
import pytest

from glyomo_core import Box
from glyomo_core.evidence import WINDOW_EDGE_PX, Optics
from glyomo_core.search.local import track_window
from glyomo_core.search.sweep import Sweep


@pytest.mark.parametrize("size", [(1920, 1080), (640, 512), (337, 289), (50, 900)])
@pytest.mark.parametrize(("fps", "frames"), [(30, 7), (20, 5), (5, 1)])
def test_every_pixel_is_searched_away_from_an_edge_within_revisit_s(size, fps, frames):
    sweep, edge = Sweep(*size, Optics()), WINDOW_EDGE_PX
    seen = [sweep.windows(1 / fps, 0.25) for _ in range(20)]
    for start in range(1, 20 - frames):
        covered = np.zeros(size[::-1], bool)
        for box in (w.box for windows in seen[start : start + frames] for w in windows if w.scale == 1):
            assert box.intersection(Box(0, 0, *size)) == box
            covered[
                box.y + edge * (box.y > 0) : box.y + box.h - edge * (box.y + box.h < size[1]),
                box.x + edge * (box.x > 0) : box.x + box.w - edge * (box.x + box.w < size[0]),
            ] = True
        assert covered.all()


def test_the_sweep_does_only_its_share_of_a_frame():
    sweep = Sweep(1920, 1080, Optics())
    whole = sweep.windows(1 / 30, 0.25)
    assert {window.scale for window in whole} == {1, 4, 16}
    assert sum(len(sweep.windows(1 / 30, 0.25)) for _ in range(7)) == len(whole)
    assert len(sweep.windows(1 / 30, 0)) == len(whole)


def test_a_local_window_grows_with_doubt_shrinks_a_large_target_and_slides_at_the_border():
    frame, box = Box(0, 0, 1920, 1080), Box(498, 298, 4, 4)
    assert track_window(box, 2, frame, Optics()).box == Box(460, 260, 80, 80)
    assert track_window(box, 8, frame, Optics()).box == Box(436, 236, 128, 128)
    assert track_window(box, 20, frame, Optics()).box.w == 192
    assert track_window(Box(400, 300, 150, 60), 2, frame, Optics()).scale == 8
    assert track_window(Box(1910, 0, 4, 4), 2, frame, Optics()).box == Box(1840, 0, 80, 80)
