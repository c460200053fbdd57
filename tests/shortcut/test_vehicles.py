"""Planning and smoothing for vehicles, and under compiled costs."""

import math

import numpy as np
import pytest
import shapely
from scipy.optimize import minimize_scalar

from pathopt import BlockedGoalError, NoPathError, PathoptError, smooth, smooth_many
from pathopt.cspaces import CircleSpace, FunctionSpace, GridSpace, PolygonSpace, VehicleSpace
from pathopt.planners import find_path, rrt_connect
from pathopt.shortcut import Clearance, CostMap
from pathopt.shortcut.methods import ALL_METHODS

from judges import BOX, length
from vehicles import ELL, KINDS, RECTANGLE, WALL, dense, gaps, reversed_length

ROOMS = PolygonSpace(WALL, bounds=BOX)
START, GOAL = (2, 2, 0), (8, 2, -1)
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def assert_drivable(space, obstacles, path, start=START, goal=GOAL):
    assert path[[0, -1]].tolist() == [[*start], [*goal]]
    assert gaps(space, obstacles, dense(space, path)).min() > 0


def clearance_cost(path, obstacles, radius, cost):
    points = shapely.get_coordinates(shapely.LineString(path).segmentize(0.002))
    room = shapely.distance(shapely.points((points[1:] + points[:-1]) / 2), obstacles) - radius
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return steps @ (1 + cost.weight * (1 - room / cost.distance).clip(0, 1) ** 2)


@every_kind
def test_a_rectangle_passes_a_door_that_its_circle_does_not(kind):
    space = VehicleSpace(ROOMS, footprint=RECTANGLE, **kind)
    plan = find_path(space, START, GOAL)
    assert_drivable(space, WALL, plan.path)
    result = smooth(plan.path, space)
    assert_drivable(space, WALL, result.path)
    assert (result.certified, result.repaired) == (True, False)
    assert 2 * math.hypot(3, 4.9) < result.length < 14.5
    assert result.cost <= Clearance(weight=0).of(plan.path, space)
    assert (
        result.path.tolist()
        == smooth(plan.path, VehicleSpace(ROOMS, footprint=RECTANGLE, **kind)).path.tolist()
    )


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("kind", ["differential", "reeds-shepp"])
def test_every_method_shortens_a_sampling_planners_path(method, kind):
    post = shapely.box(4, 1, 6, 5)
    space = VehicleSpace(PolygonSpace(post, bounds=BOX), footprint=ELL, **KINDS[kind])
    path = rrt_connect(space, START, GOAL).path
    free = smooth(path, space, method=method, max_checks=300)
    held = smooth(path, space, method=method, max_checks=300, corridor=0.5, keep=[2])
    assert_drivable(space, post, free.path)
    assert_drivable(space, post, held.path)
    assert free.cost < held.cost <= Clearance(weight=0).of(path, space)


@pytest.mark.parametrize("kind", ["differential", "reeds-shepp"])
def test_it_turns_round_rather_than_back_up_for_long(kind):
    world, ends = PolygonSpace([], bounds=[(0, 45), (0, 8)]), [(41, 4, 0), (4, 4, 0)]
    space = VehicleSpace(world, footprint=RECTANGLE, **KINDS[kind])
    assert reversed_length(space, np.array(ends, float)) == pytest.approx(37)
    for path in (find_path(space, *ends).path, ends):
        assert reversed_length(space, smooth(path, space).path) < 2
    assert smooth([(4.5, 4, 0), (4, 4, 0)], space).length == pytest.approx(0.5)
    free = VehicleSpace(world, footprint=RECTANGLE, reverse_cost=1, reversal_cost=0, **KINDS[kind])
    assert smooth(ends, free).length == pytest.approx(37)


def test_a_car_parks_in_a_bay_that_is_a_third_longer_than_itself():
    kerb = shapely.box(0, 0, 10, 1) - shapely.box(4.33, 0.25, 5.67, 2)
    space = VehicleSpace(PolygonSpace(kerb, bounds=BOX), footprint=RECTANGLE, turning_radius=1)
    for start, goal in ((START, (5, 0.62, 0)), ((5, 0.62, 0), START)):
        assert_drivable(space, kerb, smooth([start, goal], space).path, start, goal)


def test_the_reason_for_no_path_is_given():
    wide = VehicleSpace(ROOMS, footprint=np.multiply(RECTANGLE, 1.5))
    with pytest.raises(NoPathError, match=r"too narrow for the footprint's inner radius of 0\.45"):
        find_path(wide, START, GOAL)
    car = VehicleSpace(ROOMS, footprint=RECTANGLE, turning_radius=1, reverse=False)
    with pytest.raises(NoPathError, match=r"margin of 0\.15"):
        find_path(car.with_margin(0.15), START, GOAL)
    with pytest.raises(NoPathError, match="too little room to manoeuvre"):
        find_path(car, (4.3, 2, 0), GOAL)  # nose to the wall
    with pytest.raises(NoPathError, match="max_checks=30"):
        find_path(car, START, GOAL, max_checks=30)
    with pytest.raises(BlockedGoalError):
        find_path(car, START, (5, 7, 1.5))


def test_several_goals_kept_poses_and_any_angle():
    space = VehicleSpace(ROOMS, footprint=RECTANGLE, turning_radius=0.8)
    assert find_path(space, START, [GOAL, (5, 1, 0), (2, 8, 7)]).path[-1].tolist() == [2, 8, 7]
    path = [(2, 2, -math.tau), (2, 8, 2), GOAL]
    result = smooth(path, space, keep=[1])
    assert_drivable(space, WALL, result.path, path[0])
    assert result.repaired
    assert [2, 8, 2] in result.path.tolist()
    assert smooth([START, START], space).length == 0 == find_path(space, START, START).length


def test_threads_give_the_same_paths():
    space = VehicleSpace(ROOMS, footprint=RECTANGLE, turning_radius=0.8)
    paths = [[(2, y, 0), GOAL] for y in range(1, 9)]
    together = smooth_many(paths, space, workers=4, cost=Clearance())
    assert [r.path.tolist() for r in together] == [
        smooth(p, space, cost=Clearance()).path.tolist() for p in paths
    ]


@pytest.mark.parametrize("vehicle", [False, True])
def test_clearance_keeps_to_the_middle_of_an_aisle_and_leaves_a_wall(vehicle):
    racks = shapely.box(0, 0, 20, 1) | shapely.box(0, 2.4, 20, 4)
    world = PolygonSpace(racks, bounds=[(0, 20), (0, 4)], robot_radius=0 if vehicle else 0.3)
    space = VehicleSpace(world, footprint=RECTANGLE, turning_radius=1) if vehicle else world
    ends = np.array([(1, 1.36, 0), (19, 1.36, 0)])[:, : space.dimension]
    way = dense(space, smooth(ends, space, cost=Clearance(0.5, 3)).path)
    assert way[abs(way[:, 0] - 10) < 5, 1] == pytest.approx(1.7, abs=0.03)


@pytest.mark.parametrize("radius", [0.2, 0.39])
def test_clearance_passes_a_narrow_door_and_reports_its_cost(radius):
    cost, space = Clearance(0.5, 3), ROOMS.with_radius(radius)
    result = smooth([START[:2], GOAL[:2]], space, cost=cost)
    assert shapely.distance(shapely.LineString(result.path), WALL) >= radius - 1e-9
    assert result.cost == pytest.approx(clearance_cost(result.path, WALL, radius, cost), rel=2e-3)
    assert result.cost == pytest.approx(cost.of(result.path, space))


@pytest.mark.parametrize(("weight", "takes_the_slot"), [(0.1, True), (10, False)])
def test_the_cost_chooses_the_route(weight, takes_the_slot):
    blocks = shapely.box(3, 3, 7, 4.65) | shapely.box(3, 5.35, 7, 7)
    space, cost = PolygonSpace(blocks, bounds=BOX, robot_radius=0.3), Clearance(0.5, weight)
    for path in ([(1, 5), (9, 5)], [(1, 5), (1, 9), (9, 9), (9, 5)]):
        assert (smooth(path, space, cost=cost).length < 8.1) == takes_the_slot
    assert (find_path(space, (1, 5), (9, 5), cost=cost).length < 8.3) == takes_the_slot


def test_a_cost_map_refracts_a_path_as_snells_law_does():
    slow = CostMap(np.repeat([[0, 1.0]], 100, axis=0).repeat(50, axis=1), resolution=0.1)
    best = minimize_scalar(lambda y: math.hypot(4, y - 1) + 2 * math.hypot(4, 9 - y), (1, 9))
    result = smooth([(1, 1), (9, 9)], CircleSpace([], [], bounds=BOX), cost=slow)
    assert result.cost == pytest.approx(best.fun, rel=3e-3)
    line = shapely.LineString(result.path)
    assert line.length + (line & shapely.box(5, 0, 10, 10)).length == pytest.approx(
        best.fun, rel=3e-3
    )


def test_costs_add_and_a_margin_is_not_counted_as_body():
    aisle, path = GridSpace([[1] * 9, [0] * 9, [1] * 9], robot_radius=0.25), [(1, 1.5), (8, 1.5)]
    both = Clearance(0.5, 4) + CostMap([[2.0]], resolution=20, origin=(4.5, -10, 0))
    assert (
        both.of(path, aisle)
        == both.of(path, aisle.with_margin(0.1))
        == pytest.approx(length(path) * 2 + 7)
    )
    with pytest.raises(PathoptError, match="one Clearance and one CostMap"):
        both + Clearance()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Clearance(0), "distance must be"),
        (lambda: Clearance(1, -1), "weight must be"),
        (lambda: CostMap([[-1]]), "not negative"),
        (lambda: CostMap([1, 2]), "height, width"),
        (lambda: find_path(ROOMS, (1, 1), (2, 2), cost=math.dist), "Clearance or a CostMap"),
        (
            lambda: smooth(
                [(1, 1), (2, 2)], FunctionSpace(bounds=BOX, is_valid=all), cost=Clearance()
            ),
            "as a function",
        ),
    ],
)
def test_bad_costs(call, message):
    with pytest.raises(PathoptError, match=message):
        call()


def staircase(corners):
    """As a grid planner gives it: in cells of 5 cm, each facing the next."""
    points = shapely.get_coordinates(shapely.LineString(corners).segmentize(0.01))
    points = np.round(points / 0.05) * 0.05
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    yaws = np.angle(np.diff(points @ (1, 1j)))
    return np.column_stack([points, [*yaws, yaws[-1]]])


@pytest.mark.parametrize("kind", ["differential", "reeds-shepp", "dubins"])
def test_a_corridor_follows_a_grid_planners_positions(kind):
    space = VehicleSpace(ROOMS, footprint=RECTANGLE, **KINDS[kind])
    path = staircase([(1, 1), (3.5, 2.2), (1.5, 6), (3, 7), (7, 7), (9, 3)])
    result = smooth(path, space, corridor=0.5, keep=[200])
    assert_drivable(space, WALL, result.path, path[0], path[-1])
    assert path[200].tolist() in result.path.tolist()
    driven = shapely.LineString(dense(space, result.path)[:, :2])
    route = shapely.LineString(path[:, :2])
    assert shapely.frechet_distance(driven, route.segmentize(0.01)) < 0.505
    assert driven.length < route.length
    assert reversed_length(space, result.path) < 0.3


def test_a_corner_too_sharp_for_a_corridor_is_named():
    car = VehicleSpace(ROOMS, footprint=RECTANGLE, turning_radius=2, reverse=False)
    with pytest.raises(NoPathError, match=r"corridor of 0.1, beyond \[[23]\.\d+, 1\."):
        smooth(staircase([(1, 1), (3, 1.2), (2, 5)]), car, corridor=0.1)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_reversing_costs_the_same_however_it_is_sampled(method):
    car, cost = VehicleSpace(ROOMS, footprint=RECTANGLE, turning_radius=0.3), Clearance(weight=0)
    path = np.linspace((4, 2, 0), (2, 2, 0), 41)
    exactly = pytest.approx(2 * 2 + 2 * car.size)
    assert [cost.of(path, car), cost.of(path[[0, -1]], car)] == [exactly, exactly]
    assert smooth(path, car, method=method, keep=range(41), corridor=1e-3).cost == exactly
    for checks in (3, 10, 30, None):
        result = smooth(path, car, method=method, max_checks=checks)
        assert result.cost == pytest.approx(cost.of(result.path, car))
        assert result.cost <= cost.of(path, car) * (1 + 1e-9)
