"""The obstacles of a round robot's centre: discs, and edges that are grown by its radius."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Blocks, Matrix, Vector, layout
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.boxtree import spatial_order

NO_DISC = -1
ROOT, LEAF_SIZE = 1, 4

_DISC = np.dtype([("x", "f8"), ("y", "f8"), ("radius", "f8")])
_CAPSULE = np.dtype(
    [*_DISC.descr, ("end_x", "f8"), ("end_y", "f8"), ("disc", "i8")]  # the disc at its start
)
_BOUND = np.dtype([(name, "f8") for name in ("normal", "normal_x", "normal_y", "x", "y")])
_LONGEST = 2  # mean lengths; a longer edge is cut up, so that a part of it can cast its shadow


class Capsules(Struct):
    """Capsules in a binary tree of bounding circles, and the discs round which a path can bend.

    Args:
        edges: (n, 2, 2). Every end of one is the start of one, which may have no length.
        radii: (n,).
        corners: (4, 2), of the box that the centre stays in, anticlockwise.
        standoff: the discs are larger than the capsules by this much.
    """

    capsules: Annotated[Any, layout(_CAPSULE)]
    discs: Annotated[Any, layout(_DISC)]
    nodes: Annotated[Any, layout(_DISC)]  # the children of i are 2i and 2i + 1; unused: radius −∞
    first_leaf: int
    bounds: Annotated[Any, layout(_BOUND)]
    standoff: float

    def __init__(self, edges: Blocks, radii: Vector, corners: Matrix, standoff: float) -> None:
        self.standoff = standoff
        # Of discs with one centre, only the largest counts.
        by_size = np.argsort(-radii, kind="stable")
        firsts = by_size[np.unique(edges[by_size, 0] @ (1, 1j), return_index=True)[1]]
        self.discs = _records(_DISC, np.column_stack([edges[firsts, 0], radii[firsts] + standoff]))
        disc_of = np.full(len(edges), NO_DISC)
        disc_of[firsts] = np.arange(len(firsts))
        pieces, owners = _pieces(edges)
        is_first = np.diff(owners, prepend=-1) > 0
        order = spatial_order(pieces.mean(axis=1), cell=LEAF_SIZE)
        columns = pieces[:, 0], radii[owners], pieces[:, 1]
        table = np.column_stack([*columns, np.where(is_first, disc_of[owners], NO_DISC)])[order]
        self.capsules = _records(_CAPSULE, table)
        self.nodes = _records(_DISC, _bounding_circles(pieces[order], radii[owners][order]))
        self.first_leaf = len(self.nodes) // 2
        dx, dy = (np.roll(corners, -1, axis=0) - corners).T
        normal = np.arctan2(-dx, dy)  # outward
        self.bounds = _records(
            _BOUND, np.column_stack([normal, np.cos(normal), np.sin(normal), corners])
        )

    @inline
    def first_in(self, leaf: int) -> int:
        return min((leaf - self.first_leaf) * LEAF_SIZE, len(self.capsules))

    @inline
    def gap(self, node: int, x: float, y: float) -> float:
        """From a point to a node's circle: negative within it, and infinite if it is unused."""
        circle = self.nodes[node]
        return float(math.sqrt((circle.x - x) ** 2 + (circle.y - y) ** 2) - circle.radius)


def _records(kind: np.dtype[Any], table: Matrix) -> Any:
    records = np.empty(len(table), kind)
    for name, column in zip(kind.names or (), table.T, strict=True):
        records[name] = column
    return records


def _pieces(edges: Blocks) -> tuple[Blocks, Any]:
    """The edges cut into pieces, and the edge that each is from."""
    spans = edges[:, 1] - edges[:, 0]
    lengths = np.linalg.norm(spans, axis=1)
    longest = _LONGEST * lengths.sum() / max(len(edges), 1) or 1.0
    counts = 1 + (lengths / longest).astype(int)
    owners = np.repeat(np.arange(len(edges)), counts)
    steps = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    fractions = (steps[:, None] + (0, 1)) / counts[owners, None]
    return edges[owners, :1] + fractions[..., None] * spans[owners, None], owners


def _bounding_circles(edges: Blocks, radii: Vector) -> Matrix:
    """The (nodes, 3) centres and radii, of which row 0 is unused."""
    if not len(edges):
        return np.full((2, 3), -np.inf)
    size = max(1 << (len(edges) - 1).bit_length(), LEAF_SIZE)
    x, y = np.pad(edges.reshape(-1, 2).T, [(0, 0), (0, 2 * (size - len(edges)))], "edge").copy()
    reaches = np.pad(radii, (0, size - len(edges)), constant_values=-np.inf).repeat(2)
    levels = [np.zeros((1, 3))]
    for depth in range((size // LEAF_SIZE).bit_length()):
        xs, ys, rs = (column.reshape(1 << depth, -1) for column in (x, y, reaches))
        cx, cy = (
            (c.min(axis=1, keepdims=True) + c.max(axis=1, keepdims=True)) / 2 for c in (xs, ys)
        )
        far = np.sqrt((xs - cx) ** 2 + (ys - cy) ** 2) + rs
        levels.append(np.column_stack([cx, cy, far.max(axis=1)]))
    return np.concatenate(levels)
