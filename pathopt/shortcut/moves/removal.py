"""Fewer waypoints."""

from pathopt.core.random import Stream
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.polyline import Polyline


class Removal(Move):
    """Drop one waypoint. That is worth a little even if the path gets no shorter."""

    name = "removal"

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if path.size < 3:
            return False
        before = float(stream.below(path.size - 2))
        out.span(path, before, before + 2, 1)
        return True
