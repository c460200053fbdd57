import copy

import numpy as np
import pytest
import shapely

from pathopt import PathoptError
from pathopt.cspaces import CircleSpace

from judges import BOX, clearances


@pytest.mark.parametrize("dimension", [1, 2, 3, 7])
@pytest.mark.parametrize("balls", [1, 32, 33, 1100])
@pytest.mark.parametrize(("scale", "offset"), [(1e-3, 0), (1e6, 0), (1, 1e6)])
def test_segments_agree_with_brute_force(dimension, balls, scale, offset):
    rng = np.random.default_rng([dimension, balls])
    spacing = balls ** (-1 / dimension)
    radii = rng.uniform(0.02, 0.12, balls) * spacing * dimension**0.75
    centers, starts, targets = (rng.random((n, dimension)) for n in (balls, 1003, 1003))
    ends = starts + (targets - starts) * rng.random((1003, 1)) * spacing
    centers, starts, ends = (x * scale + offset for x in (centers, starts, ends))
    space = CircleSpace(centers, radii * scale, bounds=[(offset, offset + scale)] * dimension)
    free = clearances(space, starts, ends) > 0
    assert 0 < free.sum() < len(free)
    assert (space.motions_valid(starts, ends) == free).all()
    assert (space.motions_valid(starts[:99], ends[:99]) == free[:99]).all()
    assert (space.valid(starts) == (clearances(space, starts, starts) > 0)).all()

    witnesses = space.find_collisions(starts, ends)
    assert np.isnan(witnesses[free]).all()
    a, q, b = starts[~free], witnesses[~free], ends[~free]
    assert (clearances(space, q, q) < 0).all()
    detour = sum(np.linalg.norm(x, axis=1) for x in (q - a, b - q)) - np.linalg.norm(b - a, axis=1)
    assert detour.max() < 1e-8 * scale


def test_100_000_discs_agree_with_shapely():
    rng = np.random.default_rng(0)
    space = CircleSpace(rng.random((100_000, 2)), 2e-4, bounds=[(0, 1)] * 2, robot_radius=3e-4)
    starts = rng.uniform(0.02, 0.98, (3000, 2))
    ends = starts + rng.uniform(-0.02, 0.02, starts.shape) * rng.integers(2, size=starts.shape)
    ends[(ends == starts).all(axis=1)] += 0.001
    lines = shapely.linestrings(np.stack([starts, ends], axis=1))
    hit, _ = shapely.STRtree(shapely.points(space.centers)).query(lines, "dwithin", 5e-4)
    assert set(np.flatnonzero(~space.motions_valid(starts, ends))) == set(hit)


@pytest.mark.parametrize("balls", [5, 300])
def test_verdicts_are_exact_a_hair_from_tangent(balls):
    rng = np.random.default_rng(balls)
    centers = np.column_stack([np.arange(balls) * 10.0, np.zeros(balls)])
    space = CircleSpace(centers, 1, bounds=[(-5, 10 * balls), (-5, 5)])
    angles, hair = rng.uniform(0, 7, 2000), rng.choice([-1e-9, 1e-9], 2000)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    contacts = centers[rng.integers(balls, size=2000)] + normals * (1 + hair[:, None])
    along = normals[:, ::-1] * (1, -1)
    assert (space.motions_valid(contacts - along, contacts + 2 * along) == (hair > 0)).all()


@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 4])
@pytest.mark.parametrize("count", [1, 1000])
def test_grazing_is_free_but_a_pinch_is_not(angle, count):
    turn = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    space = CircleSpace(np.array([(0, 1), (0, -2)]) @ turn, [1, 2], bounds=[(-9, 9)] * 2)
    for y, free in ((2, True), (0, False)):
        starts, ends = (np.tile(np.array([x, y]) @ turn, (count, 1)) for x in (-3, 4))
        assert (space.motions_valid(starts, ends) == free).all()


def test_no_way_between_a_disc_and_the_bound_it_touches():
    space = CircleSpace([(5, 1)], [1], bounds=BOX)
    assert space.motions_valid([(1, 0), (1, 10)], [(9, 0), (9, 10)]).tolist() == [False, True]


def test_small_discs_count_in_vast_bounds():
    space = CircleSpace([(x, 0) for x in range(99)], 0.25, bounds=[(-1e60, 1e60)] * 2)
    assert space.motions_valid([(7, -1), (7.5, -1e3)], [(7, 1), (7.5, 1e3)]).tolist()[0] is False


def test_out_of_bounds_is_not_free_even_with_no_obstacles():
    space = CircleSpace([], [], bounds=BOX)
    assert space.valid([(0, 10), (5, 10.1)]).tolist() == [True, False]
    assert not space.motions_valid([(1, 1)] * 1000, [(11, 1)] * 1000).any()
    assert space.valid([]).shape == (0,)


def test_a_space_owns_its_data_and_can_be_copied():
    centers = np.array([(5.0, 5.0)])
    space = CircleSpace(centers, 1, bounds=BOX)
    centers[:] = 0
    twin = copy.deepcopy(space)
    del space
    assert twin.valid([(5, 5), (0, 0)]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"centers": [(1, np.nan)]}, "centers must be finite.*row 0"),
        ({"centers": [(1, 2, 3)]}, r"centers must have shape \(n, 2\)"),
        ({"centers": [(1, 2), (3,)]}, "rows of equal length"),
        ({"centers": [(1j, 2)]}, "real numbers"),
        ({"radii": [-1]}, "radius 0 is -1"),
        ({"radii": [np.inf]}, "radii must be finite"),
        ({"radii": [1, 2]}, "one for each of the 1 centers"),
        ({"robot_radius": -0.1}, "robot_radius must be"),
        ({"bounds": [(0, 10), (10, 0)]}, r"dimension 1 is \(10, 0\)"),
        ({"bounds": [(0, np.inf), (0, 1)]}, "bounds must be finite"),
        ({"bounds": (0, 10)}, r"one \(low, high\) pair"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(PathoptError, match=message):
        CircleSpace(**{"centers": [(5, 5)], "radii": [1], "bounds": BOX, **arguments})


def test_bad_queries_are_named():
    space = CircleSpace([(5, 5)], 1, bounds=BOX)
    with pytest.raises(PathoptError, match="row 1"):
        space.valid([(1, 1), (np.nan, 1)])
    with pytest.raises(PathoptError, match="2 starts but 1 ends"):
        space.motions_valid([(1, 1), (2, 2)], [(3, 3)])
