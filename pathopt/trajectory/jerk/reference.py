"""The free path that a trajectory starts from, and is drawn back to where it collides."""

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import Struct, kernel


class Reference(Struct):
    """A polyline with edges of some length. A *place* on it is a length from its start."""

    points: Matrix
    directions: Matrix
    arcs: Vector

    def __init__(self, points: Matrix) -> None:
        steps = np.diff(points, axis=0)
        lengths = np.linalg.norm(steps, axis=1)
        self.points, self.arcs = points.copy(), np.append(0, lengths.cumsum())
        self.directions = steps / lengths[:, None].clip(min=1e-300)

    def at(self, places: Vector) -> tuple[Matrix, Matrix]:
        """The points at some places, and the unit tangents there."""
        edges = self.arcs[1:-1].searchsorted(places, side="right")
        tangents = self.directions[edges]
        return self.points[edges] + (places - self.arcs[edges])[:, None] * tangents, tangents

    @kernel
    def match(self, points: Matrix, window: float, places: Vector) -> None:
        """Move each place to where it is nearest to its point, but by no more than the window.

        A nearer part of the path may lie on the other side of a wall.
        """
        arcs, edges, first = self.arcs, len(self.directions), 0
        for i in range(len(places)):
            low, high, least = places[i] - window, places[i] + window, np.inf
            while first > 0 and arcs[first] > low:
                first -= 1
            while first + 1 < edges and arcs[first + 1] < low:
                first += 1
            for edge in range(first, edges):
                if arcs[edge] > high:
                    break
                along = squared = 0.0
                for k in range(points.shape[1]):
                    offset = points[i, k] - self.points[edge, k]
                    along, squared = along + offset * self.directions[edge, k], squared + offset**2
                place = min(
                    max(arcs[edge] + along, max(low, arcs[edge])), min(high, arcs[edge + 1])
                )
                squared += (place - arcs[edge] - along) ** 2 - along**2
                if squared < least:
                    least, places[i] = squared, place
