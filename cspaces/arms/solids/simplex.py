"""The step of GJK that finds the point of a simplex nearest to the origin.

The newest vertex is always part of the nearest face, so only the faces that have it are tried.
"""

from typing import NamedTuple

from pathopt.core.jit import inline, subroutine
from pathopt.cspaces.arms.vectors import Point, cross, dot, minus, scaled, step

_FLAT = 1e-20  # a triangle whose squared sine is less is treated as its sides


class Simplex(NamedTuple):
    """The first ``size`` of a, b and c span a face, which holds the nearest point."""

    nearest: Point
    size: int
    a: Point
    b: Point
    c: Point


@inline
def vertex(w: Point) -> Simplex:
    return Simplex(w, 1, w, w, w)


@inline
def with_vertex(simplex: Simplex, w: Point) -> Simplex:
    """The nearest face, once w has been added."""
    if simplex.size == 1:
        return _segment(w, simplex.a)
    if simplex.size == 2:
        return _triangle(w, simplex.a, simplex.b)
    return _tetrahedron(w, simplex.a, simplex.b, simplex.c)


@inline
def _segment(w: Point, a: Point) -> Simplex:
    side = minus(a, w)
    t = -dot(w, side) / dot(side, side)
    return Simplex(step(w, side, min(t, 1.0)), 2, w, a, a) if t > 0.0 else vertex(w)


@subroutine
def _triangle(w: Point, a: Point, b: Point) -> Simplex:
    first, second = minus(a, w), minus(b, w)
    normal = cross(first, second)
    area = dot(normal, normal)
    of_a, of_b = dot(cross(second, w), normal), dot(cross(w, first), normal)  # weights × area
    is_flat = area <= _FLAT * dot(first, first) * dot(second, second)
    if of_a > 0.0 and of_b > 0.0 and of_a + of_b <= area and not is_flat:
        return Simplex(scaled(normal, dot(w, normal) / area), 3, w, a, b)
    return _nearer(_segment(w, a), _segment(w, b))


@subroutine
def _tetrahedron(w: Point, a: Point, b: Point, c: Point) -> Simplex:
    if _faces_away(w, a, b, c) and _faces_away(w, b, c, a) and _faces_away(w, c, a, b):
        return vertex(Point(0.0, 0.0, 0.0))
    return _nearer(_triangle(w, a, b), _nearer(_triangle(w, b, c), _triangle(w, c, a)))


@inline
def _faces_away(w: Point, a: Point, b: Point, other: Point) -> bool:
    """Is the origin on the same side of a face as the other vertex?"""
    normal = cross(minus(a, w), minus(b, w))
    return bool(dot(normal, w) * dot(normal, minus(other, w)) < 0.0)


@inline
def _nearer(one: Simplex, other: Simplex) -> Simplex:
    return one if dot(one.nearest, one.nearest) <= dot(other.nearest, other.nearest) else other
