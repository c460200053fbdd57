"""What surrounds an arm, and what it carries."""

import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.robot import Pair
from pathopt.cspaces.arms.shapes import Shape

MOST_OBSTACLES = 100_000


@dataclass(frozen=True, eq=False)
class Attachment:
    """Shapes that a link carries, in that link's frame. They may touch the ``touching`` links."""

    link: str
    shapes: Sequence[Shape]
    name: str = "load"
    touching: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything about an arm's surroundings, as a MoveIt scene gives it.

    Attributes:
        obstacles: in the world's frame.
        attached: the loads that links carry.
        held: values of joints, in radians and metres, for those that a configuration does not list.
        base: the 4×4 pose of the robot's root link.
        may_touch: for pairs of names, of links or objects. It overrules the robot's own list.
        margin: the metres that links which move must keep from the obstacles.
    """

    obstacles: Sequence[Shape] = ()
    attached: Sequence[Attachment] = ()
    held: Mapping[str, float] = field(default_factory=dict)
    base: Matrix = field(default_factory=lambda: np.eye(4))
    may_touch: Mapping[Pair, bool] = field(default_factory=dict)
    margin: float = 0.0

    def __post_init__(self) -> None:
        if len(self.obstacles) > MOST_OBSTACLES:
            raise PathoptError(
                f"a scene may have {MOST_OBSTACLES:,} obstacles, got {len(self.obstacles):,}"
            )
        for shape in self.obstacles:
            if not isinstance(shape, Shape) or type(shape) is Shape:
                raise PathoptError(
                    "an obstacle must be a Sphere, Box, Mesh, PointCloud or another shape from "
                    f"pathopt.cspaces.arms, got {reprlib.repr(shape)}"
                )
        base = inputs.floats("base", self.base)
        upright = base.shape == (4, 4) and base[3].tolist() == [0, 0, 0, 1]
        if not upright or not np.abs(base[:3, :3] @ base[:3, :3].T - np.eye(3)).max() < 1.1e-5:
            raise PathoptError("base must be a 4×4 pose, as from pose(position, orientation)")
        inputs.finite("base", base)
        inputs.non_negative("margin", self.margin)
        if not isinstance(self.held, Mapping):
            raise PathoptError(f"held must be {{joint: value}}, got {reprlib.repr(self.held)}")

    @cached_property
    def names(self) -> list[str]:
        """The obstacles' names. One that has none is called ``obstacle`` and its index."""
        return [shape.name or f"obstacle {i}" for i, shape in enumerate(self.obstacles)]

    def shapes_of(self, name: str) -> list[Shape]:
        """The obstacles that have this name, as a MoveIt object's shapes do."""
        if name not in self.names:
            inputs.choice("obstacle", name, dict.fromkeys(self.names))
        return [shape for shape, own in zip(self.obstacles, self.names, strict=True) if own == name]

    def replacing(self, name: str, shapes: Sequence[Shape]) -> "Scene":
        """With other obstacles in place of those that have this name. The rest keep their names."""
        names, obstacles = self.names, list(self.obstacles)
        rows = [row for row, own in enumerate(names) if own == name]
        if len(shapes) == len(rows):
            for row, shape in zip(rows, shapes, strict=True):
                obstacles[row] = shape.named(name)
        else:  # the others will have other indices
            pairs = zip(obstacles, names, strict=True)
            obstacles = [s if s.name else s.named(own) for s, own in pairs if own != name]
            obstacles += [shape.named(name) for shape in shapes]
        return replace(self, obstacles=obstacles)


def as_scene(value: Scene | Shape | Iterable[Shape] | None) -> Scene:
    if isinstance(value, Scene):
        return value
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return Scene(() if value is None else tuple(value) if several else (value,))  # type: ignore[arg-type]
