import numpy as np
import pytest
import shapely

from pathopt import CannotStopError, PathoptError, smooth
from pathopt.cspaces import CircleSpace, FunctionSpace, PolygonSpace, VehicleSpace
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import FclJudge
from pathopt.experiments.examples import heron
from pathopt.planners import find_path
from pathopt.trajectory import fastest, round_corners, timed

from arms import pointer, shelf

BOUNDS = [(0, 10), (0, 10)]
LIMITS = {"max_velocity": [1, 2], "max_acceleration": [3, 2], "max_jerk": [20, 9]}
CENTRES = np.array([(3, 3), (6, 4), (4, 7), (7.5, 7.5)])
DT = 0.001


def discs():
    return CircleSpace(CENTRES, [1.2] * 4, bounds=BOUNDS)


def gap(points):
    return np.linalg.norm(points[:, None] - CENTRES, axis=2).min() - 1.2


def positions(motion, first=-0.01):
    return motion.at(np.arange(first, motion.duration + 0.01, DT)).position


def used(points, limits):
    """The greatest part of a limit that finite differences reach."""
    rates = (np.abs(np.diff(points, n, axis=0)) / DT**n for n in (1, 2, 3))
    return max((rate / most).max() for rate, most in zip(rates, limits.values(), strict=False))


def free_ends(space, rng):
    points = space.sample(rng, 40)
    return points[space.valid(points)][:2]


@pytest.mark.parametrize("seed", range(8))
def test_with_no_obstacles_it_is_nearly_as_quick_as_ruckig(seed):
    ruckig = pytest.importorskip("ruckig")
    ends = np.random.default_rng(seed).uniform(0, 10, (2, 2))
    problem, least = ruckig.InputParameter(2), ruckig.Trajectory(2)
    problem.current_position, problem.target_position = ends.tolist()
    for name, limit in LIMITS.items():
        setattr(problem, name, limit)
    ruckig.Ruckig(2).calculate(problem, least)
    motion = fastest(ends, CircleSpace([], [], bounds=BOUNDS), **LIMITS)
    assert least.duration <= motion.duration < 1.05 * least.duration


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("is_known", [True, False])
def test_it_is_free_and_within_its_limits(seed, is_known):
    ends = free_ends(space := discs(), np.random.default_rng(seed))
    if not is_known:
        space = FunctionSpace(bounds=BOUNDS, is_valid=lambda q: gap(q[None]) > 0)
    motion = fastest(smooth(find_path(space, *ends).path, space).path, space, **LIMITS)
    points = positions(motion)
    assert np.array_equal(points[[0, -1]], ends)
    assert motion.curve.certified == is_known
    assert gap(points) > (0 if is_known else -1e-4)
    assert space.contains(points).all()
    assert 0.9 < used(points, LIMITS) <= 1


def test_it_does_not_jump_a_wall_of_no_thickness():
    walls = shapely.MultiLineString([[(3, 0), (3, 8)], [(3.5, 2), (3.5, 10)]])
    space = PolygonSpace(walls, bounds=BOUNDS)
    motion = fastest(find_path(space, (1, 1), (9, 9)).path, space, **LIMITS)
    but_for_tips = walls.difference(shapely.MultiPoint([(3, 8), (3.5, 2)]).buffer(1e-6))
    assert not shapely.LineString(points := positions(motion)).intersects(but_for_tips)
    assert used(points, LIMITS) <= 1


def test_it_beats_stopping_and_following_the_rounded_path():
    pytest.importorskip("toppra")
    space, limits = shelf(), {"max_acceleration": 5}
    path = smooth(find_path(space, heron.START, heron.GOAL).path, space).path
    motion = fastest(path, space, **limits)
    assert motion.duration < timed(round_corners(path, space), space, **limits).duration
    assert motion.joints == space.joints
    assert used(points := positions(motion), {"from the URDF": 2, **limits}) <= 1
    pytest.importorskip("fcl")
    assert not FclJudge(space).collisions(points).any()


@pytest.mark.parametrize("seed", range(10))
def test_a_new_plan_takes_over_with_no_jump(seed):
    space, rng = discs(), np.random.default_rng(seed)
    motion = fastest(find_path(space, *free_ends(space, rng)).path, space, **LIMITS)
    for _ in range(3):
        now, goal = rng.uniform(0.1, 0.9) * motion.duration, free_ends(space, rng)[0]
        _, (q,), (v,), (a,) = motion.at(now)
        path = find_path(space, q, goal).path
        new = fastest(path, space, **LIMITS, start_velocity=v, start_acceleration=a)
        assert np.allclose(new.at(0)[1:], [[q], [v], [a]], rtol=0, atol=1e-8)
        before = motion.at(now - DT * np.arange(5, 0, -1)).position
        points = np.vstack([before, positions(new, first=0)])
        assert used(points, LIMITS) <= 1 + 1e-5
        assert gap(points) > 0
        assert np.array_equal(points[-1], goal)
        motion = new


def test_a_state_that_must_crash_is_an_error():
    space = PolygonSpace(shapely.box(5, 0, 6, 10), bounds=BOUNDS)
    with pytest.raises(CannotStopError, match=r"hardest braking, after .* s the robot is"):
        fastest([(4.9, 5), (1, 5)], space, **LIMITS, start_velocity=(1, 0))  # it needs 1/6


def test_a_moving_robot_can_return_to_where_it_is():
    motion = fastest([(1, 1)], discs(), **LIMITS, start_velocity=(0, 1))
    points = positions(motion, first=0)
    assert points[:, 1].max() > 1.25  # v²/2a
    assert points[-1].tolist() == [1, 1]
    assert fastest([(1, 1), (1, 1)], discs(), **LIMITS).duration == 0


def test_an_angle_goes_the_short_way_round():
    motion = fastest([[3], [-3]], ArmSpace(pointer()), max_velocity=1, max_acceleration=1)
    assert motion.at(motion.duration).position.item() == pytest.approx(2 * np.pi - 3)
    assert motion.duration == pytest.approx(2 * np.sqrt(2 * np.pi - 6), rel=0.03)


def test_the_heading_at_rest_is_that_of_the_motion():
    limits = {"max_velocity": 1, "max_acceleration": 1, "max_jerk": 5}
    motion = fastest([(9, 9), (8, 8)], CircleSpace([], [], bounds=BOUNDS), **limits)
    assert motion.headings([0, motion.duration]) == pytest.approx(-0.75 * np.pi, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"max_velocity": None}, "give max_velocity"),
        ({"max_jerk": [1, 2, 3]}, "one number above 0, or 2"),
        ({"max_acceleration": 0}, "above 0"),
        ({"start_velocity": (1.5, 0)}, "beyond its limit"),
        ({"start_velocity": (1, 0), "start_acceleration": (3, 0)}, "must reach"),
        ({"path": [(1, 1), (5, 5)]}, "collid|collision"),
        ({"space": None}, "space"),
    ],
)
def test_slips_are_named(change, words):
    with pytest.raises(PathoptError, match=words):
        fastest(**{"path": [(1, 1), (1, 2)], "space": discs(), **LIMITS, **change})


def test_a_car_is_sent_to_timed():
    car = VehicleSpace(discs(), footprint=[(0.1, 0), (-0.1, 0.1), (-0.1, -0.1)], turning_radius=1)
    with pytest.raises(PathoptError, match="use timed"):
        fastest([(1, 1, 0), (2, 1, 0)], car, max_velocity=1, max_acceleration=1)


@pytest.mark.parametrize("velocity", [0.02, 1e-4])
def test_a_long_slow_motion(velocity):
    limits = {"max_velocity": velocity, "max_acceleration": 8, "max_jerk": 200}
    motion = fastest([(1, 1), (1, 9)], discs(), **limits)
    assert 1 < motion.duration * velocity / 8 < 1.03


def test_a_lap_is_sent_to_timed():
    with pytest.raises(PathoptError, match="ends where it starts"):
        fastest([(1, 1), (1, 9), (1, 1)], discs(), **LIMITS)
    motion = fastest([(1, 1), (1, 9), (1, 1)], discs(), **LIMITS, start_velocity=(0, 1))
    assert motion.at(motion.duration).position.tolist() == [[1, 1]]
