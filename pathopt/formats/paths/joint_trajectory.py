"""``trajectory_msgs/JointTrajectory``, as ros2_control's trajectory controller takes it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName, write_text
from pathopt.formats.paths import ros
from pathopt.trajectory.trajectory import DT, Trajectory

_NEAREST = 1e-5  # seconds between points; the controller divides by their fifth power


def joint_trajectory(
    trajectory: Trajectory, *, dt: float | None = None, names: Sequence[str] = ()
) -> dict[str, Any]:
    """Make a ``JointTrajectory`` message of plain dictionaries and lists. It starts on arrival.

    Args:
        dt: the seconds between points. By default, one from `fastest` has a point wherever two of
            its cubics meet, from which the controller's splines rebuild it exactly. Any other has
            a point every 0.01 seconds.
        names: the d joints, if the trajectory does not know them.
    """
    if not isinstance(trajectory, Trajectory):
        raise PathoptError(
            f"a message needs a Trajectory, from fastest or timed; got {trajectory!r}"
        )
    names, dimension = [*(names or trajectory.joints)], trajectory.at(0).position.shape[1]
    if len(names) != dimension or not all(isinstance(name, str) for name in names):
        raise PathoptError(f"a JointTrajectory needs the names of its {dimension} joints")
    times = trajectory.knots if dt is None else None
    if times is None:
        times = trajectory.sample(DT if dt is None else dt).time
    is_kept = (np.diff(times, prepend=-np.inf) >= _NEAREST) & (times <= times[-1] - _NEAREST)
    is_kept[[0, -1]] = True
    # Stamps are whole nanoseconds, and the last must not come before the arm is at rest.
    times = np.unique(np.ceil(times[is_kept] * 1e9)) / 1e9
    times[-1] = max(times[-1], trajectory.duration)
    points = [
        {"positions": q, "velocities": v, "accelerations": a, "time_from_start": ros.stamp(t)}
        for t, q, v, a in zip(*(column.tolist() for column in trajectory.at(times)), strict=True)
    ]
    return {"header": ros.header("", 0.0), "joint_names": names, "points": points}


def save_joint_trajectory(
    trajectory: Trajectory, file: FileName, *, dt: float | None = None, names: Sequence[str] = ()
) -> None:
    """Write `joint_trajectory`'s message as .yaml or .json. `load_path` reads it as a path."""
    if (suffix := Path(file).suffix.lower()) not in (*ros.SUFFIXES, ".json"):
        raise PathoptError(f"a JointTrajectory is saved as .yaml or .json, not as {file}")
    message = joint_trajectory(trajectory, dt=dt, names=names)
    write_text(file, json.dumps(message) + "\n" if suffix == ".json" else ros.as_yaml(message))
