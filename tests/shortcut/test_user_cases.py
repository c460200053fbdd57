"""Laps, margins, wide bounds and costs, as users have met them."""

import math
from itertools import pairwise

import numpy as np
import pytest
import shapely

from pathopt import NoPathError, PathoptError, smooth, smooth_many
from pathopt.cspaces import CircleSpace, FunctionSpace, GridSpace, PolygonSpace
from pathopt.planners import rrt
from pathopt.trajectory import round_corners

from judges import BOX

BLOCK = shapely.box(3, 3, 7, 7)
ROOM = PolygonSpace(BLOCK, bounds=BOX)
LAP = [(1, 1), (9, 1), (9, 9), (1, 9), (1, 1)]


def circle(points, *, closed, turn=math.tau):
    angles = np.linspace(0, turn, points, endpoint=closed)
    return 5 + 4 * np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("method", ["learned", "greedy", "random"])
@pytest.mark.parametrize("lap", [LAP, circle(9, closed=True), circle(50, closed=False)], ids=len)
def test_a_lap_is_never_shrunk_to_a_point(method, lap):
    with pytest.raises(PathoptError, match=r"is a lap.*keep=\[\d+, \d+\]"):
        smooth(lap, ROOM, method=method, max_checks=50)


@pytest.mark.parametrize(
    "lap",
    [
        [*LAP[:4], (1.0001, 1)],
        np.concatenate([np.linspace(a, b, 20, endpoint=False) for a, b in pairwise(LAP)]),
        *(circle(200, closed=True, turn=math.tau + more) for more in (0.05, -0.1, 0.25)),
    ],
    ids=["rounded", "dense square", "overshoots", "stops short", "overlaps"],
)
def test_a_lap_need_not_close_exactly(lap):
    with pytest.raises(PathoptError, match="is a lap"):
        smooth(lap, ROOM, method="learned", max_checks=50)
    assert shapely.MultiPoint(smooth(lap, ROOM).path).convex_hull.covers(BLOCK)


def test_planned_and_random_paths_with_close_ends_are_no_laps():
    rng = np.random.default_rng(0)
    for seed in range(200):
        start = rng.uniform(0.5, 2.5, 2)
        goal = start + rng.uniform(-0.4, 0.4, 2)
        waypoints = rng.uniform(0, 3, (rng.integers(2, 30), 2)) * (1, 3)
        planned = rrt(ROOM, start, goal, seed, step=0.1, goal_bias=0.001).path
        for path in (planned, [start, *waypoints, goal]):
            assert smooth(path, ROOM, max_checks=20).path[-1] == pytest.approx(goal)


def test_the_advice_for_a_lap_works():
    with pytest.raises(PathoptError, match=r"path 1: .*keep=\[1, 3\]"):
        smooth_many([LAP[:3], LAP], ROOM, keep=[0, -1], method="learned")
    result = smooth(circle(31, closed=True), ROOM, keep=[10, 20])
    assert shapely.Polygon(result.path).contains(BLOCK.buffer(-1e-9))
    with pytest.raises(PathoptError, match="from waypoint 1 to 5, the path is a lap"):
        smooth([(0, 0), *LAP, (0, 1)], ROOM, keep=[1, 5], method="learned")


def test_ends_that_are_merely_close_make_no_lap():
    assert smooth([(1, 1), (2, 9), (1, 9), (1.01, 1)], ROOM).length == pytest.approx(0.01)
    assert smooth([(1, 1), (2, 9), (1, 9), (2, 9), (1, 1)], ROOM).length == 0
    wall = PolygonSpace(shapely.LineString([(7, 4.8), (10, 4.8)]), bounds=BOX)
    assert 4 < smooth(circle(50, closed=False), wall).length < 4.1


@pytest.mark.parametrize("reach", 10.0 ** np.arange(3, 19, 3))
@pytest.mark.parametrize("kind", ["polygon", "disc", "round robot", "clearance"])
def test_wide_bounds_give_a_free_path_or_a_refusal(kind, reach):
    bounds = [(-reach, reach)] * 2
    obstacle = shapely.Point(5, 5).buffer(2) if kind == "disc" else BLOCK
    try:
        space = {
            "polygon": lambda: PolygonSpace(BLOCK, bounds=bounds),
            "disc": lambda: CircleSpace([(5, 5)], 2, bounds=bounds),
            "round robot": lambda: PolygonSpace(BLOCK, bounds=bounds, robot_radius=0.1),
            "clearance": lambda: FunctionSpace(
                bounds=bounds,
                clearance=lambda q: np.abs(q - 5).max() - 2,
                is_valid=lambda q: np.abs(q - 5).max() >= 2,
            ),
        }[kind]()
    except PathoptError as error:
        assert reach > 1e9 and "narrow the bounds" in str(error)  # noqa: PT017, PT018
    else:
        path = smooth([(1, 1), (1, 9), (9, 9)], space, max_checks=200).path
        assert not obstacle.buffer(-1e-5).intersects(shapely.LineString(path))


def test_a_map_too_far_from_the_origin_for_its_size_is_refused():
    assert GridSpace(np.eye(100), resolution=0.005, origin=(5e5, 1e7)).valid((5e5 + 0.2, 1e7))[0]
    with pytest.raises(PathoptError, match="move the origin"):
        GridSpace(np.eye(10), origin=(1e15, 1e15))


def test_the_margin_is_named_where_it_is_the_cause():
    door = [shapely.box(4, 0, 4.2, 4.6), shapely.box(4, 5.4, 4.2, 10)]
    wide = PolygonSpace(door, bounds=BOX, robot_radius=0.25).with_margin(0.1).with_margin(0.2)
    cause = "is free, but nearer to an obstacle than the margin of 0.3"
    with pytest.raises(NoPathError, match=cause):
        smooth([(1, 5), (9, 5)], wide, max_checks=300)
    with pytest.raises(PathoptError, match=cause):
        round_corners([(1, 5), (9, 5)], wide)
    with pytest.raises(NoPathError, match=r"collides, and .* too narrow for the margin of 0\.3"):
        smooth([(1, 1), (9, 1)], wide, max_checks=300)


def test_a_watcher_cannot_change_the_result():
    def scribble(frame):
        frame.path[:] = 5
        if frame.checked is not None:
            frame.checked[:] = 5

    watched = smooth(LAP[:3], ROOM, watch=scribble)
    assert watched.path.tolist() == smooth(LAP[:3], ROOM).path.tolist()


@pytest.mark.parametrize("path", [[(1, 1), (1, 1)], [(1, 1), (2, 1), (1, 1)], [(1, 1), *LAP[:2]]])
def test_an_edge_of_no_length_has_its_cost(path):
    def cost(a, b):
        return 3 + math.dist(a, b)

    result = smooth(path, ROOM, cost=cost)
    assert result.cost == sum(map(cost, result.path[:-1], result.path[1:])) > 0


def test_staying_put_is_not_chosen_if_it_costs_more():
    result = smooth([(1, 1), (2, 1), (1, 1)], ROOM, cost=lambda a, b: math.dist(a, b) or 10)
    assert result.cost == 2


def test_a_motion_from_far_away_does_not_slip_through_a_disc():
    space = CircleSpace([(5, 5)], 2, bounds=[(-1e18, 1e18)] * 2)
    offsets = np.random.default_rng(0).uniform(-1e17, 1e17, (200, 2))
    assert not space.motions_valid(5 - offsets, 5 + offsets).any()
