"""Robot arms: their description, the shapes round them, and their collision kernel."""

from pathopt.cspaces.arms.clouds import PointCloud, Voxels
from pathopt.cspaces.arms.constraints import Straight, Upright
from pathopt.cspaces.arms.goals import PoseGoal
from pathopt.cspaces.arms.meshes import Cone, Mesh
from pathopt.cspaces.arms.robot import Joint, Mimic, Rates, Robot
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
    "PoseGoal",
    "Rates",
    "Robot",
    "Scene",
    "Shape",
    "Sphere",
    "Straight",
    "Upright",
    "Voxels",
    "pose",
]
