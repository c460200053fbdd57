"""Evenly spaced poses, whose edges are free however a controller joins them."""

import numpy as np
import pytest
import shapely

from pathopt import smooth
from pathopt.cspaces import PolygonSpace, VehicleSpace
from pathopt.planners import find_path
from pathopt.trajectory import round_corners, spaced

from judges import BOX
from vehicles import KINDS, RECTANGLE, dense, gaps

RACK = shapely.box(4, 0, 6, 6)
WORLD = PolygonSpace(RACK, bounds=BOX)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_no_edge_of_a_taut_path_cuts_the_rack(kind):
    space, rng = VehicleSpace(WORLD, footprint=RECTANGLE, **kind), np.random.default_rng(0)
    for _ in range(6):
        ends = rng.uniform([(2, 2.5, 0), (8, 2.5, -3)], [(2.5, 4, 3), (8.2, 4, 0)])
        path = smooth(find_path(space, *ends).path, space).path
        poses = spaced(round_corners(path, space), space, step=0.05)
        steps = np.linalg.norm(np.diff(poses[:, :2], axis=0), axis=1)
        assert 0.045 < np.median(steps) <= steps.max() < 0.0501
        straight = np.linspace(poses[:-1], poses[1:], 8).reshape(-1, 3)
        assert gaps(space, RACK, np.vstack([straight, dense(space, poses)])).min() > 0


def test_a_round_robots_points_are_even_where_it_has_room():
    space = WORLD.with_radius(0.3)
    wide = space.with_margin(0.1)
    points = spaced(round_corners(find_path(wide, (1, 1), (9, 1)).path, wide), space, step=0.05)
    assert np.linalg.norm(np.diff(points, axis=0), axis=1) == pytest.approx(0.05, abs=1e-3)
    taut = spaced(round_corners(find_path(space, (1, 1), (9, 1)).path, space), space, step=0.05)
    assert shapely.LineString(taut).distance(RACK) >= 0.3 - 1e-12
