"""Between which two waypoints to plan anew, and what that is expected to gain.

A span's *excess* is its length less the direct distance between its ends, and no other route can
gain more. A span with little excess for its length is seldom the long way round. So

    expected gain = optimism · excess · (excess ÷ length) · discount,

where the discount falls with every earlier attempt on much the same span that gained nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Flags, Matrix
from pathopt.cspaces.space import Space

_MOST_ENDS = 48  # of the waypoints, that are considered at a time
_FAILURES = 5  # this many failed attempts on a span cut its expected gain to a quarter


class Span(NamedTuple):
    first: int  # waypoints
    last: int
    length: float
    direct: float
    gain: float  # expected, as a part of the path's length
    start: float  # where it lies, as parts of that
    end: float
    failures: float  # earlier ones, each weighted by how much of the span it shares


def optimism(dimension: int) -> float:
    """In the plane an obstacle has two sides. In many dimensions, tightening finds most ways."""
    return max(4 / dimension**2, 0.3) if dimension > 1 else 0.0


def most_gain(space: Space, path: Matrix, length: float) -> float:
    """A quick upper bound on the expected gain of any span, as a part of the path's length."""
    is_flat = space.geometry.metric.flat
    direct = math.dist(path[0], path[-1]) if is_flat else space.distances(path[0], path[-1])[0]
    share = 1 - direct / length if length > 0 else 0.0
    # With few waypoints, no span has much more excess for its length than the whole path.
    return optimism(space.dimension) * share * (min(2 * share, 1) if len(path) < 16 else 1)


def best_span(space: Space, path: Matrix, kept: Flags, failed: list[Span]) -> Span:
    """The span with the highest expected gain, among those that pass no kept waypoint."""
    arcs = np.append(0, space.distances(path[:-1], path[1:]).cumsum())
    ends = np.arange(len(path))
    if len(path) > _MOST_ENDS:  # another choice of them each time
        shift = len(failed) * 0.618 % 1
        spread = (np.arange(_MOST_ENDS) + shift) * (len(path) - 1) / _MOST_ENDS
        ends = np.unique([0, *spread.astype(int), len(path) - 1])
    first, last = np.nonzero(ends[:, None] < ends)
    first, last, passed = ends[first], ends[last], kept.cumsum()
    lengths, direct = arcs[last] - arcs[first], space.distances(path[first], path[last])
    start, end, level = arcs[first] / arcs[-1], arcs[last] / arcs[-1], np.zeros(len(first))
    if failed:
        starts, stops = np.array([(span.start, span.end) for span in failed]).T[..., None]
        shared = (np.minimum(end, stops) - np.maximum(start, starts)).clip(0)
        level = (shared / (np.maximum(end, stops) - np.minimum(start, starts))).sum(axis=0)
    gains = (lengths - direct) ** 2 / lengths.clip(1e-300) / (1 + level / _FAILURES) ** 2
    gains *= (
        optimism(space.dimension) / arcs[-1] * (passed[last - 1] == passed[first]) * (direct > 0)
    )
    i = gains.argmax()
    return Span(
        int(first[i]), int(last[i]), lengths[i], direct[i], gains[i], start[i], end[i], level[i]
    )
