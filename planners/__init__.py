"""Sampling-based planners. Each finds a free path, not a short one."""

from collections.abc import Callable

from pathopt.planners.plan import Plan
from pathopt.planners.roadmap import Roadmap, prm
from pathopt.planners.trees import rrt, rrt_connect

PLANNERS: dict[str, Callable[..., Plan]] = {"rrt": rrt, "rrt-connect": rrt_connect, "prm": prm}

__all__ = ["PLANNERS", "Plan", "Roadmap", "prm", "rrt", "rrt_connect"]
