"""The exact planner, against a brute-force visibility graph, tangent graphs and closed forms."""

import gc
import math
import weakref
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import shapely

from pathopt import BlockedGoalError, BlockedStartError, NoPathError, PathoptError
from pathopt.core.jit import kernel
from pathopt.cspaces import CircleSpace, GridSpace, PolygonSpace
from pathopt.experiments.tangents import TangentGraph
from pathopt.planners import find_path, shortest_path
from pathopt.planners.plane.predicates import Vertices
from pathopt.planners.plane.triangulation import NONE, Triangulation

from judges import BOX, as_callback, assert_free, ball_world, length
from plane_worlds import free_space, grid_world, polygon_world, shortest_lengths

DOOR = PolygonSpace([shapely.box(4, 0, 5, 4.6), shapely.box(4, 5.4, 5, 10)], bounds=BOX)


def path_or_none(space, start, goal):
    try:
        path = shortest_path(space, start, goal).path
    except NoPathError as error:
        assert "there is no path" in str(error)  # noqa: PT017
        return None
    assert path[[0, -1]].tolist() == [start.tolist(), goal.tolist()]
    assert space.motions_valid(path[:-1], path[1:]).all()
    return path


def paths_in_own_units(space, points):
    """Yield each pair of points with its path, in the units in which the world was drawn."""
    origin, axes = np.zeros(2), np.eye(2)
    if isinstance(space, GridSpace):
        cos, sin = (
            space.resolution * np.cos(space.origin[2]),
            space.resolution * np.sin(space.origin[2]),
        )
        origin, axes = space.origin[:2], np.array([(cos, sin), (-sin, cos)])
    ends = points @ axes + origin
    for i, j in combinations(range(len(points)), 2):
        path = path_or_none(space, ends[i], ends[j])
        yield i, j, None if path is None else (path - origin) @ np.linalg.inv(axes)


@pytest.mark.parametrize("world", [polygon_world, grid_world])
@pytest.mark.parametrize(
    "seeds",
    [
        range(12),
        [104, 110, 245, 286, 918, 1262],
        pytest.param(range(12, 200), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_a_point_takes_the_shortest_way_in_the_visibility_graph(world, seeds):
    for seed in seeds:
        space, obstacles, box, points = world(seed)
        best = shortest_lengths(free_space(obstacles, box), points)
        inside = shapely.union_all(obstacles).buffer(-1e-6)
        for i, j, path in paths_in_own_units(space, points):
            assert (math.inf if path is None else length(path)) == pytest.approx(
                best[i, j], abs=2e-5
            )
            assert path is None or not inside.intersects(shapely.LineString(path))


@pytest.mark.parametrize("world", [polygon_world, grid_world])
@pytest.mark.parametrize("seed", range(8))
def test_a_disc_is_between_two_polygons_round_its_obstacles(world, seed):
    radius, sides = (0.25, 0.4, 0.5, 0.1)[seed // 2], 4
    space, obstacles, box, points = world(seed, radius)
    inner = free_space(obstacles, box, radius * (1 - 1e-6), sides)
    outer = free_space(obstacles, box, 1.001 * radius / math.cos(math.pi / 3 / sides), sides)
    least, most = shortest_lengths(inner, points), shortest_lengths(outer, points)
    is_clear = shapely.covers(outer, shapely.points(points))
    for i, j, path in paths_in_own_units(space, points):
        found = math.inf if path is None else length(path)
        assert found >= least[i, j] - 1e-6
        assert found <= most[i, j] * 1.0003 + 1e-6 or not is_clear[[i, j]].all()
        if path is not None and not shapely.is_empty(obstacles).all():
            assert np.nanmin(shapely.distance(obstacles, shapely.LineString(path))) > radius - 1e-6


@pytest.mark.parametrize("seed", range(16))
def test_among_discs_it_agrees_with_the_full_tangent_graph(seed):
    rng = np.random.default_rng(seed)
    centers, radii = rng.uniform(0, 10, (35, 2)), rng.uniform(0.1, 1.3, 35)
    if seed % 2:  # in rows, with duplicates
        centers, radii = centers.round(), (0.25, 0.45, 0.6, 0.75)[seed // 2 % 4]
    space = CircleSpace(centers, radii, bounds=BOX)
    points, graph = rng.uniform(0, 10, (8, 2)), TangentGraph(space)
    for start, goal in combinations(points[space.valid(points)], 2):
        path, best = path_or_none(space, start, goal), graph.shortest(start, goal)
        assert best - 1e-7 <= (math.inf if path is None else length(path)) <= best * 1.0002
        if path is not None:
            assert_free(space, path, start, goal)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_disc_round_the_end_of_a_wall(scale):
    wall = shapely.LineString(scale * np.array([(5, 0), (5, 5)]))
    space = PolygonSpace(wall, bounds=scale * np.array(BOX), robot_radius=2 * scale)
    found = shortest_path(space, (scale, 5 * scale), (9 * scale, 5 * scale)).length / scale
    assert 1 <= found / (4 * math.sqrt(3) + 2 * math.pi / 3) <= 1.0002


def test_a_path_turns_exactly_at_the_end_of_a_thin_wall():
    space = PolygonSpace(shapely.LineString([(5, 0), (5, 8)]), bounds=BOX)
    assert shortest_path(space, (1, 1), (9, 1)).path.tolist() == [[1, 1], [5, 8], [9, 1]]
    assert shortest_path(space, (5, 8), (5, 8)).path.tolist() == [[5, 8], [5, 8]]


@pytest.mark.parametrize("spare", [1e-2, 1e-6, 0, -1e-6])
def test_a_gap_is_passed_if_it_has_any_room(spare):
    discs = CircleSpace([(5, 2.5), (5, 7.5), (5, -1), (5, 11)], 2.5 - spare, bounds=BOX)
    for space in (DOOR.with_radius(0.4 - spare), discs):
        path = path_or_none(space, np.array([1.0, 1.0]), np.array([9.0, 1.0]))
        assert (path is not None) == (spare > 0)


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        (DOOR.with_radius(0.5), "too narrow for the robot's radius of 0.5"),
        (DOOR.with_radius(0.5).with_margin(0.1), "too narrow for the robot's radius of 0.5"),
        (DOOR.with_radius(0.25).with_margin(0.2), "too narrow for the margin of 0.2"),
        (DOOR.with_margin(0.5), "too narrow for the margin of 0.5"),
        (GridSpace(np.eye(10)[::-1], robot_radius=0.1), "obstacles separate them"),
        (GridSpace(np.eye(10)[::-1]), "obstacles separate them"),
    ],
)
def test_the_cause_of_there_being_no_path_is_named(space, cause):
    with pytest.raises(NoPathError, match=cause):
        find_path(space, (1, 1), (9, 9))


def test_bad_queries():
    with pytest.raises(BlockedStartError, match="is in collision"):
        shortest_path(DOOR, (4.5, 1), (9, 9))
    with pytest.raises(BlockedGoalError, match="outside the bounds"):
        shortest_path(DOOR, (1, 1), (1e99, 9))
    with pytest.raises(BlockedStartError):
        shortest_path(GridSpace(np.ones((3, 3))), (1, 1), (2, 2))
    with pytest.raises(PathoptError, match="find_path works in every space"):
        shortest_path(ball_world(0, 3)[0], (2, 2, 2), (3, 3, 3))
    with pytest.raises(NoPathError, match="time_limit=0"):
        shortest_path(DOOR.with_radius(0.1), (1, 1), (9, 1), time_limit=0)


@pytest.mark.parametrize("known", [True, False])
def test_any_of_several_goals_will_do(known):
    balls = CircleSpace([(5, y) for y in range(9)], 0.6, bounds=BOX)
    space = balls if known else as_callback(balls, "find_collision")[0]
    goals = [(5, 1), (6, 1), (1, 9), (11, 1)]  # blocked, behind the wall, nearest, out of bounds
    path = find_path(space, (4, 1), goals).path
    assert_free(balls, path, (4, 1), path[-1])
    assert tuple(path[-1]) in (goals[2:3] if known else goals[1:3])
    with pytest.raises(BlockedGoalError, match="none of the 2 goals is free"):
        find_path(space, (4, 1), goals[::3])
    with pytest.raises(PathoptError, match="goal has no rows"):
        find_path(space, (4, 1), np.empty((0, 2)))


def test_find_path_goes_on_past_the_usual_budget():
    wall = CircleSpace([(5, y, z) for y in range(11) for z in range(11)], 0.8, bounds=[(0, 10)] * 3)
    with pytest.raises(NoPathError, match="max_checks=300000"):
        find_path(wall, (1, 1, 1), (9, 9, 9), max_checks=300_000)


@pytest.mark.parametrize("radius", [0, 0.3])
def test_threads_and_earlier_queries_change_no_answer(radius):
    cells = np.random.default_rng(0).random((40, 40)) < 0.15
    space = GridSpace(cells, robot_radius=radius)
    ends = np.random.default_rng(1).permutation(np.argwhere(~cells)[:, ::-1])[:60] + 0.5

    def plan(pair, space=space):
        return np.array(path_or_none(space, *pair)).tolist()

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(plan, ends.reshape(-1, 2, 2)))
    assert together == [plan(pair, space.with_radius(radius)) for pair in ends.reshape(-1, 2, 2)]


def test_the_index_does_not_keep_its_space_alive():
    space = DOOR.with_radius(0.5)
    with pytest.raises(NoPathError):
        shortest_path(space, (1, 1), (9, 9))
    reference = weakref.ref(space)
    del space
    gc.collect()
    assert reference() is None


def test_the_turn_of_nearly_collinear_points_has_its_exact_sign():
    @kernel
    def turn(vertices):
        return vertices.turn(0, 1, 2)

    for i, j in np.ndindex(12, 12):
        points = np.array([(0.5 + i * 2.0**-53, 0.5 + j * 2.0**-53), (12, 12), (24.1, 24.1)])
        (ax, ay), (bx, by), (cx, cy) = (map(Fraction, point) for point in points)
        exact = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        assert np.sign(turn(Vertices(points))) == (exact > 0) - (exact < 0)


@pytest.mark.parametrize("seed", range(4))
def test_triangles_fill_their_frame_and_keep_the_constraints(seed):
    rng = np.random.default_rng(seed)
    points = np.unique(rng.uniform(0, 30, (400, 2)).round(seed), axis=0)
    ends = np.argsort(points @ (1e-3, 1))
    constraints = np.array([(ends[0], ends[-1])])  # across everything
    triangulation = Triangulation(points, constraints)
    tail, following = triangulation.edges["tail"], triangulation.edges["next"]
    edges = np.flatnonzero(following != NONE)
    corners = tail[np.column_stack([edges, following[edges], following[following[edges]]])]
    triangles = shapely.polygons(triangulation.points[corners])
    assert shapely.is_ccw(shapely.get_exterior_ring(triangles)).all()
    frame = shapely.MultiPoint(triangulation.points[:-2]).envelope
    assert shapely.area(triangles).sum() / 3 == pytest.approx(frame.area)
    fixed = np.flatnonzero(triangulation.is_constraint)
    spans = triangulation.points[tail[fixed ^ 1]] - triangulation.points[tail[fixed]]
    assert np.linalg.norm(spans, axis=1).sum() == pytest.approx(length(points[constraints[0]]))


def test_bounds_that_blur_the_obstacles_are_refused():
    wide = CircleSpace([(5, 5)], 1, bounds=[(-1e7, 1e7)] * 2)
    best = 2 * 31**0.5 + math.pi - 2 * math.atan(31**0.5)
    assert shortest_path(wide, (1, 1), (9, 9)).length == pytest.approx(best, rel=2e-4)
    with pytest.raises(NoPathError, match="bounds are so wide"):
        shortest_path(CircleSpace([(5, 5)], 1, bounds=[(-1e11, 1e11)] * 2), (1, 1), (9, 9))
