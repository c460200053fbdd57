"""Time to a first solution, beside OMPL's RRT, RRT-Connect and PRM."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, product

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.tables import Row, Table
from pathopt.cspaces import CircleSpace, FunctionSpace, Space
from pathopt.experiments import worlds
from pathopt.experiments.benchmarks import Bench, hard_planning, ompl_native, ompl_wheel
from pathopt.experiments.benchmarks.callbacks import collision_finder
from pathopt.experiments.measurement import Measured, take_turns
from pathopt.planners import PLANNERS

_OURS = {"RRT": "rrt", "RRTConnect": "rrt-connect", "PRM": "prm"}  # by OMPL's name


def run(bench: Bench) -> list[Table]:
    folder, track, quick = bench.folder, bench.track, bench.quick
    cases = list(product(["lattice"] if quick else worlds.WORLDS, _OURS))
    rows = [
        _measure(world, planner, 5 if quick else 100, rounds=1 if quick else 5)
        for world, planner in track(cases, "Planning")
    ]
    note = (
        "Median µs over random queries; every check is exact. In the callback columns both pay for "
        f"the same Python function (OMPL {ompl_wheel.version()}). In the compiled columns neither "
        f"does (OMPL {ompl_native.version() or 'in C++ is not installed'}). pathopt's time is its "
        "whole Python call; OMPL's is solve() alone."
    )
    table = Table("Time to a first solution", rows, note)
    table.save(folder / "planners.csv")
    return [table, bench.save("planners-hard", hard_planning.run(1 if quick else 30, track))]


def _measure(world: str, planner: str, queries: int, rounds: int) -> Row:
    space: CircleSpace = worlds.WORLDS[world](0)
    ends = [np.array([q.start, q.goal]) for q in islice(worlds.queries(space, 0), queries)]
    find = collision_finder(space)
    callback = FunctionSpace(bounds=space.bounds, find_collision=find)
    rivals = {
        "pathopt, callback": partial(_plan, planner, callback, ends),
        "OMPL, callback": partial(ompl_wheel.Peer(space.bounds, find).plan, planner, ends),
        "pathopt, compiled": partial(_plan, planner, space, ends),
    }
    if ompl_native.version():
        rivals["OMPL, compiled"] = partial(ompl_native.run, planner, space, ends)
    times = take_turns({name: partial(_median, rival) for name, rival in rivals.items()}, rounds)
    return {"World": world, "Planner": planner, **{n: round(t * 1e6) for n, t in times.items()}}


def _median(rival: Callable[[], Measured]) -> float:
    return float(np.median(rival().seconds))


def _plan(planner: str, space: Space, ends: Sequence[Matrix]) -> Measured:
    rows = []
    for seed, (start, goal) in enumerate(ends):
        started = time.perf_counter()
        plan = PLANNERS[_OURS[planner]](space, start, goal, seed)
        rows.append((time.perf_counter() - started, plan.motion_checks, plan.length))
    return Measured(*np.array(rows).T)
