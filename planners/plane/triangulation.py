"""The constrained Delaunay triangulation, by inserting points (Lawson 1977) and edges (Sloan 1993).

shapely has one too, but it takes quadratic time in the number of holes.
"""

from typing import Annotated, Any, Self

import numpy as np

from pathopt.core.arrays import IndexMatrix, Indices, Matrix, layout
from pathopt.core.errors import PathoptError
from pathopt.core.jit import inline, kernel
from pathopt.cspaces.boxtree import spatial_order
from pathopt.planners.plane.predicates import Vertices, widened

NONE = -1
_HALF_EDGE = np.dtype([("tail", "i4"), ("next", "i4")])
_FRAME = 4  # corners, which are numbered after the given points
_BATCH = 50_000  # insertions, between which Python may raise a Ctrl-C


class Triangulation(Vertices):
    """Triangles that fill a frame round the points, and have the constraints among their edges.

    A half-edge has its triangle on its left, and its twin is ``edge ^ 1``. The two last rows of
    ``points`` are spare, for the ends of a query.

    Args:
        points: (n, 2), all different.
        constraints: (m, 2) vertices. The segments between them may not cross.
    """

    growing = ("pending",)
    edges: Annotated[Any, layout(_HALF_EDGE)]
    size: int  # half-edges so far
    leaving: Indices  # a half-edge from each vertex
    is_constraint: Annotated[Any, layout(np.bool_)]  # for each half-edge, in the given direction
    pending: Indices  # half-edges that may need a flip
    waiting: int  # of those

    def __init__(self, points: Matrix, constraints: IndexMatrix) -> None:
        low, high = points.min(axis=0), points.max(axis=0)
        (left, bottom), (right, top) = low - (high - low).max(), high + (high - low).max()
        frame = [(left, bottom), (right, bottom), (right, top), (left, top)]
        super().__init__(np.vstack([points, frame, np.zeros((2, 2))]))
        self.edges = np.zeros(6 * len(points) + 10, _HALF_EDGE)
        self.is_constraint = np.zeros(len(self.edges), np.bool_)
        self.leaving, self.pending = np.zeros(len(points) + _FRAME, np.int64), np.zeros(256, int)
        self._begin(len(points))
        order = _insertion_order(points)
        for first in range(0, len(order), _BATCH):
            self._insert_points(order[first : first + _BATCH])
        for first in range(0, len(constraints), _BATCH):
            self._insert_constraints(constraints[first : first + _BATCH])

    def for_one_thread(self) -> Self:
        """The same triangles, with spare rows and working memory of their own."""
        own = self.twin()
        own.points, own.expansion = self.points.copy(), self.expansion.copy()
        return own

    @inline
    def tail(self, edge: int) -> int:
        return widened(self.edges[edge].tail)

    @inline
    def head(self, edge: int) -> int:
        return self.tail(edge ^ 1)

    @inline
    def next(self, edge: int) -> int:
        return widened(self.edges[edge].next)

    @inline
    def previous(self, edge: int) -> int:
        return self.next(self.next(edge))

    @inline
    def apex(self, edge: int) -> int:
        return self.head(self.next(edge))

    @inline
    def side(self, edge: int, v: int) -> float:
        """Positive if the vertex is on the side of the half-edge's triangle."""
        return self.turn(self.tail(edge), self.head(edge), v)

    @inline
    def is_fixed(self, edge: int) -> bool:
        return bool(self.is_constraint[edge] or self.is_constraint[edge ^ 1])

    def locate(self, v: int, edge: int) -> int:
        """Walk from a half-edge to one whose triangle holds the vertex, if only on its border."""
        edge, coin = edge ^ 1 if self.side(edge, v) < 0.0 else edge, 1
        while True:
            one, other = self.next(edge), self.previous(edge)
            coin = coin * 48271 % 2147483647  # a walk that always prefers one side may circle
            if coin & 256:
                one, other = other, one
            if self.side(one, v) < 0.0:
                edge = one ^ 1
            elif self.side(other, v) < 0.0:
                edge = other ^ 1
            else:
                return edge

    @kernel
    def _begin(self, corner: int) -> None:
        """Two triangles fill the frame. Its sides are half-edges 0, 2, 4 and 6."""
        for i in range(_FRAME):
            side = self._add_edge(corner + i, corner + (i + 1) % _FRAME)
            self.edges[side ^ 1].next = NONE
        diagonal = self._add_edge(corner, corner + 2)
        self._link(0, 2, diagonal ^ 1)
        self._link(4, 6, diagonal)

    @kernel
    def _insert_points(self, order: Indices) -> None:
        for v in order:
            self._split(self.locate(v, self.size - 1), v)
            self._restore_delaunay()

    def _split(self, ab: int, v: int) -> None:
        """Make three triangles of one. If v is on a side, the flat one is flipped away next."""
        bc, ca = self.next(ab), self.previous(ab)
        va = self._add_edge(v, self.tail(ab))
        vb = self._add_edge(v, self.tail(bc))
        vc = self._add_edge(v, self.tail(ca))
        self._link(ab, vb ^ 1, va)
        self._link(bc, vc ^ 1, vb)
        self._link(ca, va ^ 1, vc)
        for edge in (ab, bc, ca):
            if self.side(edge, v) == 0.0:
                self._flip_and_note(edge)
            else:
                self._note(edge)

    def _restore_delaunay(self) -> None:
        while self.waiting:
            self.waiting -= 1
            edge = self.pending[self.waiting]
            if edge < 2 * _FRAME or self.is_fixed(edge):
                continue
            a, b = self.tail(edge), self.head(edge)
            if self.clearly_in_circle(a, b, self.apex(edge), self.apex(edge ^ 1)):
                self._flip_and_note(edge)

    @kernel
    def _insert_constraints(self, constraints: IndexMatrix) -> None:
        for i in range(len(constraints)):
            a, b = constraints[i, 0], constraints[i, 1]
            while a != b:
                end = self._note_crossings(a, b)
                self._flip_crossings(a, end)
                self.is_constraint[self._toward(a, end)] = True
                self._restore_delaunay()
                a = end

    def _toward(self, a: int, b: int) -> int:
        """The half-edge from a that points at b, or else is next to that direction, clockwise."""
        edge = self.leaving[a]
        while self.side(edge, b) < 0.0 or self.side(self.previous(edge), b) <= 0.0:
            edge = self.previous(edge) ^ 1
        return int(edge)

    def _note_crossings(self, a: int, b: int) -> int:
        """Note the edges that a segment crosses before it meets a vertex, and give that vertex."""
        edge = self._toward(a, b)
        if self.side(edge, b) == 0.0:
            return self.head(edge)
        edge = self.next(edge) ^ 1
        while True:
            if self.is_fixed(edge):
                raise PathoptError("the outlines of the obstacles cross each other")
            self._note(edge)
            turn = self.turn(a, b, self.apex(edge))
            if turn == 0.0:
                return self.apex(edge)
            edge = (self.next(edge) if turn > 0.0 else self.previous(edge)) ^ 1

    def _flip_crossings(self, a: int, b: int) -> None:
        """Flip the noted edges in turn, where their triangles allow it, until none crosses."""
        crossing = self.waiting
        while crossing:
            for i in range(crossing - 1, -1, -1):
                edge = self.pending[i]
                c, d = self.apex(edge), self.apex(edge ^ 1)
                if self._separates(c, d, self.tail(edge), self.head(edge)):
                    self._flip(edge)
                    if not self._separates(a, b, c, d):
                        crossing -= 1
                        self.pending[i], self.pending[crossing] = self.pending[crossing], edge

    def _separates(self, a: int, b: int, c: int, d: int) -> bool:
        """Are c and d strictly on opposite sides of the line through a and b?"""
        one, other = self.turn(a, b, c), self.turn(a, b, d)
        return min(one, other) < 0.0 < max(one, other)

    def _flip_and_note(self, edge: int) -> None:
        self._flip(edge)
        for half in (edge, edge ^ 1):
            self._note(self.next(half))
            self._note(self.previous(half))

    def _flip(self, ab: int) -> None:
        """Make an edge the other diagonal of its triangles abc and bad."""
        bc, ca, ad, db = self.next(ab), self.previous(ab), self.next(ab ^ 1), self.previous(ab ^ 1)
        self.leaving[self.tail(ad)], self.leaving[self.tail(bc)] = ad, bc
        self.edges[ab].tail, self.edges[ab ^ 1].tail = self.tail(db), self.tail(ca)
        self._link(ab, ca, ad)
        self._link(ab ^ 1, db, bc)

    def _add_edge(self, a: int, b: int) -> int:
        edge = self.leaving[a] = self.size
        self.edges[edge].tail, self.edges[edge ^ 1].tail = a, b
        self.size += 2
        return edge

    @inline
    def _link(self, first: int, second: int, third: int) -> None:
        edges = self.edges
        edges[first].next, edges[second].next, edges[third].next = second, third, first

    def _note(self, edge: int) -> None:
        if self.waiting == len(self.pending):
            self.enlarge(self.waiting + 1)
        self.pending[self.waiting] = edge
        self.waiting += 1


def _insertion_order(points: Matrix) -> Indices:
    """Random rounds, each four times the last, keep flips few. Spatial order keeps walks short."""
    order = spatial_order(points, cell=4)
    rounds = np.random.default_rng(0).geometric(3 / 4, len(points))
    return order[np.argsort(-rounds, kind="stable")]
