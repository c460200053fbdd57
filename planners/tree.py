"""One tree of a planner."""

import math

import numpy as np

from pathopt.core.arrays import Blocks, Indices, Vector
from pathopt.core.points import PointList
from pathopt.cspaces.metric import Metric
from pathopt.planners.neighbours import Neighbours

NONE = -1


class Tree(Neighbours):
    """Vertices, each but the roots with a parent."""

    growing = ("points", "parents", "domains")
    parents: Indices
    domains: Vector  # a vertex is extended only toward samples that are so near
    inward: bool  # its edges are travelled toward the root, and a car cannot simply reverse

    def __init__(self, metric: Metric, *, inward: bool) -> None:
        super().__init__(metric)
        self.inward = inward
        self.parents = np.empty(len(self.points), np.int64)
        self.domains = np.empty(len(self.points))

    def add(self, q: Vector, parent: int) -> int:
        vertex = self.insert(q)
        self.parents[vertex], self.domains[vertex] = parent, math.inf
        return vertex

    def nearest(self, q: Vector) -> int:
        self.search(q)
        return int(self.found[0])

    def nearest_in_domain(self, q: Vector) -> int:
        """The nearest vertex; or NONE, if q is outside its domain."""
        vertex = self.nearest(q)
        return vertex if self.squared[0] <= self.domains[vertex] ** 2 else NONE

    def limit_domain(self, vertex: int, radius: float) -> None:
        self.domains[vertex] = radius

    def edges(self) -> Blocks:
        """The (n, 2, d) edges."""
        children = np.flatnonzero(self.parents[: self.size] != NONE)
        return np.stack([self.points[self.parents[children]], self.points[children]], 1)

    def trace_back(self, vertex: int, path: PointList) -> None:
        """Append the way from a vertex to its root."""
        while vertex != NONE:
            path.append(self.points[vertex])
            vertex = self.parents[vertex]
