import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ctdenoise
from ctdenoise.neighbours import FARTHEST_MM, find_neighbours


@pytest.mark.parametrize(
    ("step", "expected"), [(0.3, [1, 7]), (0.625, [2, 6]), (0.75, [3, 5]), (8, [3, 5]), (10, [4, 4])]
)
def test_neighbours_go_by_distance(step, expected):
    assert find_neighbours(step * np.arange(9))[4].tolist() == [4, *expected]


def test_a_slice_stands_in_at_the_ends_and_beside_a_gap():
    assert find_neighbours([0, 2, 30, 32]).tolist() == [[0, 0, 1], [1, 0, 1], [2, 2, 3], [3, 2, 3]]
    assert find_neighbours([7]).tolist() == [[0, 0, 0]]


@given(st.lists(st.floats(0.1, 12), min_size=1, max_size=30))
def test_the_same_slices_are_chosen_whichever_way_the_file_runs(steps):
    positions = np.cumsum(steps)
    forwards, backwards = (each[find_neighbours(each)] for each in (positions, positions[::-1]))
    assert np.array_equal(forwards, backwards[::-1])
    assert np.ptp(forwards[:, :2], axis=1).max() <= FARTHEST_MM


def test_uneven_slices_have_their_own_positions(data):
    scan = ctdenoise.read(data / "dicom/uneven-spacing")
    expected = np.linalg.norm(np.diff([frame.position for frame in scan.frames], axis=0), axis=1)
    assert np.abs(np.diff(scan.plane_positions())) == pytest.approx(expected, abs=0.01)
