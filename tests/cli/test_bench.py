import csv
from pathlib import Path

import pytest


def read(name):
    return list(csv.DictReader(Path("results", name).read_text(encoding="utf-8").splitlines()))


def test_the_kernel_and_its_peers_agree(run):
    assert run("bench", "kernel", "--quick")[0] == 0
    rows = read("kernel.csv")
    assert [(row["Discs"], row["Disagreements"]) for row in rows] == [("25", "0"), ("100000", "0")]


def test_planners_are_timed_beside_ompl(run):
    pytest.importorskip("ompl")
    assert run("bench", "planners", "--quick")[0] == 0
    rows = read("planners.csv")
    assert [row["Planner"] for row in rows] == ["RRT", "RRTConnect", "PRM"]
    assert all(float(row["OMPL, callback"]) > 0 for row in rows)


def test_the_smoothers_are_compared(run):
    assert run("bench", "smoothers", "--quick")[0] == 0
    rows = [row for row in read("smoothers.csv") if row["World"] == "lattice"]
    lengths = {(row["Method"], row["Setting"]): float(row["Length"]) for row in rows}
    assert 1 <= lengths["learned", "default"] < lengths["random", "iterations=30"]
    for row in read("smoothers-calibration.csv"):
        assert float(row["Brier, learned"]) < float(row["Brier, paper's"])
    assert len(list(Path("results").glob("smoothers-*.png"))) == 3
