"""A trained feasibility model, and its file: versioned JSON that holds only numbers and names."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # which loads its special functions only once they are used

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName, write_text
from pathopt.shortcut.beliefs.features import Features
from pathopt.shortcut.beliefs.network import HIDDEN, Network

FORMAT, VERSION = "pathopt-model", 1


@dataclass(frozen=True, eq=False)
class Model:
    """A small neural network that gives the probability that a leg is free.

    A leg's log-odds are offset + output · max(0, biases[move] + log(features) · weights).

    A move that the model has never seen gets the mean of the biases.
    """

    weights: Matrix = field(repr=False)  # (features, 32)
    biases: Mapping[str, Vector] = field(repr=False)
    output: Vector = field(repr=False)
    offset: float = field(repr=False)

    def __post_init__(self) -> None:
        rows = [self.output, *self.biases.values()]
        shapes = [np.shape(self.weights), *map(np.shape, rows)]
        if not self.biases or shapes != [(len(Features._fields), HIDDEN), *[(HIDDEN,)] * len(rows)]:
            raise PathoptError(
                f"a model needs {HIDDEN} weights for each of {len(Features._fields)} features, and "
                f"as many for its output and for each move's biases; got shapes {shapes}"
            )

    @staticmethod
    @cache
    def default() -> "Model":
        """The model that ships with pathopt, made by ``pathopt train``."""
        return Model._from_json(json.loads(Path(__file__).with_name("default.json").read_bytes()))

    @classmethod
    def load(cls, file: FileName) -> "Model":
        """Read a model that `save` has written."""
        from pathopt.shortcut.beliefs import model_file

        return cls._from_json(model_file.read(file))

    @classmethod
    def _from_json(cls, stored: dict[str, Any]) -> "Model":
        return cls(
            np.array([stored["weights"][name] for name in Features._fields]),
            {move: np.array(row) for move, row in stored["biases"].items()},
            np.array(stored["output"]),
            stored["offset"],
        )

    def save(self, file: FileName) -> None:
        """Write the model as JSON."""
        stored = {
            "format": FORMAT,
            "version": VERSION,
            "weights": dict(zip(Features._fields, self.weights.tolist(), strict=True)),
            "biases": {move: row.tolist() for move, row in self.biases.items()},
            "output": self.output.tolist(),
            "offset": self.offset,
        }
        write_text(file, json.dumps(stored).replace("], ", "],\n ") + "\n")

    def biases_for(self, moves: Sequence[str]) -> Matrix:
        """The (moves, 32) biases of the moves with these names."""
        usual = np.mean(list(self.biases.values()), axis=0)
        return np.array([self.biases.get(move, usual) for move in moves])

    @lru_cache(maxsize=16)  # noqa: B019
    def network(self, moves: tuple[str, ...]) -> Network:
        """The compiled form of the model, for the moves with these names."""
        return Network(self.weights, self.biases_for(moves), self.output, self.offset)

    def __call__(self, features: Features, move: str, a: object = None, b: object = None) -> float:
        """The probability that a leg is free. An estimator of your own can build on it."""
        values = np.array(inputs.floats("features", features))
        if values.shape != (len(Features._fields),):
            raise PathoptError(f"features must be {', '.join(Features._fields)}; got {features!r}")
        return float(scipy.special.expit(self.network((move,)).evaluate(values, 0)))
