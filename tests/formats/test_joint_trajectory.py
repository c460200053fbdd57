import json

import numpy as np
import pytest
import yaml
from scipy.interpolate import BPoly

from pathopt import PathoptError, load_path, smooth
from pathopt.experiments.examples import heron
from pathopt.formats import joint_trajectory, save_joint_trajectory, save_trajectory
from pathopt.planners import find_path
from pathopt.trajectory import fastest, timed

from arms import shelf


@pytest.fixture(scope="module")
def motion():
    path = smooth(find_path(shelf(), heron.START, heron.GOAL).path, shelf()).path
    return fastest(path, shelf(), max_acceleration=8, max_jerk=200)


@pytest.mark.parametrize("suffix", ["yaml", "JSON"])
def test_a_controllers_quintics_give_back_the_motion(motion, tmp_path, suffix):
    save_joint_trajectory(motion, file := tmp_path / f"motion.{suffix}")
    message = (yaml.safe_load if suffix == "yaml" else json.loads)(file.read_text())
    points = message["points"]
    times = [p["time_from_start"]["sec"] + 1e-9 * p["time_from_start"]["nanosec"] for p in points]
    states = [[p["positions"], p["velocities"], p["accelerations"]] for p in points]
    dense = motion.sample(1e-3)
    spline, before = BPoly.from_derivatives(times, states), dense.time <= times[-1]
    assert np.abs(spline(dense.time[before]) - dense.position[before]).max() < 1e-9
    assert np.abs(spline(dense.time[before], 3)).max() <= 200
    assert not np.any(states[-1][1:])
    assert message["joint_names"] == list(shelf().joints)
    assert load_path(file, space=shelf())[0].tolist() == list(heron.START)


def test_the_fields_are_those_of_ros(motion):
    typesys = pytest.importorskip("rosbags.typesys")
    fields, message = (
        typesys.get_typestore(typesys.Stores.ROS2_JAZZY).fielddefs,
        joint_trajectory(motion),
    )

    def names(kind):
        return {name for name, _ in fields[kind][1]}

    assert message.keys() == names("trajectory_msgs/msg/JointTrajectory")
    assert {*message["points"][0], "effort"} == names("trajectory_msgs/msg/JointTrajectoryPoint")
    assert message["points"][0]["time_from_start"].keys() == names(
        "builtin_interfaces/msg/Duration"
    )


def test_every_table_has_the_joints_names(motion, tmp_path):
    for suffix in ("csv", "json"):
        save_trajectory(motion.sample(), file := tmp_path / f"motion.{suffix}")
        backward = load_path(file, columns=shelf().joints[::-1])
        assert backward[0].tolist() == list(heron.START[::-1])


def test_a_message_needs_names(tmp_path):
    motion = timed([(0, 0), (1, 1)], max_speed=1, max_acceleration=1)
    with pytest.raises(PathoptError, match="names of its 2 joints"):
        joint_trajectory(motion)
    message = joint_trajectory(motion, names=["on", "1"], dt=0.5)
    assert [p["time_from_start"]["nanosec"] for p in message["points"][:3]] == [0, 5 * 10**8, 0]
    save_joint_trajectory(motion, file := tmp_path / "m.yml", names=["on", "1"])
    assert yaml.safe_load(file.read_text())["joint_names"] == ["on", "1"]
