"""Trains a model on the smoother's own tests.

Each round smooths paths with the model so far, records every test and its outcome, and fits again.
So the model is most exact where it matters: on the legs that it would itself choose to test.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, cycle, groupby, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.core.progress import Track, on_terminal
from pathopt.core.workers import Spread
from pathopt.cspaces.space import Space, require_space
from pathopt.shortcut.beliefs.model import Model
from pathopt.shortcut.methods.learned import MOVES, Learned
from pathopt.shortcut.moves import Move
from pathopt.shortcut.training.fit import fit
from pathopt.shortcut.training.samples import TrainingPath, plan_training_path, record_run

_MOST_CHECKS = 150  # for a path, so that no one path gives too many of the samples
_OPENINGS, _OPENING = 6, 12  # extra runs of a few checks, because the first tests gain the most
_WITH_EXPERIENCE = 0.45  # of the paths start with the collisions of earlier ones in their space
_IN_A_SERIES = 8
_ROUNDS_REMEMBERED = 3
_ITERATIONS = 300


def train(
    space: Space,
    paths: Iterable[ArrayLike] | None = None,
    *,
    queries: int = 300,
    seed: int = 0,
    moves: Sequence[Move] = MOVES,
    track: Track = on_terminal,
    spread: Spread = map,
) -> Model:
    """Fit the default model to a space of your own.

    Ctrl-C gives the model so far, if one round is complete.

    Args:
        paths: typical paths to train on. By default, random queries are planned.
        queries: how many paths to smooth, at up to 220 checks each.
        moves: those that the model will serve.
        track: shows the progress.
        spread: a function like ``map``, to train on several cores.
    """
    require_space(space)
    given = None if paths is None else cycle([TrainingPath(space, path) for path in paths])
    rounds = models(
        (lambda rng: plan_training_path(space, rng))
        if given is None
        else (lambda rng: next(given, None)),
        Learned(moves=moves),
        Model.default(),
        rounds=3,
        queries=queries,
        seed=seed,
        track=track,
        spread=spread,
    )
    model = next(rounds)
    try:
        for model in rounds:  # noqa: B007
            pass
    except KeyboardInterrupt:
        pass
    return model


def models(
    example: Callable[[np.random.Generator], TrainingPath | None],
    method: Learned,
    prior: Model,
    *,
    rounds: int,
    queries: int,
    seed: int,
    track: Track,
    spread: Spread,
) -> Iterator[Model]:
    """The model after each round. Prices and draws vary, so that it serves any setting."""
    rng, model = np.random.default_rng(inputs.count("seed", seed)), prior
    each = -(-inputs.count("queries", queries, least=1) // rounds)
    remembered: list[list[Any]] = []
    for number in range(1, rounds + 1):
        trials = (
            _draw_trial(example, rng) for _ in track(range(each), f"Round {number} of {rounds}")
        )
        series = spread(
            partial(_run_series, replace(method, model=model)), _series(filter(None, trials))
        )
        new = list(chain.from_iterable(series))
        remembered = [*remembered, new][-_ROUNDS_REMEMBERED:]
        samples = [part for batch in remembered for part in batch if len(part)]
        if not samples:
            raise PathoptError("found no path with a corner to train on; pass some as paths")
        model = fit(np.concatenate(samples), start=model, prior=prior, iterations=_ITERATIONS)
        yield model


class _Trial(NamedTuple):
    """All that is random about one training run, so that any worker can do it."""

    example: TrainingPath
    price: float
    draws: int
    experienced: bool
    seeds: list[int]


def _draw_trial(
    example: Callable[[np.random.Generator], TrainingPath | None], rng: np.random.Generator
) -> _Trial | None:
    price, draws = 10 ** rng.uniform(-5, -3.5), int(2 ** rng.uniform(2, 7.5))
    if (drawn := example(rng)) is None:
        return None
    experienced = bool(rng.random() < _WITH_EXPERIENCE)
    return _Trial(
        drawn, price, draws, experienced, [int(rng.integers(2**62)) for _ in range(1 + _OPENINGS)]
    )


def _series(trials: Iterable[_Trial]) -> Iterator[list[_Trial]]:
    """Group a few trials in one space, so that later ones can know the earlier ones' collisions."""
    for _, alike in groupby(trials, lambda trial: trial.example.space):
        while some := list(islice(alike, _IN_A_SERIES)):
            yield some


def _run_series(method: Learned, some: list[_Trial]) -> list[Any]:
    experienced_method, samples = method, []
    for example, price, draws, experienced, (seed, *openings) in some:
        varied = replace(
            method,
            price=price,
            draws=draws,
            collisions=experienced_method.collisions if experienced else (),
        )
        run = record_run(example, varied, seed, _MOST_CHECKS)
        experienced_method = experienced_method.after(run.result)
        samples += [
            run.samples,
            *(record_run(example, varied, s, _OPENING).samples for s in openings),
        ]
    return samples
