"""Trains a model on the smoother's own tests.

Each round smooths paths with the model so far, records every test and its outcome, and fits again.
So the model is most exact where it matters: on the legs that it would itself choose to test.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.core.progress import Track, on_terminal
from pathopt.cspaces.space import Space, require_space
from pathopt.shortcut.learned.fit import fit
from pathopt.shortcut.learned.lessons import Exercise, invent, practise
from pathopt.shortcut.learned.method import MOVES, Learned
from pathopt.shortcut.learned.model import Model
from pathopt.shortcut.moves import Move

_MOST_CHECKS = 150  # for a path, so that no one path teaches too much
_OPENINGS, _OPENING = 3, 12  # extra runs of a few checks, because the first tests gain the most
_WITH_EXPERIENCE = 0.3  # of the paths start with the collisions of earlier ones in their space
_ROUNDS_REMEMBERED = 3
_ITERATIONS = 200


def train(
    space: Space,
    paths: Iterable[ArrayLike] | None = None,
    *,
    queries: int = 300,
    seed: int = 0,
    moves: Sequence[Move] = MOVES,
    track: Track = on_terminal,
) -> Model:
    """Fit the default model to a space of your own. Ctrl-C gives the model so far, if there is one.

    Args:
        paths: typical paths to practise on. By default, random queries are planned.
        queries: how many paths to smooth, at up to 200 checks each.
    """
    require_space(space)
    given = None if paths is None else cycle([Exercise(space, path) for path in paths])
    rounds = models(
        (lambda rng: invent(space, rng)) if given is None else (lambda rng: next(given, None)),
        Learned(moves=moves),
        Model.default(),
        rounds=3,
        queries=queries,
        seed=seed,
        track=track,
    )
    model = next(rounds)
    try:
        for model in rounds:  # noqa: B007
            pass
    except KeyboardInterrupt:
        pass
    return model


def models(
    exercise: Callable[[np.random.Generator], Exercise | None],
    method: Learned,
    prior: Model,
    *,
    rounds: int,
    queries: int,
    seed: int,
    track: Track,
) -> Iterator[Model]:
    """The model after each round. Prices and draws vary, so that it serves any setting."""
    rng, model = np.random.default_rng(inputs.count("seed", seed)), prior
    each = -(-inputs.count("queries", queries, least=1) // rounds)
    space, veteran = None, method
    remembered: list[list[Any]] = []
    for number in range(1, rounds + 1):
        new = []
        for _ in track(range(each), f"Round {number} of {rounds}"):
            price, draws = 10 ** rng.uniform(-5, -3.5), int(2 ** rng.uniform(2, 7.5))
            if (drawn := exercise(rng)) is None:
                continue
            if drawn.space is not space:
                space, veteran = drawn.space, method
            known = veteran.collisions if rng.random() < _WITH_EXPERIENCE else ()
            pupil = replace(method, model=model, price=price, draws=draws, collisions=known)
            practice = practise(drawn, pupil, int(rng.integers(2**62)), _MOST_CHECKS)
            veteran = veteran.after(practice.result)
            new.append(practice.lessons)
            for _ in range(_OPENINGS):
                new.append(practise(drawn, pupil, int(rng.integers(2**62)), _OPENING).lessons)
        remembered = [*remembered, new][-_ROUNDS_REMEMBERED:]
        lessons = [part for batch in remembered for part in batch if len(part)]
        if not lessons:
            raise PathoptError("found no path with a corner to practise on; pass some as paths")
        model = fit(np.concatenate(lessons), start=model, prior=prior, iterations=_ITERATIONS)
        yield model
