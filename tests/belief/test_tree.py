from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from pathopt import PathoptError
from pathopt.belief import DecisionTree, ImpossibleObservationError, dynamic_programming, evaluate
from pathopt.belief.reasoning import Answer, Independent, Problem, Test
from pathopt.formats import load_policy, save_policy
from pathopt.plot import plot_policy

STORED = Path(__file__).with_name("policy-v1.json")


def guess(name="roll"):
    answers = [
        Answer("low", lambda die: 6 * (die <= 2)),
        Answer("high", lambda die: 6 * (die > 2)),
    ]
    problem = Problem(
        Independent({"die": range(1, 7)}), [Test(name, 1, reveals="die")], answers=answers
    )
    return DecisionTree.of(problem, dynamic_programming(problem))


def test_observations_that_lead_to_the_same_are_shown_together():
    assert str(guess()) == "roll\n├ 1–2: low\n└ 3–6: high"


def test_a_saved_tree_runs_without_its_model(tmp_path):
    save_policy(guess(), tmp_path / "p.json")
    for tree in (load_policy(tmp_path / "p.json"), load_policy(STORED)):
        assert tree.nodes == guess().nodes
        assert evaluate(tree, tree.policy).value == pytest.approx(5)
        assert tree.execute({"roll": lambda: np.int64(2)}).answer == "low"
        with pytest.raises(ImpossibleObservationError, match="roll gave 7"):
            tree.execute({"roll": lambda: 7})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version"),
        ('"next": 6', '"next": 60', "does not exist"),
        ('"probability": 1.0', '"probability": 0.5', "sum to 1"),
        ("pathopt-policy", "pathopt-model", "format"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "p.json").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(PathoptError, match=f"p.json.*{message}"):
        load_policy(tmp_path / "p.json")


def test_a_tree_is_drawn_with_its_names_as_text():
    figure = Figure()
    axes = plot_policy(figure.subplots(), guess(r"pay $\oops$"))
    FigureCanvasAgg(figure).draw()
    words = {text.get_text() for text in axes.texts}
    assert words == {r"pay \$\oops\$", "1–2", "low", "3–6", "high"}
