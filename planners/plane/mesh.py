"""A navigation mesh: the free space of a point robot, cut into triangles."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Blocks, IndexMatrix, Indices, Vector, layout
from pathopt.core.jit import Struct, inline, kernel
from pathopt.planners.plane.predicates import widened
from pathopt.planners.plane.triangulation import NONE, Triangulation

SOLID = 0  # the region of a triangle that is not free

_SIDE = np.dtype(
    [
        ("triangle", "i4"),  # which goes by the lowest number among its half-edges
        ("is_open", "?"),  # there is free space on both sides
        ("enters_dead_end", "?"),  # whoever enters the triangle here can only come back
    ],
    align=True,
)
_TRIANGLE = np.dtype([("region", "i4"), ("way_out", "i4")])  # the half-edge out of a dead end
_CORNER = np.dtype([("arriving", "i4"), ("leaving", "i4")])  # its walls, or NONE


class Mesh(Struct):
    """Triangles, their connected regions, and the corners at which a shortest path can turn.

    Args:
        walls: (n, 2, 2) segments that outline the free space, and have it on their left.
    """

    sides: Annotated[Any, layout(_SIDE)]  # for each half-edge
    triangles: Annotated[Any, layout(_TRIANGLE)]
    corners: Annotated[Any, layout(_CORNER)]  # for each vertex
    hints: IndexMatrix  # a half-edge near the middle of each cell of a coarse grid
    low: Vector
    cell: Vector  # the size of those

    def __init__(self, walls: Blocks) -> None:
        unique, vertices = np.unique(walls.reshape(-1, 2) @ (1, 1j), return_inverse=True)
        points = np.column_stack([unique.real, unique.imag]) if len(walls) else np.eye(2)
        self.triangulation = triangulation = Triangulation(points, vertices.reshape(-1, 2))
        following = triangulation.edges["next"]
        self.sides = np.zeros(len(following), _SIDE)
        lowest = np.minimum(np.arange(len(following)), np.minimum(following, following[following]))
        self.sides["triangle"] = np.where(following == NONE, np.arange(len(following)), lowest)
        self.triangles = np.zeros(len(following), _TRIANGLE)
        self.triangles["way_out"] = NONE
        self.corners = np.full(len(triangulation.points), NONE, _CORNER)
        cells = math.isqrt(len(points)) + 1
        self.hints = np.empty((cells, cells), np.int64)
        self.low, self.cell = points.min(axis=0), np.ptp(points, axis=0) / cells
        self._build(triangulation, np.empty(len(following), np.int64))

    @inline
    def triangle(self, edge: int) -> int:
        return widened(self.sides[edge].triangle)

    @inline
    def region(self, edge: int) -> int:
        return widened(self.triangles[self.triangle(edge)].region)

    @inline
    def way_out(self, edge: int) -> int:
        return widened(self.triangles[self.triangle(edge)].way_out)

    @inline
    def is_corner(self, v: int) -> bool:
        return bool(self.corners[v].leaving != NONE)

    def locate(self, triangulation: Triangulation, v: int) -> int:
        """A half-edge of a triangle that holds this vertex; or NONE, if it is far outside."""
        cells = len(self.hints)
        column = (triangulation.x(v) - self.low[0]) / self.cell[0]
        row = (triangulation.y(v) - self.low[1]) / self.cell[1]
        if not (min(column, row) > -0.5 and max(column, row) < cells + 0.5):
            return NONE
        hint = self.hints[min(int(row), cells - 1), min(int(column), cells - 1)]
        return triangulation.locate(v, hint)

    @kernel
    def _build(self, triangulation: Triangulation, stack: Indices) -> None:
        regions = 0
        for edge in range(len(self.sides)):
            if triangulation.is_constraint[edge]:
                self._note_corner(triangulation, edge)
                if self.region(edge) == SOLID:
                    regions += 1
                    self._fill_region(triangulation, edge, regions, stack)
        for edge in range(len(self.sides)):
            if self.triangle(edge) == edge and self.region(edge) != SOLID:
                self._mark_dead_end(triangulation, edge)
        self._fill_hints(triangulation)

    def _note_corner(self, triangulation: Triangulation, wall: int) -> None:
        """A wall ends in a corner if the next one turns right, away from the free space."""
        following = triangulation.next(wall)
        while not triangulation.is_fixed(following):
            following = triangulation.next(following ^ 1)
        if triangulation.side(wall, triangulation.head(following)) < 0.0:
            corner = self.corners[triangulation.head(wall)]
            corner.arriving, corner.leaving = wall, following

    def _fill_region(
        self, triangulation: Triangulation, first: int, region: int, stack: Indices
    ) -> None:
        stack[0], waiting = first, 1
        self.triangles[self.triangle(first)].region = region
        while waiting:
            waiting -= 1
            edge = stack[waiting]
            for _ in range(3):
                self.sides[edge].is_open = not triangulation.is_fixed(edge)
                if self.sides[edge].is_open and self.region(edge ^ 1) == SOLID:
                    self.triangles[self.triangle(edge ^ 1)].region = region
                    stack[waiting], waiting = edge ^ 1, waiting + 1
                edge = triangulation.next(edge)

    def _mark_dead_end(self, triangulation: Triangulation, edge: int) -> None:
        """A triangle with one way on is a dead end, which may make its neighbour one too."""
        while self.way_out(edge) == NONE:
            ways, way = 0, NONE
            for _ in range(3):
                if self.sides[edge].is_open and not self.sides[edge ^ 1].enters_dead_end:
                    ways, way = ways + 1, edge
                edge = triangulation.next(edge)
            if ways != 1:
                return
            self.triangles[self.triangle(way)].way_out = way
            self.sides[way].enters_dead_end = True
            edge = way ^ 1

    def _fill_hints(self, triangulation: Triangulation) -> None:
        cells, spare, edge = len(self.hints), len(triangulation.points) - 1, 0
        for row in range(cells):
            for n in range(cells):
                column = cells - 1 - n if row % 2 else n
                triangulation.points[spare, 0] = self.low[0] + (column + 0.5) * self.cell[0]
                triangulation.points[spare, 1] = self.low[1] + (row + 0.5) * self.cell[1]
                self.hints[row, column] = edge = triangulation.locate(spare, edge)


class Holders(Struct):
    """The free triangles that hold a point. On an edge or at a vertex, there are several."""

    growing = ("edges",)
    mesh: Mesh
    triangulation: Triangulation
    edges: Indices  # a half-edge of each
    size: int
    visits: Indices  # for each triangle, the last search that reached it
    searches: int

    def __init__(self, mesh: Mesh, triangulation: Triangulation) -> None:
        self.mesh, self.triangulation = mesh, triangulation
        self.edges, self.visits = np.zeros(16, np.int64), np.zeros(len(mesh.triangles), np.int64)

    def find(self, v: int) -> int:
        """Find them for a vertex, and give their region; or SOLID if there is none."""
        self.searches, self.size, done = self.searches + 1, 0, 0
        self._visit(self.mesh.locate(self.triangulation, v))
        while done < self.size:
            edge, done = self.edges[done], done + 1
            for _ in range(3):
                if self.triangulation.side(edge, v) == 0.0:
                    self._visit(edge ^ 1)
                edge = self.triangulation.next(edge)
        self.size = 0
        for i in range(done):
            self.edges[self.size] = self.edges[i]
            self.size += self.mesh.region(self.edges[i]) != SOLID
        return self.mesh.region(self.edges[0]) if self.size else SOLID

    def _visit(self, edge: int) -> None:
        if edge != NONE and self.visits[self.mesh.triangle(edge)] != self.searches:
            if self.size == len(self.edges):
                self.enlarge(self.size + 1)
            self.visits[self.mesh.triangle(edge)], self.edges[self.size] = self.searches, edge
            self.size += 1
