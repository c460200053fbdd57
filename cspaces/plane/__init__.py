"""Distances to the obstacles of a known plane world, from a point or from a footprint."""
