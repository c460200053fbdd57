"""UCT (Kocsis and Szepesvári 2006)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic

import numpy as np
from numpy.random import Generator

from pathopt.belief.mdp import A, B, Simulator, require
from pathopt.belief.policy import Online, Policy
from pathopt.core import inputs


def uct(
    mdp: Simulator[B, A],
    *,
    iterations: int = 1000,
    depth: int = 100,
    exploration: float = 0.5,
    rollout: Policy[B, A] | None = None,
    seed: int = 0,
) -> Online[B, A]:
    """Simulate episodes, taking the action with the highest mean + c·√(ln N / n) where it is known.

    Args:
        iterations: episodes for each decision.
        depth: the most steps in one, after which ``mdp.estimate`` counts.
        exploration: c, as a part of the range of the returns seen from that belief.
        rollout: the policy beyond the tree. By default, uniform.
    """
    require(mdp, outcomes=False)
    return _Uct(
        mdp,
        inputs.count("iterations", iterations, least=1),
        inputs.count("depth", depth, least=1),
        inputs.non_negative("exploration", exploration),
        inputs.function("rollout", rollout),
        inputs.count("seed", seed),
    )


class _Bandit(Generic[A]):
    """The actions of one belief, and how each has paid."""

    def __init__(self, actions: Sequence[A]) -> None:
        self.pulls, self.means = dict.fromkeys(actions, 0), dict.fromkeys(actions, 0.0)
        self.visits, self.lowest, self.highest = 0, math.inf, -math.inf

    def choose(self, exploration: float) -> A:
        if self.visits < len(self.pulls):
            return min(self.pulls, key=self.pulls.__getitem__)
        # Until returns have differed, their scale is unknown, and any will do.
        bonus = exploration * (self.highest - self.lowest or 1.0) * math.sqrt(math.log(self.visits))
        return max(self.pulls, key=lambda a: self.means[a] + bonus / math.sqrt(self.pulls[a]))

    def learn(self, action: A, value: float) -> None:
        self.visits += 1
        self.pulls[action] += 1
        self.means[action] += (value - self.means[action]) / self.pulls[action]
        self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)


@dataclass(frozen=True, eq=False)
class _Uct(Online[B, A]):
    mdp: Simulator[B, A]
    iterations: int
    depth: int
    exploration: float
    rollout: Policy[B, A] | None = field(repr=False)
    seed: int

    def values(self, belief: B) -> dict[A, float]:
        root, rng = _Bandit(self.mdp.actions(belief)), np.random.default_rng(self.seed)
        tree = {(belief, 0): root}
        for _ in range(self.iterations):
            self._episode(belief, tree, rng)
        return {action: mean for action, mean in root.means.items() if root.pulls[action]}

    def _episode(self, belief: B, tree: dict[tuple[B, int], _Bandit[A]], rng: Generator) -> None:
        """The tree gains one belief. Those reached in two ways at one depth are shared."""
        mdp, grown = self.mdp, False
        steps: list[tuple[_Bandit[A] | None, A, float]] = []
        while len(actions := mdp.actions(belief)) and len(steps) < self.depth:
            bandit = None if grown else tree.get((belief, len(steps)))
            if bandit:
                action = bandit.choose(self.exploration)
            else:
                if not grown:
                    tree[belief, len(steps)], grown = _Bandit(actions), True
                uniform = actions[int(rng.random() * len(actions))]
                action = self.rollout(belief) if self.rollout else uniform
            _, belief, reward, _ = mdp.sample(belief, action, rng)
            steps.append((bandit, action, reward))
        value = mdp.estimate(belief) if len(actions) else 0.0
        for bandit, action, reward in reversed(steps):
            value = reward + mdp.discount * value
            if bandit:
                bandit.learn(action, value)
