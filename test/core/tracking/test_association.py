import numpy as np

from glyomo_core.tracking.association import cheapest_pairs


def test_the_pairs_are_as_many_as_are_allowed_and_then_the_cheapest():
    cost = np.array([[1.0, 20, 9], [2, 30, 9]])
    assert cheapest_pairs(cost, cost > 0) == [(0, 0), (1, 2)]
    assert cheapest_pairs(cost, np.array([[True, True, False], [True, False, False]])) == [(0, 1), (1, 0)]
    assert cheapest_pairs(cost, cost == 2) == [(1, 0)]
    assert cheapest_pairs(cost, cost < 0) == []
