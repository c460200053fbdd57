"""Awkward plane worlds, and their shortest paths by a brute-force visibility graph."""

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from pathopt.cspaces import GridSpace, PolygonSpace

from judges import BOX, cells

HAIR = 1e-7  # obstacles are grown by this, which closes the points where they touch


def shapes(rng, kind):
    """Obstacles on whole coordinates, so that they touch and line up; or else anywhere."""

    def draw(count):
        points = rng.uniform(0, 10, 2) + rng.uniform(-3, 3, (count, 2))
        return {"anywhere": points, "tenths": np.round(points / 0.7) * 0.7}.get(
            kind, points.round()
        )

    found = [shapely.convex_hull(shapely.multipoints(draw(3))) for _ in range(rng.integers(2, 7))]
    found += [shapely.box(*draw(2).ravel()).envelope for _ in range(rng.integers(3))]
    if kind != "solid":
        found += [shapely.LineString(draw(rng.integers(2, 5))) for _ in range(rng.integers(4))]
    if rng.random() < 0.3:
        ring = shapely.box(2, 2, 8, 8) - shapely.box(3, 3, 7, 7)
        found.append(ring - shapely.box(4, 1, 5, 4) if rng.random() < 0.7 else ring)
    return [shape for shape in shapely.make_valid(found) if shape.length > 0]


def polygon_world(seed, radius=0.0):
    """A space, its obstacles, the box that the robot's centre stays in, and some free points."""
    rng = np.random.default_rng(seed)
    obstacles = shapes(rng, ("solid", "walls", "tenths", "anywhere")[seed % 4])
    space = PolygonSpace(obstacles, bounds=BOX, robot_radius=radius)
    points = np.vstack([rng.integers(0, 21, (12, 2)) / 2, rng.uniform(0, 10, (4, 2))])
    return space, obstacles, shapely.box(0, 0, 10, 10), points[space.valid(points)]


def grid_world(seed, radius=0.0):
    """The same for a grid, in cells. The space may be scaled, turned and far from the origin."""
    rng = np.random.default_rng(seed)
    marked = rng.random(rng.integers(3, 13, 2)) < rng.uniform(0.05, 0.4)
    side, origin = [(1, (0, 0, 0)), (0.05, (-3.3, 1.7, 0.9)), (0.1, (4e5, 5e6, -2.0))][seed % 3]
    space = GridSpace(marked, resolution=side, origin=origin, robot_radius=radius * side)
    size = marked.shape[::-1]
    points = np.vstack(
        [rng.integers(0, 2 * np.add(size, 0.5), (12, 2)) / 2, rng.random((4, 2)) * size]
    )
    return (
        space,
        [cells(marked)],
        shapely.box(0, 0, *size),
        points[space.valid(space.to_world(points))],
    )


def free_space(obstacles, box, grown=HAIR, sides=1):
    """What is left once the obstacles are grown, with so many sides in a quarter turn."""
    return box - shapely.union_all(shapely.buffer(obstacles, grown, quad_segs=sides))


def shortest_lengths(free, points):
    """Between each two points, which are first moved by a hair into the free space."""
    if free.is_empty:
        return np.full((len(points), len(points)), np.inf)
    ends = shapely.get_coordinates(shapely.shortest_line(free, shapely.points(points)))[::2]
    nodes = np.vstack([ends, np.unique(shapely.get_coordinates(free), axis=0)])
    i, j = np.triu_indices(len(nodes), 1)
    roomy = free.buffer(HAIR / 100, join_style="mitre")
    shapely.prepare(roomy)
    seen = shapely.covers(roomy, shapely.linestrings(np.stack([nodes[i], nodes[j]], axis=1)))
    lengths = np.zeros((len(nodes), len(nodes)))
    lengths[i[seen], j[seen]] = np.linalg.norm(nodes[i] - nodes[j], axis=1)[seen] + 1e-300
    lengths[(lengths > 0) & (lengths < 1e-7)] = 1e-7  # SciPy takes less for no edge
    return dijkstra(lengths, directed=False, indices=range(len(points)))[:, : len(points)]
