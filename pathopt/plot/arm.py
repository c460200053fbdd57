"""An arm's paths: the curve of each joint, and the volume that the arm sweeps."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Floats, Matrix, Vector
from pathopt.cspaces.arms import ArmSpace, Mesh, Shape
from pathopt.cspaces.arms.clouds import Cloud
from pathopt.cspaces.arms.shapes import Primitive, transform
from pathopt.plot.style import BLUE, plain, stage_colors
from pathopt.plot.surfaces import outline_points
from pathopt.plot.world import arc_fractions

# The world's axes that run right and up in each view.
VIEWS = {"side": (0, 2), "front": (1, 2), "top": (0, 1)}

_POSES, _TRAIL = 9, 300  # places along a path at which the arm, and its tip, are drawn
_MARGIN = 0.2  # of the sweep's size
_MOST_POINTS = 20_000  # of a cloud, that are drawn


def plot_arm(figure: FigureBase, space: ArmSpace, stages: Mapping[str, ArrayLike]) -> FigureBase:
    """Draw named (n, d) paths, the last in blue: their sweeps in two views, and joint curves."""
    rows = -(-space.dimension // 4)
    grid = figure.add_gridspec(2, 1, height_ratios=(3 * len(stages), 1.3 * rows))
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    sweeps = above.subplots(len(stages), 2, squeeze=False, sharex="col", sharey="col")
    curves = below.subplots(rows, min(space.dimension, 4), squeeze=False).ravel()
    colors = stage_colors(len(stages))
    for (name, stage), color, row in zip(stages.items(), colors, sweeps, strict=True):
        path = _path(space, stage)
        for axes, view in zip(row, ("side", "top"), strict=True):
            plot_sweep(axes, space, path, view=view, color=color)
            axes.set_title(f"{plain(name)}, from the {view}: length {space.length(path):.4g}")
        for axes, joint in zip(curves, space.joints, strict=False):
            plot_joint(axes, space, path, joint, color=color)
    for axes in sweeps[:-1].flat:
        axes.set_xlabel("")
    for axes in curves[space.dimension :]:
        axes.remove()
    below.supxlabel("Part of the path's length", fontsize="medium")
    return figure


def plot_joint(
    axes: Axes, space: ArmSpace, path: ArrayLike, joint: str, *, color: str = BLUE
) -> Axes:
    """Draw one joint's value, in radians or metres, along an (n, d) path. Angles are unwrapped."""
    points = _path(space, path)
    k = inputs.choice("joint", joint, {name: k for k, name in enumerate(space.joints)})
    period = space.geometry.metric.periods[k]
    values = np.unwrap(points[:, k], period=period) if period else points[:, k]
    axes.plot(arc_fractions(space, points), values, ".-", color=color, ms=4 * (len(points) < 100))
    unit = "m" if space.robot.free[joint].kind == "prismatic" else "rad"
    axes.set_title(f"{plain(joint)} ({unit})")
    return axes


def plot_sweep(
    axes: Axes, space: ArmSpace, path: ArrayLike, *, view: str = "side", color: str = BLUE
) -> Axes:
    """Draw the arm at even steps along an (n, d) path, darkest at the goal, and its tip's trace.

    Args:
        view: `"side"` (x, z), `"front"` (y, z) or `"top"` (x, y). Obstacles are translucent.
    """
    plane, points = list(inputs.choice("view", view, VIEWS)), _path(space, path)
    _draw_obstacles(axes, space.scene.obstacles, plane)
    centres, radii = space.spheres(along(space, points, np.linspace(0, 1, _POSES)))
    for i, pose in enumerate(centres[..., plane]):
        _draw_spheres(axes, pose, radii, color, 0.6 if i == _POSES - 1 else 0.1)
    x, y = tip_trail(space, points)[:, plane].T
    axes.plot(x, y, color="black", linewidth=1)
    axes.plot(x[0], y[0], "o", color="black", markerfacecolor="white")
    axes.plot(x[-1], y[-1], "*", color="black", markersize=9)

    seen = np.concatenate([centres[..., plane].reshape(-1, 2), np.column_stack([x, y])])
    low, high = seen.min(axis=0), seen.max(axis=0)
    margin = radii.max() + _MARGIN * (high - low).max()
    axes.update_datalim([low - margin, high + margin])
    axes.autoscale_view()
    axes.set(xlabel=f"{'xyz'[plane[0]]} (m)", ylabel=f"{'xyz'[plane[1]]} (m)", aspect="equal")
    return axes


def tip_trail(space: ArmSpace, path: Matrix) -> Matrix:
    """The trace of one sphere. The path's ends alone choose it, so all stages trace the same."""
    trails = space.spheres(along(space, path, np.linspace(0, 1, _TRAIL)))[0]
    start, goal, base = trails[0], trails[-1], space.scene.base[:3, 3]
    ways = np.linalg.norm([goal - start, start - base, goal - base], axis=2)
    return trails[:, ways.sum(axis=0).argmax()]


def _path(space: ArmSpace, value: ArrayLike) -> Matrix:
    return inputs.points("path", value, space.dimension)


def along(space: ArmSpace, path: Matrix, fractions: Vector) -> Matrix:
    """The configurations at these parts of a path's length."""
    places = np.interp(fractions, arc_fractions(space, path), np.arange(len(path)))
    before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
    return space.interpolate(path[before], path[after], places - before)


def _draw_obstacles(axes: Axes, shapes: Sequence[Shape], plane: list[int]) -> None:
    outlines = [_silhouette(shape, plane) for shape in shapes if isinstance(shape, Primitive)]
    primitives = PolyCollection(outlines, facecolor=(0, 0, 0, 0.1), edgecolor="0.45", linewidth=0.5)
    axes.add_collection(primitives, autolim=False)
    for shape in shapes:
        if isinstance(shape, Mesh):
            faces = transform(shape.pose, np.asarray(shape.triangles))[..., plane]
            axes.add_artist(PathPatch(_union(faces), facecolor=(0, 0, 0, 0.15), linewidth=0))
        elif isinstance(shape, Cloud):
            some = np.asarray(shape.points)[:: len(shape) // _MOST_POINTS + 1]
            x, y = transform(shape.pose, some)[:, plane].T
            axes.add_artist(Line2D(x, y, linestyle="", marker=",", color="0.55", rasterized=True))


def _union(triangles: Floats) -> Path:
    """Each goes round the same way, so that where they overlap is filled once."""
    is_clockwise = np.linalg.det(triangles[:, 1:] - triangles[:, :1]) < 0
    turned = np.where(is_clockwise[:, None, None], triangles[:, ::-1], triangles)
    return Path.make_compound_path_from_polys(turned)


def _draw_spheres(axes: Axes, centres: Matrix, radii: Vector, color: str, alpha: float) -> None:
    """Draw the spheres as one patch, so that overlaps are no darker."""
    discs = [Path.circle(tuple(c), r) for c, r in zip(centres, radii.tolist(), strict=True)]
    shape = Path.make_compound_path(*discs)
    axes.add_patch(PathPatch(shape, facecolor=color, alpha=alpha, linewidth=0))


def _silhouette(shape: Primitive, plane: list[int]) -> Floats:
    seen = transform(shape.pose, outline_points(shape.rounded_box))[:, plane]
    return shapely.get_coordinates(shapely.MultiPoint(seen).convex_hull)
