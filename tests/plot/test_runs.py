import io
import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from pathopt import smooth
from pathopt.cspaces import CircleSpace, FunctionSpace
from pathopt.planners import Roadmap, rrt_connect
from pathopt.plot import animate, plot_convergence, plot_path, plot_roadmap, plot_space, plot_tree
from pathopt.shortcut import Greedy, Histogram, appraise_chords

from judges import BOX, clearances, length

DISC = CircleSpace([(5, 5)], 2, bounds=BOX)
PATH = [(1, 1), (1, 5), (1, 9), (5, 9), (9, 9)]


def drawn_length(line):
    return np.nansum(np.linalg.norm(np.diff(line.get_xydata(), axis=0), axis=1))


def test_a_checker_of_your_own_is_drawn_from_samples():
    space = FunctionSpace(bounds=[(0, 4), (0, 1)], is_valid=lambda q: q[0] > 1)
    blocked = plot_space(Figure().subplots(), space).images[0].get_array()
    assert blocked[:, :50].all()
    assert not blocked[:, 50:].any()


def test_an_angle_is_drawn_the_short_way_round():
    space = FunctionSpace(bounds=[(-math.pi, math.pi), (0, 1)], is_valid=bool, wrap=[0])
    line = plot_path(Figure().subplots(), [(3, 0), (-3, 0)], space).lines[0]
    assert drawn_length(line) == pytest.approx(math.tau - 6, abs=0.01)


def test_trees_and_roadmaps_are_drawn_whole():
    plan, roadmap = rrt_connect(DISC, (1, 1), (9, 9), step=0.5, keep_tree=True), Roadmap(DISC)
    roadmap.grow(40)
    for axes, edges in (
        (plot_tree(Figure().subplots(), DISC, plan), plan.tree),
        (plot_roadmap(Figure().subplots(), roadmap), roadmap.milestones[roadmap.edges]),
    ):
        assert clearances(DISC, edges[:, 0], edges[:, 1]).min() > 0
        assert drawn_length(axes.lines[0]) == pytest.approx(sum(map(length, edges)))
    assert {*map(tuple, plan.path)} <= {*map(tuple, plan.tree.reshape(-1, 2))}


def test_convergence_ends_at_the_mean_length():
    results = [smooth(PATH, DISC, seed=seed) for seed in range(3)]
    _, shares = plot_convergence(Figure().subplots(), {"a": results}).lines[0].get_data()
    assert shares[-1] == pytest.approx(np.mean([result.length for result in results]) / 16)


def test_the_belief_is_the_papers_formula():
    method = Greedy(alpha=5, cost_rate=0.1, histogram=Histogram(100, np.array([0.8])))
    chords = appraise_chords(PATH, DISC, method=method, infeasible=[(5, 5)], places=5)
    chance = 0.8 * (1 - math.exp(-5 / 10 * math.sqrt(8)))
    assert chords.chance[1, 3] == pytest.approx(chance, rel=1e-5)
    assert chords.utility[1, 3] == pytest.approx(chance * (8 - 32**0.5) - 0.1 * 32**0.5, rel=1e-5)
    assert chords.chance[0, 4] == 0
    assert np.isnan(chords.chance[3, 1])


@pytest.mark.parametrize(("method", "pictures"), [("learned", 10), ("auto", 3)])
def test_watching_shows_the_whole_path_and_changes_nothing(method, pictures):
    frames = []
    result = smooth(PATH, DISC, method=method, keep=[1], watch=frames.append)
    assert result.path.tolist() == smooth(PATH, DISC, method=method, keep=[1]).path.tolist()
    assert [length(frame.path) for frame in frames] == pytest.approx(result.trace.length)
    assert [frame.free for frame in frames[:-1]] == result.trace.free[1:].tolist()
    film = animate(DISC, frames, most=pictures)
    assert Image.open(io.BytesIO(film.gif)).n_frames == pictures
    assert "image/gif" in film._repr_html_()
    assert f"{result.length:.6g}" in result._repr_html_()
