"""Heron, a small arm of six joints, which reaches from one level of a shelf to the other."""

from pathlib import Path

URDF, SRDF, SCENE = map(Path(__file__).with_name, ("heron.urdf", "heron.srdf", "shelf.yaml"))
LIMITS = Path(__file__).with_name("joint_limits.yaml")
START = (-0.3, 0.75, 1.75, 0.0, -0.95, 0.0)
GOAL = (0.33, 0.25, 1.55, 0.0, -0.25, 1.5)
