"""Compiled distances and motions for OMPL's Dubins and Reeds-Shepp spaces."""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.plane.motion import pose_of
from pathopt.cspaces.vehicles.steering import SteeredMetric, Steering

# The length of turning round on the spot, in turning radii, without reversing and with.
_TURN_ROUND = {False: 7 * math.pi / 3, True: math.pi}
_PROBES = np.random.default_rng(0).uniform(-3, 3, (9, 3))


class CarMetric(SteeredMetric):
    """Where two curves are equally short, OMPL is asked, since its check follows its choice."""

    ompls: Metric

    def __init__(self, steering: Steering, ompls: Metric, chart: Metric) -> None:
        super().__init__(steering)
        self.ompls, self.chart, self.weights = ompls, chart, chart.weights

    def curved_distance(self, a: Vector, b: Vector) -> float:
        manoeuvre = self.steering.manoeuvre(pose_of(a), pose_of(b))
        if manoeuvre.is_tied and not self.steering.reverses:  # it may add a whole turn
            return self.ompls.curved_distance(a, b)
        return self.steering.total_length(manoeuvre)

    def curved_interpolate(self, a: Vector, b: Vector, t: float, out: Vector) -> None:
        manoeuvre = self.steering.manoeuvre(pose_of(a), pose_of(b))
        if manoeuvre.is_tied:
            self.ompls.curved_interpolate(a, b, t, out)
        else:
            self.write_point(a, b, manoeuvre, t, out)


def car_metric(ompls: Metric, chart: Metric, *, reverses: bool) -> Metric:
    """The compiled metric, if it agrees with OMPL's on some motions; or else OMPL's.

    The bindings tell neither the turning radius, nor whether a Dubins space is the symmetric kind.
    """
    turning_round = ompls.distances(np.zeros((1, 3)), np.array([(0, 0, -math.pi)]))[0]
    radius = turning_round / _TURN_ROUND[reverses]
    if not 0 < radius < math.inf:
        return ompls
    ours = CarMetric(Steering(radius, radius, reverses=reverses), ompls, chart)
    poses = _PROBES * (radius, radius, 1)
    own, theirs = (metric.distances(poses[:-1], poses[1:]) for metric in (ours, ompls))
    return ours if np.allclose(own, theirs, rtol=1e-6, atol=0) else ompls
