"""How fast an arm's links move through the world."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Floats
from pathopt.core.errors import PathoptError
from pathopt.cspaces import Space
from pathopt.trajectory.limits import is_arm

if TYPE_CHECKING:
    from pathopt.cspaces import ArmSpace

_NUDGE = 1e-6  # radians or metres, for a central difference


class ToolLimit(NamedTuple):
    """A limit on the speed of the origins of some links."""

    arm: "ArmSpace"
    links: list[str]
    speed: float

    @classmethod
    def checked(cls, space: Space | None, link: str | None, speed: float) -> Self:
        if not is_arm(space):
            raise PathoptError("max_tool_speed needs an arm: give timed the space too")
        if link is not None:
            inputs.choice("link", link, space.robot.links)
        links = [*space.robot.links] if link is None else [link]
        return cls(space, links, inputs.positive("max_tool_speed", speed))

    def loads(self, points: Floats, velocities: Floats) -> Floats:
        """The parts of the limit that are used, at (…, d) configurations and joint velocities."""
        seconds = _NUDGE / np.abs(velocities).max(axis=-1, keepdims=True).clip(min=1e-300)
        before, after = (
            self.arm.link_poses(
                (points + sign * seconds * velocities).reshape(-1, points.shape[-1])
            )
            for sign in (-1, 1)
        )
        moves = np.array([after[link][:, :3, 3] - before[link][:, :3, 3] for link in self.links])
        farthest = np.linalg.norm(moves, axis=2).max(axis=0).reshape(seconds.shape)
        return np.asarray(farthest / (2 * seconds * self.speed))
