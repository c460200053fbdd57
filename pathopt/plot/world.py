"""Spaces and paths."""

from collections.abc import Mapping

import numpy as np
import shapely
import shapely.plotting
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces import CircleSpace, GridSpace, PolygonSpace, Space
from pathopt.plot.style import BLUE, ORANGE, plain

_SOLID, _RIM = "0.75", "0.9"


def plot_space(axes: Axes, space: Space) -> Axes:
    """Discs, polygons or a grid. The first two get a paler rim for the robot's radius."""
    if isinstance(space, CircleSpace) and space.dimension == 2:
        _draw_discs(axes, space)
    elif isinstance(space, PolygonSpace):
        _draw_polygons(axes, space)
    elif isinstance(space, GridSpace):
        _draw_grid(axes, space)
    else:
        raise PathoptError(f"only known obstacles in 2 dimensions can be drawn, got {space!r}")
    axes.set(xlim=space.bounds[0], ylim=space.bounds[1], aspect="equal")
    axes.spines[:].set_visible(True)
    return axes


def plot_path(axes: Axes, path: ArrayLike, *, color: str = BLUE, label: str | None = None) -> Axes:
    """An (n, 2) path with its waypoints, a ring at the start and a star at the goal."""
    x, y = inputs.points("path", path, 2).T
    axes.plot(x, y, ".-", color=color, markersize=5 if len(x) < 200 else 0, label=label)
    axes.plot(x[:1], y[:1], "o", color="black", markerfacecolor="white", clip_on=False, zorder=3)
    axes.plot(x[-1:], y[-1:], "*", color="black", markersize=9, clip_on=False, zorder=3)
    return axes


def plot_stages(axes: Axes, space: Space, stages: Mapping[str, ArrayLike]) -> Axes:
    """Named paths, the last in blue: on their world in the plane, or else as curves."""
    if space.dimension == 2:
        plot_space(axes, space)
    else:
        axes.set(xlabel="Part of the path's length", ylabel="Coordinates")
    for number, (name, stage) in enumerate(stages.items(), 1):
        path = inputs.points(name, stage, space.dimension)
        color = BLUE if number == len(stages) else ORANGE
        label = f"{plain(name)}: length {space.length(path):.5g}"
        if space.dimension == 2:
            plot_path(axes, path, color=color, label=label)
        else:
            axes.plot(shares(space, path), path, color=color)[0].set_label(label)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(stages))
    return axes


def shares(space: Space, path: Matrix) -> Vector:
    """How far along a path each waypoint is, from 0 to 1."""
    arcs = np.append(0, space.distances(path[:-1], path[1:]).cumsum())
    return np.asarray(arcs / (arcs[-1] or 1))


def _draw_discs(axes: Axes, space: CircleSpace) -> None:
    for radii, shade in ((space.radii + space.robot_radius, _RIM), (space.radii, _SOLID)):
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


def _draw_polygons(axes: Axes, space: PolygonSpace) -> None:
    posts, walls, solids = space.posts, space.walls, space.solids
    rims = shapely.get_parts(shapely.buffer(space.obstacles, space.robot_radius))
    for polygons, shade in ((rims[~shapely.is_empty(rims)], _RIM), (solids, _SOLID)):
        if len(polygons):
            shape = shapely.MultiPolygon(list(polygons))
            axes.add_patch(shapely.plotting.patch_from_polygon(shape, facecolor=shade, linewidth=0))
    axes.add_collection(LineCollection([shapely.get_coordinates(w) for w in walls], color="0.45"))
    axes.plot(*shapely.get_coordinates(posts).T, ".", color="0.45")


def _draw_grid(axes: Axes, space: GridSpace) -> None:
    (height, width), (x, y, yaw) = space.occupied.shape, space.origin
    pose = Affine2D().scale(space.resolution).rotate(yaw).translate(x, y)
    axes.set_facecolor(_RIM)
    axes.imshow(
        space.occupied,
        cmap="gray_r",
        vmin=0,
        vmax=2.5,
        origin="lower",
        extent=(0, width, 0, height),
        transform=pose + axes.transData,
    )
