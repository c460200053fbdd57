"""The shapes of a MoveIt scene's objects, and its octomap."""

import numpy as np
from scipy.spatial.transform import Rotation

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import Box, Capsule, Cone, Cylinder, Mesh, Plane, Shape, Sphere
from pathopt.formats.arms import octomaps
from pathopt.formats.arms.moveit import schema

OCTOMAP = "<octomap>"  # MoveIt's name for it

_TYPES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone", "5": "prism"}
_ROUND = {"cylinder": Cylinder, "capsule": Capsule, "cone": Cone}
_DIMENSIONS = {
    "box": ("x", "y", "z"),
    "sphere": ("radius",),
    **dict.fromkeys(_ROUND, ("height", "radius")),
}
_ADD = (0, 2, "\0", "\x02", "0", "2", "add", "append")


def of_object(body: schema.CollisionObject, frame: Matrix) -> list[Shape]:
    """``frame`` is the pose of the frame that its header names."""
    if body.operation not in _ADD:
        raise PathoptError(f"{body.id!r} must be added (operation 0), got {body.operation!r}")
    kinds: dict[tuple[str, str], tuple[list[Shape], list[schema.Pose]]] = {
        ("primitives", "primitive_poses"): (
            [*map(of_primitive, body.primitives)],
            body.primitive_poses,
        ),
        ("meshes", "mesh_poses"): ([*map(_mesh, body.meshes)], body.mesh_poses),
        ("planes", "plane_poses"): ([*map(_plane, body.planes)], body.plane_poses),
    }
    frame, found = frame if body.pose is None else frame @ body.pose.matrix(), list[Shape]()
    for (kind, field), (shapes, given) in kinds.items():
        # With its own pose, an object of one shape need not give another.
        poses = given or [schema.Pose()] * (len(shapes) == 1 and body.pose is not None)
        if len(shapes) != len(poses):
            raise PathoptError(
                f"{body.id!r} needs as many {field} as {kind}, "
                f"but has {len(poses)} and {len(shapes)}"
            )
        for shape, pose in zip(shapes, poses, strict=True):
            found.append(shape.moved(frame @ pose.matrix()).named(body.id))
    return found


def of_octomap(placed: schema.PlacedOctomap, frame: Matrix) -> Shape:
    tree = placed.octomap
    cells = octomaps.from_message(
        tree.data, binary=tree.binary, kind=tree.id, resolution=tree.resolution
    )
    return cells.moved(frame @ placed.origin.matrix()).named(OCTOMAP)


def of_primitive(primitive: schema.SolidPrimitive) -> Shape:
    kind, sizes = _TYPES.get(primitive.type, primitive.type.lower()), primitive.dimensions
    wanted = inputs.choice("primitive", kind, _DIMENSIONS)
    if len(sizes) != len(wanted):
        raise PathoptError(f"a {kind} has the dimensions [{', '.join(wanted)}], got {sizes}")
    if kind in _ROUND:
        height, radius = sizes
        return _ROUND[kind](radius, height)  # type: ignore[no-any-return]
    return Box(sizes) if kind == "box" else Sphere(*sizes)


def _mesh(mesh: schema.Mesh) -> Shape:
    if {*map(len, mesh.vertices)} != {3} or {*map(len, mesh.triangles)} != {3}:
        raise PathoptError("a mesh needs triangles of three vertices, each of three numbers")
    if not all(0 <= corner < len(mesh.vertices) for row in mesh.triangles for corner in row):
        raise PathoptError(
            f"a mesh of {len(mesh.vertices)} vertices has a triangle with no such one"
        )
    return Mesh(np.array(mesh.vertices)[mesh.triangles])


def _plane(plane: schema.Plane) -> Shape:
    """a·x + b·y + c·z + d = 0."""
    if len(plane.coef) != 4 or not (length := np.linalg.norm(plane.coef[:3])):
        raise PathoptError(f"a plane needs coef [a, b, c, d], with a normal; got {plane.coef}")
    *normal, offset = np.divide(plane.coef, length)
    turn = Rotation.align_vectors([normal], [(0, 0, 1)])[0]
    return Plane(position=np.multiply(normal, -offset), orientation=turn.as_quat())
