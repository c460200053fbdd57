"""Spheres that together contain a shape, and stick out of it by little.

They are the quick first test of collisions, so how well they fit decides only the speed.

A link's shape is cut into small cells. A sphere at depth d inside it, of radius d + t, sticks out
by at most t. Such spheres are chosen greedily until every cell lies wholly within one. A load must
be covered at once, so it gets a sphere round each cell of a coarse grid.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads ndimage only once it is used
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from pathopt.core import cache
from pathopt.core.arrays import Blocks, Indices, Matrix, Vector
from pathopt.cspaces.arms.meshes import Mesh
from pathopt.cspaces.arms.shapes import Primitive, RoundedBox, Shape, Sphere, transform

MOST_SPHERES = 250  # for one shape, whose tolerance is loosened until that is enough

_VERSION = cache.digest([__file__, inspect.getfile(Shape)])
_LOOSEST = 0.2  # tolerance, as a part of a shape's diagonal
_SHELL = 1.5 * math.sqrt(3) + 1  # pitches, at most, from the surface to an empty cell
_CELLS_A_TOLERANCE = 4
_MOST_CELLS = 400_000
_ROUGH_CELLS = 27
_ROUNDING = 1e-6  # metres
_SITES, _CANDIDATES, _COUNTED = 20_000, 200, 1000  # cells that a greedy step looks at


class SphereCover(NamedTuple):
    """Spheres that together contain some shapes."""

    centres: Matrix
    radii: Vector
    inner: Vector  # the depth of each centre in its shape: the radius itself, for a true sphere
    shapes: Indices  # which shape each is for
    padding: float  # no sphere sticks out of its shape by more


class _Spheres(NamedTuple):
    """For one shape, in its own frame."""

    centres: Matrix
    radii: Vector
    paddings: Vector


class _Solid(NamedTuple):
    """Balls of radius ``cell_radius`` round these cells contain the shape."""

    cells: Matrix
    cell_radius: float
    depths: Vector  # approximate
    least_depth: Callable[[Matrix], Vector]  # a lower bound


def cover(shapes: Sequence[Shape], tolerance: float | None) -> SphereCover:
    """Cover shapes to within this tolerance, in metres; or, with None, roughly and at once."""
    rows, padding = [np.empty((0, 6))], 0.0
    for i, shape in enumerate(shapes):
        if isinstance(shape, Sphere):
            rows.append(np.array([(*shape.pose[:3, 3], shape.radius, shape.radius, i)], np.float64))
            continue
        if tolerance is not None and isinstance(shape, Primitive | Mesh):
            centres, radii, paddings = _cached(shape, tolerance)
        else:
            centres, radii, paddings = _round_cells(shape)
        centres = transform(shape.pose, centres)
        inner = shape.depth(centres)
        rows.append(np.column_stack([centres, radii, inner, np.full(len(radii), i)]))
        padding = max(padding, float(np.minimum(paddings, radii - inner + _ROUNDING).max()))
    table = np.concatenate(rows)
    radii, inner, owners = table[:, 3:].T
    return SphereCover(table[:, :3], radii, inner, owners.astype(np.int64), padding)


def _round_cells(shape: Shape) -> _Spheres:
    """Cut the shape's box into a few cells that are as near to cubes as they can be."""
    low, high, disc, ball, _, origin = shape.core
    growth = np.add((disc, disc, 0.0), ball)
    sides, counts = np.subtract(high, low) + 2 * growth, np.ones(3, np.int64)
    while (more := counts + (np.arange(3) == (sides / counts).argmax())).prod() <= _ROUGH_CELLS:
        counts = more
    cells = np.indices(tuple(counts)).reshape(3, -1).T
    centres = origin + (low - growth) + (cells + 0.5) * (sides / counts)
    radii = np.full(len(cells), math.hypot(*sides / counts) / 2 + _ROUNDING)
    return _Spheres(centres, radii, np.full(len(cells), np.inf))


def _cached(shape: Primitive | Mesh, tolerance: float) -> _Spheres:
    form = shape.rounded_box if isinstance(shape, Primitive) else np.asarray(shape.triangles)
    key = repr(form).encode() if isinstance(form, RoundedBox) else form.tobytes()
    key += repr(tolerance).encode()
    if (entry := cache.read("covers", key, _VERSION)) is None:
        cache.write("covers", key, _VERSION, entry := _spheres(form, tolerance).tobytes())
    x, y, z, radii, paddings = np.frombuffer(entry).reshape(-1, 5).T
    return _Spheres(np.column_stack([x, y, z]), radii, paddings)


def _spheres(form: RoundedBox | Blocks, tolerance: float) -> Matrix:
    """A row for each: its centre, its radius and how far it sticks out."""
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
                centres, radii = _tighten(solid, *chosen)
                return np.column_stack([centres, radii, radii - solid.least_depth(centres)])
            tolerance *= 1.3
        tolerance *= 1.05


def _choose(solid: _Solid, tolerance: float) -> tuple[Matrix, Vector] | None:
    """Take the outermost cell left, and of the spheres that hold it, the one that holds most."""
    rng, (cells, cell_radius, depths, _) = np.random.default_rng(0), solid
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
    return _Solid(
        cells[depths >= -cell_radius], cell_radius, depths[depths >= -cell_radius], box.depth
    )


def _mesh_cells(triangles: Blocks, pitch: float) -> _Solid:
    """The cells that the surface passes through, and those that they seal off."""
    pieces = _subdivide(triangles, pitch)
    corner = pieces.min(axis=(0, 1)) - 1.05 * pitch
    low, high = (((end(pieces, axis=1) - corner) // pitch).astype(int) for end in (np.min, np.max))
    shell = np.zeros(high.max(axis=0) + 2, np.bool_)
    for sides in np.ndindex(2, 2, 2):
        shell[tuple(np.where(sides, high, low).T)] = True
    solid = scipy.ndimage.binary_fill_holes(shell)
    cells = corner + (np.argwhere(solid) + 0.5) * pitch
    steps = scipy.ndimage.distance_transform_edt(solid)
    surface = KDTree(
        np.concatenate([pieces[:, 0], pieces[:, 1], pieces[:, 2]]), balanced_tree=False
    )

    def least_depth(points: Matrix) -> Vector:
        """The nearest triangle may be an inner one, so the nearest empty cell is asked too."""
        gaps, at = surface.query(points)[0], tuple(((points - corner) // pitch).astype(int).T)
        nearest = np.where(shell[at], -gaps, np.sqrt(np.maximum(gaps**2 - pitch**2, 0)))
        return np.asarray(np.maximum(nearest, (steps[at] - _SHELL) * pitch))

    # The shell's outer cells lie astride the surface, one pitch from the first empty ones.
    return _Solid(cells, pitch * math.sqrt(3) / 2, (steps[solid] - 1.5) * pitch, least_depth)


def _subdivide(triangles: Blocks, size: float) -> Blocks:
    """Halve each triangle across its longest side, until no side is longer than this."""
    done = []
    while len(triangles):
        sides = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
        large = sides.max(axis=1) >= size
        done.append(triangles[~large])
        rows, longest = np.flatnonzero(large), sides[large].argmax(axis=1)
        a, b, c = (triangles[rows, (longest + n) % 3] for n in range(3))
        middle = (a + b) / 2
        triangles = np.concatenate([np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)])
    return np.concatenate(done)
