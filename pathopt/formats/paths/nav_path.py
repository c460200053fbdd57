"""Writing ``nav_msgs/Path``, as the YAML that ``ros2 topic pub`` takes."""

import math
from typing import Any

from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName, write_text
from pathopt.formats.paths import ros


def save_nav_path(
    poses: ArrayLike, file: FileName, *, frame: str = "map", times: ArrayLike | None = None
) -> None:
    """Write (n, 3) poses (x, y, yaw) as a ``nav_msgs/Path``.

    Args:
        frame: the ``frame_id``.
        times: (n,) seconds for the poses' stamps, which are otherwise 0.
    """
    rows = inputs.points("poses", poses, 3).tolist()
    seconds = (
        [0.0] * len(rows) if times is None else inputs.point("times", times, len(rows)).tolist()
    )
    if (
        not isinstance(frame, str)
        or not 0 <= min(seconds, default=0) <= max(seconds, default=0) < 2**31
    ):
        raise PathoptError("frame must be a name, and times must be from 0 to 2³¹ seconds")
    stamped = [
        {"header": ros.header(frame, time), "pose": _pose(*row)}
        for row, time in zip(rows, seconds, strict=True)
    ]
    message = {"header": ros.header(frame, 0.0), "poses": stamped}
    write_text(file, ros.as_yaml(message))


def _pose(x: float, y: float, yaw: float) -> dict[str, Any]:
    half = math.remainder(yaw, math.tau) / 2
    return {
        "position": {"x": x, "y": y, "z": 0.0},
        "orientation": {"x": 0.0, "y": 0.0, "z": math.sin(half), "w": math.cos(half)},
    }
