"""Drawing with matplotlib. Each function takes an Axes, or a Figure, and returns it."""

from pathopt.plot.arm import plot_arm, plot_joint, plot_sweep
from pathopt.plot.curves import plot_mean
from pathopt.plot.tree import plot_tree
from pathopt.plot.world import plot_path, plot_space, plot_stages

__all__ = [
    "plot_arm",
    "plot_joint",
    "plot_mean",
    "plot_path",
    "plot_space",
    "plot_stages",
    "plot_sweep",
    "plot_tree",
]
