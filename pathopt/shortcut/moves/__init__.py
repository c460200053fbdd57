"""The kinds of shortcut that can be proposed, one to a file."""

from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.moves.uniform import UniformChord
from pathopt.shortcut.moves.waypoints import WaypointChord

__all__ = ["Move", "UniformChord", "WaypointChord"]
