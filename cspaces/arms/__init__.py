"""Robot arms: their description, the shapes round them, and their collision kernel."""

from pathopt.cspaces.arms.clouds import PointCloud, Voxels
from pathopt.cspaces.arms.meshes import Cone, Mesh
from pathopt.cspaces.arms.robot import Joint, Mimic, Robot
from pathopt.cspaces.arms.scene import Attachment, Scene
from pathopt.cspaces.arms.shapes import Box, Capsule, Cylinder, Plane, Shape, Sphere, pose
from pathopt.cspaces.arms.space import ArmSpace

__all__ = [
    "ArmSpace",
    "Attachment",
    "Box",
    "Capsule",
    "Cone",
    "Cylinder",
    "Joint",
    "Mesh",
    "Mimic",
    "Plane",
    "PointCloud",
    "Robot",
    "Scene",
    "Shape",
    "Sphere",
    "Voxels",
    "pose",
]
