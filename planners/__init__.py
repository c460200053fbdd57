"""Sampling-based planners. Each finds a free path, not a short one."""

from pathopt.planners.plan import Plan, Planner, free_endpoints
from pathopt.planners.roadmap import Roadmap, prm
from pathopt.planners.shortest import shortest_path
from pathopt.planners.trees import rrt, rrt_connect

PLANNERS: dict[str, Planner] = {"rrt": rrt, "rrt-connect": rrt_connect, "prm": prm}
"""The planners by name, for the command line, sweeps and experiments."""

__all__ = [
    "PLANNERS",
    "Plan",
    "Planner",
    "Roadmap",
    "free_endpoints",
    "prm",
    "rrt",
    "rrt_connect",
    "shortest_path",
]
