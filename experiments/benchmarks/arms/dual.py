"""Two arms of seven joints on one trunk, which must swap compartments in a shelf."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.cspaces.arms import ArmSpace, Robot, pose
from pathopt.cspaces.arms.robot import Pair
from pathopt.experiments.benchmarks.arms import porter, tasks

_SIDES = {"left": 0.2, "right": -0.2}
_TRUNK = ("base", "column", "torso", "head")
_POSES = 200_000  # among which the ends are sought


def two_armed_porter() -> Robot:
    one = porter.porter()
    links = {name: one.links[name] for name in _TRUNK}
    joints = [replace(j, kind="fixed") for j in one.joints if j.child in _TRUNK]
    for side, y in _SIDES.items():
        for joint in (j for j in one.joints if j.child not in _TRUNK):
            name, is_first = f"{side}_{joint.child}", joint.parent in _TRUNK
            parent = joint.parent if is_first else f"{side}_{joint.parent}"
            origin = pose((0, y, 0)) @ joint.origin if is_first else joint.origin
            links[name] = one.links[joint.child]
            joints.append(replace(joint, name=name, parent=parent, child=name, origin=origin))
    trunk = map(Pair, combinations((*_TRUNK, "left_shoulder", "right_shoulder"), 2))
    return Robot("dual", links, joints, may_touch={*Robot("dual", links, joints).exempt, *trunk})


def problems(seed: int) -> Iterator[tuple[ArmSpace, Matrix]]:
    """Yield scenes, each with a start and a goal at which both hands are in the furniture."""
    arm, rng = ArmSpace(two_armed_porter()), np.random.default_rng(seed)
    poses = arm.sample(rng, _POSES)
    hands = [arm.link_poses(poses)[f"{side}_hand"][:, :3, 3] for side in _SIDES]
    for space, target in tasks.scenes(arm, (0.75, 0.0, 0.75), rng):
        left, right = (poses[target.depth(at) > 0] for at in hands)
        pairs = np.hstack([rng.choice(left, 20_000)[:, :7], rng.choice(right, 20_000)[:, 7:]])
        if len(ends := pairs[space.valid(pairs)]) > 1:
            yield space, ends[:2]
