"""The last check of a trajectory: its chords must be free with as much to spare as it strays."""

from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.space import Space
from pathopt.trajectory.jerk.cubic import Cubic
from pathopt.trajectory.polylines import wrapped
from pathopt.trajectory.rounding import LOOSE_TUBE, TUBE

_WIDE_TUBE = 5e-5  # radius ÷ length, which most chords pass in, so they can be few


class Verdict(NamedTuple):
    chords: Matrix  # a polyline on the trajectory
    doubts: Vector  # times at which it may collide


class Prover:
    """Where the space has no tubes, chords that stray very little are simply checked."""

    def __init__(self, space: Space, length: float) -> None:
        self.space = space
        tube = space.tube(_WIDE_TUBE * length) if space.certifies else None
        self.certifies = tube is not None
        self.radii = np.multiply((_WIDE_TUBE, TUBE) if tube else (LOOSE_TUBE,), length).tolist()
        self._tubes: dict[float, Space | None] = {self.radii[0]: tube or space}

    def check(self, cubic: Cubic) -> Verdict:
        """Of a trajectory in the space's own units."""
        knots, weights = cubic.knots, self.space.geometry.metric.weights
        bends = np.linalg.norm(cubic.accelerations() * weights, axis=2).max(axis=0)
        starts, spans, times = knots[:-1], cubic.spans, [knots[-1:]]
        for radius in self.radii:
            counts = np.ceil(spans * np.sqrt(bends / (8 * radius))).astype(np.int64).clip(min=1)
            numbers = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
            spans, bends = np.repeat(spans / counts, counts), np.repeat(bends, counts)
            times.append(starts := np.repeat(starts, counts) + numbers * spans)
            ends = (wrapped(self.space, cubic.at(t)) for t in (starts, starts + spans))
            fails = ~self._tube(radius).motions_valid(*ends)
            starts, spans, bends = starts[fails], spans[fails], bends[fails]
            if not len(starts):
                break
        return Verdict(cubic.at(np.unique(np.concatenate(times))), starts + spans / 2)

    def _tube(self, radius: float) -> Space:
        if radius not in self._tubes:
            self._tubes[radius] = self.space.tube(radius)
        tube = self._tubes[radius]
        assert tube is not None
        return tube
