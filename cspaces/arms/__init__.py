"""Robot arms: their description, the shapes round them, and their collision kernel."""

from pathopt.cspaces.arms.robot import Joint, Mimic, Robot
from pathopt.cspaces.arms.scene import Attachment, Scene
from pathopt.cspaces.arms.shapes import Box, Capsule, Cylinder, Mesh, Sphere, pose
from pathopt.cspaces.arms.space import ArmSpace

__all__ = [
    "ArmSpace",
    "Attachment",
    "Box",
    "Capsule",
    "Cylinder",
    "Joint",
    "Mesh",
    "Mimic",
    "Robot",
    "Scene",
    "Sphere",
    "pose",
]
