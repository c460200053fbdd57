import numpy as np
import pytest

from pathopt import BlockedGoalError, PathoptError, smooth, smooth_many
from pathopt.cspaces.arms import ArmSpace, Box
from pathopt.experiments.benchmarks.arms import judge
from pathopt.experiments.examples.heron import GOAL, START
from pathopt.planners import PLANNERS, rrt_connect
from pathopt.shortcut import Greedy, Learned, train

from arms import clutter, free_points, pointer, shelf


def assert_good(space, path, start, goal):
    assert path[[0, -1]].tolist() == [list(start), list(goal)]
    assert space.contains(path).all()
    assert not judge.collides(space, path)


@pytest.fixture(scope="module")
def planned():
    return rrt_connect(shelf(), START, GOAL).path


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize("resolution", [None, 1 / 32])
def test_planners(planner, resolution):
    assert_good(shelf(), PLANNERS[planner](shelf(resolution), START, GOAL).path, START, GOAL)


@pytest.mark.parametrize(
    "method", ["learned", "random", Greedy(candidates=100), Learned(model=None)]
)
@pytest.mark.parametrize("resolution", [None, 1 / 32, 1])
def test_methods(planned, method, resolution):
    result = smooth(planned, shelf(resolution), method=method)
    assert_good(shelf(), result.path, START, GOAL)
    assert result.length < 0.9 * shelf().length(planned)
    assert result.certified == (resolution is None)


@pytest.mark.parametrize("seed", range(6))
def test_a_result_is_free_and_passes_again(seed):
    space = clutter(seed)
    walk = [*free_points(space, seed, 1)]
    for target in space.sample(np.random.default_rng(seed), 300):
        step = space.interpolate(walk[-1], target, 0.15)[0]
        walk += [step] if space.motions_valid(walk[-1], step)[0] else []
    result = smooth(walk, space, seed=seed)
    assert result.length < space.length(walk) / 2
    assert_good(space, result.path, walk[0], walk[-1])
    assert space.motions_valid(result.path[:-1], result.path[1:]).all()
    assert not smooth(result.path, space).repaired


def test_a_colliding_path_is_repaired():
    result = smooth([START, GOAL], shelf())
    assert result.repaired
    assert_good(shelf(), result.path, START, GOAL)


def test_a_path_crosses_the_seam_of_a_continuous_joint():
    space = ArmSpace(pointer(), [Box((0.1, 0.1, 0.1), position=(1, 0, 0))])
    assert smooth([[1], [2.5], [-2.5], [-1]], space).length == pytest.approx(2 * np.pi - 2)


def test_ends_a_rounding_error_beyond_the_limits_are_kept():
    space = shelf()
    start = (space.bounds[0, 0] - 3e-6, *START[1:])
    path = smooth(rrt_connect(space, start, GOAL).path, space).path
    assert_good(space, path, start, GOAL)
    assert (path[1:] >= space.bounds[:, 0]).all()


def test_errors_name_the_link_and_the_obstacle():
    with pytest.raises(BlockedGoalError, match=r"in collision: '\w+' hits 'shelf'"):
        smooth([START, (0, 0.9, 0, 0, 0, 0)], shelf())
    with pytest.raises(PathoptError, match=r"row 1.*joint 'lift'"):
        smooth([START, (0, 9, 0, 0, 0, 0), GOAL], shelf())


def test_calls_and_threads_owe_each_other_nothing(planned):
    paths = [rrt_connect(shelf(), START, GOAL, seed).path for seed in range(6)]
    alone = [smooth(path, shelf().with_scene(shelf().scene)).path.tolist() for path in paths]
    in_turn = [smooth(path, shelf()) for path in paths]
    assert [result.path.tolist() for result in in_turn] == alone
    assert [result.path.tolist() for result in smooth_many(paths, shelf(), workers=3)] == alone


@pytest.mark.parametrize("checks", [0, 10, 40, 300])
@pytest.mark.parametrize("resolution", [None, 1 / 32])
def test_budgets(planned, checks, resolution):
    result = smooth(planned, shelf(resolution), max_checks=checks)
    assert result.motion_checks <= checks + len(planned) - 1
    assert_good(shelf(), result.path, START, GOAL)


def test_a_cost_kept_waypoints_and_experience(planned):
    def cost(a, b):
        return float(np.abs(b - a) @ [5, 5, 3, 1, 1, 0.1])

    method = Learned(model=train(shelf(), [planned], queries=3))
    result = smooth(planned, shelf(), method=method, cost=cost, keep=[2])
    assert planned[2].tolist() in result.path.tolist()
    assert result.cost < sum(map(cost, planned[:-1], planned[1:]))
    assert np.isfinite([*method.after(result).shifts.values()]).all()


@pytest.mark.parametrize("most", [0, 40, 1000])
def test_max_state_checks_holds_for_an_arm(planned, most):
    result = smooth(planned, shelf(), max_state_checks=most, assume_valid=True)
    assert result.state_checks <= most
    assert result.stop_reason == "max_state_checks"
    assert_good(shelf(), result.path, START, GOAL)
