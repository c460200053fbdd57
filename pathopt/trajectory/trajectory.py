"""A motion in time: a curve, and the progress along it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.display import summary
from pathopt.core.errors import PathoptError
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.polylines import require_few
from pathopt.trajectory.track import Track

DT = 0.01  # seconds between samples, by default
_NEAR_AN_END = 1e-4  # of the duration


class _Columns(NamedTuple):
    time: Vector
    position: Matrix
    velocity: Matrix
    acceleration: Matrix


class Samples(_Columns):
    """A trajectory's state at n times, as a named tuple of four arrays.

    Attributes:
        time: (n,) seconds from the start.
        position: (n, d), in the space's units.
        velocity: (n, d), in those units per second.
        acceleration: (n, d), in those units per second squared.
        joints: the names of an arm's coordinates. They are not part of the tuple.
    """

    joints: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A timed motion that ends at rest, as `timed` and `fastest` make it.

    Attributes:
        curve: the geometric path that it follows.
        joints: the names of an arm's coordinates.
        knots: from `fastest`, the times between which the position is a cubic.
    """

    curve: Curve | Track
    _places: Vector = field(repr=False)  # s, between which s″ is constant
    _rates: Vector = field(repr=False)  # s′
    _times: Vector = field(repr=False)
    joints: tuple[str, ...] = ()
    knots: Vector | None = field(default=None, repr=False)

    @classmethod
    def in_own_time(cls, curve: Curve, joints: tuple[str, ...]) -> "Trajectory":
        """The motion along a curve whose parameter is the time."""
        ends = np.array([0, curve.end])
        return cls(curve, ends, np.ones(2), ends, joints, curve.knots)

    @property
    def duration(self) -> float:
        """The time from start to goal, in seconds."""
        return float(self._times[-1])

    def at(self, times: ArrayLike) -> Samples:
        """Return the state at (n,) times in seconds. Outside the motion, the robot is at rest."""
        t = _instants(times)
        s, rate, rate_change = self._progress(t)
        tangent, bend = self.curve(s, 1), self.curve(s, 2)
        acceleration = tangent * rate_change[:, None] + bend * rate[:, None] ** 2
        position, velocity = self.curve(s * (t > 0)), tangent * rate[:, None]
        samples = Samples(t, position, velocity + 0.0, acceleration + 0.0)  # turns −0 into 0
        samples.joints = self.joints
        return samples

    def headings(self, times: ArrayLike) -> Vector:
        """Return the (n,) unwrapped directions of travel in the first two axes, in radians."""
        s = self._progress(_instants(times))[0]
        if self.knots is not None:  # its tangent is the velocity, which is 0 at the ends
            s = s.clip(_NEAR_AN_END * self.duration, (1 - _NEAR_AN_END) * self.duration)
        tangent = self.curve(s, 1)
        if tangent.shape[1] < 2:
            raise PathoptError("headings need two coordinates")
        return np.unwrap(np.arctan2(tangent[:, 1], tangent[:, 0]))

    def _progress(self, t: Vector) -> tuple[Vector, Vector, Vector]:
        """Return s, s′ and s″ at these times."""
        i = np.searchsorted(self._times[1:-1], t, side="right")
        moving = (t >= 0) & (t < self.duration)
        elapsed, spans = (t - self._times[i]) * moving, np.diff(self._times)[i]
        rate_change = np.divide(np.diff(self._rates)[i], spans, out=np.zeros(len(t)), where=moving)
        rate = (self._rates[i] + rate_change * elapsed) * moving
        s = self._places[i] + (self._rates[i] + rate) / 2 * elapsed
        # Stay on this step, since the next piece may point elsewhere.
        s = np.minimum(s, np.nextafter(self._places[i + 1], 0))
        s[t >= self.duration] = self.curve.end
        return s, rate, rate_change

    def sample(self, dt: float = DT) -> Samples:
        """Return the state every `dt` seconds, up to the first such time at or after arrival."""
        steps = self.duration / inputs.positive("dt", dt)
        require_few(steps, f"dt={dt:g}, over {self.duration:g} s,")
        times = dt * np.arange(math.ceil(steps) + 1)
        times[-1] = max(times[-1], self.duration)
        return self.at(times)

    def __repr__(self) -> str:
        return f"Trajectory(duration={self.duration!r}, certified={self.curve.certified})"

    def _repr_html_(self) -> str:
        facts = {"duration": self.duration, "stops on the way": len(self.curve.stops) - 2}
        return summary("Trajectory", {**facts, "certified": self.curve.certified})


def _instants(times: ArrayLike) -> Vector:
    return inputs.finite("times", inputs.floats("times", times)).ravel()
