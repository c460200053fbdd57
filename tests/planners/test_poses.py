import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pathopt import BlockedGoalError, BlockedStartError, PathoptError, smooth
from pathopt.cspaces import CircleSpace
from pathopt.cspaces.arms import ArmSpace, Box, PoseGoal, Sphere, Straight, Upright
from pathopt.experiments.benchmarks.arms import judge, porter
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import along
from pathopt.experiments.examples import heron
from pathopt.planners import find_path, inverse_kinematics
from pathopt.trajectory import fastest, round_corners

from arms import shelf, tree

DOWN = (1, 0, 0, 0)
LEFT, RIGHT = (PoseGoal("hand", (0.15, y, 0.25), DOWN) for y in (0.45, -0.45))


def errors(space, link, q, position, quaternion):
    pose = space.link_poses(q)[link][0]
    turn = Rotation.from_matrix(pose[:3, :3]).inv() * Rotation.from_quat(quaternion)
    return np.linalg.norm(pose[:3, 3] - position), turn.magnitude()


def valid_samples(space, count):
    points = space.sample(np.random.default_rng(0), 40 * count)
    return points[space.valid(points)][:count]


def every_stage(space, start, goal, seed=0):
    """Dense points on the plan, the smoothed path, the rounded one and the trajectory."""
    plan = find_path(space, start, goal, seed=seed).path
    short = smooth(plan, space, goal=goal, seed=seed).path
    stages = [along(space, p, 2000) for p in (plan, short, round_corners(short, space).path)]
    return [*stages, fastest(short, space, max_acceleration=8, max_jerk=200).sample(5e-4).position]


@pytest.mark.parametrize(
    ("make", "link"),
    [(shelf, "hand"), (lambda: ArmSpace(tree()), "copy"), (lambda: ArmSpace(tree()), "reach")],
)
def test_every_reachable_pose_is_solved(make, link):
    for q in valid_samples(space := make(), 20):
        goal = space.pose_of(link, q)
        solutions = inverse_kinematics(space, goal)
        assert space.valid(solutions).all()
        for solution in solutions[:5]:
            assert max(errors(space, link, solution, goal.position, goal.orientation)) <= 1e-3


def test_a_free_axis_and_an_offset():
    goal = PoseGoal("hand", (0.2, -0.4, 0.2), DOWN, free_axis=(0, 0, 1), offset=(0, 0, 0.1))
    poses = shelf().link_poses(inverse_kinematics(shelf(), goal))["hand"]
    assert np.abs(poses[:, :3, 3] - (0.2, -0.4, 0.3)).max() < 1.1e-3
    assert np.abs(poses[:, :3, 2] - (0, 0, -1)).max() < 1e-3
    assert np.ptp(poses[:, 0, 0]) > 1


def test_sliding_the_end_shortens_a_redundant_arms_paths():
    space = ArmSpace(porter.porter(), [Sphere(0.15, position=(0.7, 0, 0.9))])
    fixed = slid = 0
    for end in valid_samples(space, 8):
        goal, path = space.pose_of("hand", end), find_path(space, porter.HOME, end).path
        result = smooth(path, space, goal=goal)
        fixed, slid = fixed + smooth(path, space).length, slid + result.length
        assert max(errors(space, "hand", result.path[-1], goal.position, goal.orientation)) <= 1e-3
        assert np.array_equal(result.path[0], porter.HOME)
        assert not judge.collides(space, result.path)
    assert slid < 0.97 * fixed


def test_of_several_grasps_one_that_is_free_is_taken():
    space = shelf().with_scene([Box((0.2, 0.2, 0.2), position=LEFT.position)])
    end = find_path(space, heron.START, [LEFT, RIGHT]).path[-1]
    assert max(errors(space, "hand", end, RIGHT.position, DOWN)) <= 1e-3


@pytest.mark.parametrize(
    ("position", "words"), [((3, 0, 0.3), "out of reach"), ((0.58, 0, 0.49), "hits '")]
)
def test_the_cause_of_an_unreachable_pose_is_given(position, words):
    with pytest.raises(BlockedGoalError, match=words):
        find_path(shelf(), heron.START, PoseGoal("hand", position))


def test_a_pose_beyond_the_limits_names_the_joint():
    goal = shelf().pose_of("hand", (0, 0.3, 0.5, 0, 2.9, 0))
    with pytest.raises(BlockedGoalError, match="limits: 'tilt'"):
        inverse_kinematics(shelf().with_scene([]), goal)


@pytest.mark.parametrize("tolerance", [0.1, 0.01])
@pytest.mark.parametrize("seed", range(3))
def test_a_cup_stays_upright_at_every_stage(tolerance, seed):
    wall = Box((0.3, 0.05, 0.35), position=(0.4, 0, 0.175))
    space = (
        shelf().with_scene([wall]).with_constraint(Upright("hand", (0, 0, -1), tolerance=tolerance))
    )
    for points in every_stage(space, inverse_kinematics(space, LEFT)[0], RIGHT, seed):
        assert np.arccos(-space.link_poses(points)["hand"][:, 2, 2].max()) <= tolerance


def test_no_motion_that_tilts_too_far_passes():
    free, rng = shelf().with_scene([]), np.random.default_rng(0)
    space = pickle.loads(pickle.dumps(free.with_constraint(Upright("hand", tolerance=1))))
    starts = valid_samples(space, 150)
    ends = (starts + rng.normal(0, 0.4, starts.shape)).clip(*space.bounds.T)
    passes, is_free = (s.motions_valid(starts, ends) for s in (space, free))
    heights = [
        space.link_poses(along(space, edge, 500))["hand"][:, 2, 2]
        for edge in np.stack([starts, ends], 1)
    ]
    tilts = np.arccos([h.min() for h in heights])
    assert 20 < passes.sum() < len(starts) - 20
    assert tilts[passes].max() <= 1
    assert tilts[is_free & ~passes].min() > 0.99


def test_a_tilted_start_is_named():
    with pytest.raises(BlockedStartError, match="tilted: 'hand'"):
        find_path(shelf().with_constraint(Upright("hand")), heron.START, heron.GOAL)


@pytest.mark.parametrize("seed", range(3))
def test_retreat_and_approach_are_straight_at_every_stage(seed):
    space = shelf().with_constraint(Straight(LEFT, (0, 0, 0.1)), Straight(RIGHT, (0, 0, 0.1)))
    for points in every_stage(space, inverse_kinematics(space, LEFT)[0], RIGHT, seed):
        poses = space.link_poses(points)["hand"]
        for goal, way in ((LEFT, poses), (RIGHT, poses[::-1])):
            offsets = way[:, :3, 3] - goal.position
            count = (np.linalg.norm(offsets, axis=1) > 0.1).argmax()
            assert np.linalg.norm(offsets[:count, :2], axis=1).max() <= 1e-3
            assert offsets[count, 2] > 0.099
            turns = Rotation.from_matrix(way[:count, :3, :3]).inv() * Rotation.from_quat(DOWN)
            assert turns.magnitude().max() <= 0.011


def test_a_blocked_approach_is_named():
    space = shelf().with_constraint(Straight(RIGHT, (0, 0, -0.2)))
    with pytest.raises(BlockedGoalError, match=r"straight line .* 'table'"):
        find_path(space, heron.START, RIGHT)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: PoseGoal("hand", (0, 0)), "position"),
        (lambda: PoseGoal("hand", (0, 0, 0), (0, 0, 0, 0)), "orientation"),
        (lambda: PoseGoal("hand", (0, 0, 0), position_tolerance=0), "at least"),
        (lambda: PoseGoal("hand", (0, 0, 0), free_axis=(0, 0, 1)), "needs an orientation"),
        (lambda: Upright("hand", (0, 0, 0)), "direction"),
        (lambda: shelf().with_constraint(Upright("hnad")), "link"),
        (lambda: shelf().with_constraint(LEFT), "Upright or a Straight"),
        (lambda: find_path(shelf(), heron.START, PoseGoal("hnad", (0, 0, 0))), "link"),
        (lambda: find_path(shelf(), heron.START, [LEFT, heron.GOAL]), "all poses"),
        (lambda: find_path(CircleSpace([], [], bounds=[(0, 1)] * 2), (0, 0), LEFT), "an arm"),
        (lambda: smooth([heron.START] * 2, shelf(), goal=LEFT), "goal"),
    ],
)
def test_slips_are_named(call, words):
    with pytest.raises(PathoptError, match=words):
        call()


@pytest.mark.parametrize("left", np.linspace(0.05, 0.4, 6))
def test_a_new_plan_can_take_over_during_an_approach(left):
    space = shelf().with_constraint(Straight(RIGHT, (0, 0, 0.05)))

    def move(start, **rates):
        path = smooth(find_path(space, start, RIGHT).path, space, goal=RIGHT).path
        return fastest(path, space, max_acceleration=8, max_jerk=200, **rates)

    first = move(heron.START)
    _, (q,), (v,), (a,) = first.at(first.duration - left)
    points = move(q, start_velocity=v, start_acceleration=a).sample(1e-3).position
    offsets = space.link_poses(points)["hand"][:, :3, 3] - RIGHT.position
    is_near = np.linalg.norm(offsets, axis=1) < 0.05
    assert np.linalg.norm(offsets[is_near, :2], axis=1).max() <= 1e-3
