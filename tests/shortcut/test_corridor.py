"""Following the input within a Fréchet distance."""

import math

import numpy as np
import pytest
import shapely

from pathopt import NoPathError, PathoptError, smooth, smooth_many
from pathopt.cspaces import CircleSpace, FunctionSpace, Space
from pathopt.cspaces.checker import Geometry
from pathopt.cspaces.compound import ANGLE, VECTOR, CompoundMetric, Subspace
from pathopt.planners import rrt
from pathopt.shortcut.methods import ALL_METHODS
from pathopt.trajectory import resample, unwrap

from judges import BOX, as_callback, ball_world, length

EMPTY = CircleSpace([], [], bounds=BOX)
SWEEP = [(x, y) for row, y in enumerate(range(1, 9)) for x in ((1, 9), (9, 1))[row % 2]]
LAP = [(1, 1), (9, 1), (9, 9), (1, 9), (1, 1)]


def assert_follows(path, reference, radius, order=2):
    """By the discrete Fréchet distance of fine samples, which exceeds the true one by a step."""
    step = max(radius / 20, length(reference) / 1500)
    a, b = (resample(points, step=step) for points in (path, reference))
    near = np.linalg.norm(a[:, None] - b, axis=2, ord=order) <= radius + step
    reached = np.arange(len(b)) == 0
    for row in near:
        entered = row & (reached | np.append(False, reached[:-1]))
        runs = np.cumsum(~row)
        reached = row & (np.maximum.accumulate(np.where(entered, runs, -1)) == runs)
    assert reached[-1]


def test_the_judge_minds_the_order():
    there_and_back = [(0, 0), (5, 0), (1, 0), (5, 0)]
    assert_follows([(0, 0), (5, 0)], there_and_back, 2.01)
    with pytest.raises(AssertionError):
        assert_follows([(0, 0), (5, 0)], there_and_back, 1.8)


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("radius", [0.2, 0.7, 1.5])
@pytest.mark.parametrize("path", [SWEEP, LAP, [(1, 1), (9, 1), (1, 1)]], ids=len)
def test_a_sweep_or_a_lap_is_followed_in_order(path, radius, method):
    result = smooth(path, EMPTY, method=method, corridor=radius)
    assert result.path[[0, -1]].tolist() == [[*path[0]], [*path[-1]]]
    assert_follows(result.path, path, radius)
    assert result.length < length(path) - 0.5 * radius


@pytest.mark.parametrize("kind", [None, "is_valid", "motion_valid", "find_collision"])
@pytest.mark.parametrize("dimension", [2, 5])
def test_planned_paths_in_every_kind_of_space(kind, dimension):
    for seed in range(4):
        balls, start, goal = ball_world(seed, dimension)
        space, path = (
            as_callback(balls, kind)[0] if kind else balls,
            rrt(balls, start, goal, seed).path,
        )
        result = smooth(path, space, corridor=0.05, keep=[2])
        assert space.motions_valid(result.path[:-1], result.path[1:]).all()
        assert_follows(result.path, path, 0.05)
        assert path[2].tolist() in result.path.tolist()
        assert result.length < 0.99 * length(path)


def test_a_shaky_taught_path_loses_its_shake():
    t = np.linspace(0, math.tau, 3000)
    circle = 5 + 4 * np.column_stack([np.cos(t), np.sin(t)])
    shaky = circle + np.random.default_rng(0).uniform(-0.01, 0.01, circle.shape)
    result = smooth(shaky, EMPTY, corridor=0.1)
    assert shapely.LineString(result.path).buffer(0.1001).covers(shapely.MultiPoint(shaky))
    assert math.tau * 3.89 < result.length < math.tau * 3.93
    assert len(result.path) < 100


def test_no_corridor_at_all_drops_only_waypoints_that_are_in_line():
    result = smooth(resample(LAP[:4], step=1), EMPTY, corridor=0)
    assert (result.length, len(result.path)) == (pytest.approx(24), 4)


def test_angles_and_weights_count():
    space = FunctionSpace(
        bounds=[(0, 9), (-math.pi, math.pi)], is_valid=lambda q: True, wrap=[1], weights=[1, 2]
    )
    angles = np.linspace(0, 3 * math.tau, 25)
    path = np.column_stack([4 + np.cos(angles * 4), (angles + math.pi) % math.tau - math.pi])
    result = smooth(path, space, corridor=0.4)
    assert_follows(*(unwrap(p, space) * (1, 2) for p in (result.path, path)), 0.4)
    assert result.length < 0.9 * space.length(path)


def test_a_metric_of_its_own_is_the_measure():
    class Nothing(Geometry):
        def allows(self, q, checker):
            return True

        def allows_motion(self, a, b, checker):
            return True

    metric = CompoundMetric([Subspace(VECTOR, 1, 1.0), Subspace(ANGLE, 1, 1.0)])
    space = Space(Nothing([(0, 9), (-math.pi, math.pi)], exact=True, metric=metric), check_cost=1)
    path = [(x, x % 2) for x in range(9)]
    result = smooth(path, space, corridor=0.3)
    assert_follows(result.path, path, 0.3, order=1)
    assert result.length < 0.85 * space.length(path)


@pytest.mark.parametrize("kind", [None, "is_valid", "find_collision"])
def test_a_repair_stays_in_the_corridor_or_says_that_it_cannot(kind):
    disc = CircleSpace([(5, 1.2)], 0.6, bounds=BOX)
    space = as_callback(disc, kind)[0] if kind else disc
    for path in (LAP[:3], resample(LAP[:3], step=0.25)):
        result = smooth(path, space, corridor=0.9)
        assert result.repaired
        assert space.motions_valid(result.path[:-1], result.path[1:]).all()
        assert_follows(result.path, path, 0.9)
        with pytest.raises(NoPathError, match=r"leaves the corridor of 0\.3"):
            smooth(path, space, corridor=0.3)


def test_each_of_many_paths_has_its_own_corridor():
    together = smooth_many([SWEEP, LAP], EMPTY, corridor=0.3, method="learned", workers=1)
    alone = [smooth(path, EMPTY, corridor=0.3, method="learned") for path in (SWEEP, LAP)]
    assert [r.path.tolist() for r in together] == [r.path.tolist() for r in alone]


@pytest.mark.parametrize("radius", [-1, math.nan, "wide"])
def test_a_bad_corridor_is_refused(radius):
    with pytest.raises(PathoptError, match="corridor must be"):
        smooth(LAP, EMPTY, corridor=radius)
