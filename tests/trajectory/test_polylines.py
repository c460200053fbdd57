import math

import numpy as np
import pytest
import shapely

from pathopt import PathoptError, smooth
from pathopt.cspaces import FunctionSpace, PolygonSpace
from pathopt.trajectory import headings, resample

from judges import BOX, length


@pytest.mark.parametrize("seed", range(5))
def test_resampling_keeps_the_corners(seed):
    path = np.random.default_rng(seed).normal(size=(6, 3))
    stepped, counted = resample(path, step=0.3), resample(path, count=50)
    assert np.linalg.norm(np.diff(stepped, axis=0), axis=1).max() <= 0.3
    assert len(counted) == 50
    for points in (stepped, counted):
        assert [q for q in points.tolist() if q in path.tolist()] == path.tolist()
        assert length(points) == pytest.approx(length(path))


def test_valid_when_resampled():
    wall = shapely.box(4.85, 0, 5.15, 8)
    space = PolygonSpace(wall, bounds=BOX)
    points = resample(smooth([(1, 1), (2, 9), (8, 9), (9, 1)], space).path, space, count=1000)
    assert not shapely.LineString(points).intersects(wall.buffer(-1e-12))


def test_angles_come_out_continuous():
    space = FunctionSpace(bounds=[(-math.pi, math.pi)], is_valid=lambda q: True, wrap=[0])
    points = resample([[3], [-3], [-2]], space, step=0.1)[:, 0]
    assert (np.diff(points) > 0).all()
    assert points[[0, -1]] == pytest.approx([3, math.tau - 2])


def test_headings():
    assert headings([(0, 0), (0, 1), (0, 2)]).tolist() == [math.pi / 2] * 3
    assert headings([(0, 0), (0, 1)]).tolist() == [math.pi / 2] * 2
    assert headings([(0, 0), (-1, 1), (-2, 0)]) / math.pi == pytest.approx([0.75, 1.25, 1.25])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: resample([(0, 0), (1, 1)]), "either step or count"),
        (lambda: resample([(0, 0), (1, 1), (2, 0)], count=2), "at least 3"),
        (lambda: resample([(0, 0), (1, 1)], step=1e-12), "the limit is"),
        (lambda: resample([], step=1), "row 0"),
        (lambda: headings([(1, 1), (1, 1)]), "moves"),
    ],
)
def test_errors(call, message):
    with pytest.raises(PathoptError, match=message):
        call()
