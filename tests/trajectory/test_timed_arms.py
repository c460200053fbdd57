import numpy as np
import pytest

from pathopt import CannotStopError, PathoptError, smooth
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.examples import heron
from pathopt.planners import find_path
from pathopt.trajectory import round_corners, timed

from arms import pointer, shelf

pytest.importorskip("toppra")


def curve(seed):
    path = find_path(shelf(), heron.START, heron.GOAL, seed=seed).path
    return round_corners(smooth(path, shelf(), seed=seed).path, shelf())


def test_a_moving_start_on_a_line_takes_the_closed_forms_time():
    motion = timed([(0, 0), (4, 0)], max_velocity=1, max_acceleration=1, start_velocity=(1, 0))
    assert motion.duration == pytest.approx(3.5 + 1, rel=0.005)
    assert motion.at(0).velocity.tolist() == [[1, 0]]


@pytest.mark.parametrize("seed", range(4))
def test_a_moving_start_keeps_to_the_limits(seed):
    route = curve(seed)
    velocity = 0.3 * route([0.0], 1)[0]
    samples = timed(route, shelf(), max_acceleration=5, start_velocity=velocity).sample(1e-4)
    assert samples.velocity[0] == pytest.approx(velocity)
    assert np.abs(np.diff(samples.velocity, axis=0)).max() <= 5e-4 * (1 + 1e-5)
    assert np.abs(samples.velocity).max() <= 2 * (1 + 1e-5)


@pytest.mark.parametrize(
    ("velocity", "error", "words"),
    [
        ((0, 1), PathoptError, "along the route"),
        ((-1, 0), PathoptError, "along the route"),
        ((3, 0), PathoptError, "1.5 times"),
        ((2, 0), CannotStopError, "cannot brake"),
    ],
)
def test_an_impossible_start_is_named(velocity, error, words):
    with pytest.raises(error, match=words):
        timed([(0, 0), (1, 0)], max_velocity=2, max_acceleration=1, start_velocity=velocity)


@pytest.mark.parametrize("tool", ["hand", None])
def test_the_tool_keeps_to_its_speed(tool):
    motion = timed(curve(0), shelf(), max_acceleration=5, max_tool_speed=0.25, tool=tool)
    poses = shelf().link_poses(motion.sample(1e-3).position)
    moves = [np.diff(poses[link][:, :3, 3], axis=0) for link in ([tool] if tool else poses)]
    speeds = np.linalg.norm(moves, axis=2).max(axis=0) / 1e-3
    assert 0.245 < np.median(speeds) <= speeds.max() <= 0.25 * (1 + 1e-5)


def test_a_missing_limit_names_its_joint():
    with pytest.raises(PathoptError, match=r"give max_velocity .* 'turn'"):
        timed([[0], [1]], ArmSpace(pointer()), max_acceleration=1)
    with pytest.raises(PathoptError, match="needs an arm"):
        timed([[0], [1]], max_velocity=1, max_acceleration=1, max_tool_speed=1)
