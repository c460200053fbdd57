"""Vehicles along their paths, and costs over a map."""

from collections.abc import Mapping

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces import Space, VehicleSpace
from pathopt.cspaces.costs import Penalty
from pathopt.cspaces.space import ObstacleSpace, is_known_plane
from pathopt.plot.style import RED, legend_above, plain, stage_colors
from pathopt.plot.world import plot_space
from pathopt.trajectory import resample

_PIXELS = 500
_SAMPLES, _MOST_SAMPLES = 8, 50_000  # of a path: in a vehicle's size, and in all
_MOST_OUTLINES = 80


def plot_vehicle(axes: Axes, space: VehicleSpace, stages: Mapping[str, ArrayLike]) -> Axes:
    """Draw named (n, 3) paths over the world. The last has its footprints, and reversing in red."""
    plot_space(axes, space.world)
    lines, labels = [], []
    for (name, stage), color in zip(stages.items(), stage_colors(len(stages)), strict=True):
        path = inputs.points(name, stage, 3)
        length = space.length(path)
        poses = resample(path, space, step=max(space.size / _SAMPLES, length / _MOST_SAMPLES))
        lines += axes.plot(*poses[:, :2].T, color=color)
        labels.append(f"{plain(str(name))}: length {length:.5g}")
    if lines:
        _draw_footprints(axes, space, poses, color)
        steps, yaws = np.diff(poses[:, :2], axis=0), poses[:-1, 2]
        backs = steps[:, 0] * np.cos(yaws) + steps[:, 1] * np.sin(yaws) < -1e-6 * space.size
        if backs.any() and not space.holonomic:
            shown = np.append(backs, False) | np.append(False, backs)
            lines += axes.plot(*np.where(shown[:, None], poses[:, :2], np.nan).T, color=RED, lw=2.5)
            labels.append("Reversing")
    legend_above(axes, lines, labels)
    return axes


def _draw_footprints(axes: Axes, space: VehicleSpace, poses: Matrix, color: str) -> None:
    arcs = np.append(0, space.distances(poses[:-1], poses[1:]).cumsum())
    count = int(np.clip(arcs[-1] / (1.5 * space.size), 2, _MOST_OUTLINES))
    shown = poses[np.searchsorted(arcs, np.linspace(0, arcs[-1], count))]
    padding = space.world.robot_radius - space.world.added_margin
    corners = space.outlines(shown)
    bodies = shapely.points(corners[:, 0]) if corners.shape[1] == 1 else shapely.polygons(corners)
    outlines = [np.array(body.buffer(padding).exterior.coords) for body in np.asarray(bodies)]
    axes.add_collection(
        PolyCollection(outlines, facecolors="none", edgecolors=color, linewidths=0.5)
    )
    ends = PolyCollection(
        [outlines[0], outlines[-1]], facecolors=["white", color], edgecolors="black", alpha=0.6
    )
    axes.add_collection(ends)
    for pose in shown[[0, -1]]:
        tip = space.ahead(pose, 1.2 * space.size)[:2]
        axes.annotate(
            "",
            tuple(tip),
            tuple(pose[:2]),
            arrowprops={"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0},
        )


def plot_cost(axes: Axes, space: Space, cost: Penalty) -> Axes:
    """Shade a drawn world by a `Clearance` or `CostMap`. A vehicle counts as its inner circle."""
    if isinstance(space, VehicleSpace):
        space = space.inner_circle
    if not (isinstance(space, ObstacleSpace) and is_known_plane(space)):
        raise PathoptError(f"a cost can be drawn only in a known plane world, got {space!r}")
    low, sides = space.bounds[:, 0], np.ptp(space.bounds, axis=1)
    columns, rows = np.ceil(_PIXELS * sides / sides.max()).astype(int)
    shares = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) / (columns, rows)
    points = low + shares * sides
    values = np.where(space.valid(points), cost.density(space).at(points) - 1, 0)
    shown = np.ma.masked_less_equal(values.reshape(rows, columns), 0)
    extent = low[0], low[0] + sides[0], low[1], low[1] + sides[1]
    image = axes.imshow(shown, extent=extent, origin="lower", cmap="Oranges", vmin=0, alpha=0.6)
    axes.figure.colorbar(image, ax=axes, label="Penalty", shrink=0.5)
    return axes
