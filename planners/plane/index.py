"""What is worked out once for a plane world, and the queries that use it."""

import threading
import weakref
from collections.abc import Callable
from functools import partial

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PrecisionError
from pathopt.cspaces.balltree import BallTree
from pathopt.cspaces.outline import Outline
from pathopt.cspaces.plane.capsules import Capsules
from pathopt.cspaces.robots import PointRobot, RoundRobot
from pathopt.cspaces.space import ObstacleSpace, Space
from pathopt.planners.plane.mesh import Mesh
from pathopt.planners.plane.polyanya import Polyanya
from pathopt.planners.plane.search import COLLIDES, DISCONNECTED, FOUND, UNLOCATED, Search
from pathopt.planners.plane.tangent_search import TangentSearch
from pathopt.planners.plane.walls import walls_of

_STANDOFF, _LEAST_STANDOFF = 1e-10, 64  # of the obstacles' extent; in rounding errors
_MOST_BLUR = 1e-4  # the standoff, likewise
_SHORT_STEP, _STEP, _LONG_STEP = 0.25, 3, 300  # in standoffs, from an end onto the mesh
_COMPASS = np.column_stack([f(np.arange(32) * np.pi / 16 + 0.05) for f in (np.cos, np.sin)])

_indices = weakref.WeakKeyDictionary[Space, "Index"]()
_building = threading.Lock()


def index_of(space: Space) -> "Index":
    """The index of a known plane world, which is built on first need."""
    if (index := _indices.get(space)) is None:
        with _building:
            index = _indices[space] = _indices.get(space) or Index(space)
    return index


class Index:
    """A mesh for a point among outlines, and capsules otherwise. Threads may share it."""

    def __init__(self, space: Space) -> None:
        geometry = space.geometry
        assert isinstance(space, ObstacleSpace)
        assert isinstance(geometry, Outline | BallTree)
        self.standoff = max(
            _STANDOFF * min(space.extent, 2 / geometry.scale), _LEAST_STANDOFF * geometry.rounding
        )
        self._idle: list[Search] = []
        self._new_search: Callable[[], Search]
        self.obstacles: Mesh | Capsules
        if isinstance(geometry, PointRobot):
            walls, self.frame = walls_of(space, geometry, self.standoff)
            self.obstacles = Mesh(walls)
            self._new_search = partial(
                Polyanya, geometry, self.standoff, self.obstacles, self.frame
            )
        else:
            self.obstacles = _capsules(geometry, space.corners(), self.standoff)
            if len(self.obstacles.discs) and self.standoff * geometry.scale > _MOST_BLUR:
                raise PrecisionError(
                    "the bounds are so wide that rounding errors blur the obstacles; narrow them"
                )
            self._new_search = partial(TangentSearch, geometry, self.obstacles)

    def solve(self, start: Vector, goal: Vector, seconds: float | None) -> tuple[int, Matrix]:
        """The outcome of a search, and the path if it is FOUND."""
        try:
            search = self._idle.pop()
        except IndexError:
            search = self._new_search()
        if seconds is not None:
            search.budget.limit(None, seconds)
        outcome = search.solve(start, goal)
        if outcome == UNLOCATED:
            assert isinstance(search, Polyanya)
            outcome = _solve_from_nearby(search, start, goal, _SHORT_STEP)
            if outcome == COLLIDES:
                outcome = _solve_from_nearby(search, start, goal, _STEP)
        path = search.path.to_array()
        if seconds is not None:
            search.budget.limit(None, None)
        self._idle.append(search)  # but not after a Ctrl-C, which may leave it half updated
        return outcome, path


def _solve_from_nearby(search: Polyanya, start: Vector, goal: Vector, step: float) -> int:
    """An end on the outline may be just off the mesh. Step onto that first."""
    a, b = _onto_mesh(search, start, step), _onto_mesh(search, goal, step)
    if a is None or b is None:
        return FOUND if search.adopt(np.array([start, goal])) == FOUND else DISCONNECTED
    outcome = search.solve(a, b)
    if outcome != FOUND:
        return COLLIDES if outcome == UNLOCATED else outcome
    return search.adopt(np.vstack([start, search.path.to_array(), goal]))


def _onto_mesh(search: Polyanya, q: Vector, step: float) -> Vector | None:
    for steps in (0, step, _STEP, _LONG_STEP):
        for nearby in q + steps * search.standoff * _COMPASS:
            if search.is_in_mesh(nearby) and search.adopt(np.array([q, nearby])) == FOUND:
                return nearby  # type: ignore[no-any-return]
    return None


def _capsules(geometry: Outline | BallTree, corners: Matrix, standoff: float) -> Capsules:
    if isinstance(geometry, BallTree):
        edges = geometry.centers[:, None].repeat(2, axis=1)
        return Capsules(edges, geometry.radii, corners, standoff)
    assert isinstance(geometry, RoundRobot)
    return Capsules(
        geometry.edges, np.full(len(geometry.edges), geometry.radius), corners, standoff
    )
