"""The parts of an arm as tables: its true solids, and the spheres round them in small clusters.

A cluster is rigid and has a bounding sphere, which is tested first.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Indices, Matrix, Vector
from pathopt.cspaces.arms.cover import SphereCover
from pathopt.cspaces.arms.shapes import Shape, transform
from pathopt.cspaces.arms.skeleton import Skeleton
from pathopt.cspaces.arms.solids.table import Solids
from pathopt.cspaces.arms.vectors import POINT, records

# ``inner`` is the radius that surely is within the solid. For a true sphere it is ``radius``.
SPHERE = np.dtype(
    [
        ("centre", POINT),
        ("radius", "f4"),
        ("inner", "f4"),
        ("solid", "i4"),
        ("part", "i4"),
        ("frame", "i4"),
    ]
)
CLUSTER = np.dtype(
    [("centre", POINT), ("radius", "f4"), ("frame", "i4"), ("first", "i4"), ("size", "i4")]
)

_FEW, _MANY = 10, 40  # the most spheres in a cluster: of a simple robot, and of any
_ENCLOSING_STEPS = range(8, 40)


class Part(NamedTuple):
    """A link or a load, with its shapes and spheres in the link's frame."""

    name: str
    link: str
    shapes: Sequence[Shape]
    cover: SphereCover


class Clusters(NamedTuple):
    """Spheres and solids are in the moving frames that carry them."""

    parts: Sequence[Part]
    solids: Solids
    spheres: Any  # each cluster's are together
    clusters: Any
    levers: Matrix  # (spheres, axes): bounds on the speed of what each sphere stands for
    size: float  # no sphere gets farther from the root

    @staticmethod
    def of(skeleton: Skeleton, parts: Sequence[Part], *, quickly: bool) -> "Clusters":
        """Done ``quickly``, the clusters are as large as they may be, and fit less well."""
        mounts, covers = [skeleton.mounts[part.link] for part in parts], [p.cover for p in parts]
        centres = np.concatenate(
            [transform(m.pose, c.centres) for m, c in zip(mounts, covers, strict=True)]
        )
        spheres, counts = np.zeros(len(centres), SPHERE), [len(c.radii) for c in covers]
        firsts = np.cumsum([0, *(len(part.shapes) for part in parts)])
        spheres["centre"], spheres["part"] = records(centres), np.repeat(range(len(parts)), counts)
        spheres["radius"] = radii = np.concatenate([c.radii for c in covers])
        spheres["inner"] = inner = np.concatenate([c.inner for c in covers])
        spheres["solid"] = np.concatenate([c.shapes for c in covers]) + firsts[spheres["part"]]
        spheres["frame"] = np.repeat([mount.frame for mount in mounts], counts)

        # Pairs grow as the square of the clusters, so many spheres call for large clusters.
        most = _MANY if quickly else int(np.clip(1.5 * np.sqrt(len(radii)), _FEW, _MANY))
        order, clusters, levers, size = list[int](), [], [], 0.0
        for frame in sorted({mount.frame for mount in mounts}, reverse=True):
            for rows in _split(np.flatnonzero(spheres["frame"] == frame), centres, most):
                middle, radius = _enclose(centres[rows], radii[rows], quickly)
                clusters.append((tuple(middle), radius, frame, len(order), len(rows)))
                order += rows.tolist()
                # A true sphere moves only as fast as its centre.
                extents = radii[rows] * (inner[rows] < radii[rows])
                bounds, reach = skeleton.levers(frame, centres[rows], extents)
                levers.append(bounds)
                size = max(size, reach + (radii[rows] - extents).max())

        shapes = [(m, shape) for m, p in zip(mounts, parts, strict=True) for shape in p.shapes]
        solids = Solids.of([s for _, s in shapes], np.array([m.pose for m, _ in shapes]))
        table = np.array(clusters, CLUSTER)
        return Clusters(parts, solids, spheres[order], table, np.concatenate(levers), size)

    def joined(self, other: "Clusters") -> "Clusters":
        spheres, clusters = other.spheres.copy(), other.clusters.copy()
        spheres["part"] += len(self.parts)
        spheres["solid"] += len(self.solids.each)
        clusters["first"] += len(self.spheres)
        return Clusters(
            [*self.parts, *other.parts],
            self.solids.joined(other.solids),
            np.concatenate([self.spheres, spheres], dtype=SPHERE),
            np.concatenate([self.clusters, clusters], dtype=CLUSTER),
            np.concatenate([self.levers, other.levers]),
            max(self.size, other.size),
        )


def _split(rows: Indices, centres: Matrix, most: int) -> Iterator[Indices]:
    """Cut a set of spheres across its longest direction, until the pieces are small."""
    pieces = -(-len(rows) // most)
    if pieces == 1:
        yield rows
        return
    offsets = centres[rows] - centres[rows].mean(axis=0)
    along = offsets @ np.linalg.eigh(offsets.T @ offsets).eigenvectors[:, -1]
    for half in np.split(rows[along.argsort()], [len(rows) * (pieces // 2) // pieces]):
        yield from _split(half, centres, most)


def _enclose(centres: Matrix, radii: Vector, quickly: bool) -> tuple[Vector, float]:
    """Nearly the smallest sphere round some spheres (Bădoiu and Clarkson 2003)."""
    centre = ((centres - radii[:, None]).min(axis=0) + (centres + radii[:, None]).max(axis=0)) / 2
    for steps in () if quickly else _ENCLOSING_STEPS:
        reaches = np.linalg.norm(centres - centre, axis=1) + radii
        centre = centre + (centres[reaches.argmax()] - centre) / steps
    return centre, float((np.linalg.norm(centres - centre, axis=1) + radii).max())
