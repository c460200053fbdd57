"""An arm and its scene, rebuilt in MuJoCo from the same joints, shapes and exempt pairs."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from pathopt.core.arrays import Matrix
from pathopt.cspaces.arms import ArmSpace, Box, Capsule, Sphere
from pathopt.cspaces.arms.shapes import Shape
from pathopt.experiments.benchmarks.checkers.black_box import PointChecker


def checker(space: ArmSpace) -> PointChecker:
    """Make the point checker that a user of MuJoCo would write."""
    model = specification(space).compile()
    data = mujoco.MjData(model)
    assert space.joints == tuple(model.joint(i).name for i in range(model.njnt))

    def is_free(q: Sequence[float]) -> bool:
        data.qpos[:] = q
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return bool(data.ncon == 0)

    return is_free


def specification(space: ArmSpace) -> Any:
    spec, robot = mujoco.MjSpec(), space.robot
    spec.compiler.boundmass = spec.compiler.boundinertia = 1e-3  # a bare link needs a mass too
    # Only the listed pairs may touch, whereas MuJoCo would also exempt each link and its parent.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT

    bodies = {robot.root: spec.worldbody.add_body(name=robot.root, **_placed(space.scene.base))}
    for joint in robot.outward:
        body = bodies[joint.parent].add_body(name=joint.child, **_placed(joint.origin))
        bodies[joint.child] = body
        if joint.kind != "fixed":
            assert joint.kind == "revolute"
            body.add_joint(name=joint.name, axis=joint.direction)
    for link, shapes in robot.links.items():
        for shape in shapes:
            _add_shape(bodies[link], shape)
    for shape in space.scene.obstacles:
        _add_shape(spec.worldbody, shape)
    for first, second in {*robot.exempt, *space.ignore_pairs}:
        spec.add_exclude(bodyname1=first, bodyname2=second)
    return spec


def _add_shape(body: Any, shape: Shape) -> None:
    kinds = mujoco.mjtGeom
    if isinstance(shape, Sphere):
        kind, size = kinds.mjGEOM_SPHERE, [shape.radius, 0, 0]
    elif isinstance(shape, Capsule):
        kind, size = kinds.mjGEOM_CAPSULE, [shape.radius, shape.length / 2, 0]
    else:
        assert isinstance(shape, Box)
        kind, size = kinds.mjGEOM_BOX, np.divide(shape.size, 2).tolist()
    body.add_geom(type=kind, size=size, **_placed(shape.pose))


def _placed(pose: Matrix) -> dict[str, Any]:
    quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True)
    return {"pos": pose[:3, 3], "quat": quaternion}
