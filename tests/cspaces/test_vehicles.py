"""Vehicles: their manoeuvres, and the proof of their sweeps, judged by shapely."""

import copy
import math
import pickle
from functools import partial

import numpy as np
import pytest
import shapely

from pathopt import PathoptError
from pathopt.cspaces import CircleSpace, FunctionSpace, GridSpace, PolygonSpace, VehicleSpace
from pathopt.experiments.benchmarks.vehicles import judge

from judges import BOX, cells
from vehicles import ELL, KINDS, RECTANGLE, WALL, dense, gaps

EMPTY = PolygonSpace([], bounds=[(-50, 50)] * 2)
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def vehicle(world=EMPTY, footprint=RECTANGLE, **kind):
    return VehicleSpace(world, footprint=footprint, **kind)


def pose_pairs(count, seed=0):
    rng = np.random.default_rng(seed)
    starts, ends = rng.uniform(-1, 1, (2, count, 3)) * (1, 1, math.pi)
    ends[:, :2] = starts[:, :2] + ends[:, :2] * rng.choice([0.1, 1, 3, 6, 20], (count, 1))
    return starts, ends


@pytest.mark.parametrize(
    ("kind", "goal", "length"),
    [
        ({"turning_radius": 2, "reverse": False}, (0, 0, math.pi), 2 * 7 * math.pi / 3),
        ({"turning_radius": 2, "reverse": False}, (-1, 0, 0), 1 + 2 * math.tau),
        ({"turning_radius": 2, "reverse": False}, (2, 2, math.pi / 2), math.pi),
        ({"turning_radius": 2}, (0, 0, math.pi), math.tau),
        ({"turning_radius": 2}, (-1, 0, 0), 1),
        ({}, (0, 3, 0), 3 + math.pi * math.hypot(0.5, 0.3)),
        ({}, (-3, 0, 0), 3),
        ({"reverse": False}, (-3, 0, 0), 3 + math.tau * math.hypot(0.5, 0.3)),
        ({"holonomic": True}, (0, 3, 0), 3),
    ],
)
def test_lengths_in_closed_form(kind, goal, length):
    assert vehicle(**kind).distances((0, 0, 0), goal) == pytest.approx([length])


@every_kind
def test_a_manoeuvre_arrives_and_its_parts_are_manoeuvres(kind):
    space, (starts, ends) = vehicle(**kind), pose_pairs(3000)
    errors = space.interpolate(starts, ends, np.full(3000, 1 - 1e-12)) - ends
    assert np.abs(errors[:, :2]).max() < 1e-9 > np.abs(np.sin(errors[:, 2] / 2)).max()
    u, v = np.sort(np.random.default_rng(1).random((2, 3000)), axis=0)
    parts = space.distances(space.interpolate(starts, ends, u), space.interpolate(starts, ends, v))
    assert parts == pytest.approx((v - u) * space.distances(starts, ends), abs=1e-6)


@pytest.mark.parametrize("kind", ["differential", "reeds-shepp", "dubins"])
def test_wheels_never_slide_nor_turn_too_tightly(kind):
    space = vehicle(**KINDS[kind])
    for ends in zip(*pose_pairs(40), strict=True):
        poses = dense(space, np.array(ends), step=0.002)
        steps, turns = np.diff(poses[:, :2], axis=0), np.diff(np.unwrap(poses[:, 2]))
        heading = np.exp(1j * (poses[:-1, 2] + turns / 2))
        forward = (steps @ (1, 1j)) / heading
        assert np.abs(forward.imag).max() < 4e-6
        assert np.abs(turns).max() * space.turning_radius <= 0.002 + 1e-9
        assert space.reverse or forward.real.min() > -1e-9


def worlds(seed):
    rng = np.random.default_rng(seed)
    marked, origin = rng.random((20, 20)) < 0.03, (3, -1, 0.4)
    yield GridSpace(marked, resolution=0.5, origin=origin), cells(marked, 0.5, origin), 0
    corners = rng.uniform(0, 10, (9, 1, 2)) + rng.uniform(-1, 1, (9, 3, 2))
    shapes = [
        *shapely.polygons(corners[:3]),
        *shapely.linestrings(corners[3:5]),
        *shapely.points(corners[5:, 0]),
    ]
    shapes += [shapely.box(0, 0, 3, 3)]  # which can hold the whole vehicle
    yield (
        PolygonSpace(shapes, bounds=BOX, robot_radius=0.05),
        shapely.GeometryCollection(shapes),
        0.05,
    )
    yield CircleSpace(corners[:, 0], 0.3, bounds=BOX), shapely.multipoints(corners[:, 0]), 0.3


@every_kind
@pytest.mark.parametrize(
    "footprint", [RECTANGLE, ELL, np.add(RECTANGLE, (1, 0))], ids=["box", "ell", "trailer"]
)
def test_poses_and_sweeps_agree_with_shapely(kind, footprint):
    rng, outcomes = np.random.default_rng(0), set()
    for world, obstacles, padding in worlds(len(footprint)):
        space = vehicle(world, footprint, **kind)
        poses = space.sample(rng, 400)
        poses = poses[
            shapely.contains(
                shapely.Polygon(world.corners()).buffer(-1.6), shapely.points(poses[:, :2])
            )
        ]
        room, valid = gaps(space, obstacles, poses) - padding, space.valid(poses)
        assert (room[valid] > 0).all()
        assert (room[~valid] < 2e-4).all()
        starts = poses[valid][:25]
        ends = starts + rng.uniform(-1, 1, starts.shape)
        for a, b, free in zip(starts, ends, space.motions_valid(starts, ends), strict=True):
            way = dense(space, np.array([a, b]))
            least = gaps(space, obstacles, way).min() - padding
            is_inside = shapely.covers(
                shapely.Polygon(world.corners()), shapely.LineString(way[:, :2])
            )
            assert (least > 0 and is_inside) if free else (least < 0.02 or not is_inside)
            assert free or not space.valid(space.find_collision(a, b))[0]
            outcomes.add(bool(free))
    assert outcomes == {True, False}


def test_a_corner_that_sweeps_a_post_between_two_samples_is_found():
    reach = math.hypot(0.5, 0.3)
    for angle in np.linspace(0.7, 1.4, 9):
        for off, free in ((-1e-6, False), (1e-3, True)):
            post = shapely.Point((reach + off) * math.cos(angle), (reach + off) * math.sin(angle))
            space = vehicle(PolygonSpace(post, bounds=[(-2, 2)] * 2))
            assert space.motions_valid((0, 0, 0), (0, 0, 1))[0] == free


def test_an_arc_may_not_leave_the_bounds():
    space = vehicle(PolygonSpace([], bounds=[(0, 10), (0, 1.99)]), turning_radius=1, reverse=False)
    ends = [(5 + math.sin(t), 1 - math.cos(t), t) for t in (2, 2.8, 3.6)]
    assert space.motions_valid(ends[:2], ends[1:]).tolist() == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "[[0.5, 0.3], [-0.5, 0.3], [-0.5, -0.3], [0.5, -0.3]]",
        " [ [.5,+.3] ,[-.5,.3],\n[-5e-1,-0.30],[0.5,-0.3] ] ",
        "(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)",
    ],
)
def test_a_footprint_as_nav2_writes_it(text):
    assert vehicle(footprint=text).footprint.tolist() == np.array(RECTANGLE).tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"footprint": "[[1, 1], [2, 2]]"}, "3 to 1000 corners"),
        ({"footprint": "a box"}, "3 to 1000 corners"),
        ({"footprint": [(0, 0), (1, math.nan), (1, 1)]}, "3 to 1000 corners"),
        ({"footprint": [(1, 1), (-1, -1), (-1, 1), (1, -1)]}, "crosses itself"),
        ({"footprint": None}, "needs a footprint"),
        ({"turning_radius": -1}, "turning_radius must be"),
        ({"turning_radius": 1e-9}, "turning_radius must be 0, or"),
        ({"turning_radius": 1, "holonomic": True}, "one or the other"),
        ({"reverse_cost": 0.5}, "at least 1"),
        ({"world": FunctionSpace(bounds=BOX, is_valid=all)}, "world must be"),
    ],
)
def test_bad_vehicles(arguments, message):
    with pytest.raises(PathoptError, match=message):
        vehicle(**arguments)


def test_a_margin_is_a_hard_limit_and_changes_no_distance():
    space = vehicle(PolygonSpace(shapely.box(0, 1, 9, 2), bounds=[(-9, 9)] * 2))
    wide, poses = space.with_margin(0.2), [(3, 0.55, 0), (3, 0.45, 7)]
    assert wide.valid([poses[0], (3, 0.45, 0)]).tolist() == [False, True]
    assert "margin of 0.2" in wide.describe_invalid(np.array(poses[0]))
    assert wide.length(poses) == space.length(poses)


def test_a_vehicle_can_be_copied():
    space = vehicle(next(worlds(0))[0], turning_radius=1)
    poses = space.sample(np.random.default_rng(0), 50)
    for twin in (copy.deepcopy(space), pickle.loads(pickle.dumps(space))):
        assert (
            twin.motions_valid(poses[1:], poses[:-1]) == space.motions_valid(poses[1:], poses[:-1])
        ).all()


def test_the_benchmarks_judge_sees_each_fault():
    world, steps = PolygonSpace(WALL, bounds=BOX), np.arange(0, 1, judge.STEP)[:, None]
    base, car = (VehicleSpace(world, footprint=RECTANGLE, turning_radius=r) for r in (0, 1))
    faults = partial(judge.faults, obstacles=judge.Obstacles(world))
    assert faults(base, poses=(2, 2, 0) + steps * (1, 0, 0)) == (False, False, False)
    assert faults(base, poses=(4, 2, 0) + steps * (1, 0, 0)).touches
    assert faults(base, poses=(2, 2, 0.02) + steps * (1, 0, 0)).slips
    assert faults(base, poses=(2, 2, 0) + steps * (1, 0, 0.1)).slips
    assert faults(car, poses=(2, 2, 0) + steps * (0, 0, 1.01)).too_tight
