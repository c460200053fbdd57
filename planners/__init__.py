"""Sampling-based planners. Each finds a free path, not a short one."""

from pathopt.planners.plan import Plan
from pathopt.planners.roadmap import Roadmap, prm
from pathopt.planners.trees import rrt, rrt_connect

__all__ = ["Plan", "Roadmap", "prm", "rrt", "rrt_connect"]
