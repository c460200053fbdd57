"""Budgets, kept waypoints, costs, batches and long paths."""

import copy
import itertools

import numpy as np
import pytest
import shapely

from pathopt import PathoptError, smooth, smooth_many
from pathopt.cspaces import CircleSpace, FunctionSpace, PolygonSpace
from pathopt.experiments.benchmarks.smoothers.scaling import slalom
from pathopt.planners import rrt
from pathopt.shortcut.methods import METHODS

from judges import BOX, Counted, as_callback, assert_free, ball_world, clearances, length

BALLS, START, GOAL = ball_world(0)
PATHS = [rrt(BALLS, START, GOAL, seed, step=0.05).path for seed in range(30)]
EMPTY = CircleSpace([], [], bounds=BOX)

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("kind", ["find_collision", "motion_valid"])
def test_max_checks_covers_every_call(method, kind):
    space, callback = as_callback(BALLS, kind)
    for most, path in zip((0, 1, 2, 3, 5, 8, 20, 50), PATHS, strict=False):
        callback.calls = 0
        result = smooth(path, space, method=method, max_checks=most, assume_valid=True)
        assert callback.calls == result.motion_checks <= most
        assert_free(BALLS, result.path, START, GOAL)
        assert result.length <= length(path) * (1 + 1e-12)


@every_method
@pytest.mark.parametrize("kind", ["is_valid", "motion_valid"])
def test_time_limit_by_a_clock_that_only_checks_advance(method, kind, set_clock):
    free = as_callback(BALLS, kind)[1]
    set_clock(lambda: free.calls * 5e-4)
    space = FunctionSpace(bounds=BALLS.bounds, **{kind: free})
    result = smooth(PATHS[0], space, method=method, time_limit=0.01, assume_valid=True)
    assert free.calls <= 22
    assert result.stop_reason == "time_limit"
    assert clearances(BALLS, result.path[:-1], result.path[1:]).min() > -1e-4


@every_method
def test_kept_waypoints_are_passed_in_order(method):
    path = PATHS[0]
    result = smooth(path, BALLS, method=method, keep=[-9, 5])
    rows = [result.path.tolist().index(path[i].tolist()) for i in (5, -9)]
    assert rows == sorted(rows)
    assert result.length < length(path)


@every_method
def test_a_kept_turn_back_stays(method):
    assert smooth([(0, 0), (1, 0), (0, 0)], EMPTY, method=method, keep=[1]).length == 2


def toll(a, b):
    """100 a unit length in 3 < x < 7, y < 6; elsewhere 1. Exact, by clipping."""
    enter, leave = 0.0, 1.0
    for start, pace, low, high in ((a[0], b[0] - a[0], 3, 7), (a[1], b[1] - a[1], -1, 6)):
        if pace:
            times = sorted([(low - start) / pace, (high - start) / pace])
            enter, leave = max(enter, times[0]), min(leave, times[1])
        elif not low < start < high:
            leave = 0.0
    return float(np.hypot(*(b - a))) * (1 + 99 * max(leave - enter, 0))


@every_method
def test_a_cost_is_lowered_instead_of_the_length(method):
    result = smooth([(1, 1), (1, 8), (9, 8), (9, 1)], EMPTY, method=method, cost=toll)
    assert result.cost == pytest.approx(sum(map(toll, result.path[:-1], result.path[1:])))
    assert 14.77 < result.cost < (14.85 if method == "learned" else 17)


def test_a_longer_way_is_found_if_it_costs_less():
    result = smooth([(1, 5), (9, 5)], EMPTY, cost=toll)
    assert result.cost < 8.6
    assert result.length > 8.47


@every_method
def test_a_cost_that_does_not_add_up_never_rises(method):
    def fare(a, b):
        return 1 + float(((b - a) ** 2).sum())

    for path in PATHS[:3]:
        result = smooth(path, BALLS, method=method, cost=fare, max_checks=30)
        paid = sum(map(fare, result.path[:-1], result.path[1:]))
        assert result.cost == pytest.approx(paid)
        assert paid <= sum(map(fare, path[:-1], path[1:]))


@every_method
def test_a_batch_gives_what_smooth_gives_for_any_number_of_workers(method):
    paths = [*PATHS, [START, GOAL], [START]]  # one of them collides
    alone = [smooth(path, BALLS, method=method, seed=3) for path in paths]
    for workers in (1, 2, 5):
        batch = smooth_many(paths, BALLS, method=method, seed=3, workers=workers)
        for one, other in zip(alone, batch, strict=True):
            assert np.array_equal(one.path, other.path)
            assert np.array_equal(one.infeasible, other.infeasible)
            assert np.array_equal(one.trace.length, other.trace.length)
            assert repr(one) == repr(other)


def test_a_batch_names_the_bad_path():
    assert smooth_many([], BALLS) == []
    for bad, cause in (
        ([(0, 0)], "row 0, .* outside the bounds"),
        ([], "has no points"),
        ([(1, 2, 3)], "must"),
    ):
        with pytest.raises(PathoptError, match=f"path 2:? {cause}"):
            smooth_many([*PATHS[:2], bad], BALLS)
    with pytest.raises(PathoptError, match="path 1: the goal"):
        smooth_many([PATHS[0], [START, BALLS.centers[0]]], BALLS)


def test_a_result_is_read_only_and_copies_without_its_batch():
    result = smooth_many(PATHS, BALLS, workers=1)[7]
    twin = copy.deepcopy(result)
    assert np.array_equal(twin.path, result.path)
    assert np.array_equal(twin.trace.utility, result.trace.utility)
    assert twin.path.base.size == twin.path.size
    with pytest.raises(AttributeError):
        result.length = 0


@every_method
@pytest.mark.parametrize("max_checks", [100, 1000])
def test_a_budget_leaves_room_for_a_repair(method, max_checks):
    wall = PolygonSpace(shapely.box(4.9, 0, 5.1, 8), bounds=BOX)
    path = [(1, 1), (1, 5), (3, 5), (7, 5), (9, 5), (9, 1)]
    result = smooth(path, wall, method=method, max_checks=max_checks)
    assert result.repaired
    assert result.motion_checks <= max_checks + len(path)


def test_more_time_gives_a_shorter_path_with_point_checks(set_clock):
    is_valid = Counted(lambda q: abs(q[0] - 5) > 0.15 or q[1] > 8)
    set_clock(lambda: is_valid.calls * 2e-4)
    space, path = FunctionSpace(bounds=BOX, is_valid=is_valid), [(1, 1), (2, 9), (8, 9), (9, 1)]
    for seconds, longest in ((0.1, 22), (0.4, 19), (5, 16.35)):
        is_valid.calls = 0
        assert smooth(path, space, time_limit=seconds, assume_valid=True).length < longest
        assert is_valid.calls <= seconds / 2e-4 + 2


def test_a_time_limit_that_never_cuts_in_changes_nothing():
    space, _ = as_callback(BALLS, "is_valid")
    one, other = (smooth(PATHS[0], space, max_checks=60, time_limit=t) for t in (None, 1e6))
    assert np.array_equal(one.path, other.path)


def test_a_cost_that_rewards_splitting_edges_does_not_run_away():
    result = smooth([(1, 1), (2, 9), (9, 1)], EMPTY, cost=lambda a, b: float((a - b) @ (a - b)))
    assert len(result.path) <= 5 * 3 + 64
    assert result.cost < 8


def test_ctrl_c_in_one_worker_stops_the_batch():
    calls = itertools.count()

    def motion_valid(a, b):
        if next(calls) == 50:
            raise KeyboardInterrupt
        return bool(BALLS.motions_valid(a, b)[0])

    counted = Counted(motion_valid)
    with pytest.raises(KeyboardInterrupt):
        smooth_many(PATHS * 20, FunctionSpace(bounds=BALLS.bounds, motion_valid=counted), workers=2)
    assert counted.calls < 20_000


@pytest.mark.slow
def test_checks_grow_linearly_on_a_path_with_many_corners():
    results = []
    for discs in (100, 1000):
        space, path = slalom(10 * discs, discs)
        results.append(smooth(path, space))
        assert space.motions_valid(results[-1].path[:-1], results[-1].path[1:]).all()
        assert results[-1].length < 1.02 * discs < 0.75 * length(path)
    assert results[1].motion_checks < 25 * results[0].motion_checks
