"""A space defined by a collision checker of your own."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.callbacks import FINEST, Callbacks, Functions
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.point_queue import BatchQueue
from pathopt.cspaces.space import Space


class FunctionSpace(Space):
    """A space that your own collision checker defines. Any one of the four functions is enough.

    Each call gets fresh arrays, inside the bounds. An exception that it raises reaches you
    unchanged.

    Args:
        bounds: (d, 2), a (low, high) pair for each dimension.
        is_valid: ``is_valid(q) -> bool``. With nothing else, motions are sampled at ``resolution``,
            and those of the result ten times as finely.
        motion_valid: ``motion_valid(a, b) -> bool``.
        find_collision: ``find_collision(a, b)`` gives a colliding configuration on the segment,
            or None. Knowing where saves checks, so it is preferred to ``motion_valid``.
        clearance: ``clearance(q)`` is the distance to the nearest invalid configuration, or any
            lower bound on it, and 0 or less in collision. It proves motions free.
        resolution: the step between samples. Default: 1% of the bounds' diagonal.
        wrap: indices of angles, which go the short way round. Their bounds must span a full turn,
            in radians or as 360 degrees. For a motion that crosses the seam, b is unwrapped: from
            3 to −3 is asked as from 3 to 3.28.
        weights: distance is ‖weights·(b − a)‖. That measures length, resolution and clearance.
        batched: ``is_valid``, ``motion_valid`` and ``clearance`` take (n, d) arrays and give (n,).
            ``is_valid`` then gets many samples of a motion at once.
        check_cost: see `Space`. The default suits a check of 20 µs or more.

    >>> space = FunctionSpace(bounds=[(0, 10), (0, 10)], is_valid=lambda q: abs(q[0] - 5) > 1)
    >>> space.motions_valid([(1, 1), (1, 1)], [(9, 1), (1, 9)])
    array([False,  True])
    """

    calls_python = True

    def __init__(
        self,
        *,
        bounds: ArrayLike,
        is_valid: Callable[[Any], object] | None = None,
        motion_valid: Callable[[Any, Any], object] | None = None,
        find_collision: Callable[[Any, Any], ArrayLike | None] | None = None,
        clearance: Callable[[Any], object] | None = None,
        resolution: float | None = None,
        wrap: Iterable[int] = (),
        weights: ArrayLike | None = None,
        batched: bool = False,
        check_cost: float = 200.0,
    ) -> None:
        functions = Functions(is_valid, motion_valid, find_collision, clearance)
        if all(inputs.function(*named) is None for named in functions._asdict().items()):
            raise PathoptError(
                "FunctionSpace needs is_valid, motion_valid, find_collision or clearance"
            )
        box = inputs.bounds(bounds).copy()
        periods = _periods(box, wrap)
        box[:, 1] = np.maximum(box[:, 1], box[:, 0] + periods)  # π is often typed as 3.14
        metric = Metric(box[:, 0], _weights(weights, len(box)), periods)
        diagonal = float(np.linalg.norm((box[:, 1] - box[:, 0]) * metric.weights))
        self.resolution = inputs.positive(
            "resolution", diagonal / 100 if resolution is None else resolution
        )
        if self.resolution < FINEST * diagonal:
            raise PathoptError(
                f"resolution must be at least {FINEST:g} of the bounds' diagonal "
                f"({FINEST * diagonal:g}), got {resolution:g}"
            )
        self._callbacks = Callbacks(box, metric, self.resolution, functions, bool(batched))
        super().__init__(self._callbacks, check_cost=check_cost)
        self.certifies = clearance is not None

    def valid(self, configurations: ArrayLike) -> Flags:
        queue = self._callbacks.queue
        if not (isinstance(queue, BatchQueue) and self._callbacks.tests_points):
            return super().valid(configurations)
        points = self._batch("configurations", configurations)
        free = self.contains(points)
        free[free] = queue.ask_batch(points[free])
        return free

    def _widened(self, margin: float) -> Space | None:
        ask, metric = self._callbacks.ask, self.geometry.metric
        if ask.clearance is None:
            return None
        clearance = partial(_less, ask.clearance, margin)
        # With a margin, clearance is the stricter test of a point.
        functions = ask._replace(
            clearance=clearance, is_valid=ask.is_valid and partial(_both, ask.is_valid, clearance)
        )
        return FunctionSpace(
            bounds=self.bounds,
            resolution=self.resolution,
            wrap=np.flatnonzero(metric.periods),
            weights=metric.weights,
            batched=self._callbacks.batched,
            check_cost=self.check_cost,
            **functions._asdict(),
        )

    def __repr__(self) -> str:
        return f"<FunctionSpace in {self.bounds.tolist()}>"


def _less(clearance: Callable[[Any], Any], margin: float, q: Any) -> Any:
    return np.subtract(clearance(q), margin)


def _both(is_valid: Callable[[Any], Any], clearance: Callable[[Any], Any], q: Any) -> Any:
    return np.logical_and(is_valid(q.copy()), clearance(q) >= 0)


def _periods(box: Matrix, wrap: Iterable[int]) -> Vector:
    periods = np.zeros(len(box))
    for k in inputs.indices("wrap", wrap, "coordinates"):
        if not -len(box) <= k < len(box):
            raise PathoptError(f"wrap has index {k}, but there are only {len(box)} coordinates")
        span = box[k, 1] - box[k, 0]
        if not (span == 360 or 0.999 * math.tau <= span < 20 * math.tau):
            raise PathoptError(
                f"coordinate {k} wraps, so its bounds must span a full turn, such as (-pi, pi) or "
                f"(0, 360); got {tuple(box[k].tolist())}"
            )
        periods[k] = 360 if span == 360 else math.tau
    return periods


def _weights(value: ArrayLike | None, dimension: int) -> Vector:
    weights = np.ones(dimension) if value is None else inputs.point("weights", value, dimension)
    if (weights <= 0).any():
        raise PathoptError(f"weights must be above 0, got {weights.tolist()}")
    return weights
