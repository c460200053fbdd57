"""Trajectories of nearly least time under limits on velocity, acceleration and jerk."""
