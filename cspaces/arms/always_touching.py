"""Links that touch in every configuration, as those of a gripper's linkage do at its pins.

An SRDF lists them. Without one they are found by sampling, as MoveIt's Setup Assistant does.
"""

import functools
import logging
import math

import numpy as np
from scipy.spatial.distance import cdist

from pathopt.core.arrays import Floats, Matrix
from pathopt.cspaces.arms.assembly import cover_links
from pathopt.cspaces.arms.clusters import Part
from pathopt.cspaces.arms.robot import Pair, Robot
from pathopt.cspaces.arms.shapes import inverse, transform
from pathopt.cspaces.arms.solids.proximity import Proximity
from pathopt.cspaces.arms.solids.table import Solids

_SAMPLES = 200
_TOUCHING = 1e-4  # of the robot's span


@functools.lru_cache(maxsize=8)
def always_touching(robot: Robot, tolerance: float) -> list[Pair]:
    """Of the pairs that are tested. All joints are sampled, including any that a space holds."""
    parts, poses, near = cover_links(robot, tolerance), _sample(robot), _TOUCHING * robot.span
    middles = np.reshape([poses[part.link][0, :3, 3] for part in parts], (-1, 3))
    radii = np.array([max(shape.reach for shape in part.shapes) for part in parts])
    found = []
    for i, j in np.argwhere(np.triu(cdist(middles, middles) <= radii[:, None] + radii + near, 1)):
        a, b = parts[i], parts[j]
        if Pair((a.link, b.link)) in robot.exempt or _hinges(robot, a) == _hinges(robot, b):
            continue
        pairs = zip(poses[a.link], poses[b.link], strict=True)
        if all(_touch(a, b, inverse(other) @ one, near) for one, other in pairs):
            found.append((a.link, b.link))
    if found:
        logging.getLogger("pathopt").warning(
            "These links touch in every configuration, so are not tested against each other: %s.",
            "; ".join(f"{a!r} and {b!r}" for a, b in found),
        )
    return [*map(Pair, found)]


def _sample(robot: Robot) -> dict[str, Floats]:
    rng, values = np.random.default_rng(0), {}
    for name, joint in robot.free.items():
        low, high = joint.range if np.ptp(joint.range) < 1e3 else (-math.pi, math.pi)
        values[name] = np.append(rng.uniform(low, high, _SAMPLES - 2), (low, high))
    return {link: np.broadcast_to(p, (_SAMPLES, 4, 4)) for link, p in robot.poses(values).items()}


def _hinges(robot: Robot, part: Part) -> list[str]:
    return [joint.name for joint in robot.carriers(part.link) if joint.kind != "fixed"]


def _touch(a: Part, b: Part, pose: Matrix, near: float) -> bool:
    """``pose`` is a's, in b's frame."""
    gaps = cdist(transform(pose, a.cover.centres), b.cover.centres) - near
    if (gaps < a.cover.inner[:, None] + b.cover.inner).any():
        return True
    rows, columns = np.nonzero(gaps < a.cover.radii[:, None] + b.cover.radii)
    if not len(rows):
        return False
    ones, others = Solids.of(a.shapes), Solids.of(b.shapes)
    close = set(zip(a.cover.shapes[rows].tolist(), b.cover.shapes[columns].tolist(), strict=True))
    proximity = Proximity(near / 100)
    return any(proximity.between(ones, i, others, j, pose, near) < near for i, j in close)
