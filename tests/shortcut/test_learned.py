"""The default method: how short it gets, and the ways to steer it."""

from itertools import islice

import numpy as np
import pytest

from pathopt import PathoptError, smooth, smooth_many
from pathopt.cspaces import CircleSpace, FunctionSpace
from pathopt.experiments import worlds
from pathopt.planners import rrt
from pathopt.shortcut import Learned, Model
from pathopt.shortcut.moves import (
    Bend,
    CornerCut,
    Detour,
    Move,
    Oblique,
    Partial,
    Removal,
    UniformChord,
)

from judges import BOX, as_callback, assert_free, ball_world, length

DISC = CircleSpace([(5, 5)], [2], bounds=BOX)
WRONG_SIDE = [(1, 4), (2, 9), (8, 9), (9, 4)]


def problems(space, count, seed=7):
    queries = list(islice(worlds.queries(space, seed), count))
    paths = [rrt(space, q.start, q.goal, step=0.05 * space.extent).path for q in queries]
    return paths, np.array([q.shortest for q in queries])


def means(results, shortest):
    ratios = [result.length for result in results] / shortest
    return ratios.mean(), np.mean([result.motion_checks for result in results])


@pytest.mark.parametrize(
    ("max_checks", "longest", "most_checks"),
    [(None, 1.015, 90), (25, 1.112, 25), (600, 1.005, 600)],
)
@pytest.mark.slow
def test_the_recorded_lattice_paths(lattice_problems, max_checks, longest, most_checks):
    space, _ = as_callback(worlds.lattice(), "find_collision")
    paths = [problem["path"] for problem in lattice_problems]
    shortest = np.array([problem["shortest_length"] for problem in lattice_problems])
    ratio, checks = means(smooth_many(paths, space, max_checks=max_checks), shortest)
    assert 1 < ratio <= longest
    assert checks <= most_checks


@pytest.mark.parametrize("scale", [1e-3, 1e6])
def test_an_unseen_world_at_any_scale(scale):
    unit = worlds.scattered(7)
    paths, shortest = problems(unit, 60)
    balls = CircleSpace(unit.centers * scale, unit.radii * scale, bounds=unit.bounds * scale)
    space, _ = as_callback(balls, "find_collision")
    ratio, checks = means(smooth_many([p * scale for p in paths], space), shortest * scale)
    assert 1 < ratio < 1.025
    assert checks < 100


def test_it_works_when_no_colliding_point_is_reported():
    paths, shortest = problems(worlds.lattice(), 40)
    space, _ = as_callback(worlds.lattice(), "motion_valid")
    ratio, checks = means(smooth_many(paths, space), shortest)
    assert ratio < 1.035
    assert checks < 200


def test_only_a_detour_changes_sides():
    chords = Learned(moves=[Removal(), UniformChord()])
    assert smooth([(3, 4), (2, 9), (8, 9), (7, 4)], DISC, method=chords).path[:, 1].max() > 6.9
    assert smooth([(3, 4), (2, 9), (8, 9), (7, 4)], DISC).path[:, 1].max() == 4


def test_a_partial_shortcut_straightens_a_free_coordinate():
    space = FunctionSpace(
        bounds=[(0, 10)] * 3, motion_valid=lambda a, b: DISC.motions_valid(a[:2], b[:2])[0]
    )
    path = [(3, 5, 0), (3, 7, 9), (7, 7, 1), (7, 5, 0)]
    result = smooth(path, space, method=Learned(moves=[Partial()]))
    assert result.path[:, 2].max() < 1e-9


def test_needless_waypoints_are_removed():
    assert smooth(np.linspace((1, 1), (9, 1), 50), DISC).path.tolist() == [[1, 1], [9, 1]]


def test_a_higher_price_buys_fewer_checks():
    cheap, dear = (smooth(WRONG_SIDE, DISC, method=Learned(price=p)) for p in (1e-6, 1e-2))
    assert dear.motion_checks < cheap.motion_checks / 3
    assert cheap.length < dear.length
    assert cheap.stop_reason == dear.stop_reason == "converged"


def test_no_model_at_all():
    balls, start, goal = ball_world(1)
    path = rrt(balls, start, goal).path
    result = smooth(path, balls, method=Learned(model=None))
    assert_free(balls, result.path, start, goal)
    assert result.length < 1.1 * length([start, goal])


def test_an_estimator_of_the_users_is_believed():
    def oracle(features, move, a, b):
        assert features.dimension == 2
        assert move in ("removal", "corner", "detour")
        return float(DISC.motions_valid(a, b)[0])

    result = smooth(WRONG_SIDE, DISC, method=Learned(model=oracle))
    assert result.trace.free.all()
    assert result.length < 8.4


@pytest.mark.parametrize("p", [0.0, 1.0])
def test_a_wrong_estimator_is_safe_and_ends(p):
    result = smooth(WRONG_SIDE, DISC, method=Learned(model=lambda *_: p))
    assert_free(DISC, result.path, WRONG_SIDE[0], WRONG_SIDE[-1])
    assert result.motion_checks < 5000


def test_the_belief_adapts_to_what_succeeds():
    trace = smooth(WRONG_SIDE, DISC, method=Learned(model=lambda *_: 0.9)).trace
    detours = trace.chance[trace.move == "detour"]
    assert detours[0] == pytest.approx(0.9)
    assert detours[-1] < 0.7


def test_a_model_can_be_called_from_an_estimator():
    model = Model.default()
    wrapped = smooth(WRONG_SIDE, DISC, method=Learned(model=lambda *a: model(*a), draws=9))
    direct = smooth(WRONG_SIDE, DISC, method=Learned(draws=9))
    assert wrapped.trace.chance[1:9] == pytest.approx(direct.trace.chance[1:9], abs=1e-5)


def test_experience_pays_under_a_tight_budget():
    space, novice = worlds.lattice(), Learned(draws=30)
    paths, shortest = problems(space, 150)
    veteran, results = novice, []
    for path in paths:
        results.append(smooth(path, space, method=veteran, max_checks=15))
        veteran = veteran.after(results[-1])
    fresh = smooth_many(paths, space, method=novice, max_checks=15)
    assert means(results, shortest)[0] < means(fresh, shortest)[0] - 0.01


class WholeLine(Move):
    name = "whole"

    def propose(self, path, stream, out):
        out.span(path, 0.0, path.size - 1.0, 1)
        return True


def test_a_new_move_is_one_small_class():
    result = smooth(
        [(1, 1), (1, 2), (2, 2)], DISC, method=Learned(moves=[WholeLine(), Detour(1e-9)])
    )
    assert result.trace.move.tolist() == ["", "whole"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"price": 0}, "price must be"),
        ({"draws": 0}, "draws must be"),
        ({"model": "model.json"}, r"Model\.load"),
        ({"model": lambda *_: 2}, "probability from 0 to 1"),
        ({"moves": ["detour"]}, "moves must list"),
        ({"collisions": [(1, 2, 3)]}, "collisions must have shape"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(PathoptError, match=message):
        smooth(WRONG_SIDE, DISC, method=Learned(**settings))


def test_an_oblique_shortcut_straightens_a_free_direction():
    tilt = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    space = FunctionSpace(
        bounds=[(-30, 30)] * 4,
        motion_valid=lambda a, b: DISC.motions_valid((a @ tilt.T)[:2], (b @ tilt.T)[:2])[0],
    )
    path = np.array([(3, 5, 0, 0), (3, 7.1, 9, -4), (7, 7.1, 1, 5), (7, 5, 0, 0)]) @ tilt
    result = smooth(path, space, method=Learned(moves=[Oblique()]))
    assert np.abs((result.path @ tilt.T)[:, 2:]).max() < 2


def test_bending_finds_the_near_side_of_several_obstacles():
    space = CircleSpace([(3, 5.3), (5, 4.7), (7, 5.3)], 0.6, bounds=BOX)
    path, method = [(1, 5), (1, 9), (9, 9), (9, 5)], Learned(moves=[Removal(), CornerCut(), Bend()])
    lengths = [smooth(path, space, method=method, seed=seed).length for seed in range(9)]
    assert np.median(lengths) < 8.3  # over the top it is 8.43
