"""Looking a few steps ahead: at every outcome, or at a sample of them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from pathopt.belief.mdp import A, B, BeliefMDP, Outcome, Simulator, possible, require
from pathopt.belief.policy import Online
from pathopt.core import inputs
from pathopt.core.errors import TooLargeError

MOST_OUTCOMES = 300_000  # for one decision

_DEEPEST = 100

Estimate = Callable[[B], float]


def expectimax(
    mdp: BeliefMDP[B, A], *, depth: int, estimate: Estimate[B] | None = None
) -> Online[B, A]:
    """Optimal over the next ``depth`` steps, with ``estimate`` for the rest.

    Args:
        estimate: of a belief's value. By default, the problem's own.
    """
    require(mdp, outcomes=True)
    return _Lookahead(mdp, depth, estimate or mdp.estimate, lambda b, a, _: possible(mdp, b, a))


def greedy(mdp: BeliefMDP[B, A], *, estimate: Estimate[B] | None = None) -> Online[B, A]:
    """The action with the best expected reward, plus the ``estimate`` of where it leads."""
    return expectimax(mdp, depth=1, estimate=estimate)


def sparse_sampling(
    mdp: Simulator[B, A],
    *,
    depth: int,
    width: int = 10,
    estimate: Estimate[B] | None = None,
    seed: int = 0,
) -> Online[B, A]:
    """Expectimax over ``width`` samples of each action (Kearns, Mansour and Ng 1999)."""
    require(mdp, outcomes=False)
    width = inputs.count("width", width, least=1)

    def samples(belief: B, action: A, rng: Generator) -> list[Outcome[B]]:
        drawn = (mdp.sample(belief, action, rng) for _ in range(width))
        return [Outcome(seen, after, reward, 1 / width) for seen, after, reward, _ in drawn]

    return _Lookahead(mdp, depth, estimate or mdp.estimate, samples, inputs.count("seed", seed))


@dataclass(frozen=True, eq=False)
class _Lookahead(Online[B, A]):
    mdp: Simulator[B, A]
    depth: int
    estimate: Estimate[B] = field(repr=False)
    outcomes: Callable[[B, A, Generator], Sequence[Outcome[B]]] = field(repr=False)
    seed: int = 0

    def __post_init__(self) -> None:
        if inputs.count("depth", self.depth, least=1) > _DEEPEST:
            raise TooLargeError(
                f"depth may be {_DEEPEST}; for more, use dynamic_programming or uct"
            )

    def values(self, belief: B) -> dict[A, float]:
        mdp, rng, work = self.mdp, np.random.default_rng(self.seed), 0

        @functools.cache
        def value(belief: B, depth: int) -> float:
            if not len(actions := mdp.actions(belief)):
                return 0.0
            return max(worth(belief, a, depth) for a in actions) if depth else self.estimate(belief)

        def worth(belief: B, action: A, depth: int) -> float:
            nonlocal work
            outcomes = self.outcomes(belief, action, rng)
            if (work := work + len(outcomes)) > MOST_OUTCOMES:
                raise TooLargeError(
                    f"depth {self.depth} takes over {MOST_OUTCOMES:,} outcomes for one decision; "
                    "lower it, or use uct"
                )
            return sum(p * (r + mdp.discount * value(b, depth - 1)) for _, b, r, p in outcomes)

        return {action: worth(belief, action, self.depth) for action in mdp.actions(belief)}
