"""Where a trajectory collides, a *cut* is a half-space that would keep it out.

The way from the free path to the collision is bisected to find the obstacle's edge. The cut's
normal is the way out that the geometry gives there; or, if it gives none, the way back to the path.
"""

import math

import numpy as np

from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.jit import Struct, inline, kernel
from pathopt.cspaces.checker import COARSE, Checker
from pathopt.cspaces.metric import copy
from pathopt.cspaces.space import Space

_BISECTIONS = 6
_RISE, _RISES = 1.5, 10
_HEAD_ON = 0.8  # a cosine
_HALVINGS = 5  # of a standoff, to fit a narrow passage


class CutFinder(Struct):
    """Points are unwrapped, and multiplied by the metric's weights."""

    checker: Checker
    a: Vector  # configurations for the checker
    b: Vector
    point: Vector
    back: Vector
    heading: Vector
    other: Vector

    def __init__(self, space: Space) -> None:
        self.checker = Checker(space.geometry, Budget())
        self.a, self.b, self.point, self.back, self.heading, self.other = np.empty(
            (6, space.dimension)
        )

    @kernel
    def find_collisions(self, points: Matrix, out: Vector) -> None:
        """For each edge of a polyline, the fraction of it at which it collides; or NaN."""
        checker, metric = self.checker, self.checker.geometry.metric
        for i in range(len(out)):
            out[i] = np.nan
            if not self._passes(points[i], points[i + 1]):
                reached = metric.distance(self.a, checker.witness) if checker.located else math.nan
                share = reached / metric.distance(self.a, self.b)
                out[i] = share if 0.0 <= share <= 1.0 else 0.5

    @kernel
    def find_hidden(self, points: Matrix, free: Matrix, hidden: Flags) -> None:
        """Which points cannot see their free points? They are beyond a thin wall."""
        for i in range(len(hidden)):
            hidden[i] = not self._passes(points[i], free[i])

    @kernel
    def centre(self, points: Matrix) -> None:
        """Move points well inside the space's constraints."""
        geometry, metric = self.checker.geometry, self.checker.geometry.metric
        for i in range(len(points)):
            self._configure(points[i], self.a)
            copy(self.a, self.b)
            geometry.project(self.b)
            for k in range(len(self.a)):
                points[i, k] += metric.weights[k] * metric.short_way(k, self.b[k] - self.a[k])

    @kernel
    def find_way_out(self, point: Vector, out: Vector) -> bool:
        """Of the collision at a point, if the geometry knows one."""
        copy(point, self.point)
        return self._ask_way_out(out)

    @kernel
    def cut(
        self, hits: Matrix, chords: Matrix, free: Matrix, normals: Matrix, heights: Vector
    ) -> None:
        """A cut for each hit, given the trajectory's way through it and a free point near it.

        ``heights`` holds the standoffs wanted. Afterwards, normal·(q − hit) ≥ height is the cut.
        """
        back, heading = self.back, self.heading
        for i in range(len(hits)):
            share, normal = self._free_share(free[i], hits[i]), normals[i]
            copy(chords[i], heading)
            _normalise(heading)
            for k in range(len(back)):
                back[k] = free[i, k] - hits[i, k]
            knows = self._ask_way_out(normal)
            _turn_across(heading, normal)
            # A cut that the free path is not on the right side of could contradict the others.
            if not (knows and _dot(normal, back) > 0.0):
                copy(back, normal)
                _normalise(normal)
                if knows or abs(_dot(normal, heading)) > _HEAD_ON:
                    _turn_across(heading, normal)
            height, standoff = (1.0 - share) * _dot(normal, back), self._room(normal, heights[i])
            if not knows:
                height = self._clearing(hits[i], chords[i], normal, height + standoff) - standoff
            heights[i] = height + standoff

    def _clearing(self, hit: Vector, chord: Vector, normal: Vector, least: float) -> float:
        """A height at which the chord passes. Points alone do not show the end of a thin wall."""
        height = least
        for _ in range(_RISES):
            for k in range(len(hit)):
                self.point[k] = hit[k] + height * normal[k] - chord[k] / 2
                self.other[k] = self.point[k] + chord[k]
            if self._passes(self.point, self.other):
                return height
            height *= _RISE
        return least

    def _free_share(self, free: Vector, hit: Vector) -> float:
        """How far it is free from one toward the other. ``point`` is left just beyond that."""
        low, high = 0.0, 1.0
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            self._go(free, hit, middle)
            # A geometry that guides is next asked about the point itself.
            start = self.point if self.checker.geometry.guides else free
            low, high = (middle, high) if self._passes(start, self.point) else (low, middle)
        self._go(free, hit, high)
        return low

    def _ask_way_out(self, normal: Vector) -> bool:
        checker, weights = self.checker, self.checker.geometry.metric.weights
        self._configure(self.point, self.a)
        if not (checker.geometry.guides and checker.geometry.contains(self.a)):
            return False
        if checker.allows_motion(self.a, self.a, COARSE) or not checker.located:
            return False
        if not checker.geometry.find_escape(normal):
            return False
        for k in range(len(normal)):
            normal[k] /= weights[k]
        return _normalise(normal)

    def _room(self, normal: Vector, wanted: float) -> float:
        """As much of a standoff from ``point`` as leaves as much again on its other side."""
        for _ in range(_HALVINGS):
            for k in range(len(normal)):
                self.b[k] = self.point[k] + 2 * wanted * normal[k]
            self._configure(self.b, self.a)
            if self.checker.allows(self.a):
                break
            wanted /= 2
        return wanted

    def _passes(self, start: Vector, end: Vector) -> bool:
        checker = self.checker
        self._configure(start, self.a)
        self._configure(end, self.b)
        if checker.geometry.metric.distance(self.a, self.b) == 0.0:  # a checker may divide by that
            return checker.allows(self.a)
        return checker.allows_motion(self.a, self.b, COARSE)

    @inline
    def _go(self, start: Vector, end: Vector, share: float) -> None:
        for k in range(len(start)):
            self.point[k] = start[k] + share * (end[k] - start[k])

    def _configure(self, point: Vector, q: Vector) -> None:
        metric = self.checker.geometry.metric
        copy(point, q)
        for k in range(len(q)):
            q[k] /= metric.weights[k]
        metric.normalise(q)


@inline
def _turn_across(heading: Vector, normal: Vector) -> None:
    """So that the cut says where the trajectory passes, and not when."""
    along = _dot(normal, heading)
    for k in range(len(normal)):
        normal[k] -= along * heading[k]
    _normalise(normal)


@inline
def _normalise(v: Vector) -> bool:
    squared = _dot(v, v)
    for k in range(len(v)):
        v[k] = v[k] / math.sqrt(squared) if 0.0 < squared < math.inf else 0.0
    return 0.0 < squared < math.inf


@inline
def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total
