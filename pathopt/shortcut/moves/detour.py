"""Shortcuts that can change which side of an obstacle the path takes."""

import math

from pathopt.core.random import Stream
from pathopt.cspaces.metric import interpolate, squared_distance
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.polyline import Polyline


class Detour(Move):
    """Leave the path, pass one new point, and rejoin it.

    To be shorter than the stretch of length l that it replaces, the point must lie in the ellipse
    whose foci are the two ends, d apart, and whose half-width is ½√(l² − d²). Under a cost a longer
    way may be the cheaper, so there the ellipse is often widened.
    """

    name = "detour"

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        # Reaching past the ends of the path makes the ends themselves likely.
        u = path.place_at(stream.uniform(-0.2, 1.2) * path.length())
        v = path.place_at(stream.uniform(-0.2, 1.2) * path.length())
        out.span(path, min(u, v), max(u, v), 2)
        a, via, b = out.points[0], out.points[1], out.points[2]
        width = 0.5 * math.sqrt(max(out.replaced**2 - squared_distance(a, b), 0.0))
        if path.cost() != path.length():
            width = max(width, out.replaced * stream.octaves(6))
        t = stream.random()
        interpolate(a, b, t, via)
        spread = 2 * width * math.sqrt(t * (1 - t) / len(via))
        for k in range(len(via)):
            via[k] += 0.7 * spread * stream.bell()
        return width > 0.0
