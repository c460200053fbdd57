"""Behind a point checker: few calls, the same guarantee, and budgets that hold."""

import math
from itertools import pairwise

import numpy as np
import pytest
import shapely

from pathopt import NoPathError, PathoptError, smooth, smooth_many
from pathopt.cspaces import CircleSpace, FunctionSpace
from pathopt.planners import rrt, rrt_connect
from pathopt.shortcut.methods import METHODS

from judges import BOX, Counted, as_callback, ball_world, clearance, length

OVER_THE_WALL = [(1, 1), (2, 9), (8, 9), (9, 1)]


class Recorded:
    """A point checker for some balls, which keeps every question."""

    def __init__(self, balls):
        self.is_free, self.asked = as_callback(balls, "is_valid")[1], []
        self.space = FunctionSpace(bounds=balls.bounds, is_valid=self)

    def __call__(self, q):
        self.asked.append(tuple(q))
        return self.is_free(q)


def problem(seed, dimension=2):
    balls, start, goal = ball_world(seed, dimension)
    return balls, rrt(balls, start, goal, seed).path


def samples(path, step):
    """The points that a validator with this step tests, by OMPL's rule."""
    edges = pairwise(path)
    return np.concatenate(
        [np.linspace(a, b, math.ceil(math.dist(a, b) / step) + 1) for a, b in edges]
    )


def wall(half_width):
    return Counted(lambda q: abs(q[0] - 5) > half_width or q[1] > 8)


@pytest.mark.parametrize("dimension", [2, 7])
@pytest.mark.parametrize("limits", [{}, {"max_state_checks": 1500}, {"max_checks": 25}])
def test_every_sample_of_the_result_was_asked_about(dimension, limits):
    for seed in range(3):
        balls, path = problem(seed, dimension)
        checker = Recorded(balls)
        result = smooth(path, checker.space, seed=seed, **limits)
        asked = {tuple(np.round(q, 9)) for q in checker.asked if checker.is_free(np.array(q))}
        for step in (checker.space.resolution, checker.space.resolution / 10):
            assert {tuple(q) for q in samples(result.path, step).round(9)} <= asked
        assert result.state_checks == len(checker.asked) == result.trace.state_checks[-1]


def test_the_search_takes_few_calls_and_repeats_none():
    for seed in range(5):
        balls, path = problem(seed)
        checker = Recorded(balls)
        result = smooth(path, checker.space, seed=seed)
        trace, fine = result.trace, len(samples(result.path, checker.space.resolution / 10))
        failures = np.diff(trace.state_checks)[~trace.free[1:]]
        assert np.median(failures) <= 2
        assert result.state_checks < 2.5 * fine
        assert len(set(checker.asked)) > 0.995 * len(checker.asked)
        assert result.length < 1.1 * math.dist(path[0], path[-1])


@pytest.mark.parametrize("method", ["learned", "random"])
@pytest.mark.parametrize("most", [0, 1, 30, 300, 1000, 1500, 3000])
def test_max_state_checks_covers_every_call(method, most):
    balls, path = problem(1)
    space, is_valid = as_callback(balls, "is_valid")
    result = smooth(path, space, method=method, max_state_checks=most, assume_valid=True)
    assert is_valid.calls == result.state_checks <= most
    assert clearance(balls, result.path) > -1e-4
    assert result.length <= length(path) * (1 + 1e-12)
    assert result.stop_reason == "max_state_checks" or most >= 1500
    assert result.length < length(path) or most < 300


def test_a_budget_that_cannot_verify_the_input_still_pays():
    balls, path = problem(2)
    space, is_valid = as_callback(balls, "is_valid")
    space.motions_valid(path[:-1], path[1:])
    for_the_input = is_valid.calls
    result = smooth(path, space, max_state_checks=for_the_input // 2)
    assert result.length < 0.9 * length(path)
    assert result.state_checks < 1.2 * for_the_input


@pytest.mark.parametrize("most", [0, 100, 1000])
def test_max_state_checks_holds_with_a_clearance(most):
    gap = Counted(lambda q: math.dist(q, (5, 5)) - 2)
    space = FunctionSpace(bounds=BOX, clearance=gap)
    result = smooth([(1, 1), (1, 9), (9, 9)], space, max_state_checks=most, assume_valid=True)
    assert gap.calls == result.state_checks <= most
    assert shapely.LineString(result.path).distance(shapely.Point(5, 5)) >= 2


def test_a_bad_limit_is_named():
    with pytest.raises(PathoptError, match="max_state_checks must be"):
        smooth(OVER_THE_WALL, FunctionSpace(bounds=BOX, is_valid=bool), max_state_checks=-1)


def test_a_planner_stops_at_max_state_checks():
    is_valid = Counted(lambda q: abs(q[0] - 5) > 1)
    with pytest.raises(NoPathError, match="max_state_checks=500"):
        rrt_connect(
            FunctionSpace(bounds=BOX, is_valid=is_valid), (1, 1), (9, 9), max_state_checks=500
        )
    assert is_valid.calls == 500


@pytest.mark.parametrize("half_width", [0.02, 0.05, 0.15])
def test_a_wall_that_was_jumped_is_found_and_gone_round(half_width):
    space = FunctionSpace(bounds=BOX, is_valid=wall(half_width))
    shortest = 2 * half_width + 2 * math.hypot(4 - half_width, 7)
    ratios = [smooth(OVER_THE_WALL, space, seed=seed).length / shortest for seed in range(8)]
    assert min(ratios) > 0.999
    assert np.mean(ratios) < 1.01


def test_answers_are_not_kept_from_one_call_to_the_next():
    radius = [1.0]
    space = FunctionSpace(bounds=BOX, is_valid=lambda q: math.dist(q, (5, 5)) > radius[0])
    for radius[0] in (1.0, 3.0, 1.0):
        path = smooth([(1, 1), (1, 9), (9, 9)], space).path
        gap = shapely.LineString(path).distance(shapely.Point(5, 5))
        assert radius[0] - 1e-4 < gap < radius[0] + 0.1


def test_a_batch_of_paths_gives_what_each_gives_alone():
    balls, _ = problem(0)
    space, _ = as_callback(balls, "is_valid")
    paths = [rrt(balls, (2.01, 2.01), (2.99, 2.99), seed).path for seed in range(4)]
    for path, result in zip(paths, smooth_many(paths, space, max_state_checks=1600), strict=True):
        assert np.array_equal(result.path, smooth(path, space, max_state_checks=1600).path)


def test_a_batched_checker_gets_useful_batches():
    sizes = []

    def is_valid(q):
        sizes.append(len(q))
        return np.linalg.norm(q - 5, axis=1) > 2

    space = FunctionSpace(bounds=BOX, is_valid=is_valid, batched=True)
    result = smooth([(1, 1), (1, 9), (9, 9)], space)
    assert np.median(sizes) >= 12
    assert sum(sizes) == result.state_checks
    assert result.length < 12.08


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", [None, "is_valid", "find_collision"])
@pytest.mark.parametrize("path", [[(1, 6.99), (9, 6.99)], [(1, 1), (3, 6.99), (7, 6.99), (9, 1)]])
def test_a_graze_in_the_input_is_mended_within_a_small_budget(method, kind, path):
    disc = CircleSpace([(5, 5)], [2], bounds=BOX)
    space = as_callback(disc, kind)[0] if kind else disc
    result = smooth(path, space, method=method, max_checks=25)
    assert clearance(disc, result.path) > -1e-4
    assert result.motion_checks <= 25 + len(path)
    assert result.length < 1.002 * length(np.array(path, float))


def test_a_waypoint_just_inside_an_obstacle_is_moved_but_a_kept_one_is_refused():
    disc = CircleSpace([(5, 5)], [2], bounds=BOX)
    space, path = as_callback(disc, "is_valid")[0], [(1, 6), (5, 6.99), (9, 6)]
    result = smooth(path, space, max_checks=25)
    assert result.repaired
    assert clearance(disc, result.path) > -1e-4
    with pytest.raises(PathoptError, match="kept waypoint 1"):
        smooth(path, space, keep=[1])


def test_an_input_that_jumped_a_long_wall_is_repaired_beyond_a_small_budget():
    space = FunctionSpace(bounds=BOX, is_valid=lambda q: abs(q[0] - 5) > 0.05 or q[1] > 9)
    path = [(4, 1), (6, 1)]
    result = smooth(path, space, max_checks=25)
    assert result.repaired
    assert not shapely.LineString(result.path).intersects(shapely.box(4.97, 0, 5.03, 8.98))
    for limits in ({"max_checks": 5}, {"max_checks": 25, "max_state_checks": 300}):
        with pytest.raises(NoPathError, match="budget"):
            smooth(path, space, **limits)


def test_a_time_limit_that_cannot_verify_the_input_still_pays(set_clock):
    balls, path = problem(2)
    space, is_valid = as_callback(balls, "is_valid")
    set_clock(lambda: is_valid.calls * 1e-3)
    for_the_input = 11e-3 * length(path) / space.resolution
    result = smooth(path, space, time_limit=0.7 * for_the_input)
    assert result.length < 0.9 * length(path)
    assert is_valid.calls * 1e-3 < 1.2 * for_the_input
