"""What a mesh's triangles enclose.

A *shell* is a set of triangles that are joined by edges. It is closed if each of its edges belongs
to an even number of triangles. A point is inside it if a ray crosses it an odd number of times.

Each closed shell has a random key, and a ray takes the exclusive or of the keys that it crosses.
So a point is inside the mesh if that is not 0, whichever way the triangles face, and even where
shells overlap.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads sparse only once it is used
from numpy.typing import NDArray

from pathopt.core.arrays import Blocks, Flags, IndexMatrix, Indices, Matrix

_GRID = 1 << 20  # vertices in one cell of so fine a grid are the same
_MOST_CAVITIES = 1000


class Shells(NamedTuple):
    keys: Indices  # of each triangle's shell; 0 if that is open
    seeds: Matrix  # a point of each shell


def find_shells(triangles: Blocks) -> Shells:
    corners = _vertex_numbers(triangles)
    starts, ends = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    names = np.minimum(starts, ends) * corners.size + np.maximum(starts, ends)
    edges = np.unique(names, return_inverse=True)[1]
    faces = np.repeat(np.arange(len(triangles)), 3)
    links = scipy.sparse.coo_array(
        (np.ones(len(edges)), (faces, len(triangles) + edges)),
        shape=(len(triangles) + len(edges),) * 2,
    )
    labels = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
    _, firsts, shells = np.unique(labels[: len(triangles)], return_index=True, return_inverse=True)

    def has_edge_with(flaw: NDArray[Any]) -> Flags:
        return np.bincount(shells[faces], flaw[edges] * (starts != ends)) > 0

    is_open = has_edge_with(np.bincount(edges) % 2)
    is_unoriented = has_edge_with(np.abs(np.bincount(edges, np.sign(ends - starts))))
    keys = np.random.default_rng(0).integers(1, 2**62, len(firsts)) * ~is_open
    volumes = np.bincount(shells, np.linalg.det(triangles)) * ~(is_open | is_unoriented)
    _hollow_out(keys, volumes, triangles, shells)
    return Shells(keys[shells], triangles[firsts, 0])


def _vertex_numbers(triangles: Blocks) -> IndexMatrix:
    corners = triangles.reshape(-1, 3) - triangles.min(axis=(0, 1))
    cells = np.rint(corners * (_GRID / (corners.max() or 1))).astype(np.int64)
    names = np.ravel_multi_index(tuple(cells.T), (_GRID + 1,) * 3)
    return np.unique(names, return_inverse=True)[1].reshape(-1, 3)


def _hollow_out(keys: Indices, volumes: NDArray[Any], triangles: Blocks, shells: Indices) -> None:
    """A shell that faces inward is a cavity in the least one round it, so takes that one's key."""
    inward = np.flatnonzero(volumes < 0)
    if not (len(inward) and (volumes > 0).any()):
        return
    lows, highs = np.full((len(keys), 3), np.inf), np.full((len(keys), 3), -np.inf)
    np.minimum.at(lows, shells, triangles.min(axis=1))
    np.maximum.at(highs, shells, triangles.max(axis=1))
    for cavity in inward[volumes[inward].argsort()[:_MOST_CAVITIES]]:
        holds = (lows < lows[cavity]).all(axis=1) & (highs > highs[cavity]).all(axis=1)
        if len(round_it := np.flatnonzero(holds & (volumes > -volumes[cavity]))):
            keys[cavity] = keys[round_it[volumes[round_it].argmin()]]
