"""The auto method: exact routes, taut laps and rerouting."""

import math
from itertools import pairwise

import numpy as np
import pytest
import shapely

from pathopt import BlockedStartError, NoPathError, smooth, smooth_many
from pathopt.cspaces import CircleSpace, GridSpace, PolygonSpace
from pathopt.planners import rrt_connect, shortest_path
from pathopt.trajectory import resample, round_corners

from judges import BOX, as_callback, assert_free, length
from plane_worlds import free_space, grid_world, polygon_world, shortest_lengths

BLOCK = shapely.box(3, 3, 7, 7)
ROOM = PolygonSpace(BLOCK, bounds=BOX)
LAP = [(1, 1), (9, 1), (9, 9), (1, 9), (1, 1)]
LONG_WAY = [(1, 4), (1, 9), (9, 9), (9, 4)]

# Three walls of discs, whose gaps are out of line. The input goes over the top of all.
GAPS = {3.5: 2.6, 5: 0.6, 6.5: 3}
WALLS = CircleSpace(
    [(x, y) for x, gap in GAPS.items() for y in np.arange(0, 9, 0.2) if abs(y - gap) > 0.35],
    0.3,
    bounds=BOX,
)
OVER = [(2, 1), (2, 9.8), (8, 9.8), (8, 1)]


def test_the_shortest_route_passes_the_kept_waypoints():
    result = smooth(LONG_WAY, ROOM)
    assert result.path.tolist() == [[1, 4], [3, 3], [7, 3], [9, 4]]
    assert (result.certified, result.repaired, result.stop_reason) == (True, False, "converged")
    assert result.trace.length[[0, -1]].tolist() == [18, result.length]
    assert len(result.trace) == result.motion_checks + 1
    assert smooth(LONG_WAY, ROOM, keep=[2]).path.tolist() == [[1, 4], [3, 7], [9, 9], [9, 4]]


def test_a_colliding_input_is_replaced_and_says_so():
    result = smooth([(1, 4), (5, 5), (9, 4)], ROOM)
    assert (result.length, result.repaired) == (pytest.approx(4 + 2 * 5**0.5), True)
    with pytest.raises(NoPathError, match=r"segment 0 .* obstacles separate them"):
        smooth([(0.5, 0.5), (2.5, 2.5)], GridSpace(np.eye(3)[::-1]))


def test_an_input_that_beats_the_edges_round_an_arc_is_kept():
    angles = np.linspace(0, math.pi, 3000)
    arc = 5 + 2 * (1 + 1e-6) * np.column_stack([np.cos(angles), np.sin(angles)])
    assert smooth(arc, CircleSpace([(5, 5)], 2, bounds=BOX)).length <= length(arc) * (1 + 1e-13)


@pytest.mark.parametrize("limit", [{"max_checks": 0}, {"time_limit": 0}], ids=str)
def test_no_budget_means_no_change(limit):
    result = smooth(LONG_WAY, ROOM, **limit)
    assert (result.length, result.stop_reason) == (18, *limit)


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("world", [polygon_world, grid_world])
def test_a_path_that_touches_can_be_resampled_and_rounded(world, radius):
    for seed in range(0, 24, 4):
        space, _, _, points = world(seed + (world is grid_world), radius)
        ends = space.to_world(points[-2:]) if world is grid_world else points[-2:]
        try:
            path = smooth(ends, space).path
        except NoPathError:
            continue
        fine = resample(path, space, count=300)
        assert space.motions_valid(fine[:-1], fine[1:]).all()
        curve = round_corners(path, space)
        assert space.motions_valid(curve.path[:-1], curve.path[1:]).all()


@pytest.mark.parametrize("radius", [0, 0.5])
def test_rounding_an_exact_route_needs_no_stop(radius):
    space = ROOM.with_radius(radius)
    curve = round_corners(smooth(LONG_WAY, space).path, space)
    assert (len(curve.stops), curve.certified) == (2, True)
    assert shapely.distance(BLOCK, shapely.LineString(curve.path)) > radius


@pytest.mark.parametrize("turns", [1, 2])
def test_a_lap_is_pulled_taut_round_what_it_encloses(turns):
    lap, taut = LAP[:-1] * turns + LAP[-1:], 2 * 40**0.5 + 8 + 16 * (turns - 1)
    cells = np.pad(np.ones((4, 4)), 3)
    for space in (ROOM, GridSpace(cells)):
        assert smooth(lap, space).length == pytest.approx(taut)
    assert smooth(lap, ROOM, corridor=9).length == pytest.approx(taut)
    tangent = (32 - 4) ** 0.5
    round_a_disc = 2 * tangent + 2 * (turns * math.tau - 2 * math.atan(tangent / 2))
    assert 1 <= smooth(lap, CircleSpace([(5, 5)], 2, bounds=BOX)).length / round_a_disc < 1.001


def test_a_lap_stays_outside_what_it_did_not_enclose():
    spur = shapely.box(4.9, 6, 5.1, 10)
    posts = [shapely.box(2, 7, 3, 8), shapely.box(7, 7, 8, 8)]
    lap = [(5, 1), (10, 1), (10, 10), (6, 9), (5.1, 6), (4, 5), (4, 9), (0, 10), (5, 1)]
    result = smooth(lap, PolygonSpace([spur, *posts], bounds=BOX))
    pegs = [(5, 1), (8, 7), (8, 8), (7, 8), (5.1, 6), (4.9, 6), (3, 8), (2, 8), (2, 7), (5, 1)]
    assert result.path.tolist() == np.array(pegs, float).tolist()


@pytest.mark.parametrize("radius", [0, 0.1])
@pytest.mark.parametrize("seed", range(6))
def test_a_lap_round_everything_is_their_convex_hull(seed, radius):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(3, 7, (6, 1, 2)) + rng.uniform(-1, 1, (6, 3, 2))
    corners = corners.round() if seed % 2 else corners
    obstacles = [
        *shapely.convex_hull(shapely.multipoints(corners[:3])),
        *shapely.linestrings(corners[3:]),
    ]
    grown = shapely.buffer(obstacles, radius, quad_segs=256) if radius else obstacles
    hull = shapely.GeometryCollection([*grown, shapely.Point(1, 1)]).convex_hull
    result = smooth(LAP, PolygonSpace(obstacles, bounds=BOX, robot_radius=radius))
    assert result.length == pytest.approx(hull.length, rel=5e-4 if radius else 1e-7)


def test_every_input_ends_at_the_visibility_graphs_length():
    space, obstacles, box, points = polygon_world(3)
    best = shortest_lengths(free_space(obstacles, box), points)[0]
    goals = np.flatnonzero(np.isfinite(best))
    paths = [rrt_connect(space, points[0], points[i]).path for i in goals]
    assert [r.length for r in smooth_many(paths, space)] == pytest.approx(best[goals], abs=1e-5)


@pytest.mark.parametrize("kind", ["find_collision", "motion_valid", "is_valid"])
def test_rerouting_finds_the_gaps_behind_a_callback(kind):
    space, callback = as_callback(WALLS, kind)
    frames, best = [], smooth(OVER, WALLS).length
    result = smooth(OVER, space, max_checks=4000, watch=frames.append)
    assert result.length < 1.03 * best < 0.6 * smooth(OVER, space, method="learned").length
    assert space.motions_valid(result.path[:-1], result.path[1:]).all()
    assert "reroute" in result.trace.move
    assert len(frames) == len(result.trace) == result.motion_checks + 1 <= 4000 + len(OVER)
    assert [length(frame.path) for frame in frames] == pytest.approx(result.trace.length)
    callback.calls = 0
    again = smooth(OVER, space, max_checks=4000)
    assert again.path.tolist() == result.path.tolist()
    assert (
        kind != "is_valid" or callback.calls == again.state_checks == again.trace.state_checks[-1]
    )


def test_rerouting_keeps_waypoints_and_lowers_a_cost():
    def cost(a, b):
        return math.dist(a, b) * (1 + (a[1] + b[1]) / 20)

    path = [(1, 5), *OVER, (9, 5)]
    result = smooth(path, WALLS, keep=[1, 4], cost=cost)
    assert_free(WALLS, result.path, path[0], path[-1])
    assert result.path[[1, -2]].tolist() == [[2, 1], [8, 1]]
    assert result.cost == pytest.approx(sum(map(cost, result.path[:-1], result.path[1:])))
    assert result.length < 20


@pytest.mark.parametrize("limit", [200, 400, 900, 3000])
def test_rerouting_keeps_to_a_budget(limit):
    space, callback = as_callback(WALLS, "is_valid")
    assert smooth(OVER, space, max_checks=limit, assume_valid=True).motion_checks <= limit
    callback.calls = 0
    smooth(OVER, space, max_state_checks=10 * limit, assume_valid=True)
    assert callback.calls <= 10 * limit


def test_a_nearly_straight_path_is_not_worth_rerouting():
    space, _ = as_callback(CircleSpace([(5, 5)], 1, bounds=BOX), "find_collision")
    auto, learned = (smooth(LAP[:3], space, method=name) for name in ("auto", "learned"))
    assert (auto.path.tolist(), auto.motion_checks) == (
        learned.path.tolist(),
        learned.motion_checks,
    )


def test_many_paths_are_rerouted_as_each_would_be():
    walls = CircleSpace(np.pad(WALLS.centers, [(0, 0), (0, 1)]), 0.3, bounds=[*BOX, (-0.1, 0.1)])
    paths = [np.pad([(2, y), *OVER[1:]], [(0, 0), (0, 1)]) for y in range(6)]
    together = smooth_many(paths, walls, workers=2, max_checks=1500)
    alone = [smooth(path, walls, max_checks=1500) for path in paths]
    assert [r.path.tolist() for r in together] == [r.path.tolist() for r in alone]


def test_a_lap_that_grazes_keeps_what_it_encloses():
    disc = CircleSpace([(5, 5)], 2, bounds=BOX)
    angles = np.linspace(math.pi, 3 * math.pi, 200)
    cuts_in = (4.95, 5) + 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    for lap, space in ((smooth(LAP, disc).path, disc.with_margin(0.05)), (cuts_in, disc)):
        result = smooth(lap, space)
        assert result.repaired
        assert_free(space, result.path, lap[0], lap[-1])
        assert shapely.Polygon(result.path).contains(shapely.Point(5, 5))


@pytest.mark.parametrize("limit", [{"max_checks": 3}, {"time_limit": 0}], ids=str)
def test_a_lap_is_left_alone_on_too_small_a_budget(limit):
    result = smooth(LAP, ROOM, **limit)
    assert (result.length, result.stop_reason) == (32, *limit)
    with pytest.raises(BlockedStartError):
        smooth([(5, 5), *LAP[1:4], (5, 5)], ROOM, **limit)


@pytest.mark.parametrize("radius", [0, 0.25, 0.5])
def test_a_taut_lap_does_not_depend_on_its_waypoints(radius):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        space = GridSpace(rng.random((12, 12)) < 0.06, robot_radius=radius)
        stops = rng.integers(0, 25, (20, 2)) / 2
        stops = stops[space.valid(stops)][[0, 1, 2, 3, 0]]
        try:
            legs = [shortest_path(space, a, b).path[1:] for a, b in pairwise(stops)]
        except NoPathError:
            continue
        lap = np.vstack([stops[0], *legs])
        dense = smooth(resample(lap, step=0.7), space).length
        assert smooth(lap, space).length == pytest.approx(dense, rel=1e-3, abs=1e-6)
