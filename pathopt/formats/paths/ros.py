"""What the ROS messages that are written have in common."""

from typing import Any

import yaml

SUFFIXES = (".yaml", ".yml")


def stamp(seconds: float) -> dict[str, int]:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return {"sec": sec, "nanosec": nanosec}


def header(frame: str, seconds: float) -> dict[str, Any]:
    return {"stamp": stamp(seconds), "frame_id": frame}


def as_yaml(message: dict[str, Any]) -> str:
    """As ``ros2 topic pub`` takes it."""
    return yaml.dump(
        message, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=200
    )
