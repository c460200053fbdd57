"""Spaces and paths in the plane."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.cspaces import CircleSpace, Space
from pathopt.plot.style import BLUE


def plot_space(axes: Axes, space: Space) -> Axes:
    """The discs of a 2-D ``CircleSpace``, with a paler rim for the robot's radius."""
    if not isinstance(space, CircleSpace) or space.dimension != 2:
        raise PathoptError(f"only a CircleSpace in 2 dimensions can be drawn, got {space!r}")
    for radii, shade in ((space.radii + space.robot_radius, "0.9"), (space.radii, "0.75")):
        discs = EllipseCollection(
            2 * radii,
            2 * radii,
            np.zeros(len(radii)),
            units="xy",
            offsets=space.centers,
            offset_transform=axes.transData,
            facecolor=shade,
        )
        axes.add_collection(discs)
    axes.set(xlim=space.bounds[0], ylim=space.bounds[1], aspect="equal")
    axes.spines[:].set_visible(True)
    return axes


def plot_path(axes: Axes, path: ArrayLike, *, color: str = BLUE, label: str | None = None) -> Axes:
    """An (n, 2) path with its waypoints, a ring at the start and a star at the goal."""
    x, y = inputs.points("path", path, 2).T
    axes.plot(x, y, ".-", color=color, markersize=5, label=label)
    axes.plot(x[:1], y[:1], "o", color="black", markerfacecolor="white", clip_on=False, zorder=3)
    axes.plot(x[-1:], y[-1:], "*", color="black", markersize=9, clip_on=False, zorder=3)
    return axes
