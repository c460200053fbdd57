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
