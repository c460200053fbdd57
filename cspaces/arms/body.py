"""An arm with its loads: what must not touch what, and how fast each of them can move."""

from collections.abc import Collection, Sequence
from itertools import permutations
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core.arrays import (
    FlagMatrix,
    IndexMatrix,
    Indices,
    Matrix,
    SingleMatrix,
    SingleVector,
    layout,
)
from pathopt.core.jit import Struct, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH
from pathopt.cspaces.arms.clusters import CLUSTER, SPHERE, Clusters
from pathopt.cspaces.arms.kinematics import ROOT
from pathopt.cspaces.arms.robot import Pair
from pathopt.cspaces.arms.skeleton import DRIVE, Skeleton
from pathopt.cspaces.arms.solids.table import Solids

_CLUSTER_PAIR = np.dtype([("a", "i4"), ("b", "i4")])
_EPSILON = 2.0**-23


class Body(Struct):
    """The tables from which kernels test an arm. Threads share them.

    Attributes:
        leverage: a unit of distance moves no point, or pair of points, by more than this.
    """

    spheres: Annotated[Any, layout(SPHERE)]
    clusters: Annotated[Any, layout(CLUSTER)]  # the outermost first: it is the likeliest to hit
    moving: int  # how many clusters move; the rest are fixed to the root
    pairs: Annotated[Any, layout(_CLUSTER_PAIR)]
    partners: IndexMatrix  # (clusters, parts): a bit for each of its spheres that the part can hit
    drives: Annotated[Any, layout(DRIVE)]
    carriers: FlagMatrix  # (frames, axes)
    # A column for each moving cluster, and then each pair. A pair's radii are sums.
    levers: SingleMatrix  # a row for each axis: bounds on speed; a pair's is relative
    radii: SingleVector  # of the bounding spheres
    smallest: SingleVector  # of the radii inside them
    solids: Solids
    solid_frames: Indices
    solid_parts: Indices
    solid_levers: Matrix  # (solids, axes)
    is_all_spheres: bool  # every solid is a true sphere
    size: float  # no sphere gets farther from the root
    rounding: float  # no distance that the kernel computes is out by more

    def __init__(self, skeleton: Skeleton, found: Clusters, exempt: Collection[Pair]) -> None:
        self.parts, self.solids, self.spheres = found.parts, found.solids, found.spheres
        self.drives, self.table, self.carriers = skeleton.drives, skeleton.table, skeleton.carriers
        self.is_all_spheres = bool((self.spheres["inner"] == self.spheres["radius"]).all())
        order, firsts = np.argsort(-found.clusters["frame"], kind="stable"), found.clusters["first"]
        self.clusters = found.clusters[order]
        frames, self.size = self.clusters["frame"], found.size
        self.moving = int((frames != ROOT).sum())
        a, b = self._pair_clusters(found, order, _tested([p.name for p in self.parts], exempt))

        def for_each_test(values: Any) -> Any:
            return np.concatenate([values[: self.moving], values[a] + values[b]])

        levers = for_each_test(np.maximum.reduceat(found.levers, firsts)[order])
        levers[self.moving :] *= ~(self.carriers[frames[a]] & self.carriers[frames[b]])
        least = np.minimum.reduceat(self.spheres["radius"], firsts)[order]
        self.levers, self.smallest = _in_lanes(levers.T), _in_lanes(for_each_test(least))
        self.radii = _in_lanes(for_each_test(self.clusters["radius"]))
        self._describe_solids(found.levers)

        rates = np.zeros((len(self.drives), len(skeleton.joints)))
        rates[np.arange(len(rates)), self.drives["column"]] = abs(self.drives["multiplier"])
        self.leverage = float(np.linalg.norm(levers @ rates, axis=1).max(initial=0))
        # Each axis adds the rounding of its value, its sine and cosine, and its products.
        errors = (2 * skeleton.largest_values() + 4) * levers.max(axis=0, initial=0) + self.size
        self.rounding = _EPSILON * (errors.sum() + 4 * self.size)

    def _pair_clusters(
        self, found: Clusters, order: Indices, tested: FlagMatrix
    ) -> tuple[Indices, Indices]:
        """Spheres that are fixed to one frame cannot move into each other, so are not paired."""
        firsts, owners = found.clusters["first"], self.spheres["part"]
        bits = 1 << np.arange(len(owners)) - np.repeat(firsts, found.clusters["size"])
        self.partners = np.add.reduceat(tested[owners] * bits[:, None], firsts)[order]
        meet = np.logical_or.reduceat((self.partners != 0).T[owners], firsts)[order]
        frames = self.clusters["frame"]
        a, b = np.nonzero(meet & (frames[:, None] > frames))
        self.pairs = np.empty(len(a), _CLUSTER_PAIR)
        self.pairs["a"], self.pairs["b"] = a, b
        return a, b

    def _describe_solids(self, levers: Matrix) -> None:
        owners = self.spheres["solid"]
        order = owners.argsort()
        firsts = owners[order].searchsorted(range(len(self.solids.each)))
        self.solid_frames = self.spheres["frame"][order[firsts]].astype(np.int64)
        self.solid_parts = self.spheres["part"][order[firsts]].astype(np.int64)
        self.solid_levers = np.maximum.reduceat(levers[order], firsts)


def _in_lanes(table: ArrayLike) -> Any:
    """With zeros added, so that each row fills whole lanes."""
    *rows, columns = np.shape(table)
    padded = lanes.aligned((*rows, (columns // SINGLE_WIDTH + 1) * SINGLE_WIDTH), np.float32)
    padded[..., :columns] = table
    return padded


def _tested(names: Sequence[str], exempt: Collection[Pair]) -> FlagMatrix:
    rows, tested = {name: row for row, name in enumerate(names)}, np.ones((len(names),) * 2, bool)
    for pair in filter(frozenset(names).issuperset, exempt):
        for a, b in permutations(pair, 2):
            tested[rows[a], rows[b]] = False
    return tested
