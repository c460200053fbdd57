"""Curves averaged over runs."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike


def plot_mean(axes: Axes, x: ArrayLike, runs: ArrayLike, *, color: str, label: str) -> Axes:
    """The mean of (runs, len(x)) values, in a band that is its 95% confidence interval."""
    values = np.asarray(runs, np.float64)
    mean = values.mean(axis=0)
    margin = 1.96 * values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))
    axes.fill_between(np.asarray(x), mean - margin, mean + margin, color=color, alpha=0.18, lw=0)
    axes.plot(x, mean, color=color, label=label)
    return axes
