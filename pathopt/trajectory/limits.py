"""The limits on each coordinate: those that are given, or else an arm's own."""

from typing import TYPE_CHECKING, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces import Space

if TYPE_CHECKING:
    from pathopt.cspaces import ArmSpace

_NAMES = ("max_velocity", "max_acceleration", "max_jerk")


def coordinate_limits(space: Space | None, dimension: int, *given: ArrayLike | None) -> Matrix:
    """(3, d) limits on velocity, acceleration and jerk. Only the last may be infinite."""
    limits = space.rate_limits.copy() if is_arm(space) else np.full((3, dimension), np.inf)
    for row, name, value in zip(limits, _NAMES, given, strict=False):
        if value is not None:
            row[:] = positive_limit(name, value, dimension)
        elif name != _NAMES[-1] and np.isinf(row).any():
            message = f"give {name} (--{name.replace('_', '-')})"
            if is_arm(space):
                joint = space.joints[np.isinf(row).argmax()]
                message += f", since neither the URDF nor a joint_limits file has one for {joint!r}"
            raise PathoptError(message)
    return limits


def positive_limit(name: str, value: ArrayLike, dimension: int) -> Vector:
    limit = inputs.finite(name, inputs.floats(name, value))
    if limit.shape not in ((), (1,), (dimension,)) or not (limit > 0).all():
        raise PathoptError(f"{name} must be one number above 0, or {dimension}; got {value!r}")
    return np.broadcast_to(limit, dimension)


def joint_names(space: Space | None) -> tuple[str, ...]:
    return space.joints if is_arm(space) else ()


def is_arm(space: Space | None) -> "TypeGuard[ArmSpace]":
    """Without importing arms, which takes a quarter of a second."""
    return hasattr(space, "skeleton")
