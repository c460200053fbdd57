import json
import math

import numpy as np
import pytest
import shapely

from pathopt import BlockedStartError, PathoptError, load_path, smooth
from pathopt.cspaces import CircleSpace, FunctionSpace, GridSpace, PolygonSpace
from pathopt.experiments.benchmarks.arms import judge
from pathopt.experiments.examples.heron import GOAL, START
from pathopt.formats import save_trajectory
from pathopt.planners import rrt_connect
from pathopt.trajectory import resample, round_corners, timed

from arms import shelf
from judges import BOX, as_callback, ball_world, clearance, clearances

OPEN = CircleSpace([], [], bounds=[(-9, 9), (-9, 9)])
LIMITS = {"max_velocity": 1, "max_acceleration": 2}


def dense(curve):
    return curve(np.linspace(0, curve.end, 20_000))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("dimension", "scale"), [(2, 1), (2, 1e-4), (2, 1e5), (5, 1)])
def test_a_trajectory_is_free_within_its_limits_and_consistent(seed, dimension, scale):
    space, start, goal = ball_world(seed, dimension, scale)
    path = smooth(rrt_connect(space, start, goal).path, space).path
    velocity, acceleration = scale * 10 ** np.random.default_rng(seed).uniform(
        -1, 1, (2, dimension)
    )
    curve = round_corners(path, space)
    motion = timed(curve, max_velocity=velocity, max_acceleration=acceleration)
    t, q, v, a = motion.at(np.linspace(0, motion.duration, 4000))

    assert curve.certified
    assert q[[0, -1]].tolist() == [start.tolist(), goal.tolist()]
    assert clearances(space, q, q).min() > -1e-13 * scale
    assert clearance(space, curve.path) > -1e-13 * scale
    assert not v[[0, -1]].any()
    assert (np.abs(v) <= velocity).all()
    assert (np.abs(a) <= acceleration).all()
    assert (np.abs(np.diff(v, axis=0)) <= acceleration * t[1]).all()
    assert (np.abs(np.diff(q, axis=0) / t[1] - v[1:]) <= acceleration * t[1]).all()
    stopping = timed(path, max_velocity=velocity, max_acceleration=acceleration)
    assert motion.duration < 1.02 * stopping.duration


@pytest.mark.parametrize(("distance", "seconds"), [(4, 4.5), (0.18, 0.6)])
def test_a_line_takes_the_closed_form_time(distance, seconds):
    path = resample([(0, 0), (distance, distance / 3)], count=9)
    assert timed(path, **LIMITS).duration == pytest.approx(seconds, rel=3e-3)


def test_the_timed_curve_stays_in_a_corridor():
    path = [(0, 0), (1, 0), (1, 1)]
    corridor = shapely.LineString(path).buffer(0.05, join_style="mitre", cap_style="square")
    space = PolygonSpace(shapely.box(-1, -1, 2, 2) - corridor, bounds=[(-1, 2), (-1, 2)])
    motion = timed(round_corners(path, space), **LIMITS)
    assert shapely.intersects_xy(corridor, *motion.sample(0.001).position.T).all()
    assert motion.duration < 0.95 * timed(path, **LIMITS).duration


@pytest.mark.parametrize("gap", [2e-16, 1e-14, 1e-12, 1e-9, 1e-6])
@pytest.mark.parametrize("kept", [False, True])
def test_two_waypoints_a_hair_apart_keep_their_corner(gap, kept):
    block, path = shapely.box(2, 2, 4.99, 8), [(1, 1), (6, 1), (6, 1 + gap), (6, 9), (6 + gap, 9)]
    curve = round_corners(path, PolygonSpace(block, bounds=BOX), through=path * kept)
    for route in (curve, path):
        motion = timed(route, **LIMITS)
        assert not shapely.LineString(motion.sample().position).intersects(block)
        assert motion.duration < 14.1


def test_very_unequal_limits_hold():
    path, limit = [(1, 1), (5, 1), (5, 5), (9, 6)], np.array([1, 0.01])
    motion = timed(round_corners(path, OPEN), max_velocity=limit, max_acceleration=1)
    assert (np.abs(motion.sample(0.005).velocity) <= limit).all()
    assert motion.duration < 510


def test_a_turn_back_is_a_stop():
    path = smooth([(0, 0), (1, 0), (0, 0)], OPEN, keep=[1]).path
    motion = timed(round_corners(path, OPEN, through=[(1, 0)]), **LIMITS)
    _, (position,), (velocity,), _ = motion.at(motion.duration / 2)
    assert [*position, *velocity] == pytest.approx([1, 0, 0, 0], abs=1e-4)
    assert motion.headings([0, motion.duration]) == pytest.approx([0, math.pi])


def test_a_kept_waypoint_is_passed_without_stopping():
    curve = round_corners([(0, 0), (2, 0), (2, 2), (4, 2)], OPEN, through=[(2, 2)])
    assert curve(4).tolist() == [2, 2]
    assert [2, 2] in curve.path.tolist()
    assert len(curve.stops) == 2
    assert np.linalg.norm(dense(curve) - (2, 0), axis=1).min() > 0.2


def test_a_speck_between_the_chords_is_avoided():
    free = round_corners([(0, 0), (2, 0), (2, 2)], OPEN)
    speck = CircleSpace([free(1.777)], 1e-9, bounds=OPEN.bounds)
    curve = round_corners([(0, 0), (2, 0), (2, 2)], speck)
    assert shapely.LineString(dense(curve)).distance(shapely.Point(speck.centers[0])) > 1e-6


def test_a_corner_with_no_room_stays():
    space = GridSpace([[0, 0], [1, 0]])
    curve = round_corners([(0, 1), (1, 1), (1, 2)], space, through=[(1, 1)])
    assert curve.stops.tolist() == [0, 1, 2]


def test_a_curve_stays_in_bounds_and_goes_round_the_seam():
    space = FunctionSpace(bounds=[(-math.pi, math.pi), (0, 1)], is_valid=lambda q: True, wrap=[0])
    curve = round_corners([(2, 0), (3, 1), (-3, 1), (-2, 0)], space, through=[(3, 1)])
    angles, heights = timed(curve, **LIMITS).sample().position.T
    assert (np.diff(angles) >= 0).all()
    assert angles[-1] == pytest.approx(math.tau - 2)
    assert heights.max() <= 1
    assert not curve.certified
    assert round_corners(curve.path, space).end < curve.end + 0.5


@pytest.mark.parametrize("kind", ["is_valid", "motion_valid"])
def test_rounding_behind_a_callback(kind):
    balls, start, goal = ball_world(1)
    space = as_callback(balls, kind)[0]
    points = dense(round_corners(smooth(rrt_connect(balls, start, goal).path, space).path, space))
    assert clearances(balls, points, points).min() > -2e-5


def test_an_arm_keeps_its_margin_on_a_proven_curve():
    space = shelf().with_margin(0.01)
    curve = round_corners(smooth(rrt_connect(space, START, GOAL).path, space).path, space)
    centres, radii = space.spheres(curve(np.linspace(0, curve.end, 2000)))
    boards = [shape for shape in space.scene.obstacles if shape.name == "shelf"]
    gaps = [
        -board.depth(centres.reshape(-1, 3)).reshape(len(centres), -1) - radii for board in boards
    ]
    assert 0.01 <= np.min(gaps) < 0.015
    assert curve.certified
    assert len(curve.stops) < len(curve.pieces) / 2
    assert not judge.collides(shelf(), curve.path)


def test_a_margin_in_every_kind_of_space():
    block, path = shapely.box(4, 0, 6, 6), [(1, 1), (3.9, 6.1), (6.1, 6.1), (9, 1)]
    cells = np.zeros((10, 10))
    cells[:6, 4:6] = 1
    function = FunctionSpace(bounds=BOX, clearance=lambda q: block.distance(shapely.Point(q)))
    for space in (PolygonSpace(block, bounds=BOX), GridSpace(cells), function):
        wide = space.with_margin(0.5)
        curve = round_corners(smooth(path, wide, max_checks=400).path, wide)
        assert 0.5 - 1e-6 < block.distance(shapely.LineString(dense(curve))) < 0.55
        with pytest.raises(BlockedStartError, match=r"than the margin of 0\.5"):
            smooth(path[1:], wide)


@pytest.mark.parametrize("path", [[(1, 1)], [(1, 1), (1, 1)]])
def test_standing_still(path):
    samples = timed(round_corners(path, OPEN), **LIMITS).sample()
    assert np.column_stack(samples).tolist() == [[0, 1, 1, 0, 0, 0, 0]]


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".json"])
def test_positions_read_back_and_names_stay_text(tmp_path, suffix):
    samples, file = timed([(0, 0), (1, 2)], **LIMITS).sample(0.1), tmp_path / f"a{suffix}"
    save_trajectory(samples, file, names=["=a()", "b"])
    assert load_path(file).tolist() == samples.position.tolist()
    if suffix == ".json":
        assert json.loads(file.read_text())["joint_names"] == ["=a()", "b"]
    else:
        assert file.read_text().count("=a") == file.read_text().count("'=a") == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: round_corners([(0, 0), (1, 1), (99, 0)], OPEN), "segment 1"),
        (lambda: round_corners([(0, 0), (1, 1)], OPEN, through=[(2, 2)]), "no waypoint"),
        (lambda: timed([(0, 0), (1, 1)], max_velocity=0, max_acceleration=1), "max_velocity"),
        (lambda: timed([(0, 0), (1, 1)], max_velocity=1, max_acceleration=[1] * 3), "or 2"),
        (lambda: timed([(0, 0), (1, 1)], **LIMITS).sample(1e-12), "the limit is"),
        (lambda: FunctionSpace(bounds=BOX, is_valid=bool).with_margin(1), "clearance"),
    ],
)
def test_errors(call, message):
    with pytest.raises(PathoptError, match=message):
        call()
