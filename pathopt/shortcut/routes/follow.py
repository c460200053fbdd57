"""Following a grid planner's path with a vehicle, within a corridor.

Such a path gives a route by its positions. Its yaws jitter, so the manoeuvres between its poses
are loops and turns on the spot, which a corridor round them would keep. A weighted A* over its
positions finds longer manoeuvres that stay near their polyline, and checks each only when needed.
"""

import heapq
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Flags, Indices, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.errors import NoPathError
from pathopt.core.jit import working_time
from pathopt.cspaces.costs import NO_PENALTY
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.shortcut.job import Batch, Job
from pathopt.shortcut.recording.smoothed import Smoothed
from pathopt.shortcut.smoother import FULLY_CHECKED

_DENSE = 0.5  # of the vehicle's size: the most that a grid path's median step is
_ROUGH = 1.2  # its manoeuvres are longer than its polyline by this factor
_SPACING, _REACH = 1 / 4, 6  # of the nodes, in sizes; of an edge, in sizes or turning radii
_WINDOWS = 0.5, 2  # in sizes: how far to each side a node looks, to estimate a yaw
_WEIGHT = 1.5  # of the estimate, as in weighted A*
_FINE = 1 / 16  # of the corridor, between the samples that measure a deviation


def is_grid_path(space: VehicleSpace, path: Matrix) -> bool:
    steps = np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1)
    is_dense = len(steps) > 2 and 0 < np.median(steps) < _DENSE * space.size
    return bool(is_dense and not space.holonomic and space.length(path) > _ROUGH * steps.sum())


def follow_and_smooth(job: Job, one: Batch, budget: Budget | None) -> Smoothed:
    """Find drivable manoeuvres, and smooth them within what they leave of the corridor."""
    space, began = job.space, working_time()
    assert isinstance(space, VehicleSpace)
    if not (job.corridor and is_grid_path(space, one.points)):
        return job.run(one, budget)[0]
    route = _Route(space, one.points, job.corridor)
    deadline = math.inf if job.limits.time_limit is None else began + job.limits.time_limit
    ways = [route.follow(first, last, deadline) for first, last in pairwise(one.stops())]
    job = job._replace(
        corridor=job.corridor - max(way.deviation for way in ways),
        limits=job.limits.less(0, working_time() - began, 0),
        input_status=FULLY_CHECKED,
    )
    return job.run(one.replaced_by([way.poses for way in ways]), budget)[0]


class _Way(NamedTuple):
    poses: Matrix
    deviation: float  # a bound on its Fréchet distance from the polyline, in the plane


class _Route:
    """The polyline through a path's positions."""

    def __init__(self, space: VehicleSpace, path: Matrix, corridor: float) -> None:
        self.space, self.path, self.corridor = space, path, corridor
        self.places = path[:, 0] + 1j * path[:, 1]
        self.arcs, self.cost = _arcs(self.places), NO_PENALTY.compiled(space)

    def follow(self, first: int, last: int, deadline: float) -> _Way:
        """A free way from one row of the path to another."""
        poses, arcs = self._nodes(first, last)
        reach, goal = _REACH * max(self.space.size, self.space.turning_radius), len(poses) - 1
        queue, reached = [(0.0, 0.0, 0, 0)], dict[int, tuple[int, float]]()
        while queue and goal not in reached and working_time() < deadline:
            _, cost, node, parent = heapq.heappop(queue)
            if node in reached:
                continue
            deviation = self._deviation(poses[[parent, node]], arcs[[parent, node]])
            if deviation > self.corridor:
                continue
            reached[node] = parent, deviation
            end = max(np.searchsorted(arcs, arcs[node] + reach), node + 2 + 2 * len(_WINDOWS))
            for child in range(node + 1, min(end, goal + 1)):
                total = cost + self.cost.total(poses[[node, child]], 3)
                estimate = total + _WEIGHT * (arcs[-1] - arcs[child])
                heapq.heappush(queue, (estimate, total, child, node))
        if goal not in reached:
            return self._as_it_is(first, last, poses[max(reached, default=0)])
        chain = [goal]
        while chain[-1]:
            chain.append(reached[chain[-1]][0])
        return _Way(poses[chain[::-1]], max(reached[node][1] for node in chain))

    def _as_it_is(self, first: int, last: int, farthest: Vector) -> _Way:
        """The path's own manoeuvres, if they are free and in the corridor."""
        deviation = 0.0
        for row in range(first, last):
            edge = slice(row, row + 2)
            deviation = max(deviation, self._deviation(self.path[edge], self.arcs[edge]))
            if deviation > self.corridor:
                raise NoPathError(
                    f"no free manoeuvres were found that follow the path within the corridor of "
                    f"{self.corridor:g}, beyond {farthest[:2].round(3).tolist()}; give a wider "
                    "corridor, or a longer time_limit if there is one"
                )
        return _Way(self.path[first : last + 1], deviation)

    def _nodes(self, first: int, last: int) -> tuple[Matrix, Vector]:
        """Poses in order along the route, with how far along it each is."""
        bins = self.arcs[first:last] // (_SPACING * self.space.size)
        rows = first + 1 + np.flatnonzero(np.diff(bins))
        yaws = [self.path[rows, 2], *(self._yaws(rows, w * self.space.size) for w in _WINDOWS)]
        rows = np.concatenate([[first], rows.repeat(len(yaws)), [last]])
        poses = self.path[rows]
        poses[1:-1, 2] = np.transpose(yaws).ravel()
        return poses, self.arcs[rows]

    def _yaws(self, rows: Indices, window: float) -> Vector:
        """The route's direction near each row; turned round, where the path faces backward."""
        behind, ahead = (self._at(self.arcs[rows] + side) for side in (-window, window))
        courses = ahead - behind
        backs: Flags = (courses * np.exp(-1j * self.path[rows, 2])).real < 0
        return np.angle(np.where(backs & self.space.reverse, -courses, courses))

    def _deviation(self, ends: Matrix, arcs: Vector) -> float:
        """How far a manoeuvre strays from a part of the route at most; infinite, if it collides."""
        step, length = _FINE * self.corridor, self.space.length(ends)
        count = math.ceil(min(max(length, arcs[1] - arcs[0]) / step, 10_000)) + 1
        poses = self.space.interpolate(ends[0], ends[1], np.linspace(0, 1, count + 1))
        places = poses[:, 0] + 1j * poses[:, 1]
        driven = _arcs(places)
        shares = driven / driven[-1] if driven[-1] else np.linspace(0, 1, count + 1)
        matched = arcs[0] + shares * (arcs[1] - arcs[0])
        between = (length / count + np.diff(matched).max()) / 2
        deviation = float(np.abs(places - self._at(matched)).max() + between)
        is_free = deviation <= self.corridor and self.space.motions_valid(*ends)[0]
        return deviation if is_free else math.inf

    def _at(self, arcs: Vector) -> Vector:
        return np.asarray(np.interp(arcs, self.arcs, self.places))


def _arcs(places: Vector) -> Vector:
    return np.append(0, np.abs(np.diff(places)).cumsum())
