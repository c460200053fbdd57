"""ROS maps and Nav2's speed masks, read as costs."""

import math
from pathlib import Path

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.costs import CostMap
from pathopt.formats import documents, source
from pathopt.formats.spaces import ros

_SLOWEST = 0.01  # of the top speed


def load_cost_map(file: FileName, *, weight: float = 3.0) -> CostMap:
    """Read a ROS map as a cost. A cell of value 100 has the penalty ``weight``, and others less.

    The map is usually in ``scale`` or ``raw`` mode. Unknown cells count as 100.
    """
    values, resolution, origin = _read_values(file)
    penalties = inputs.non_negative("weight", weight) * np.nan_to_num(values, nan=100) / 100
    return CostMap(penalties, resolution, origin)


def load_speed_mask(file: FileName, *, base: float = 100.0, multiplier: float = -1.0) -> CostMap:
    """Read a mask of Nav2's speed filter, as the cost of the time that each cell takes.

    A cell's limit is ``base + multiplier·value`` percent of the top speed. There is none
    where the value is 0 or unknown, or where that gives no percentage. Less than 1% counts as 1%.
    """
    if not math.isfinite(base + multiplier):
        raise PathoptError(f"base and multiplier must be finite, got {base} and {multiplier}")
    values, resolution, origin = _read_values(file)
    shares = (base + multiplier * values) / 100
    shares = np.where((values > 0) & (shares >= 0) & (shares <= 1), shares, 1).clip(_SLOWEST)
    return CostMap(1 / shares - 1, resolution, origin)


def _read_values(file: FileName) -> tuple[Matrix, float, ros.Origin]:
    with source.naming(file):
        if Path(file).suffix.lower() in (".pgm", ".png", ".bmp"):
            raise PathoptError("an image has no scale; give the map's YAML file instead")
        text = source.read_text(file)
        if not isinstance(document := documents.parse(text), dict):
            raise PathoptError("is not the YAML file of a ROS map")
        return ros.read_values(document, text, Path(file).parent)
