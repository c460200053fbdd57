"""Small moves of one waypoint."""

import math

from pathopt.core.random import Stream
from pathopt.cspaces.metric import distance, interpolate
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.polyline import Polyline


class Nudge(Move):
    """A detour between a waypoint's two neighbours, through a point near it."""

    name = "nudge"

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if path.size < 3:
            return False
        i = 1 + stream.below(path.size - 2)
        out.span(path, float(i - 1), float(i + 1), 2)
        a, via, b = out.points[0], out.points[1], out.points[2]
        interpolate(a, b, stream.random(), via)
        interpolate(path.points[i], via, stream.octaves(4), via)
        spread = 0.3 * distance(via, path.points[i]) / math.sqrt(len(via))
        for k in range(len(via)):
            via[k] += spread * stream.bell()
        return True
