"""Vehicles, and shapely's view of them."""

import numpy as np
import shapely

RECTANGLE = [(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)]
ELL = [(-0.3, -0.3), (0.7, -0.3), (0.7, 0.1), (0.1, 0.1), (0.1, 0.6), (-0.3, 0.6)]
KINDS = {
    "differential": {},
    "reeds-shepp": {"turning_radius": 0.8},
    "dubins": {"turning_radius": 0.8, "reverse": False},
    "holonomic": {"holonomic": True},
}
# A wall with a door of 0.8 m, which the rectangle's outer circle does not fit.
WALL = shapely.box(4.9, 0, 5.1, 10) - shapely.box(4, 6.6, 6, 7.4)


def dense(space, path, step=0.01):
    counts = np.ceil(space.distances(path[:-1], path[1:]) / step).astype(int) + 1
    edges = zip(path[:-1], path[1:], counts, strict=True)
    return np.vstack([*(space.interpolate(a, b, np.arange(n) / n) for a, b, n in edges), path[-1]])


def gaps(space, obstacles, poses):
    x, y, yaw = np.transpose(poses)[..., None]
    corners = x + 1j * y + (space.footprint @ (1, 1j)) * np.exp(1j * yaw)
    return shapely.distance(shapely.polygons(np.stack([corners.real, corners.imag], -1)), obstacles)


def reversed_length(space, path):
    poses = dense(space, path)
    forward = np.diff(poses[:, :2] @ (1, 1j)) * np.exp(-1j * poses[:-1, 2])
    return -forward.real.clip(max=0).sum()
