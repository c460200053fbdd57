from itertools import islice

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import dijkstra

from pathopt import PathoptError
from pathopt.cspaces import CircleSpace
from pathopt.experiments import worlds
from pathopt.experiments.tangents import TangentGraph

from judges import BOX, clearances


def test_matches_the_recorded_lattice_lengths(lattice_problems):
    graph = TangentGraph(worlds.lattice())
    for problem in lattice_problems:
        start, *_, goal = np.array(problem["path"])
        assert graph.shortest(start, goal) == pytest.approx(problem["shortest_length"])


@pytest.mark.parametrize("seed", range(3))
def test_matches_a_visibility_graph_among_overlapping_discs(seed):
    rng = np.random.default_rng(seed)
    space = CircleSpace(rng.uniform(0, 10, (9, 2)), rng.uniform(0.5, 1.8, 9), bounds=BOX)
    discs = shapely.buffer(shapely.points(space.centers), space.radii * 1.0025, quad_segs=12)
    corners = shapely.get_coordinates(discs)
    corners = corners[((corners >= 0) & (corners <= 10)).all(axis=1)]
    queries = list(islice(worlds.queries(space, seed), 12))
    points = np.vstack([[q.start for q in queries], [q.goal for q in queries], corners])
    a, b = np.repeat(points, len(points), axis=0), np.tile(points, (len(points), 1))
    lengths = np.linalg.norm(b - a, axis=1) * (clearances(space, a, b) >= 0)
    polygonal = dijkstra(lengths.reshape(len(points), -1), indices=range(12))[:, 12:24].diagonal()
    exact = np.array([query.shortest for query in queries])
    assert (exact <= polygonal + 1e-9).all()
    np.testing.assert_allclose(exact, polygonal, rtol=3e-3)


def test_a_wall_has_no_way_round():
    graph = TangentGraph(CircleSpace([(5, y) for y in range(11)], 0.6, bounds=BOX))
    assert graph.shortest(np.array([1, 1]), np.array([9, 9])) == np.inf


def test_a_full_world_is_refused():
    with pytest.raises(PathoptError, match="too little"):
        next(worlds.queries(worlds.lattice(radius=1), 0))
