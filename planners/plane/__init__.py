"""Exact shortest paths in the plane worlds whose obstacles are known."""
