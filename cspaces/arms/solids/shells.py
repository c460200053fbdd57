"""What a mesh's triangles enclose.

Each triangle has two sides. Round each edge, the sides that face each other are joined, which gives
the closed *walls* of the mesh's cells. Each wall has a random key, and a triangle's *weight* is the
key of its front less that of its back. So it is 0 for a loose sheet, or a shell with a hole.

A ray adds up the weights that it crosses, with their signs. Its start is inside the mesh if the sum
is not 0. That holds whichever way the triangles face, and where shells overlap or share faces.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy  # which loads sparse only once it is used

from pathopt.core.arrays import Blocks, IndexMatrix, Indices, Matrix

_GRID = 1 << 20  # vertices in one cell of so fine a grid are the same
_MOST_CAVITIES = 1000


class Shells(NamedTuple):
    """A shell is a connected set of triangles."""

    weights: Indices  # of each triangle
    numbers: Indices  # of its shell
    seeds: Matrix  # a point of each shell

    def facing_inward(self, triangles: Blocks) -> Iterator[Indices]:
        """The triangles of each closed shell that does, in a mesh that mostly faces outward."""
        volumes = np.bincount(self.numbers, np.linalg.det(triangles) * (self.weights != 0))
        inward = np.flatnonzero((volumes < 0) & (volumes.sum() > 0))
        for shell in inward[volumes[inward].argsort()[:_MOST_CAVITIES]]:
            rows = np.flatnonzero((self.numbers == shell) & (self.weights != 0))
            if np.ptp(self.weights[rows]) == 0:
                yield rows


def find_shells(triangles: Blocks) -> Shells:
    corners = _vertex_numbers(triangles)
    ordered, weights = np.sort(corners, axis=1), np.zeros(len(triangles), np.int64)
    rows = np.unique(ordered, axis=0, return_index=True)[1]  # a triangle counts once
    rows = rows[np.diff(ordered[rows], axis=1).all(axis=1)]
    if len(rows):
        walls = _walls(triangles[rows], corners[rows])
        fronts, backs = np.random.default_rng(0).integers(2**40, size=walls.max() + 1)[walls].T
        weights[rows] = fronts - backs
    shells = _components(corners[:, :2].ravel(), corners[:, 1:].ravel(), corners.max() + 1)
    numbers = shells[corners[:, 0]]
    return Shells(weights, numbers, triangles[np.unique(numbers, return_index=True)[1], 0])


def _vertex_numbers(triangles: Blocks) -> IndexMatrix:
    corners = triangles.reshape(-1, 3) - triangles.min(axis=(0, 1))
    cells = np.rint(corners * (_GRID / (corners.max() or 1))).astype(np.int64)
    names = np.ravel_multi_index(tuple(cells.T), (_GRID + 1,) * 3)
    return np.unique(names, return_inverse=True)[1].reshape(-1, 3)


def _walls(triangles: Blocks, corners: IndexMatrix) -> IndexMatrix:
    """(n, 2): the wall that each triangle's front belongs to, and its back."""
    starts, ends = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    edges = np.minimum(starts, ends) * (corners.max() + 1) + np.maximum(starts, ends)
    is_reversed = starts > ends
    a, b, c = (np.roll(triangles, -n, axis=1).reshape(-1, 3) for n in range(3))
    _, firsts, groups = np.unique(edges, return_index=True, return_inverse=True)
    along = (b - a) * np.where(is_reversed, -1, 1)[:, None] / np.linalg.norm(b - a, axis=1)[:, None]
    normals = np.cross(along, c - a)
    turns = np.vecdot(np.cross(normals[firsts][groups], normals), along)
    order = np.lexsort((np.arctan2(turns, np.vecdot(normals[firsts][groups], normals)), groups))
    # Going round an edge, each triangle faces the next, and the last faces the first.
    following, begins = np.roll(order, -1), groups[order].searchsorted(range(len(firsts)))
    following[np.append(begins[1:], len(order)) - 1] = order[begins]
    ahead = 2 * (order // 3) + is_reversed[order]
    behind = 2 * (following // 3) + ~is_reversed[following]
    return _components(ahead, behind, 2 * len(triangles)).reshape(-1, 2)


def _components(ones: Indices, others: Indices, count: int) -> Indices:
    links = scipy.sparse.coo_array((np.ones(len(ones)), (ones, others)), shape=(count, count))
    return np.asarray(scipy.sparse.csgraph.connected_components(links, directed=False)[1], np.int64)
