"""Sampling the informed set: the points by way of which a path could be shorter than a given one.

They fill an ellipsoid whose foci are the path's ends (Gammell, Srinivasa and Barfoot 2014).
"""

import math

from pathopt.core.arrays import Vector
from pathopt.core.jit import inline
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric


@inline
def draw_informed_step(
    metric: Metric, a: Vector, b: Vector, direct: float, room: float, stream: Stream, step: Vector
) -> None:
    """Draw a step from the middle of a motion, to a point in the informed set.

    The way from a to b through that point is shorter than ``room``. Such points fill a ball of
    radius ½√(room² − direct²), stretched along the motion. Above 2-D, draws favour its middle.
    """
    norm = along = squared = 0.0
    for k in range(len(step)):
        step[k], span = stream.bell(), metric.offset(a, b, k)
        norm, along, squared = norm + step[k] ** 2, along + step[k] * span, squared + span**2
    radius, width = math.sqrt(stream.random() / norm), math.sqrt(room**2 - direct**2) / 2
    stretch = (room / 2 - width) * along / squared if squared > 0.0 else 0.0
    for k in range(len(step)):
        step[k] = radius * (width * step[k] + stretch * metric.offset(a, b, k))
