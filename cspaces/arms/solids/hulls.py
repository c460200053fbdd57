"""The convex hull of each node of a mesh's hierarchy, which bounds it better than a box does."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from pathopt.core.arrays import Blocks, Matrix
from pathopt.core.progress import on_terminal, silently
from pathopt.cspaces.arms.solids.hierarchy import RUN, Hierarchy
from pathopt.cspaces.arms.vectors import numbers

_MOST_VERTICES = 640  # of a hull; a node that has more is bounded by its box
_MANY_NODES = 2000
_SAME = 1e-6  # relative difference of areas and volumes
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T.astype(bool)


class Hulls(NamedTuple):
    vertices: Matrix
    runs: Any  # of vertices, for each entry of the hierarchy
    is_whole: bool  # the root's is the hull of the mesh, and not of some boxes


def find_hulls(tree: Hierarchy, triangles: Blocks) -> Hulls:
    """``triangles`` are in the tree's order. A leaf's vertices are just its triangles' corners."""
    runs, corners = np.zeros(len(tree.boxes), RUN), triangles.reshape(-1, 3)
    runs["first"] = 3 * np.append(np.arange(tree.root), tree.runs["first"])
    runs["size"] = 3 * np.append(np.ones(tree.root, int), tree.runs["size"])
    hulls: dict[int, Matrix] = {}

    def vertices_of(entry: int) -> Matrix:
        first, size = runs[entry].tolist()
        return hulls[entry] if entry in hulls else corners[first : first + size]

    inner = (tree.root + np.flatnonzero(tree.runs["first"] >= tree.root)).tolist()
    track = on_terminal if len(inner) > _MANY_NODES else silently
    end, is_whole = len(corners), True
    for node in track(inner[::-1], "Indexing a mesh"):
        first, size = tree.runs[node - tree.root].tolist()
        hull = _extreme(np.concatenate([vertices_of(i) for i in range(first, first + size)]))
        if len(hull) > _MOST_VERTICES:
            box, is_whole = tree.boxes[node], False
            hull = np.where(_CORNERS, numbers(box["high"]), numbers(box["low"]))
        hulls[node], runs[node], end = hull, (end, len(hull)), end + len(hull)
    return Hulls(np.concatenate([corners, *hulls.values()]), runs, is_whole)


def fills_hull(triangles: Blocks, vertices: Matrix) -> bool:
    """Is a closed shell convex? It then has the area and the volume of its hull."""
    middle = vertices.mean(axis=0)
    if np.linalg.matrix_rank(vertices - middle, rtol=_SAME) < 3:
        return False
    hull, (a, b, c) = ConvexHull(vertices, qhull_options="QJ"), triangles.swapaxes(0, 1)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    volume = np.abs(np.linalg.det(triangles - middle)).sum() / 6
    return bool(np.allclose((area, volume), (hull.area, hull.volume), rtol=_SAME, atol=0))


def _extreme(points: Matrix) -> Matrix:
    """The vertices of the hull. Joggling lets Qhull take points that lie in a plane."""
    if not np.ptp(points, axis=0).any():
        return points[:1]
    return points[ConvexHull(points, qhull_options="QJ").vertices]
