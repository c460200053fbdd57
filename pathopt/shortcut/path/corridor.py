"""Keeping a path within a Fréchet distance of the input, so that it follows that in order.

Each waypoint is *matched* to a place on the input, and the places never go back. An edge is in the
corridor if it is within the distance of the part of the input between its ends' places. New
waypoints are matched greedily, so a shortcut may be refused that a cleverer matching would allow.
"""

import math

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.jit import Struct, inline, kernel, virtual
from pathopt.cspaces.metric import Metric, squared_distance
from pathopt.shortcut.path.polyline import Polyline

_OUTSIDE = -1.0
_STEPS_IN_A_RADIUS, _MOST_STEPS = 16, 100_000  # along a curved motion


class Corridor(Struct):
    """This base class is no limit at all."""

    is_active: bool
    places: Vector  # of the waypoints of the path that is to be smoothed

    def __init__(self) -> None:
        self.places = np.empty(0)

    @staticmethod
    def around(path: Matrix, radius: float, metric: Metric, budget: Budget) -> "Corridor":
        if type(metric) is Metric:
            return _Straight(path, radius, metric)
        return _Curved(path, radius, metric, budget)

    @inline
    def place_of(self, row: int) -> float:
        return float(self.places[row]) if self.is_active else 0.0

    @virtual
    def match(self, patch: Polyline, first: float, last: float) -> bool:
        """Match waypoints to places from one to another. False if they leave the corridor."""
        return True

    def places_along(
        self, points: Matrix, first: float, last: float, metric: Metric
    ) -> Vector | None:
        """The same for an array: the places, or None."""
        patch = Polyline(metric, len(points))
        patch.points[:], patch.size = points, len(points)
        return patch.marks["place"].copy() if self._match(patch, first, last) else None

    @kernel
    def _match(self, patch: Polyline, first: float, last: float) -> bool:
        return self.match(patch, first, last)


NO_CORRIDOR = Corridor()


class _Around(Corridor):
    reference: Matrix
    radius: float
    metric: Metric

    def __init__(self, path: Matrix, radius: float, metric: Metric) -> None:
        self.is_active, self.reference, self.metric = True, np.vstack([path, path[-1]]), metric
        self.radius = max(radius * (1 - 1e-9), 1e-14 * np.abs(path * metric.weights).max())
        self.places = np.arange(len(path), dtype=np.float64)

    def match(self, patch: Polyline, first: float, last: float) -> bool:
        place = first
        patch.match(0, place)
        for i in range(1, patch.size):
            place = self.follow(
                patch.points[i - 1], patch.points[i], place, last, i == patch.size - 1
            )
            if place == _OUTSIDE:
                return False
            patch.match(i, place)
        return True

    @virtual
    def follow(self, a: Vector, b: Vector, place: float, last: float, ends: bool) -> float:
        """Match b, given a's place: to ``last`` if it ``ends`` the patch, or else where nearest."""
        raise NotImplementedError


class _Straight(_Around):
    """Where motions are straight in the chart, it is enough to match the input's waypoints.

    Each is within the radius of an interval of the edge, and a point must be chosen from each
    interval, in order (Alt and Godau 1995).
    """

    span: Vector  # from a to b, in the chart
    here: Vector  # from a to the place on the input
    step: Vector  # from there to the next waypoint

    def __init__(self, path: Matrix, radius: float, metric: Metric) -> None:
        super().__init__(path, radius, metric)
        self.span, self.here, self.step = np.empty((3, path.shape[1]))

    def follow(self, a: Vector, b: Vector, place: float, last: float, ends: bool) -> float:
        metric, span, here, step = self.metric, self.span, self.here, self.step
        row, reached, best, least = int(place), 0.0, _OUTSIDE, self.radius**2
        metric.interpolate(self.reference[row], self.reference[row + 1], place - row, here)
        for k in range(len(a)):
            span[k], here[k] = metric.offset(a, b, k), metric.offset(a, here, k)
        while reached <= 1.0:
            row = int(place)
            ahead = min(row + 1.0, last) - place
            for k in range(len(a)):
                step[k] = ahead * metric.offset(self.reference[row], self.reference[row + 1], k)
            fraction, squared = self._nearest_to_end()
            if squared < least:
                best, least = min(place + fraction * ahead, last), squared
            for k in range(len(a)):
                here[k] += step[k]
            if row + 1.0 >= last:
                if ends and squared_distance(here, span) <= self.radius**2:
                    return last
                break
            place, reached = row + 1.0, self._earliest(reached)
        return _OUTSIDE if ends else best

    @inline
    def _nearest_to_end(self) -> tuple[float, float]:
        """The fraction of the step that is nearest to b, and its squared distance from b."""
        along = length = squared = 0.0
        for k in range(len(self.step)):
            along += (self.span[k] - self.here[k]) * self.step[k]
            length += self.step[k] ** 2
        fraction = min(max(along / length, 0.0), 1.0) if length > 0.0 else 0.0
        for k in range(len(self.step)):
            squared += (self.here[k] + fraction * self.step[k] - self.span[k]) ** 2
        return fraction, squared

    @inline
    def _earliest(self, reached: float) -> float:
        """The least fraction of the edge, from this one on, that is near enough; or infinity."""
        along, length, room = 0.0, 1e-300, self.radius**2
        for k in range(len(self.span)):
            along, length = along + self.here[k] * self.span[k], length + self.span[k] ** 2
        for k in range(len(self.span)):
            room -= (self.here[k] - along / length * self.span[k]) ** 2
        half = math.sqrt(max(room, 0.0) / length)
        earliest = max(along / length - half, reached)
        return earliest if room >= 0.0 and earliest <= along / length + half else math.inf


class _Curved(_Around):
    """Where motions curve, both are walked in short steps, as close together as they can be."""

    gauge: Metric  # a car's distance is no measure of how near two poses are, but its chart is
    on_edge: Matrix  # now, and after one more step
    on_input: Matrix
    budget: Budget

    def __init__(self, path: Matrix, radius: float, metric: Metric, budget: Budget) -> None:
        super().__init__(path, radius, metric)
        self.budget = budget
        self.gauge = getattr(metric, "chart", metric)
        self.on_edge, self.on_input = np.empty((2, 2, path.shape[1]))

    def follow(self, a: Vector, b: Vector, place: float, last: float, ends: bool) -> float:
        stride, t = self.radius / _STEPS_IN_A_RADIUS, 0.0
        edge, line, length = self.on_edge, self.on_input, self.metric.distance(a, b)
        for _ in range(_MOST_STEPS if length < _MOST_STEPS * stride else 0):
            row = int(place)
            p, q = self.reference[row], self.reference[row + 1]
            later = min(place + stride / self.metric.distance(p, q), row + 1.0, last)
            farther = min(t + stride / length, 1.0)
            self._sample(a, b, t, farther, edge)
            self._sample(p, q, place - row, later - row, line)
            gap = self.gauge.distance(edge[0], line[0])
            steps = self.gauge.distance(edge[0], edge[1]), self.gauge.distance(line[0], line[1])
            self.budget.step(30)
            if gap + max(steps) > self.radius or self.budget.late:
                break
            by_edge = self.gauge.distance(edge[1], line[0]) if t < 1.0 else math.inf
            by_input = self.gauge.distance(edge[0], line[1]) if place < last else math.inf
            if t == 1.0 and (place == last or (not ends and by_input > gap)):
                return place
            t, place = (farther, place) if by_edge < by_input else (t, later)
        return _OUTSIDE

    def _sample(self, a: Vector, b: Vector, now: float, then: float, out: Matrix) -> None:
        self.metric.interpolate(a, b, now, out[0])
        self.metric.interpolate(a, b, then, out[1])
