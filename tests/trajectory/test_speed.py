"""Timing under overall limits, judged by finite differences and closed forms."""

import math
from functools import partial

import numpy as np
import pytest

from pathopt import PathoptError, smooth
from pathopt.cspaces import PolygonSpace, VehicleSpace
from pathopt.shortcut import Clearance
from pathopt.trajectory import Finishing, round_corners, timed

from judges import BOX
from vehicles import KINDS, RECTANGLE, WALL, gaps

ROOMS, EMPTY, DT = PolygonSpace(WALL, bounds=BOX), PolygonSpace([], bounds=[(-30, 30)] * 2), 0.001
LIMITS = {"max_speed": 1.0, "max_acceleration": 0.5}


def differences(motion):
    poses = motion.at(np.arange(0, motion.duration + 2 * DT, DT)).position
    return poses, np.diff(poses, axis=0) / DT, np.diff(poses, 2, axis=0) / DT**2


def test_a_diagonal_is_not_driven_faster():
    motion = timed([(0, 0), (10, 10)], **LIMITS)
    assert motion.duration == pytest.approx(200**0.5 + 2, rel=1e-3)
    assert np.linalg.norm(differences(motion)[1], axis=1).max() == pytest.approx(1, abs=1e-6)


def test_a_round_robot_keeps_every_limit_on_a_rounded_path():
    space = ROOMS.with_radius(0.2)
    curve = round_corners(smooth([(2, 2), (8, 2)], space).path, space)
    _, velocity, acceleration = differences(timed(curve, **LIMITS, max_yaw_rate=0.6))
    speed = np.linalg.norm(velocity, axis=1)
    assert 0.99 < speed.max() <= 1
    assert 0.49 < np.linalg.norm(acceleration, axis=1).max() <= 0.5 + 1e-6
    course = np.unwrap(np.angle(velocity[speed > 1e-3] @ (1, 1j)))
    assert 0.55 < np.abs(np.diff(course)).max() / DT <= 0.6


@pytest.mark.parametrize("cost", [None, Clearance()], ids=["taut", "clear"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_vehicle_keeps_its_limits_and_its_room(kind, cost):
    space = VehicleSpace(ROOMS, footprint=RECTANGLE, **KINDS[kind])
    path = smooth([(2, 2, 3), (8, 2, 2)], space, cost=cost).path
    motion = timed(round_corners(path, space), **LIMITS, max_yaw_rate=0.7)
    poses, velocity, acceleration = differences(motion)
    assert poses[[0, -1], :2] == pytest.approx(path[[0, -1], :2])
    assert np.exp(1j * poses[[0, -1], 2]) == pytest.approx(np.exp([3j, 2j]))
    assert gaps(space, WALL, poses[::10]).min() > 0
    speed = np.linalg.norm(velocity[:, :2], axis=1)
    assert speed.max() <= 1 + 1e-9
    assert np.abs(velocity[:, 2]).max() <= 0.7 + 1e-9
    assert np.linalg.norm(acceleration[:, :2], axis=1).max() <= 0.5 + 1e-4
    assert (np.abs(velocity[:, 2]) * space.turning_radius <= speed + 1e-3).all()
    sideways = (velocity[:, :2] @ (1, 1j) * np.exp(-0.5j * (poses[1:, 2] + poses[:-1, 2]))).imag
    assert space.holonomic or np.abs(sideways).max() < 1e-3
    assert motion.at([1.0]).velocity[0] == pytest.approx(velocity[1000], abs=2e-3)


def test_sideways_acceleration_sets_the_speed_in_a_bend():
    car = VehicleSpace(EMPTY, footprint=RECTANGLE, turning_radius=4, reverse=False)
    motion = timed(
        [(0, 0, 0), (0, 8, math.pi)],
        car,
        max_speed=5,
        max_acceleration=1,
        max_lateral_acceleration=0.25,
    )
    assert motion.duration == pytest.approx(4 * math.pi + 1, rel=5e-3)


def test_it_stops_where_it_changes_direction():
    car = VehicleSpace(EMPTY, footprint=RECTANGLE, turning_radius=1)
    motion = timed([(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 0, 0)], car, **LIMITS)
    assert motion.duration == pytest.approx(8, rel=1e-3)
    assert motion.at([2, 4, 6]).velocity[:, 0] == pytest.approx([1, 0, -1], abs=5e-3)


def test_rounding_saves_a_differential_drive_its_stops():
    robot, path = (
        VehicleSpace(EMPTY, footprint=RECTANGLE),
        [(0, 0, 0), (4, 0, 0.3), (4, 4, math.pi / 2)],
    )
    sharp, rounded = timed(path, robot, **LIMITS), timed(round_corners(path, robot), **LIMITS)
    assert (len(sharp.curve.stops), len(rounded.curve.stops)) == (4, 2)
    assert rounded.duration < 0.7 * sharp.duration
    assert len(round_corners(path, robot, through=path[1:2]).stops) == 4


@pytest.mark.parametrize("speed", [1, 0.4, -0.8])
def test_a_start_that_is_moving(speed):
    car = VehicleSpace(EMPTY, footprint=RECTANGLE, turning_radius=1)
    path = [(0, 0, 0), (math.copysign(5, speed), 0, 0)]
    _, velocity, acceleration = differences(timed(path, car, **LIMITS, start_speed=speed))
    assert velocity[0, 0] == pytest.approx(speed, abs=1e-3)
    assert np.abs(acceleration).max() <= 0.5 + 1e-6
    with pytest.raises(PathoptError, match=r"the path begins (forward|in reverse)"):
        timed(path, car, **LIMITS, start_speed=-speed)
    with pytest.raises(PathoptError, match=r"allows only 0\.316"):
        timed(np.divide(path, 50), car, **LIMITS, start_speed=speed)


def test_poses_are_even_between_stops():
    car = VehicleSpace(EMPTY, footprint=RECTANGLE, turning_radius=1)
    path = [(0, 0, 0), (0.33, 0, 0), (3, 3, math.pi / 2), (3, 1, math.pi / 2)]
    poses = Finishing(step=0.1).apply(path, car).path
    steps, cusp = np.linalg.norm(np.diff(poses[:, :2], axis=0), axis=1), poses[:, 1].argmax()
    assert poses[cusp] == pytest.approx(path[2])
    assert np.ptp(steps[:cusp]) < 1e-4 > np.ptp(steps[cusp:])
    assert 0.09 < steps.min() <= steps.max() <= 0.1 + 1e-9


@pytest.mark.parametrize("kind", KINDS)
def test_standing_still_takes_no_time(kind):
    space = VehicleSpace(EMPTY, footprint=RECTANGLE, **KINDS[kind])
    for path in ([(1, 2, 3)], [(1, 2, 3)] * 2):
        assert timed(round_corners(path, space), **LIMITS).sample().position.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_acceleration": 1}, "either max_velocity"),
        ({"max_acceleration": 1, "max_velocity": 1}, "need max_speed"),
        ({**LIMITS, "max_acceleration": [1, 2]}, "one number"),
        ({**LIMITS, "max_yaw_rate": 0}, "max_yaw_rate must be"),
        ({**LIMITS, "start_speed": 2}, "within max_speed"),
        ({**LIMITS, "start_speed": 0.5}, "turning on the spot"),
    ],
)
def test_bad_limits(limits, message):
    with pytest.raises(PathoptError, match=message):
        timed([(0, 0, 0), (0, 3, 1)], VehicleSpace(EMPTY, footprint=RECTANGLE), **limits)


def test_a_holonomic_base_that_is_backing_has_a_negative_speed():
    base = VehicleSpace(EMPTY, footprint=RECTANGLE, holonomic=True)
    back = partial(timed, [(5, 5, 0), (2, 5, 0)], base, max_speed=1, max_acceleration=1)
    assert back(start_speed=-0.5).at([0]).velocity[0] == pytest.approx([-0.5, 0, 0])
    with pytest.raises(PathoptError, match="begins in reverse"):
        back(start_speed=0.5)
