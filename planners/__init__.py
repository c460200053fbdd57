"""Planners. `find_path` chooses one; `shortest_path` is exact; the others sample."""

from typing import TYPE_CHECKING

from pathopt.core import lazy
from pathopt.planners.find import find_path
from pathopt.planners.plan import Plan, Planner, free_endpoints
from pathopt.planners.roadmap import Roadmap, prm
from pathopt.planners.trees import rrt, rrt_connect

if TYPE_CHECKING:
    from pathopt.planners.shortest import shortest_path
    from pathopt.planners.solutions import inverse_kinematics

PLANNERS: dict[str, Planner] = {"rrt": rrt, "rrt-connect": rrt_connect, "prm": prm}
"""The sampling planners by name, for the command line, sweeps and experiments."""

__all__ = [
    "PLANNERS",
    "Plan",
    "Planner",
    "Roadmap",
    "find_path",
    "free_endpoints",
    "inverse_kinematics",
    "prm",
    "rrt",
    "rrt_connect",
    "shortest_path",
]

# The imports are lazy, so that a start in any other space does not pay for them.
__getattr__ = lazy.loader(
    __name__, {"shortest": ["shortest_path"], "solutions": ["inverse_kinematics"]}
)
