"""A path of cubic pieces, which has a tangent everywhere but at its stops."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import scipy  # which loads its splines only once they are used
from numpy.typing import ArrayLike

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.display import summary

OF_AN_EDGE = 0.499  # how much of an edge a blend may replace
BLEND_SIZES = 0.7 ** np.arange(20)  # that are tried, as parts of the largest


class Piece(NamedTuple):
    """The cubic q(s) = start + s·tangent + s²·square + s³·cube, for s from 0 to `span`."""

    span: float
    start: Vector
    tangent: Vector
    square: Vector
    cube: Vector

    @classmethod
    def line(cls, start: Vector, direction: Vector, span: float) -> Self:
        return cls(span, start, direction, 0 * start, 0 * start)

    @classmethod
    def hermite(cls, start: Vector, span: float, first: Vector, mean: Vector, last: Vector) -> Self:
        """Make the cubic with tangents `first` and `last` at its ends, and `mean` on average."""
        square, cube = (3 * mean - 2 * first - last) / span, (first + last - 2 * mean) / span**2
        return cls(span, start, first, square, cube)

    def points(self, count: int) -> Matrix:
        """Return the (count + 1, d) points that divide the span into equal steps."""
        s = np.linspace(0, self.span, count + 1)[:, None]
        return np.asarray(self.start + s * (self.tangent + s * (self.square + s * self.cube)))

    def hull(self) -> Matrix:
        """Return the (4, d) Bézier control points, whose convex hull contains the piece."""
        end = self.points(1)[1]
        arriving = self.tangent + self.span * (2 * self.square + 3 * self.span * self.cube)
        inner = self.start + self.tangent * self.span / 3, end - arriving * self.span / 3
        return np.array([self.start, *inner, end])

    def bend(self, weights: Vector) -> float:
        """Return the largest weighted norm of q″. A chord of span h deviates by ≤ bend·h²/8."""
        ends = 2 * self.square, 2 * self.square + 6 * self.span * self.cube
        return float(np.linalg.norm(ends * weights, axis=1).max())


@dataclass(frozen=True, eq=False)
class Curve:
    """A piecewise cubic path q(s), as `round_corners` makes it.

    The parameter s is the distance along the polyline that the curve was made from.

    Attributes:
        pieces: the cubics, in order.
        path: (n, d) points on the curve, as a fine polyline whose own edges are free too.
        stops: the values of s at which a robot must be at rest: the ends, and each sharp corner.
        certified: whether the whole curve is proven free.
        size: of the holonomic base whose poses these are, if they are.
    """

    pieces: Sequence[Piece] = field(repr=False)
    path: Matrix = field(repr=False)
    stops: Vector
    certified: bool
    size: float | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        knots = np.append(0, np.cumsum([piece.span for piece in self.pieces]))
        powers = [(p.cube, p.square, p.tangent, p.start) for p in self.pieces]
        vars(self)["_polynomial"] = scipy.interpolate.PPoly(np.swapaxes(powers, 0, 1), knots)

    @property
    def knots(self) -> Vector:
        """The values of s at which pieces meet."""
        return np.asarray(vars(self)["_polynomial"].x)

    @property
    def end(self) -> float:
        """The value of s at the goal."""
        return float(self.stops[-1])

    def __call__(self, s: ArrayLike, order: int = 0) -> Matrix:
        """Return the (n, d) points at (n,) values of s, or their derivatives of this `order`."""
        places = np.clip(s, 0, self.end)
        values = np.asarray(vars(self)["_polynomial"](places, order))
        if order == 0:
            values[places == self.end] = self.path[-1]  # exactly
        return values

    def _repr_html_(self) -> str:
        facts = {"pieces": len(self.pieces), "stops on the way": len(self.stops) - 2}
        return summary("Curve", {**facts, "certified": self.certified})
