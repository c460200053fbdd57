"""Reading spaces, and reading and writing paths and policies. One file a format."""

from pathopt.formats.arms import load_arm, load_robot, load_scene
from pathopt.formats.paths import load_path, save_path
from pathopt.formats.policy import load_policy, save_policy
from pathopt.formats.spaces import load_space
from pathopt.formats.trajectory import save_trajectory

__all__ = [
    "load_arm",
    "load_path",
    "load_policy",
    "load_robot",
    "load_scene",
    "load_space",
    "save_path",
    "save_policy",
    "save_trajectory",
]
