"""Spheres that together contain a shape, and stick out of it by little.

They are the quick first test of collisions, so how well they fit decides only the speed.

A link's shape is cut into small cells. A sphere at depth d inside it, of radius d + t, sticks out
by at most t. Such spheres are chosen greedily until every cell lies wholly within one. A load must
be covered at once, so it gets a sphere round each cell of a coarse grid.
"""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads ndimage only once it is used
from scipy.spatial.distance import cdist

from pathopt.core import cache
from pathopt.core.arrays import Blocks, Indices, Matrix, Vector
from pathopt.cspaces.arms.meshes import Mesh
from pathopt.cspaces.arms.shapes import Primitive, RoundedBox, Shape, Sphere, transform

MOST_SPHERES = 250  # for one shape, whose tolerance is loosened until that is enough

_VERSION = cache.digest([__file__, inspect.getfile(Shape)])
_LOOSEST = 0.2  # tolerance, as a part of a shape's diagonal
_CELLS_A_TOLERANCE = 4
_MOST_CELLS = 400_000
_ROUGH_CELLS = 27
_AT_ONCE = 100_000  # patches of a surface
_ROUNDING = 1e-6  # metres
_SITES, _CANDIDATES, _COUNTED = 20_000, 200, 1000  # cells that a greedy step looks at


class SphereCover(NamedTuple):
    """Spheres that together contain some shapes."""

    centres: Matrix
    radii: Vector
    inner: Vector  # the depth of each centre in its shape: the radius itself, for a true sphere
    shapes: Indices  # which shape each is for
    padding: float  # no sphere sticks out of its shape by more


class _Solid(NamedTuple):
    """Balls of radius ``cell_radius`` round these cells contain the shape."""

    cells: Matrix
    cell_radius: float
    depths: Vector  # approximate


def cover(shapes: Sequence[Shape], tolerance: float | None) -> SphereCover:
    """Cover shapes to within this tolerance, in metres; or, with None, roughly and at once."""
    rows, padding = [np.empty((0, 6))], 0.0
    for i, shape in enumerate(shapes):
        if isinstance(shape, Sphere):
            rows.append(np.array([(*shape.pose[:3, 3], shape.radius, shape.radius, i)], np.float64))
            continue
        if tolerance is not None and isinstance(shape, Primitive | Mesh):
            centres, radii = _cached(shape, tolerance)
        else:
            centres, radii = _round_cells(shape)
        centres = transform(shape.pose, centres)
        inner = shape.depth(centres)
        rows.append(np.column_stack([centres, radii, inner, np.full(len(radii), i)]))
        padding = max(padding, float((radii - inner).max() + _ROUNDING))
    table = np.concatenate(rows)
    radii, inner, owners = table[:, 3:].T
    return SphereCover(table[:, :3], radii, inner, owners.astype(np.int64), padding)


def _round_cells(shape: Shape) -> tuple[Matrix, Vector]:
    """Cut the shape's box into a few cells that are as near to cubes as they can be."""
    low, high, disc, ball, _, origin = shape.core
    growth = np.add((disc, disc, 0.0), ball)
    sides, counts = np.subtract(high, low) + 2 * growth, np.ones(3, np.int64)
    while (more := counts + (np.arange(3) == (sides / counts).argmax())).prod() <= _ROUGH_CELLS:
        counts = more
    cells = np.indices(tuple(counts)).reshape(3, -1).T
    centres = origin + (low - growth) + (cells + 0.5) * (sides / counts)
    radii = np.full(len(cells), math.hypot(*sides / counts) / 2 + _ROUNDING)
    return centres, radii


def _cached(shape: Primitive | Mesh, tolerance: float) -> tuple[Matrix, Vector]:
    form = shape.rounded_box if isinstance(shape, Primitive) else np.asarray(shape.triangles)
    key = repr(form).encode() if isinstance(form, RoundedBox) else form.tobytes()
    key += repr(tolerance).encode()
    if (entry := cache.read("covers", key, _VERSION)) is None:
        cache.write("covers", key, _VERSION, entry := _spheres(form, tolerance).tobytes())
    table = np.frombuffer(entry).reshape(-1, 4)
    return table[:, :3], table[:, 3]


def _spheres(form: RoundedBox | Blocks, tolerance: float) -> Matrix:
    """A row for each: its centre and its radius."""
    sides = 2 * form.extents if isinstance(form, RoundedBox) else np.ptp(form, axis=(0, 1))
    tolerance = min(tolerance, _LOOSEST * math.hypot(*sides)) or tolerance
    while True:
        pitch = tolerance / _CELLS_A_TOLERANCE
        if np.prod(sides / pitch + 3) <= _MOST_CELLS:
            solid = (
                _primitive_cells(form, pitch)
                if isinstance(form, RoundedBox)
                else _mesh_cells(form, pitch)
            )
            if (chosen := _choose(solid, tolerance)) is not None:
                return np.column_stack(_tighten(solid, *chosen))
            tolerance *= 1.3
        tolerance *= 1.05


def _choose(solid: _Solid, tolerance: float) -> tuple[Matrix, Vector] | None:
    """Take the outermost cell left, and of the spheres that hold it, the one that holds most."""
    rng, (cells, cell_radius, depths) = np.random.default_rng(0), solid
    reaches = (
        depths + tolerance - cell_radius
    )  # a sphere holds the cells that are this near its centre
    deepest = np.argsort(-depths)[: _SITES // 10]
    sites = np.append(rng.integers(len(cells), size=_SITES), deepest)
    left = np.argsort(-cdist(cells.mean(axis=0)[None], cells)[0])
    chosen: list[int] = []
    while len(left) and len(chosen) < MOST_SPHERES:
        holders = sites[cdist(cells[left[:1]], cells[sites])[0] <= reaches[sites]]
        options = np.append(holders[np.argsort(-reaches[holders])[:_CANDIDATES]], left[0])
        gaps = cdist(cells[left[:1]], cells[left])[0]
        counted = rng.choice(left[gaps <= 2 * reaches[options].max()], _COUNTED)
        counts = (cdist(cells[options], cells[counted]) <= reaches[options, None]).sum(axis=1)
        chosen.append(best := options[counts.argmax()])
        left = left[cdist(cells[best, None], cells[left])[0] > reaches[best]]
    return None if len(left) else (cells[chosen], reaches[chosen])


def _tighten(solid: _Solid, centres: Matrix, reaches: Vector) -> tuple[Matrix, Vector]:
    """Shrink each sphere to the cells that no other holds, and drop it if there are none."""
    holders = np.zeros(len(solid.cells), np.int64)
    for centre, reach in zip(centres, reaches, strict=True):
        holders += cdist(centre[None], solid.cells)[0] <= reach
    for i in np.argsort(reaches):
        gaps = cdist(centres[i, None], solid.cells)[0]
        held = gaps <= reaches[i]
        reaches[i] = gaps[held & (holders == 1)].max(initial=-1.0)
        holders -= held & (gaps > reaches[i])
    return centres[reaches >= 0], reaches[reaches >= 0] + solid.cell_radius


def _primitive_cells(box: RoundedBox, pitch: float) -> _Solid:
    counts = 2 * np.ceil(box.extents / pitch - 0.5).astype(int) + 1  # odd, so some are central
    sides = 2 * box.extents / counts
    cells = (np.indices(counts).reshape(3, -1).T - counts // 2) * sides
    depths, cell_radius = box.depth(cells), float(np.linalg.norm(sides)) / 2
    return _Solid(cells[depths >= -cell_radius], cell_radius, depths[depths >= -cell_radius])


def _mesh_cells(triangles: Blocks, pitch: float) -> _Solid:
    """The cells that the surface passes through, and those that they seal off."""
    corner = triangles.min(axis=(0, 1)) - 1.05 * pitch
    shell = np.zeros(((triangles.max(axis=(0, 1)) - corner) // pitch).astype(int) + 2, np.bool_)
    for patches in _patches(_right_triangles(triangles), 0.49 * pitch):
        low, high = (
            ((end(patches, axis=0) - corner) // pitch).astype(int) for end in (np.min, np.max)
        )
        for sides in np.ndindex(2, 2, 2):
            shell[tuple(np.where(sides, high, low).T)] = True
    solid = scipy.ndimage.binary_fill_holes(shell)
    cells = corner + (np.argwhere(solid) + 0.5) * pitch
    # The shell's outer cells lie astride the surface, one pitch from the first empty ones.
    depths = (scipy.ndimage.distance_transform_edt(solid)[solid] - 1.5) * pitch
    return _Solid(cells, pitch * math.sqrt(3) / 2, depths)


def _right_triangles(triangles: Blocks) -> Blocks:
    """(3, 2n, 3): each is cut along its shortest altitude, which becomes the last side of both."""
    sides = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
    a, b, c = (triangles[np.arange(len(sides)), (sides.argmax(axis=1) + n) % 3] for n in range(3))
    foot = a + (b - a) * (np.vecdot(c - a, b - a) / np.vecdot(b - a, b - a).clip(1e-300))[:, None]
    return np.concatenate([[a, foot, c], [b, foot, c]], axis=1)


def _patches(corners: Blocks, size: float) -> Iterator[Blocks]:
    """Batches of (4, n, 3) quadrilaterals, with no side longer than this, that tile triangles."""
    tips, feet, tops = corners
    rows, columns = (np.linalg.norm(tops - p, axis=1) // size + 1 for p in (tips, feet))
    ends = np.cumsum(rows * columns)
    for first in range(0, int(ends[-1]), _AT_ONCE):
        numbers = np.arange(first, min(first + _AT_ONCE, ends[-1]))
        i = ends.searchsorted(numbers, side="right")
        row, column = np.divmod(ends[i] - 1 - numbers, columns[i])
        u = (row + np.array([0, 1, 0, 1])[:, None]) / rows[i]
        v = (column + np.array([0, 0, 1, 1])[:, None]) / columns[i]
        yield tips[i] + u[..., None] * (feet[i] - tips[i] + v[..., None] * (tops[i] - feet[i]))
