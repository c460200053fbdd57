"""The fastest motion along a curve, within limits on the robot's overall speed and acceleration.

With x = s′², the limits bound x on each step of a grid, and how fast x may change there. One pass
backward finds how fast the robot may be and still brake in time. One pass forward speeds it up.
"""

import math
import numbers
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Floats, Vector, layout
from pathopt.core.errors import PathoptError
from pathopt.core.jit import Struct, kernel
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.track import Track

_PROBES = np.array([1e-9, 0.5, 1 - 1e-9])  # of a step
_IN_A_PIECE = 16, 2000  # the fewest steps and the most
_IN_A_BLEND, _IN_BRAKING = 48, 12  # the fewest steps in a blend, and in a braking distance
_BETWEEN_PROBES = 1.003  # what a blend's rates may exceed the probed ones by
_ROUNDING = 1 + 1e-9

# The largest of each on a step, for s′ = 1. `along` and `across` are the parts of the acceleration.
_STEP = np.dtype(
    [(n, "f8") for n in ("span", "speed", "along", "across", "spin", "spin_up", "top")]
)


@dataclass(frozen=True)
class SpeedLimits:
    """The arguments of `timed` that limit the robot as a whole."""

    max_speed: float
    max_acceleration: float
    max_yaw_rate: float | None = None
    max_lateral_acceleration: float | None = None
    start_speed: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and name != "start_speed":
                inputs.positive(name, value)
        if (
            not isinstance(self.start_speed, numbers.Real)
            or not abs(self.start_speed) <= self.max_speed
        ):
            raise PathoptError(
                f"start_speed must be a number within max_speed={self.max_speed:g}, "
                f"got {self.start_speed!r}"
            )


def fastest_rates(curve: Curve | Track, limits: SpeedLimits) -> tuple[Vector, Vector]:
    """Grid values of s, and the rate s′ at each."""
    if curve.end == 0:
        raise PathoptError("the robot cannot start with a speed on a path of no length")
    places = _grid(curve, limits)
    steps = _measure(curve, places, limits)
    squared = np.minimum(np.append(steps["top"], np.inf), np.append(np.inf, steps["top"]))
    squared[np.isin(places, curve.stops[1:])] = 0.0
    profile = _Profile(steps, squared, limits)
    profile.brake()
    squared[0] = _start_rate(curve, limits, squared[0]) ** 2
    profile.accelerate()
    return places, np.sqrt(squared)


def _grid(curve: Curve | Track, limits: SpeedLimits) -> Vector:
    knots, braking = curve.knots, limits.max_speed**2 / (2 * limits.max_acceleration)
    spans = np.diff(knots)
    counts = 2 * np.ceil((spans / braking * _IN_BRAKING).clip(*_IN_A_PIECE) / 2).astype(int)
    if isinstance(curve, Curve):
        is_bent = np.array([piece.square.any() or piece.cube.any() for piece in curve.pieces])
        counts = np.where(is_bent, counts.clip(_IN_A_BLEND), counts)
    # Finest at the ends of a piece, where the robot may have to speed up or brake.
    shares = [(1 - np.cos(np.arange(count) * math.pi / count)) / 2 for count in counts]
    inner = [knot + span * share for knot, span, share in zip(knots, spans, shares, strict=False)]
    return np.unique(np.concatenate([*inner, knots[-1:]]))


def _measure(curve: Curve | Track, places: Vector, limits: SpeedLimits) -> Any:
    steps = np.zeros(len(places) - 1, _STEP)
    steps["span"] = np.diff(places)
    s = places[:-1, None] + steps["span"][:, None] * _PROBES
    s = np.minimum(s, np.nextafter(places[1:, None], 0))
    tangent, bend = curve(s, 1), curve(s, 2)
    is_blend = isinstance(curve, Curve) & bend.any(axis=(1, 2))
    for name, rates in _rates(tangent, bend, is_vehicle=bool(curve.size)).items():
        steps[name] = rates.max(axis=1) * np.where(is_blend, _BETWEEN_PROBES, 1)
    yaw_rate = steps["spin"].copy()
    # A vehicle that turns on the spot keeps its farthest corner within the origin's limits.
    outline = 0.0 if isinstance(curve, Track) and curve.is_car else curve.size or 0.0
    steps["spin"] *= outline
    steps["spin_up"] *= outline
    turning = (
        yaw_rate / limits.max_yaw_rate if limits.max_yaw_rate else steps["spin"] / limits.max_speed
    )
    most, lateral = limits.max_acceleration, limits.max_lateral_acceleration
    loads = [(steps["speed"] / limits.max_speed) ** 2, turning**2, steps["spin_up"] / most]
    if lateral is None:
        loads += [np.hypot(steps["along"], steps["across"]) / most]
    else:
        loads += [steps["along"] / most, steps["across"] / lateral]
    steps["top"] = 1 / (_ROUNDING * np.max(loads, axis=0).clip(1e-300))
    return steps


def _rates(tangent: Floats, bend: Floats, *, is_vehicle: bool) -> dict[str, Floats]:
    """A vehicle's last coordinate is its yaw. Any other robot is taken to face along its course."""
    moves, curves = (tangent[..., :2], bend[..., :2]) if is_vehicle else (tangent, bend)
    speed = np.linalg.norm(moves, axis=-1)
    along = np.abs(np.vecdot(moves, curves)) / speed.clip(1e-300)
    across = np.sqrt((np.vecdot(curves, curves) - along**2).clip(0))
    spin = np.abs(tangent[..., 2]) if is_vehicle else across / speed.clip(1e-300)
    spin_up = np.abs(bend[..., -1]) * is_vehicle
    return {"speed": speed, "along": along, "across": across, "spin": spin, "spin_up": spin_up}


def _start_rate(curve: Curve | Track, limits: SpeedLimits, most_squared: float) -> float:
    if not limits.start_speed:
        return 0.0
    speed = float(np.linalg.norm(curve(np.zeros(1), 1)[0, : 2 if curve.size else None]))
    gear = _first_gear(curve) if speed else 0
    if gear * limits.start_speed <= 0:
        begins = {0: "by turning on the spot", 1: "forward", -1: "in reverse"}[gear]
        cause = f"the path begins {begins}"
    elif abs(limits.start_speed) > speed * math.sqrt(most_squared) * (1 + 1e-6):
        cause = f"the path allows only {speed * math.sqrt(most_squared):.3g} there"
    else:
        return abs(limits.start_speed) / speed
    braking = limits.start_speed**2 / (2 * limits.max_acceleration)
    raise PathoptError(
        f"the robot cannot start at start_speed={limits.start_speed:g}, because {cause}; begin the "
        f"path with a straight line on which it can brake, which takes {braking:.3g}"
    )


def _first_gear(curve: Curve | Track) -> int:
    """−1 if a vehicle begins by moving backward, and otherwise 1."""
    if not curve.size:
        return 1
    yaw, (dx, dy, _) = curve(np.zeros(1))[0, 2], curve(np.zeros(1), 1)[0]
    return -1 if dx * math.cos(yaw) + dy * math.sin(yaw) < -1e-9 else 1


class _Profile(Struct):
    steps: Annotated[Any, layout(_STEP)]
    squared: Vector  # x at each place
    acceleration: float
    is_shared: bool  # sideways acceleration has no limit of its own, and counts toward the other

    def __init__(self, steps: Any, squared: Vector, limits: SpeedLimits) -> None:
        self.steps, self.squared, self.acceleration = steps, squared, limits.max_acceleration
        self.is_shared = limits.max_lateral_acceleration is None

    @kernel
    def brake(self) -> None:
        for i in range(len(self.steps) - 1, -1, -1):
            self.squared[i] = self._reach(self.steps[i], self.squared[i + 1], self.squared[i])

    @kernel
    def accelerate(self) -> None:
        for i in range(len(self.steps)):
            self.squared[i + 1] = self._reach(self.steps[i], self.squared[i], self.squared[i + 1])

    def _reach(self, step: Any, low: float, high: float) -> float:
        """The greatest x up to ``high`` that a step can join to the x at its other end."""
        if high <= low or self._allows(step, low, high):
            return high
        least, high = (
            low,
            min(high, low + 2 * step.span * self.acceleration / max(step.speed, step.spin)),
        )
        for _ in range(40):
            middle = (least + high) / 2
            least, high = (middle, high) if self._allows(step, low, middle) else (least, middle)
        return least

    def _allows(self, step: Any, low: float, high: float) -> bool:
        change = (high - low) / (2 * step.span)
        along, across = step.speed * change + step.along * high, step.across * high * self.is_shared
        spin = step.spin * change + step.spin_up * high
        return bool(max(along**2 + across**2, spin**2) <= self.acceleration**2)
