"""From a robot and its loads to the tables of a `Body`. Each step is remembered.

Most scenes differ only in their obstacles, and most of the others only in their loads.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from pathopt.core.errors import PathoptError
from pathopt.core.progress import on_terminal, silently
from pathopt.cspaces.arms.body import Body
from pathopt.cspaces.arms.clouds import Cloud
from pathopt.cspaces.arms.clusters import Clusters, Part
from pathopt.cspaces.arms.cover import cover
from pathopt.cspaces.arms.robot import Pair, Robot
from pathopt.cspaces.arms.scene import Attachment
from pathopt.cspaces.arms.shapes import Plane, Sphere
from pathopt.cspaces.arms.skeleton import Skeleton
from pathopt.cspaces.arms.static_collisions import StaticCollisions

MOST_SPHERES = 20_000

_remembered = functools.lru_cache(maxsize=8)


class Setup(NamedTuple):
    """What decides the tables of a robot's own links."""

    robot: Robot
    joints: str | tuple[str, ...] | None
    held: tuple[tuple[str, float], ...]
    tolerance: float


class Assembly(NamedTuple):
    skeleton: Skeleton
    body: Body
    static: StaticCollisions


@_remembered
def assemble(setup: Setup, attached: tuple[Attachment, ...], exempt: frozenset[Pair]) -> Assembly:
    skeleton, links = _links(setup)
    loads = [_load(skeleton, load) for load in attached if load.shapes]
    _require_spheres([part for found in (*links, *loads) for part in found.parts], least=1)
    body = Body(skeleton, functools.reduce(Clusters.joined, (*links, *loads)), exempt)
    return Assembly(skeleton, body, StaticCollisions(skeleton, body, exempt))


@_remembered
def cover_links(robot: Robot, tolerance: float) -> list[Part]:
    links = [link for link, shapes in robot.links.items() if shapes]
    is_quick = all(isinstance(shape, Sphere) for link in links for shape in robot.links[link])
    return [
        Part(link, link, robot.links[link], cover(robot.links[link], tolerance))
        for link in (silently if is_quick else on_terminal)(links, "Covering shapes with spheres")
    ]


@_remembered
def _links(setup: Setup) -> tuple[Skeleton, list[Clusters]]:
    skeleton = Skeleton(setup.robot, setup.joints, dict(setup.held))
    _require_spheres(parts := cover_links(setup.robot, setup.tolerance), least=0)
    return skeleton, [Clusters.of(skeleton, parts, quickly=False)] if parts else []


@_remembered
def _load(skeleton: Skeleton, load: Attachment) -> Clusters:
    for shape in load.shapes:
        if isinstance(shape, Plane) or (isinstance(shape, Cloud) and not len(shape)):
            raise PathoptError(f"{load.name!r} cannot be carried: it is a plane, or has no points")
    part = Part(load.name, load.link, load.shapes, cover(load.shapes, None))
    _require_spheres([part], least=1)
    return Clusters.of(skeleton, [part], quickly=True)


def _require_spheres(parts: Sequence[Part], least: int) -> None:
    if not least <= (count := sum(len(part.cover.radii) for part in parts)) <= MOST_SPHERES:
        raise PathoptError(
            f"an arm needs 1 to {MOST_SPHERES:,} collision spheres, but has {count:,}; "
            "they come from its links' <collision> shapes"
        )
