"""Distance and motion between configurations: Euclidean, and a space's own."""

import math

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.jit import Struct, inline, kernel, virtual


@inline
def require_shape(points: Matrix, rows: int, columns: int) -> None:
    """Check an array that Python gives to a kernel, since nothing inside checks an index."""
    if points.shape[0] != rows or points.shape[1] != columns:
        raise PathoptError("an array of configurations has the wrong shape for this space")


@inline
def copy(source: Vector, out: Vector) -> None:
    for k in range(len(out)):
        out[k] = source[k]


@inline
def squared_distance(a: Vector, b: Vector) -> float:
    total = 0.0
    for k in range(len(a)):
        total += (b[k] - a[k]) * (b[k] - a[k])
    return total


@inline
def distance(a: Vector, b: Vector) -> float:
    return math.sqrt(squared_distance(a, b))


@inline
def interpolate(a: Vector, b: Vector, t: float, out: Vector) -> None:
    """The point a + t·(b − a). Coordinates that a and b share are kept exactly."""
    for k in range(len(out)):
        out[k] = a[k] + t * (b[k] - a[k])


@inline
def nearest_fraction(q: Vector, a: Vector, b: Vector) -> float:
    """How far along the segment from a to b it comes nearest to q."""
    along = squared = 0.0
    for k in range(len(q)):
        along += (q[k] - a[k]) * (b[k] - a[k])
        squared += (b[k] - a[k]) * (b[k] - a[k])
    return min(max(along / squared, 0.0), 1.0) if squared > 0.0 else 0.0


@inline
def squared_gap(q: Vector, a: Vector, b: Vector) -> float:
    """The squared distance from q to the segment from a to b."""
    t = nearest_fraction(q, a, b)
    total = 0.0
    for k in range(len(q)):
        offset = q[k] - a[k] - t * (b[k] - a[k])
        total += offset * offset
    return total


class Metric(Struct):
    """A space's distance and its motions. This one is ‖w·(b − a)‖, with angles going the short way.

    A subclass overrides the virtual methods. Its weights and periods then give only local
    coordinates, the *chart*, which guide the search.
    """

    calls_python = False
    vectors_like = "low"

    weights: Vector
    periods: Vector  # 0 for a coordinate that does not wrap
    low: Vector  # angles are kept from here to one period above
    flat: bool  # plain Euclidean
    parts_may_stray: bool  # the motion between two points of a motion may stray from it

    def __init__(self, low: Vector, weights: Vector, periods: Vector) -> None:
        dimension = np.size(low)
        self.low = inputs.point("low", low, dimension)
        self.weights = inputs.point("weights", weights, dimension)
        self.periods = inputs.point("periods", periods, dimension)
        self.flat = type(self) is Metric and (self.weights == 1).all() and not self.periods.any()

    @inline
    def distance(self, a: Vector, b: Vector) -> float:
        return distance(a, b) if self.flat else self.curved_distance(a, b)

    @inline
    def interpolate(self, a: Vector, b: Vector, t: float, out: Vector) -> None:
        """Write the point at fraction t of the motion from a to b. At t = 0 it is exactly a."""
        if self.flat:
            interpolate(a, b, t, out)
        elif t == 0.0:
            copy(a, out)
        else:
            self.curved_interpolate(a, b, t, out)

    @inline
    def short_way(self, k: int, change: float) -> float:
        """A change in coordinate k, the short way round."""
        period = self.periods[k]
        return change - period * math.floor(change / period + 0.5) if period > 0.0 else change

    @inline
    def offset(self, a: Vector, b: Vector, k: int) -> float:
        """Coordinate k of b − a, in the chart."""
        return float(b[k] - a[k] if self.flat else self.short_way(k, b[k] - a[k]) * self.weights[k])

    @inline
    def squared_gap(self, q: Vector, a: Vector, b: Vector) -> float:
        """From q to the segment from a to b, in the chart."""
        along = squared = apart = 0.0
        for k in range(len(q)):
            e, u = self.offset(a, q, k), self.offset(a, b, k)
            along, squared, apart = along + e * u, squared + u * u, apart + e * e
        t = min(max(along / squared, 0.0), 1.0) if squared > 0.0 else 0.0
        return max(apart - t * (2 * along - t * squared), 0.0)

    def turn_across(self, a: Vector, b: Vector, step: Vector) -> bool:
        """Make a step in the chart a unit vector across a motion. False if it has no such part."""
        along, squared, norm = 0.0, 1e-300, 0.0
        for k in range(len(step)):
            along += step[k] * self.offset(a, b, k)
            squared += self.offset(a, b, k) ** 2
        for k in range(len(step)):
            step[k] -= along / squared * self.offset(a, b, k)
            norm += step[k] ** 2
        scale = 1.0 / math.sqrt(norm) if norm > 0.0 else 0.0
        for k in range(len(step)):
            step[k] *= scale
        return norm > 0.0

    @inline
    def displace(self, q: Vector, step: Vector) -> None:
        """Replace a step in the chart by the configuration that it leads to from q."""
        for k in range(len(q)):
            step[k] = q[k] + (step[k] if self.flat else step[k] / self.weights[k])
        if not self.flat:
            self.normalise(step)

    @inline
    def wrap(self, q: Vector) -> None:
        for k in range(len(q)):
            low, period = self.low[k], self.periods[k]
            if period > 0.0 and not low <= q[k] < low + period:
                angle = low + (q[k] - low) % period
                q[k] = angle if angle < low + period else low

    @virtual
    def curved_distance(self, a: Vector, b: Vector) -> float:
        total = 0.0
        for k in range(len(a)):
            total += self.offset(a, b, k) ** 2
        return math.sqrt(total)

    @virtual
    def curved_interpolate(self, a: Vector, b: Vector, t: float, out: Vector) -> None:
        for k in range(len(out)):
            out[k] = a[k] + t * self.short_way(k, b[k] - a[k])
        self.wrap(out)

    @virtual
    def normalise(self, out: Vector) -> None:
        """Normalise a configuration in place: wrap its angles, and scale its quaternions."""
        self.wrap(out)

    @kernel
    def normalise_all(self, points: Matrix) -> None:
        require_shape(points, len(points), len(self.low))
        for i in range(len(points)):
            self.normalise(points[i])

    def distances(self, starts: Matrix, ends: Matrix) -> Vector:
        lengths = np.empty(len(starts))
        self._measure(starts, ends, lengths)
        return lengths

    @kernel
    def _measure(self, starts: Matrix, ends: Matrix, out: Vector) -> None:
        require_shape(starts, len(out), len(self.low))
        require_shape(ends, len(out), len(self.low))
        for i in range(len(out)):
            out[i] = self.distance(starts[i], ends[i])

    @kernel
    def between(self, starts: Matrix, ends: Matrix, fractions: Vector, out: Matrix) -> None:
        """Interpolate many times. The ends have a row for each fraction, or one for all."""
        rows = 1 if len(starts) == 1 else len(fractions)
        require_shape(starts, rows, len(self.low))
        require_shape(ends, rows, len(self.low))
        require_shape(out, len(fractions), len(self.low))
        for i in range(len(out)):
            row = min(i, len(starts) - 1)
            self.interpolate(starts[row], ends[row], fractions[i], out[i])


def euclidean(dimension: int) -> Metric:
    return Metric(np.zeros(dimension), np.ones(dimension), np.zeros(dimension))
