"""The belief about single configurations, from a point checker's answers of both kinds.

At a distance f from the nearest free sample, and c from the nearest collision, the odds that a
configuration collides are taken to be f² / c². A collision that has not been seen yet may be
anywhere, so c counts as at most a given *reach*.

The odds are computed for 32 places on a segment at once, and kept up to date as answers come in.
"""

import math

import numpy as np

from pathopt.core.arrays import SingleVector, Vector
from pathopt.core.jit import Struct, inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.beliefs.blocks import PointBlocks
from pathopt.shortcut.path import Polyline

PLACES = 2 * SINGLE_WIDTH

_REMEMBERED = 256  # answers of each kind
_NEAREST = 0.004  # of the path's length: collisions nearer than about this all count the same
_SOFTENING = 0.01  # the same, for the direction that leads away from them
_NEAR = 2  # in steps between places: a collision so near may lie between two of them
_INDICES = np.arange(PLACES, dtype=np.float32)


class Samples(PointBlocks):
    """The latest configurations that had one kind of answer."""

    def lower_gaps(
        self, a: Vector, b: Vector, places: SingleVector, reach: float, gaps: SingleVector
    ) -> None:
        """Lower the squared gaps at these fractions of a segment, by the samples within reach."""
        length = math.sqrt(self.set_segment(a, b)) + 1e-20
        first, second = lanes.load(places) * length, lanes.load(places[SINGLE_WIDTH:]) * length
        low, high = lanes.load(gaps), lanes.load(gaps[SINGLE_WIDTH:])
        for block in range(self.block_count()):
            along = squared = lanes.splat(np.float32(0.0))
            for k in range(len(a)):
                offset = lanes.load(self.blocks[block, k]) - self.start[k]
                along, squared = along + offset * self.span[k], squared + offset * offset
            along *= 1.0 / length
            across = lanes.maximum(squared - along * along, 0.0)
            near = (across < reach**2) & (along > -reach) & (along < length + reach)
            while near:
                lane, near = lanes.first_lane(near), near & (near - 1)
                x, y = lanes.pick(along, lane), lanes.pick(across, lane)
                low = lanes.minimum(_square(first - x) + y, low)
                high = lanes.minimum(_square(second - x) + y, high)
        lanes.store(gaps, low)
        lanes.store(gaps[SINGLE_WIDTH:], high)

    def add_pull(self, q: Vector, sign: float, out: Vector) -> None:
        """Add the offsets from q to the samples, weighted by the inverse fourth power."""
        self.set_segment(q, q)
        for block in range(self.block_count()):
            squared = lanes.splat(np.float32(_SOFTENING**2))
            for k in range(len(q)):
                squared += _square(lanes.load(self.blocks[block, k]) - self.start[k])
            for k in range(len(q)):
                offset = lanes.load(self.blocks[block, k]) - self.start[k]
                out[k] += sign * lanes.total(offset / (squared * squared))


class PointBelief(Struct):
    """The samples, and the odds at the places that are in focus."""

    free: Samples
    colliding: Samples
    places: SingleVector  # as fractions of the segment
    squared_length: float  # of the segment; all lengths here are in the samples' own unit
    to_free: SingleVector  # f²
    to_collision: SingleVector  # c²

    def __init__(self, metric: Metric) -> None:
        self.free, self.colliding = Samples(metric, _REMEMBERED), Samples(metric, _REMEMBERED)
        self.places, self.to_free, self.to_collision = np.empty((3, PLACES), np.float32)

    def begin(self, path: Polyline) -> None:
        """Start afresh. The path's waypoints are taken to be free."""
        self.free.clear(path)
        self.colliding.clear(path)
        for i in range(0, path.size, 1 + path.size // _REMEMBERED):
            self.free.add(path.points[i])

    @inline
    def observe(self, q: Vector, free: bool) -> None:
        (self.free if free else self.colliding).add(q)

    def focus(
        self, path: Polyline, a: Vector, b: Vector, first: float, step: float, reach: float
    ) -> None:
        """Work out the odds at the fractions first + i·step of a segment, or at its end."""
        reach, nearest = reach * self.free.scale, _NEAREST * path.length() * self.free.scale
        self.squared_length = self.free.set_segment(a, b)
        for i in range(0, PLACES, SINGLE_WIDTH):
            t = lanes.minimum(lanes.load(_INDICES[i:]) * step + first, 1.0)
            lanes.store(self.places[i:], t)
            # With no sample near, the middle is the most doubtful.
            lanes.store(self.to_free[i:], _square(t - t * t) * self.squared_length + reach**2)
            lanes.store(self.to_collision[i:], lanes.splat(np.float32(reach**2)))
        self.free.lower_gaps(a, b, self.places, reach, self.to_free)
        self.colliding.lower_gaps(a, b, self.places, reach, self.to_collision)
        for i in range(0, PLACES, SINGLE_WIDTH):
            gaps = lanes.load(self.to_collision[i:]) + min(nearest, reach / 4) ** 2
            lanes.store(self.to_collision[i:], gaps)

    def most_doubtful(self) -> tuple[int, float]:
        """The place in focus that is likeliest to collide, and the odds of that."""
        low = lanes.load(self.to_free) / lanes.load(self.to_collision)
        high = lanes.load(self.to_free[SINGLE_WIDTH:]) / lanes.load(
            self.to_collision[SINGLE_WIDTH:]
        )
        odds = lanes.greatest(lanes.maximum(low, high))
        return lanes.first_lane(~((low < odds) | (high < odds) << SINGLE_WIDTH)) % PLACES, odds

    @inline
    def has_collision(self, distance: float) -> bool:
        """Is a collision within this distance of a place in focus?"""
        gaps = lanes.load(self.to_collision), lanes.load(self.to_collision[SINGLE_WIDTH:])
        return lanes.least(lanes.minimum(gaps[0], gaps[1])) < (distance * self.free.scale) ** 2

    def places_near_collisions(self) -> tuple[int, int]:
        """In each half of the places, the nearest to a collision; or −1 if none is near."""
        return self._place_near_collision(0), self._place_near_collision(SINGLE_WIDTH)

    @inline
    def _place_near_collision(self, first: int) -> int:
        gaps = lanes.load(self.to_collision[first:])
        least, spacing = lanes.least(gaps), self.places[1] - self.places[0]
        is_near = least < _NEAR**2 * spacing**2 * self.squared_length
        return first + lanes.first_lane(~(gaps > least)) if is_near else -1

    def suppose_free(self, place: int) -> None:
        """Lower the odds round a place, as an answer of "free" there would."""
        for i in range(0, PLACES, SINGLE_WIDTH):
            gaps = _square(lanes.load(self.places[i:]) - self.places[place]) * self.squared_length
            lanes.store(self.to_free[i:], lanes.minimum(gaps, lanes.load(self.to_free[i:])))

    def direction_to_free(self, q: Vector, out: Vector) -> None:
        """Write a direction from q, in the chart, toward free samples and away from collisions."""
        for k in range(len(out)):
            out[k] = 0.0
        self.free.add_pull(q, 1.0, out)
        self.colliding.add_pull(q, -1.0, out)


@inline
def _square(x: Lanes) -> Lanes:
    return x * x
