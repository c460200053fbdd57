"""Drawing with matplotlib. Each function takes an Axes and returns it."""

from pathopt.plot.curves import plot_mean
from pathopt.plot.world import plot_path, plot_space, plot_stages

__all__ = ["plot_mean", "plot_path", "plot_space", "plot_stages"]
