"""Random and greedy shortcutting do what the paper says."""

import numpy as np
import pytest

from pathopt import smooth
from pathopt.cspaces import CircleSpace
from pathopt.experiments.worlds import lattice
from pathopt.planners import rrt
from pathopt.shortcut import Greedy, Histogram, RandomShortcuts

from judges import BOX, as_callback, ball_world, clearances, length


@pytest.mark.parametrize("method", ["random", "greedy"])
def test_the_trace_matches_the_checks_that_were_made(method):
    balls, start, goal = ball_world(3)
    space, callback = as_callback(balls, "find_collision")
    path, find, checked = rrt(balls, start, goal).path, callback.function, [0.0]
    callback.function = lambda a, b: checked.append(length([a, b])) or find(a, b)
    result = smooth(path, space, method=method, max_checks=200)
    trace = result.trace
    assert len(trace) == result.motion_checks + 1
    assert trace.length[[0, -1]] == pytest.approx([length(path), result.length])
    assert (np.diff(trace.length) <= 0).all()
    np.testing.assert_allclose(trace.cost, 0.01 * np.cumsum(checked))
    np.testing.assert_allclose(trace.utility, length(path) - trace.length - trace.cost, atol=1e-12)
    assert (clearances(balls, result.infeasible, result.infeasible) < 0).all()


def test_random_makes_its_iterations():
    space, start, goal = ball_world(3)
    method = RandomShortcuts(iterations=37)
    result = smooth(rrt(space, start, goal).path, space, method=method, assume_valid=True)
    assert (result.motion_checks, result.stop_reason) == (37, "iterations")


def test_greedy_tests_only_what_pays():
    """With p = 1/2, cutting a right angle gains (√2 − 1)·d / 2 = 0.207·d."""
    space, corner = CircleSpace([], [], bounds=BOX), [(1, 1), (1, 9), (9, 9)]
    half = Histogram(100.0, np.array([0.5]))
    dear, cheap = (
        smooth(corner, space, method=Greedy(cost_rate=rate, histogram=half), assume_valid=True)
        for rate in (0.21, 0.2)
    )
    assert (dear.motion_checks, dear.stop_reason) == (0, "converged")
    assert cheap.length == pytest.approx(8 * 2**0.5)


def test_the_histogram_matches_a_closed_form():
    """On a line, a point obstacle at the middle lies on about d of the segments of length d."""
    rates = Histogram.learn(CircleSpace([(0.5,)], 1e-9, bounds=[(0, 1)])).rates
    assert rates[0] > 0.98
    assert rates[33:].max() < 0.01  # longer than a half
    assert (np.diff(rates) <= 0).all()


def test_the_histogram_is_learned_once_for_a_space():
    space = lattice()
    assert Histogram.of(space) is Histogram.of(space)
    assert Histogram.of(space) is not Histogram.of(lattice())


def test_the_planners_collisions_save_greedy_from_failures():
    space, failures = lattice(), np.zeros(2)
    for seed in range(20):
        plan = rrt(space, (0, 0), (1, 1), seed, step=0.05)
        for i, known in enumerate([None, plan.infeasible]):
            failures[i] += len(
                smooth(plan.path, space, method="greedy", infeasible=known).infeasible
            )
    assert failures[1] < 0.7 * failures[0]
