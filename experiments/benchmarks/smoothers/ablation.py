"""What each move and the model contribute: the length reached without it, on equal budgets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.experiments.benchmarks.smoothers.suites import PathSet, Suite
from pathopt.shortcut import Greedy, Learned, Method, smooth, smooth_many
from pathopt.shortcut.beliefs.learned import LearnedBelief
from pathopt.shortcut.methods.method import Task
from pathopt.shortcut.moves import Detour
from pathopt.shortcut.path import Candidate, Polyline
from pathopt.shortcut.selection.rule import Rule

_BUDGETS = (20, 100)
_WHOLE = Learned(draws=57)  # as through a callback


class _DetourWithoutBranches(Detour):
    def failed(self, path: Polyline, candidate: Candidate) -> None:
        pass


@dataclass(frozen=True)
class _Altered:
    alter: Callable[[Rule, Task], None]

    def rule(self, task: Task) -> Rule:
        rule = _WHOLE.rule(task)
        self.alter(rule, task)
        return rule


def _use_the_papers_belief(rule: Rule, task: Task) -> None:
    rule.utility.belief = Greedy().rule(task).utility.belief


def _stop_adapting(rule: Rule, task: Task) -> None:
    belief = rule.utility.belief
    assert isinstance(belief, LearnedBelief)
    belief.learning_rate = 0.0


def run(suites: Sequence[Suite], folder: Path, track: Track, seeds: int) -> Table:
    moves = _WHOLE.moves
    forgetful = [
        _DetourWithoutBranches(m.weight, onset=m.onset) if isinstance(m, Detour) else m
        for m in moves
    ]
    methods: dict[str, Method] = {
        "whole": _WHOLE,
        **{
            f"no {move.name}": replace(_WHOLE, moves=[m for m in moves if m is not move])
            for move in moves
        },
        "no branches": replace(_WHOLE, moves=forgetful),
        "no adaptation": _Altered(_stop_adapting),
        "the paper's estimator": _Altered(_use_the_papers_belief),
        "no model": Learned(model=None),
    }
    variants = {name: partial(_lengths, method) for name, method in methods.items()}
    variants["with experience"] = partial(_lengths_with_experience, _WHOLE)
    rows: list[Row] = [
        {"Variant": name, **{suite.name: _cell(suite, variants[name], seeds) for suite in suites}}
        for name in track(list(variants), "Taking parts out")
    ]
    note = f"Mean length within {_BUDGETS[0]} / {_BUDGETS[1]} checks, over {seeds} seeds."
    table = Table("Ablation", rows, note)
    table.save(folder / "smoothers-ablation.csv")
    return table


def _cell(suite: Suite, lengths: Callable[[int, int, PathSet], list[float]], seeds: int) -> str:
    ratios = [
        [suite.ratio(suite.gather(partial(lengths, checks, seed))) for seed in range(seeds)]
        for checks in _BUDGETS
    ]
    return " / ".join(f"{ratio:.3f}" for ratio in np.mean(ratios, axis=1))


def _lengths(method: Method, checks: int, seed: int, case: PathSet) -> list[float]:
    # One worker, because the prisms' geometry serves one thread.
    results = smooth_many(
        case.paths, case.space, method=method, max_checks=checks, seed=seed, workers=1
    )
    return [result.length for result in results]


def _lengths_with_experience(method: Learned, checks: int, seed: int, case: PathSet) -> list[float]:
    lengths = []
    for path in case.paths:
        result = smooth(path, case.space, method=method, max_checks=checks, seed=seed)
        method = method.after(result)
        lengths.append(result.length)
    return lengths
