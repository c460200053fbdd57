"""The columns that set one smoother's trials beside OMPL's on the same paths."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median

from pathopt.core.tables import Row
from pathopt.experiments.benchmarks.checkers.black_box import Trial

RAISED_NOTE = "A run that raised is scored at its input's length, and has no result to check."


def by_smoother(contests: Sequence[Mapping[str, Trial]]) -> dict[str, list[Trial]]:
    """Turn each path's trials, by smoother, into each smoother's trials."""
    return {name: [contest[name] for contest in contests] for name in contests[0]}


def beside(trials: Sequence[Trial], ompls: Sequence[Trial]) -> Row:
    length, calls = fmean(t.length for t in trials), fmean(t.calls for t in trials)
    return {
        "Length": round(length, 3),
        "Length ÷ OMPL's": round(length / fmean(t.length for t in ompls), 3),
        "Calls": round(calls),
        "Calls ÷ OMPL's": round(calls / fmean(t.calls for t in ompls), 2),
        "ms": round(1e3 * median(t.seconds for t in trials), 1),
    }


def faults(trials: Sequence[Trial]) -> Row:
    return {
        "Raised": sum(t.raised for t in trials),
        "Fail finer": sum(t.fails_finer for t in trials),
    }
