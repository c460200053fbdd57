"""The probabilistic roadmap (Kavraki, Švestka, Latombe and Overmars 1996)."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import IndexMatrix, Indices, Matrix, Vector, layout
from pathopt.core.jit import Struct, kernel
from pathopt.core.locks import Lock, locked
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.space import Space, require_space
from pathopt.planners.neighbours import Neighbours
from pathopt.planners.plan import DEFAULT_CHECKS, SEARCHING, SOLVED, Plan, PlannerBase, endpoints

_EDGE = np.dtype([("newer", "i4"), ("older", "i4"), ("length", "f8")])


class Roadmap:
    """A graph of free motions that grows only when a query needs it to. Threads may share it.

    A query's samples try only the neighbours that they are not yet connected to, which is quick.
    ``grow`` tries them all, and the cycles that this makes give shorter paths.

    Args:
        neighbours: how many of the nearest milestones a new one tries to join.

    >>> from pathopt.cspaces import CircleSpace
    >>> roadmap = Roadmap(CircleSpace([(5, 5)], [2], bounds=[(0, 10), (0, 10)]))
    >>> roadmap.grow(200)
    >>> roadmap.query((1, 1), (9, 9)).motion_checks  # ten for each end
    20
    """

    def __init__(self, space: Space, seed: int = 0, *, neighbours: int = 10) -> None:
        self.space = require_space(space)
        self.lock = Lock(reentrant=False)
        self._planner = PlannerBase(space, inputs.count("seed", seed))
        self._graph = _RoadmapGraph(
            space.geometry.metric, inputs.count("neighbours", neighbours, least=1)
        )

    @property
    @locked
    def milestones(self) -> Matrix:
        """The (n, d) vertices."""
        return self._graph.to_array()

    @property
    @locked
    def edges(self) -> IndexMatrix:
        """The (m, 2) indices of the milestones that are joined."""
        edges = self._graph.edges.rows[: self._graph.edges.size]
        return np.column_stack([edges["older"], edges["newer"]]).astype(np.int64)

    @locked
    def grow(self, samples: int) -> None:
        """Draw this many configurations ahead of any query. The free ones become milestones."""
        self._planner.checker.budget.limit(None, None)
        self._graph.grow(self._planner, inputs.count("samples", samples))

    @locked
    def query(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        max_checks: int | None = DEFAULT_CHECKS,
        time_limit: float | None = None,
    ) -> Plan:
        """The shortest path through the roadmap, which grows until the (d,) ends are connected.

        ``max_checks`` counts samples as well as motions. It raises the errors of any `Planner`.
        """
        (a, b), planner = endpoints(self.space, start, goal), self._planner
        planner.checker.budget.limit(max_checks, time_limit)
        outcome, source, target = self._graph.join(planner, a, b)
        planner.require_solved(outcome, self.space, a, b[None])
        return planner.plan(self._graph.points[self._graph.route(source, target)])


def prm(
    space: Space,
    start: ArrayLike,
    goal: ArrayLike,
    seed: int = 0,
    *,
    neighbours: int = 10,
    max_checks: int | None = DEFAULT_CHECKS,
    time_limit: float | None = None,
) -> Plan:
    """Plan by one query on a new `Roadmap`, in which a milestone tries so many neighbours."""
    ends = endpoints(space, start, goal)
    roadmap = Roadmap(space.with_ends(ends), seed, neighbours=neighbours)
    return roadmap.query(start, goal, max_checks=max_checks, time_limit=time_limit)


class _Edges(Struct):
    growing = ("rows",)
    rows: Annotated[Any, layout(_EDGE)]
    size: int

    def __init__(self) -> None:
        self.rows = np.empty(1024, _EDGE)

    def append(self, newer: int, older: int, length: float) -> None:
        if self.size == len(self.rows):
            self.enlarge(self.size + 1)
        edge = self.rows[self.size]
        edge.newer, edge.older, edge.length = newer, older, length
        self.size += 1


class _RoadmapGraph(Neighbours):
    growing = ("points", "leaders")
    leaders: Indices  # a union-find forest of the components
    edges: _Edges

    def __init__(self, metric: Metric, neighbours: int) -> None:
        super().__init__(metric, wanted=neighbours)
        self.leaders = np.empty(len(self.points), np.int64)
        self.edges = _Edges()

    @kernel
    def grow(self, planner: PlannerBase, samples: int) -> None:
        planner.checker.budget.restart()
        for _ in range(samples):
            self._sample(planner, True)

    @kernel
    def join(self, planner: PlannerBase, start: Vector, goal: Vector) -> tuple[int, int, int]:
        """Add both ends, then milestones until they are connected or the budget is spent."""
        outcome, checker = planner.begin(start, goal), planner.checker
        if outcome != SEARCHING:
            return outcome, 0, 0
        source, target = self._add(planner, start, True), self._add(planner, goal, True)
        while self._component(source) != self._component(target):
            if not checker.budget.affords(checker.budget.states + 1):
                return SEARCHING, source, target
            self._sample(planner, False)
        return SOLVED, source, target

    def _sample(self, planner: PlannerBase, cycles: bool) -> None:
        planner.draw()
        if planner.allows(planner.sample):
            self._add(planner, planner.sample, cycles)

    def _add(self, planner: PlannerBase, q: Vector, cycles: bool) -> int:
        neighbours = self.search(q)
        if neighbours > 0 and self.squared[0] == 0.0:
            return int(self.found[0])
        new = self.insert(q)
        self.leaders[new] = new
        for i in range(neighbours):
            old = self.found[i]
            wanted = cycles or self._component(new) != self._component(old)
            if (
                wanted
                and planner.checker.budget.affords(1)
                and planner.allows_motion(self.points[old], q)
            ):
                self.edges.append(new, old, math.sqrt(self.squared[i]))
                self.leaders[self._component(new)] = self._component(old)
        return new

    def _component(self, milestone: int) -> int:
        while self.leaders[milestone] != milestone:
            self.leaders[milestone] = self.leaders[self.leaders[milestone]]
            milestone = self.leaders[milestone]
        return milestone

    def route(self, source: int, target: int) -> list[int]:
        edges = self.edges.rows[: self.edges.size]
        # Edges are stored in the order of their newer end, which is the order of a CSR matrix.
        starts = np.searchsorted(edges["newer"], np.arange(self.size + 1)).astype(np.int32)
        from scipy.sparse import csgraph, csr_array  # slow to import, and only a roadmap needs it

        graph = csr_array(
            (edges["length"].copy(), edges["older"].copy(), starts), shape=(self.size, self.size)
        )
        toward = csgraph.dijkstra(graph, False, [target], return_predecessors=True, min_only=True)[
            1
        ]
        route = [source]
        while route[-1] != target:
            route.append(int(toward[route[-1]]))
        return route if source != target else [source, target]
