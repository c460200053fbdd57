"""Picking things up and putting them down: contact at the ends, and `Clearance` for arms."""

import pickle
from functools import cache

import numpy as np
import pytest
import trimesh

from pathopt import BlockedGoalError, BlockedStartError, PathoptError, smooth, smooth_many
from pathopt.cspaces.arms import (
    ArmSpace,
    Box,
    Cylinder,
    Joint,
    Mesh,
    Plane,
    PointCloud,
    Robot,
    Sphere,
)
from pathopt.cspaces.arms.shapes import transform
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import along
from pathopt.planners import PLANNERS, find_path
from pathopt.shortcut import Clearance
from pathopt.trajectory import round_corners, spaced

from arms import box_triangles

SIDE = 0.1
CORNERS = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * SIDE
WALL = Box((0.05, 1, 0.3), position=(0, 0, 0.15), name="wall")
GRID = np.mgrid[-0.7:0.7:0.01, -0.1:0.1:0.01, 0:1].reshape(3, -1).T
TABLES = {
    "box": Box((3, 3, 1), position=(0, 0, -0.5)),
    "plane": Plane(),
    "mesh": Mesh(box_triangles((3, 3, 1), (0, 0, -0.5))),
    "cloud": PointCloud(GRID, 0.0025),
}


@cache
def gantry():
    """It moves a hand along x and z, and tilts it. The hand's origin is a held box's centre."""
    joints = [
        Joint("x", "prismatic", "floor", "carriage", axis=(1, 0, 0), limits=(-1, 1)),
        Joint("z", "prismatic", "carriage", "wrist", limits=(-0.2, 1)),
        Joint("tilt", "revolute", "wrist", "hand", axis=(0, 1, 0), limits=(-1, 1)),
        Joint("grip", "prismatic", "hand", "finger", axis=(0, 1, 0), limits=(0, 0.1)),
    ]
    links = {
        "floor": [],
        "carriage": [],
        "wrist": [],
        "hand": [Box((0.1, 0.2, 0.04), position=(0, 0, 0.08))],
    }
    links["finger"] = [Box((0.02, 0.01, 0.04), position=(0, 0.058, 0.04))]
    return ArmSpace(Robot("gantry", links, joints), joints=["x", "z", "tilt"])


def job(table="box", depth=0.0, shape=Box((SIDE,) * 3)):  # noqa: B008
    start, goal = (np.array([x, SIDE / 2 - depth, 0]) for x in (-0.5, 0.5))
    box = shape.placed((-0.5, 0, start[1])).named("box")
    return (
        gantry().with_scene([TABLES[table].named("table"), WALL, box]).pick("box", "hand", start),
        start,
        goal,
    )


def lowest(space, configurations):
    """The height of the held box's lowest corner."""
    return transform(space.link_poses(configurations)["hand"], CORNERS)[..., 2].min(axis=1)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("depth", [-2e-5, 0, 0.001])
def test_a_box_is_lifted_and_set_down_and_never_sinks(table, depth):
    space, start, goal = job(table, depth)
    result = smooth(find_path(space, start, goal).path, space)
    assert result.certified
    assert result.path[[0, -1]].tolist() == [start.tolist(), goal.tolist()]
    points = along(space, result.path, 5000)
    heights, away = (
        lowest(space, points),
        np.minimum(*(np.hypot(*(points - q).T[:2]) for q in (start, goal))),
    )
    # A flat face lies on several points of a cloud, but a corner may dip between them.
    assert heights.min() > -max(depth, 0) - (0.003 if table == "cloud" else 1e-4)
    assert space.valid(points[away > 0.03]).all()
    assert not smooth(result.path, space).repaired


@pytest.mark.parametrize(
    "shape", [Sphere(SIDE / 2), Cylinder(0.03, SIDE), Mesh(box_triangles((SIDE,) * 3))]
)
@pytest.mark.parametrize("planner", PLANNERS)
def test_every_planner_lifts_every_shape(planner, shape):
    space, start, goal = job("mesh", 0.0005, shape)
    assert not space.valid([start, goal]).any()
    path = PLANNERS[planner](space, start, goal).path
    assert space.with_ends([start, goal]).motions_valid(path[:-1], path[1:]).all()


def test_near_an_end_it_may_go_no_deeper_and_may_not_be_dragged():
    space, start, _ = job(depth=0.001)
    resting = space.with_ends(start)
    steps = [(0, 0, 0), (0, 0.0005, 0), (0.005, 0, 0), (0, -1e-4, 0), (0, 0, 0.003), (0.05, 0, 0)]
    assert resting.valid(start + steps).tolist() == [True] * 3 + [False] * 3
    assert pickle.loads(pickle.dumps(resting)).valid(start)[0]
    assert space.with_ends(start + np.array([0, 0.1, 0])) is space


def test_a_box_leaves_the_corner_of_a_bin():
    floor, side = (
        box_triangles((1, 1, 0.02), (0, 0, -0.01)),
        box_triangles((0.02, 1, 0.2), (-0.06, 0, 0.01)),
    )
    box = Box((SIDE, SIDE, 0.02), position=(0, 0, -0.04), name="box")
    space = (
        gantry()
        .with_scene([Mesh(np.concatenate([floor, side - (0, 0, 0.06)]))])
        .attach("hand", box)
    )
    start, goal = (0, 0.05, 0), (-0.3, 0.3, 0)
    assert not space.valid(start)[0]
    assert smooth(find_path(space, start, goal).path, space).certified


@pytest.mark.parametrize("floor", [Plane(), PointCloud(GRID / 4, 0.0002)], ids=["plane", "cloud"])
def test_a_thin_load_is_lifted_and_not_pushed_through(floor):
    card = Box((0.05, 0.05, 0.002), position=(0, 0, -0.0005))
    space = gantry().with_scene([floor]).attach("hand", card).with_ends([(0, 0, 0)])
    assert space.motions_valid([(0, 0, 0)] * 2, [(0, 0.01, 0), (0, -0.01, 0)]).tolist() == [
        True,
        False,
    ]


def test_points_inside_a_resting_load_go_no_deeper():
    tube = Mesh(trimesh.creation.annulus(0.01, 0.04, 0.08).triangles, position=(0, 0, 0.0385))
    space = gantry().with_scene([PointCloud([(0.025, 0, 0), (-0.025, 0, 0)], 0.0005)])
    space = space.attach("hand", tube).with_ends([(0, 0, 0)])
    assert space.valid([(0, 0, 0), (0, -0.0005, 0)]).tolist() == [True, False]
    assert not space.motions_valid([(0, 0, 0)], [(0, -0.001, 0)])[0]


def test_a_resting_plank_may_not_be_turned_on_the_spot():
    wall, plank = (
        Plane(position=(0, -0.2, 0), orientation=(1, 0, 0, 1)),
        Box((0.8, 0.1, 0.1), position=(0, -0.151, 0)),
    )
    space = gantry().with_scene([wall]).attach("hand", plank).with_ends([(0, 0, 0)])
    assert space.valid([(0, 0, 0.01), (0, 0, 0.1)]).tolist() == [True, False]


def test_a_load_may_touch_a_held_finger():
    assert (
        gantry()
        .attach("hand", Sphere(0.1, position=(0, 0.06, 0.04)), touching=None)
        .valid([(0, 0, 0)])[0]
    )


def test_a_deep_load_or_a_touching_link_is_refused():
    space, start, goal = job(depth=0.003)
    with pytest.raises(BlockedStartError, match=r"'box' hits 'table'.*2 mm at most"):
        find_path(space, start, goal)
    space, start, _ = job()
    with pytest.raises(BlockedGoalError, match="'hand' hits 'wall'"):
        smooth([start, (0, 0.24, 0)], space.place("box", start))


def test_a_margin_gives_way_only_at_the_ends():
    space, start, goal = job()
    wide = space.with_margin(0.02)
    path = smooth(find_path(wide, start, goal).path, wide).path
    points = along(space, path, 2000)
    away = np.minimum(*(np.hypot(*(points - q).T[:2]) for q in (start, goal))) > 0.075
    assert lowest(space, points).min() > -1e-4
    assert lowest(space, points[away]).min() > 0.02
    bare = wide.place("box", goal)  # the finger is 3 mm from the box
    retreat = smooth(find_path(bare, goal, (0, 0.6, 0)).path, bare).path
    assert (
        space.place("box", goal).with_margin(0.0028).motions_valid(retreat[:-1], retreat[1:]).all()
    )


def test_batches_and_curves_keep_each_paths_ends():
    space, start, goal = job()
    paths = [find_path(space, start, end).path for end in (goal, goal + np.array([0.2, 0, 0]))]
    for result in smooth_many(paths, space, workers=2):
        curve = round_corners(result.path, space)
        assert curve.certified
        assert lowest(space, spaced(curve, space, step=0.001)).min() > -1e-4


def test_picking_placing_and_moving_keep_poses_and_pairs():
    bar = Box((0.3, 0.02, 0.02))
    shapes = [
        bar.placed((0, 0, 0.5)).named("tee"),
        Sphere(9),
        bar.placed((0.1, 0, 0.6)).named("tee"),
    ]
    space = ArmSpace(
        gantry().robot,
        shapes,
        joints=gantry().joints,
        ignore_pairs=[("hand", "obstacle 1"), ("finger", "obstacle 1"), ("tee", "obstacle 1")],
    )
    laden = space.pick("tee", "hand", (0, 0.2, 0))
    assert laden.scene.names == ["obstacle 1"]
    assert laden.valid([(0, 0.2, 0)])[0]
    placed = laden.place("tee", (0.5, 0.3, 0))
    assert [s.pose[:3, 3].round(9).tolist() for s in placed.scene.shapes_of("tee")] == [
        [0.5, 0, 0.6],
        [0.6, 0, 0.7],
    ]
    moved = space.move("tee", (0, 0, 0), (0, 0, 1, 0)).move("obstacle 1", (0, 0, 1))
    assert moved.scene.shapes_of("tee")[1].pose[:3, 3] == pytest.approx([-0.1, 0, 0.1])
    assert moved.valid([(0.9, 0.9, 0)])[0]


def test_a_gripper_opens_to_let_go():
    space = gantry().with_scene([Box((0.1, 0.11, 0.1))])
    assert not space.valid([(0, 0, 0)])[0]
    assert space.with_held({"grip": 0.01}).valid([(0, 0, 0)])[0]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda space: space.move("cup", (0, 0, 0)), "unknown obstacle 'cup'; choose from table"),
        (lambda space: space.pick("wall", "claw", (0, 0, 0)), "unknown link 'claw'"),
        (lambda space: space.place("wall", (0, 0, 0)), "unknown load 'wall'"),
        (lambda space: space.attach("hand", Plane()), "cannot be carried"),
        (lambda space: space.with_held({"x": 0}), "unknown held joint 'x'"),
        (lambda space: space.with_held({"grip": 2}), "outside its limits"),
    ],
)
def test_bad_edits(edit, message):
    with pytest.raises(PathoptError, match=message):
        edit(job()[0])


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("margin", [0, 0.01])
def test_clearance_is_its_formula(table, margin):
    space, cost = job(table)[0].with_margin(margin), Clearance(0.2, weight=3)
    gap = 0.05 - 0.0025 * (table == "cloud")
    level = cost.of([(-0.6, 0.1, 0), (-0.4, 0.1, 0)], space)
    assert level == pytest.approx(0.2 * (1 + 3 * (1 - gap / 0.2) ** 2), rel=0.005)
    rising = cost.of([(-0.6, 0.1, 0), (-0.6, 0.9, 0)], space)
    assert rising == pytest.approx(0.8 + 0.2 * (1 - gap / 0.2) ** 3, rel=0.01)


def test_clearance_keeps_away_and_still_ends_at_a_grasp():
    (space, start, goal), cost = job(), Clearance(0.1)
    taut = smooth(find_path(space, start, goal).path, space).path
    result = smooth(taut, space, cost=cost)
    assert result.cost == pytest.approx(cost.of(result.path, space))
    assert result.cost < 0.75 * cost.of(taut, space)
    assert result.path[-1].tolist() == goal.tolist()
    middle = [q for q in along(space, result.path, 500) if abs(q[0]) < 0.3]
    assert space.with_margin(0.06).valid(middle).all()


def test_a_link_that_cannot_get_clear_hides_no_other_gap():
    links = {**gantry().robot.links, "carriage": [Box((0.1, 0.1, 0.1), position=(0, 0.8, 0.06))]}
    arm = ArmSpace(
        Robot("on rails", links, gantry().robot.joints), [Plane(), WALL], joints=gantry().joints
    )
    high, low = ([(-0.02, z, 0), (0.02, z, 0)] for z in (0.8, 0.33))
    assert Clearance(0.1).of(high, arm) == pytest.approx(0.04, rel=1e-3)
    assert Clearance(0.1).of(low, arm) == pytest.approx(0.04 * (1 + 3 * 0.5**2), rel=0.01)
