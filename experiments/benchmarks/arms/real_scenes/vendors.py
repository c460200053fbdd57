"""Vendors' arms from the example-robot-data package, and scenes of meshes for them."""

import importlib.metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces.arms import ArmSpace, Box, Cylinder, Mesh, Shape
from pathopt.formats import load_arm

_CLUTTER = 12  # meshes round an arm


class Vendor(NamedTuple):
    """An arm's files, and what its user would tell ``load_arm``."""

    urdf: str
    srdf: str | None
    held: dict[str, float]

    def load(self) -> ArmSpace:
        folder = robots_folder()
        return load_arm(folder / self.urdf, srdf=self.srdf and folder / self.srdf, held=self.held)


VENDORS = {
    "panda": Vendor(
        "panda_description/urdf/panda.urdf",
        "panda_description/srdf/panda.srdf",
        {"panda_finger_joint1": 0.04},
    ),
    "ur5": Vendor("ur_description/urdf/ur5_robot.urdf", None, {}),
    "ur10": Vendor("ur_description/urdf/ur10_robot.urdf", None, {}),
    "xarm7": Vendor("xarm_description/urdf/xarm7.urdf", None, {}),
    "kinova": Vendor("kinova_description/robots/kinova.urdf", None, {}),
}


def robots_folder() -> Path:
    try:
        package = importlib.metadata.distribution("example-robot-data")
    except importlib.metadata.PackageNotFoundError:
        raise PathoptError("this needs vendors' robots: pip install example-robot-data") from None
    return Path(str(package.locate_file("cmeel.prefix/share/example-robot-data/robots")))


def cluttered(arm: ArmSpace, rng: np.random.Generator) -> ArmSpace:
    """The arm among rings, pipes, bowls and open bins, which keep clear of its base."""
    make, span = require("trimesh", extra="arms").creation, arm.robot.span
    bowl = [(0, 0), (0.6, 0), (1, 0.7), (0.95, 0.7), (0.57, 0.05), (0, 0.05)]
    bin_ = make.box((2, 1.5, 1))
    kinds = [
        make.torus(1, 0.15).triangles,
        make.annulus(0.6, 0.7, 1.5).triangles,
        make.revolve(np.array(bowl), sections=48).triangles,
        bin_.triangles[bin_.face_normals[:, 2] < 0.5],
    ]
    shapes = []
    for i in range(_CLUTTER):
        direction = Rotation.random(rng=rng).apply((rng.uniform(0.4, 0.75) * span, 0, 0))
        triangles = kinds[i % len(kinds)] * rng.uniform(0.06, 0.13) * span
        turn = Rotation.random(rng=rng).as_quat()
        shapes.append(Mesh(triangles, position=direction, orientation=turn))
    return arm.with_scene(shapes)


def as_trimesh(shape: Shape) -> Any:
    """A mesh, a box or a cylinder, in its own frame."""
    trimesh = require("trimesh", extra="arms")
    if isinstance(shape, Mesh):
        return trimesh.Trimesh(**trimesh.triangles.to_kwargs(shape.triangles))
    make = trimesh.creation
    assert isinstance(shape, Box | Cylinder)
    return (
        make.box(shape.size)
        if isinstance(shape, Box)
        else make.cylinder(shape.radius, shape.length)
    )


def as_mesh(shape: Shape) -> Mesh:
    return Mesh(as_trimesh(shape).triangles, name=shape.name).moved(shape.pose)
