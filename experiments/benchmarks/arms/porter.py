"""Porter: a service robot of 111 spheres, with a sliding torso and an arm of seven joints."""

from itertools import combinations, product

import numpy as np

from pathopt.cspaces.arms import Joint, Robot, Sphere, pose
from pathopt.cspaces.arms.robot import Pair

HOME = (0.1, 1.2, 0.9, 0.0, -1.9, 0.0, -0.5, 0.0)
PLACE = (0.85, 0.0, 0.85)  # where its furniture stands

_ROLL, _PITCH, _UP = (1, 0, 0), (0, 1, 0), (0, 0, 1)
_ARM = (  # a link's axis, limit, length, radius and number of spheres
    ("shoulder", _UP, 1.6, 0.12, 0.07, 4),
    ("lift", _PITCH, 1.4, 0.22, 0.06, 6),
    ("upper_arm", _ROLL, 3.1, 0.13, 0.06, 4),
    ("elbow", _PITCH, 2.3, 0.2, 0.055, 6),
    ("forearm", _ROLL, 3.1, 0.12, 0.05, 4),
    ("wrist", _PITCH, 2.1, 0.14, 0.045, 4),
    ("hand", _ROLL, 3.1, 0.1, 0.04, 3),
)


def porter() -> Robot:
    links = {
        "base": _grid(0.16, (-0.13, 0, 0.13), (-0.13, 0, 0.13), (0.16, 0.22)),
        "column": _grid(0.09, (-0.2,), (-0.07, 0.07), (0.42, 0.54, 0.66, 0.78, 0.9)),
        "torso": _grid(0.08, (0,), (-0.08, 0.08), (0.05, 0.15, 0.25, 0.35, 0.45, 0.55)),
        "head": _grid(0.06, (0, 0.08, 0.16), (-0.1, -0.035, 0.035, 0.1), (0.04, 0.09)),
        "fingers": _grid(0.012, np.linspace(0.01, 0.08, 4), (-0.05, 0.05), (-0.006, 0.006)),
    }
    joints = [
        Joint("column", "fixed", "base", "column"),
        Joint("torso", "prismatic", "base", "torso", pose((-0.08, 0, 0.4)), _UP, (0, 0.4)),
        Joint("head", "fixed", "torso", "head", pose((0.04, 0, 0.62))),
    ]
    parent, origin = "torso", pose((0.14, 0, 0.35))
    for name, axis, limit, length, radius, count in _ARM:
        links[name] = _grid(radius, np.linspace(0, length, count, endpoint=False), (0,), (0,))
        joints.append(Joint(name, "revolute", parent, name, origin, axis, (-limit, limit)))
        parent, origin = name, pose((length, 0, 0))
    joints.append(Joint("fingers", "fixed", parent, "fingers", origin))
    neighbours = Robot("porter", links, joints).exempt
    trunk = map(Pair, combinations(("base", "column", "torso", "head", "shoulder"), 2))
    return Robot("porter", links, joints, may_touch={*neighbours, *trunk})


def _grid(radius: float, *axes: "tuple[float, ...] | np.ndarray") -> list[Sphere]:
    return [Sphere(radius, position=position) for position in product(*axes)]
