import importlib.util
import json
from pathlib import Path

import numpy as np
import pytest

from pathopt.core.errors import NoPathError
from pathopt.core.progress import silently
from pathopt.experiments.benchmarks.checkers import contenders, engine, solutions
from pathopt.experiments.benchmarks.checkers.black_box import BlackBox

pytestmark = pytest.mark.slow

SQUARE = np.array([(0.0, 1.0), (0.0, 1.0)])
DETOUR = np.array([(0.1, 0.1), (0.4, 0.5), (0.7, 0.1)])


@pytest.fixture
def ompl():
    pytest.importorskip("ompl")


def hide(monkeypatch, module):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *more: None if name == module else find(name, *more),
    )


def test_point_checkers_are_compared(run, data, ompl):
    pytest.importorskip("mujoco")
    code, output, _ = run("bench", "checkers", "--quick", "--json", "--data", data)
    assert code == 0
    tables = json.loads(output)
    assert [len(tables[key]) for key in ("calls", "engine", "budgets")] == [12, 8, 20]
    assert Path("results/checkers-calls.png").is_file()
    assert all(row["Disagreements"] == 0 for row in tables["engine"])
    for row in tables["calls"]:
        if row["Smoother"] == "pathopt":
            assert row["Length ÷ OMPL's"] < 1
            assert row["Raised"] == row["Fail finer"] == 0
        if row["Smoother"] == "pathopt, OMPL's calls":
            assert row["Calls ÷ OMPL's"] <= 1


def test_the_data_is_asked_for(run):
    code, _, errors = run("bench", "checkers")
    assert (code, "--data" in errors) == (2, True)


def test_a_missing_peer_is_named(run, monkeypatch, tmp_path):
    hide(monkeypatch, "ompl")
    hide(monkeypatch, "mujoco")
    code, output, _ = run("bench", "checkers", "--data", tmp_path)
    assert (code, "Needs the ompl extra" in output) == (0, True)
    assert "Needs mujoco" in engine.run([], silently).note


def test_only_the_smoothers_calls_are_counted(ompl):
    box = BlackBox(SQUARE, lambda q: True, 0.01)
    trials = [box.run(lambda si, path: si.isValid(path.getState(0)), DETOUR) for _ in range(2)]
    assert [trial.calls for trial in trials] == [1, 1]


def test_a_run_that_raises_is_scored_at_its_inputs_length(ompl):
    def gives_up(si, path):
        contenders.ompl(si, path)
        raise NoPathError

    trial = BlackBox(SQUARE, lambda q: True, 0.01).run(gives_up, DETOUR)
    assert (trial.raised, trial.length) == (True, pytest.approx(1.0))


def test_the_finer_check_finds_a_wall_between_two_samples(ompl):
    box = BlackBox(SQUARE, lambda q: not 0.35 < q[0] < 0.45, 0.2)
    trial = box.run(contenders.ompl, DETOUR[[0, -1]])
    assert (trial.raised, trial.fails_finer) == (False, True)


def test_ompls_solutions_are_seeded(ompl):
    first, second = (next(solutions.among_discs("passages")).path for _ in range(2))
    assert np.array_equal(first, second)
