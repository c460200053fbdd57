"""The obstacles round an arm, as spheres are tested against them.

Each obstacle is a *core* grown by a radius. The set says which obstacles are near some spheres, and
the distance and direction from a core to their centres.
"""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Floats, Indices, Matrix, Vector, layout
from pathopt.core.jit import Struct, inline, lanes, virtual
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.arms import vectors
from pathopt.cspaces.arms.shapes import Shape
from pathopt.cspaces.arms.solids.hierarchy import Hierarchy, Traversal
from pathopt.cspaces.arms.solids.pieces import Pieces
from pathopt.cspaces.arms.solids.table import PRIMITIVE, Solids
from pathopt.cspaces.arms.vectors import POINT, POINTS, Point, along_axes, beyond, dot, load, minus

# What is asked of a part and an obstacle. Where one may rest on the other, true shapes decide.
APART, MAY_TOUCH, MAY_REST = 0, 1, 2


class _Slabs(NamedTuple):
    """The points whose coordinates along u, v and w lie from low to high."""

    u: Point
    v: Point
    w: Point
    low: Point
    high: Point


# A core's box, in the root link's frame. Having no centre, a huge box loses no precision. Pieces
# are relative to the point whose coordinates along u, v and w are ``origin``.
_OBSTACLE = np.dtype(
    [
        *((part, POINT) for part in (*_Slabs._fields, "origin")),
        *(("disc", "f4"), ("ball", "f4"), ("pieces", "i4")),
    ]
)
_BLOCK = np.dtype([(part, POINTS) for part in _Slabs._fields])

_NOWHERE = 1e15  # where unused lanes lie
_ROUNDING = 2.0**-20  # of a length
_FEW = 4 * SINGLE_WIDTH  # obstacles, which are quicker to scan than to look up
_MIDDLE_LANE = SINGLE_WIDTH // 2


class Obstacles(Struct):
    """A set of obstacles in the root link's frame. Threads share it.

    Args:
        rules: (parts, obstacles), each `APART` or `MAY_TOUCH`.
        margin: every obstacle is grown by this much.

    Attributes:
        has_inside: some obstacle is a closed mesh.
    """

    solids: Solids
    each: Annotated[Any, layout(_OBSTACLE)]
    rules: Annotated[Any, layout(np.int8, 2)]
    margin: float
    # Their bounding boxes: sixteen at a time if they are few, and otherwise in a hierarchy.
    blocks: Annotated[Any, layout(_BLOCK)]
    tree: Hierarchy
    tree_order: Indices

    def __init__(self, shapes: Sequence[Shape], to_root: Matrix, rules: Any, margin: float) -> None:
        self.solids, self.rules, self.margin = Solids.of(shapes, to_root), rules, margin
        self.has_inside = any(pieces.has_inside for pieces in self.solids.pieces)
        solids = self.solids.each
        frames, lows, highs = (vectors.numbers(solids[part]) for part in ("pose", "low", "high"))
        axes, origins = frames[:, :3], np.einsum("nij,nj->ni", frames[:, :3], frames[:, 3])
        # Pieces are rounded relative to their origin, and a triangle may span its whole mesh.
        is_mesh = np.array([len(pieces.triangles) > 0 for pieces in self.solids.pieces])
        spans = (highs - lows).max(axis=1, initial=0) * is_mesh[solids["pieces"]]
        spans += np.abs(origins).max(axis=1, initial=0) * (solids["pieces"] != PRIMITIVE)
        solids["ball"] += margin + _ROUNDING * (solids["disc"] + solids["ball"] + margin + spans)

        self.each = np.zeros(len(shapes), _OBSTACLE)
        slabs = np.concatenate([axes, np.stack([origins + lows, origins + highs], axis=1)], axis=1)
        for part, values in zip(_Slabs._fields, vectors.records(slabs).T, strict=True):
            self.each[part] = values
        self.each["origin"] = vectors.records(origins)
        for part in ("disc", "ball", "pieces"):
            self.each[part] = solids[part]
        growth = np.outer(solids["disc"], (1, 1, 0)) + solids["ball"][:, None]
        self._boxes = _Boxes(axes, origins + lows - growth, origins + highs + growth)
        self._index()

    def _index(self) -> None:
        (axes, lows, highs), self.tree = self._boxes, self.solids.pieces[PRIMITIVE].tree
        if len(axes) <= _FEW:
            self.blocks = lanes.aligned((-(-len(axes) // SINGLE_WIDTH),), _BLOCK)
            table = np.zeros((len(self.blocks) * SINGLE_WIDTH, 5, 3))
            table[: len(axes)] = np.concatenate([axes, lows[:, None], highs[:, None]], axis=1)
            table[len(axes) :, 3:] = _NOWHERE
            self.blocks.view(np.float32)[:] = table.reshape(-1, SINGLE_WIDTH, 15).mT.ravel()
        else:
            middles = np.einsum("nij,ni->nj", axes, (lows + highs) / 2)
            halves = np.einsum("nij,ni->nj", np.abs(axes), (highs - lows) / 2)
            halves += _ROUNDING * (halves + np.abs(middles))
            self.blocks = np.zeros(0, _BLOCK)
            self.tree = Hierarchy(middles - halves, middles + halves, np.zeros(3))
        self.tree_order = self.tree.order

    def within(self, centres: Matrix, radii: Vector) -> list[int]:
        """For Python: the obstacles whose bounding boxes come near one ball round some balls."""
        (axes, lows, highs), centre = self._boxes, centres.mean(axis=0)
        radius, along = (np.linalg.norm(centres - centre, axis=1) + radii).max(), axes @ centre
        gaps = np.linalg.norm(along - along.clip(lows, highs), axis=1)
        return np.flatnonzero(gaps <= radius).tolist()

    @inline
    def radius(self, obstacle: int) -> float:
        """How far the obstacle reaches beyond its core."""
        return self.each[obstacle].ball  # type: ignore[no-any-return]

    @inline
    def has_pieces(self, obstacle: int) -> bool:
        return bool(self.each[obstacle].pieces != PRIMITIVE)

    @inline
    def pieces(self, obstacle: int) -> Pieces:
        return self.solids.pieces[int(self.each[obstacle].pieces)]

    @inline
    def squared_distance(self, obstacle: int, p: Point) -> Lanes:
        """To each point from the obstacle's core; or from the box round it, if it has pieces."""
        core = self.each[obstacle]
        gap = beyond(along_axes(p, core), core)
        if core.disc > 0:
            across = lanes.maximum(lanes.sqrt(gap.x * gap.x + gap.y * gap.y) - core.disc, 0.0)
            return across * across + gap.z * gap.z  # type: ignore[no-any-return]
        return dot(gap, gap)  # type: ignore[no-any-return]


class _Boxes(NamedTuple):
    axes: Floats
    lows: Matrix
    highs: Matrix


class ObstacleSearch(Struct):
    """One thread's questions about the obstacles.

    The searches of hierarchies are virtual only so that they are compiled once. Lanes reach them
    through ``points`` and ``lengths``.
    """

    obstacles: Obstacles
    traversal: Traversal
    found: Indices
    points: Annotated[Any, layout(POINTS)]
    lengths: Annotated[Any, layout(np.float32)]

    def __init__(self, obstacles: Obstacles) -> None:
        self.obstacles, self.traversal = obstacles, Traversal()
        self.found, self.points = np.empty(len(obstacles.each), np.int64), np.zeros(1, POINTS)
        self.lengths = np.zeros(SINGLE_WIDTH, np.float32)

    @inline
    def find_near(self, stored: Any, reach: float, most: int) -> int:
        """List in ``found`` the obstacles whose boxes are near sixteen points, and count them.

        It may stop once it has more than ``most``.
        """
        obstacles, p, count = self.obstacles, load(stored), 0
        if len(obstacles.each) > _FEW:
            vectors.store(self.points[0], p)
            return self._look_up(reach, most)
        # One sphere round all sixteen lanes is tested against sixteen obstacles.
        centre = vectors.splat(vectors.in_lane(stored, _MIDDLE_LANE))
        radius = np.sqrt(lanes.greatest(vectors.squared_distance(p, centre))) + reach
        for group in range(len(obstacles.blocks)):
            boxes = obstacles.blocks[group]
            box = _Slabs(
                load(boxes.u), load(boxes.v), load(boxes.w), load(boxes.low), load(boxes.high)
            )
            gap = beyond(along_axes(centre, box), box)
            near = dot(gap, gap) < radius * radius
            while near:
                self.found[count] = group * SINGLE_WIDTH + lanes.first_lane(near)
                count, near = count + 1, near & (near - 1)
        return count

    @virtual
    def _look_up(self, reach: float, most: int) -> int:
        obstacles, count = self.obstacles, 0
        tree, p = obstacles.tree, load(self.points[0])
        squared = lanes.splat(np.float32(reach * reach))
        self.traversal.start(tree)
        item = self.traversal.next_near(tree, p, squared)
        while item >= 0 and count <= most:
            self.found[count], count = obstacles.tree_order[item], count + 1
            item = self.traversal.next_near(tree, p, squared)
        return count

    @inline
    def reaches_pieces(self, obstacle: int, p: Point, reach: float) -> bool:
        """Is a piece of the obstacle within reach of one of the points?"""
        reaches = lanes.splat(np.float32(reach))
        return (self.to_pieces(obstacle, p, reaches, 0.0, reach) < reaches * reaches) != 0

    @inline
    def to_pieces(
        self, obstacle: int, p: Point, reach: Lanes, exact: float, enough: float
    ) -> Lanes:
        """`Pieces.squared_distances`, for points in the root link's frame."""
        core = self.obstacles.each[obstacle]
        vectors.store(self.points[0], minus(along_axes(p, core), core.origin))
        lanes.store(self.lengths, reach)
        self._search_pieces(obstacle, exact, enough)
        return lanes.load(self.lengths)

    @virtual
    def _search_pieces(self, obstacle: int, exact: float, enough: float) -> None:
        pieces = self.obstacles.pieces(obstacle)
        p = load(self.points[0])
        reach = lanes.load(self.lengths)
        lanes.store(self.lengths, pieces.squared_distances(self.traversal, p, reach, exact, enough))

    def offset(self, obstacle: int, p: Point, reach: float) -> Point:
        """The vector to one point from the obstacle's core; for pieces, only within reach."""
        solid = self.obstacles.solids.each[obstacle]
        local = vectors.seen_from(p, solid.pose)
        if self.obstacles.has_pieces(obstacle):
            gap = self.obstacles.pieces(obstacle).offset(self.traversal, local, reach)
            return vectors.turn(solid.pose, gap)
        x, y, z = minus(local, vectors.clamped(local, solid))
        across = np.sqrt(x * x + y * y)
        share = (across - solid.disc) / across if across > solid.disc else 0.0
        return vectors.turn(solid.pose, Point(x * share, y * share, z))
