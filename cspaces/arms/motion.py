"""A straight motion of an arm's joints."""

import numpy as np

from pathopt.core.arrays import SingleVector, Vector
from pathopt.core.jit import Struct, inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH
from pathopt.core.points import PointList
from pathopt.cspaces.arms.body import Body
from pathopt.cspaces.arms.kinematics import Kinematics
from pathopt.cspaces.metric import Metric

LANE_NUMBERS = np.arange(SINGLE_WIDTH, dtype=np.float32)


class Motion(Struct):
    """It runs from time 0 to time 1, and each lane is at a time of its own."""

    body: Body
    metric: Metric
    starts: SingleVector  # the axes' values at time 0
    spans: SingleVector  # and their change by time 1
    times: SingleVector

    def __init__(self, body: Body, metric: Metric) -> None:
        self.body, self.metric, self.times = body, metric, np.zeros(SINGLE_WIDTH, np.float32)
        self.starts, self.spans = np.zeros((2, len(body.drives)), np.float32)

    @inline
    def set(self, a: Vector, b: Vector) -> None:
        drives = self.body.drives
        for i in range(len(drives)):
            self.starts[i] = self.value(i, a)
            self.spans[i] = drives[i].multiplier * self.metric.offset(a, b, drives[i].column)

    @inline
    def value(self, axis: int, q: Vector) -> float:
        """An axis's value. An angle is reduced to one turn before it loses double precision."""
        drive = self.body.drives[axis]
        value = self.metric.short_way(drive.column, q[drive.column])
        return float(drive.multiplier * value + drive.offset)

    @inline
    def pose(self, kinematics: Kinematics) -> None:
        """Work out the frames at the lanes' times."""
        times, values = lanes.load(self.times), kinematics.values
        for i in range(len(values)):
            lanes.store(values[i], times * self.spans[i] + self.starts[i])
        kinematics.update()


class CellStack(PointList):
    """A stack of stretches of a motion, each from one time to another."""

    def __init__(self) -> None:
        super().__init__(2)

    @inline
    def push(self, start: float, end: float) -> None:
        self.reserve(self.size + 1)
        self.points[self.size, 0], self.points[self.size, 1] = max(start, 0.0), min(end, 1.0)
        self.size += 1

    @inline
    def pop(self) -> tuple[float, float]:
        self.size -= 1
        return self.points[self.size, 0], self.points[self.size, 1]
