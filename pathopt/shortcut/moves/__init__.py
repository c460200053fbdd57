"""The kinds of shortcut that can be proposed, one to a file."""

from pathopt.shortcut.moves.bend import Bend
from pathopt.shortcut.moves.corner import CornerCut
from pathopt.shortcut.moves.detour import Detour
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.moves.partial import Oblique, Partial
from pathopt.shortcut.moves.perturb import Perturb
from pathopt.shortcut.moves.removal import Removal
from pathopt.shortcut.moves.uniform import UniformChord
from pathopt.shortcut.moves.waypoints import WaypointChord

__all__ = [
    "Bend",
    "CornerCut",
    "Detour",
    "Move",
    "Oblique",
    "Partial",
    "Perturb",
    "Removal",
    "UniformChord",
    "WaypointChord",
]
