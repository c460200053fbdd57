"""Polygons and grids, judged by shapely."""

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, Polygon, affinity, box

from pathopt import PathoptError
from pathopt.cspaces import GridSpace, PolygonSpace

from judges import BOX, cells


def clutter(rng, count=12):
    """Stars, some with holes, and crooked walls. They overlap, and reach beyond the bounds."""
    shapes = []
    for center in rng.uniform(0, 10, (count, 2)):
        angles = np.sort(rng.uniform(0, 2 * np.pi, 7))
        reach = rng.uniform(0.2, 1.5, (7, 1)) * (12 / count) ** 0.5
        points = center + reach * np.column_stack([np.cos(angles), np.sin(angles)])
        star = shapely.make_valid(Polygon(points)).difference(Point(center).buffer(0.2))
        shapes.append(star if rng.random() < 0.7 else LineString(points[:4]))
    return shapes


def segments(rng, space, count=1500):
    starts = space.sample(rng, count)
    ends = starts + (space.sample(rng, count) - starts) * rng.random((count, 1)) ** 3
    return starts, ends, shapely.linestrings(np.stack([starts, ends], axis=1))


@pytest.mark.parametrize("radius", [0, 0.15])
@pytest.mark.parametrize(("count", "scale"), [(0, 1), (12, 1), (12, 1e-4), (12, 1e6), (600, 1)])
def test_polygons_agree_with_shapely(count, scale, radius):
    rng, radius = np.random.default_rng(count), radius * scale * (0.2 if count > 99 else 1)
    shapes = [affinity.scale(s, scale, scale, origin=(0, 0)) for s in clutter(rng, count)]
    space = PolygonSpace(shapes, bounds=np.multiply(BOX, scale), robot_radius=radius)
    starts, ends, lines = segments(rng, space)
    tree, free = shapely.STRtree(shapes), np.ones((2, len(lines)), bool)
    for row, asked in zip(free, (lines, shapely.points(starts)), strict=True):
        row[tree.query(asked, "dwithin", radius)[0]] = False
    assert np.array_equal(space.motions_valid(starts, ends), free[0])
    assert np.array_equal(space.valid(starts), free[1])
    hits = space.find_collisions(starts, ends)[~free[0]]
    assert not space.valid(hits).any()
    assert (shapely.distance(shapely.points(hits), lines[~free[0]]) < 1e-9 * scale).all()


@pytest.mark.parametrize("radius", [0, 0.04, 0.3])
@pytest.mark.parametrize("yaw", [0, 1.0, -np.pi / 2])
def test_grids_agree_with_shapely(yaw, radius):
    rng = np.random.default_rng(0)
    occupied = rng.random((30, 45)) < (0.1 if radius < 0.1 else 0.01)
    space = GridSpace(occupied, resolution=0.2, origin=(-3, 7, yaw), robot_radius=radius)
    solid, whole = (cells(marked, 0.2, (-3, 7, yaw)) for marked in (occupied, occupied | True))
    starts, ends, lines = segments(rng, space, 4000)
    free = (shapely.distance(lines, solid) > radius) & shapely.within(lines, whole)
    assert 200 < free.sum() < 3800
    assert np.array_equal(space.motions_valid(starts, ends), free)
    assert not space.valid(space.find_collisions(starts, ends)[~free]).any()


@pytest.mark.parametrize("pose", [(1.0, (0, 0, 0)), (0.05, (-7.3, 2.1, 0.7))])
@pytest.mark.parametrize("kind", ["grid", "polygons"])
def test_motions_between_cell_corners_and_centres(kind, pose):
    """Nearly all of these touch something. Those that are free keep clear of shrunken obstacles,
    once the gaps of no width have been closed."""
    rng, (side, origin) = np.random.default_rng(1), pose
    occupied = rng.random((7, 9)) < 0.25
    space = grid = GridSpace(occupied, resolution=side, origin=origin)
    padded = np.pad(occupied, 1, constant_values=True)
    if kind == "polygons":
        grid = GridSpace(occupied, resolution=side, origin=(*origin[:2], 0))
        space = PolygonSpace(cells(occupied, side, grid.origin), bounds=grid.bounds)
    a, b = rng.integers(0, (19, 15), (2, 20_000, 2)) / 2
    b = np.where(rng.random((len(a), 1)) < 0.7, (a + (b - a) // 1.5 / 2).clip(0, (9, 7)), b)
    a, b = a[(a != b).any(axis=1)], b[(a != b).any(axis=1)]
    closed = cells(padded, 1, (-1, -1, 0)).buffer(1e-3, join_style="mitre")
    y, x = np.nonzero(
        (padded[1:, 1:] == padded[:-1, :-1])
        & (padded[1:, :-1] == padded[:-1, 1:])
        & (padded[1:, 1:] != padded[1:, :-1])
    )
    blocked = closed.buffer(-1.1e-3, join_style="mitre").union(shapely.multipoints(np.c_[x, y]))
    free = shapely.distance(shapely.linestrings(np.stack([a, b], axis=1)), blocked) > 1e-9
    ends = [grid.to_world(q).clip(*space.bounds.T) for q in (a, b)]
    assert np.array_equal(space.motions_valid(*ends), free)


CORNER = LineString([(5, 2), (5, 5), (8, 5)])


@pytest.mark.parametrize(
    ("obstacles", "radius", "a", "b", "free"),
    [
        (box(4, 4, 6, 6), 0, (4, 4), (6, 6), False),
        (box(4, 4, 6, 6), 0, (1, 4), (9, 4), True),
        (box(4, 4, 6, 6), 0, (4.5, 4.5), (5, 5), False),
        (box(4, 0, 6, 6), 0, (1, 0), (9, 0), False),
        ([box(4, 2, 5, 5), box(5, 2, 6, 5)], 0, (5, 1), (5, 9), False),
        (box(2, 2, 8, 8).difference(box(3, 3, 7, 7)), 0, (4, 4), (6, 6), True),
        (CORNER, 0, (4, 4), (6, 6), True),
        (CORNER, 0, (4, 6), (6, 4), False),
        (CORNER, 0, (4, 3), (5, 3), False),
        (CORNER, 0, (4, 2), (6, 2), True),
        (Point(5, 5), 0, (1, 5), (9, 5), True),
        (Point(5, 5), 1, (1, 5.9), (9, 5.9), False),
        (box(4, 4, 6, 6), 1, (1, 7), (9, 7), True),
        (box(4, 4, 6, 9), 1, (1, 10), (9, 10), False),
        ([box(4, 0, 6, 4), box(4, 6, 6, 10)], 1, (1, 5), (9, 5), False),
        ([box(4, 0, 6, 4), box(4, 6, 6, 10)], 0.999, (1, 5), (9, 5), True),
        (box(-3, 0, -0.5, 10), 1, (0.4, 1), (0.4, 2), False),
        (box(-99, -99, 99, 99), 0, (1, 1), (2, 2), False),
        (box(-99, -99, 99, 99), 1, (1, 1), (2, 2), False),
        (Polygon([(2, 2), (8, 8), (8, 2), (2, 8)]), 0, (5, 1), (5, 9), False),
        (Polygon([(2, 2), (8, 8), (8, 2), (2, 8)]), 0, (7, 5), (7.5, 5), False),
        (Polygon([(5, 0), (5, 9), (5, 4)]), 0, (1, 1), (9, 1), False),
    ],
)
def test_grazes_are_free_and_pinches_are_not(obstacles, radius, a, b, free):
    space = PolygonSpace(obstacles, bounds=BOX, robot_radius=radius)
    assert space.motions_valid([a, b], [b, a]).tolist() == [free, free]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PolygonSpace([[(0, 0), (1, 1), (1, 0)]], bounds=BOX), "obstacle 0 must be"),
        (lambda: PolygonSpace([Point(0, 0), Point(np.inf, 0)], bounds=BOX), "obstacle 1 has"),
        (lambda: PolygonSpace([], bounds=[(0, 1)] * 3), "2 dimensions"),
        (lambda: GridSpace([1, 0]), "height, width"),
        (lambda: GridSpace([[1, 0], [1]]), "height, width"),
        (lambda: GridSpace([[0]], resolution=0), "resolution"),
        (lambda: GridSpace([[0]], origin=(0,)), "origin must be"),
        (lambda: GridSpace(np.broadcast_to(False, (10**5, 10**5))), "may have"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(PathoptError, match=message):
        make()
