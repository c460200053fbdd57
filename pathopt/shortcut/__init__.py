"""Shortcutting: moves, beliefs about them, the rule that chooses, and verification."""

from pathopt.shortcut.api import smooth, smooth_many
from pathopt.shortcut.histogram import Histogram
from pathopt.shortcut.methods import Greedy, Method, RandomShortcuts
from pathopt.shortcut.result import Smoothed
from pathopt.shortcut.trace import Trace

__all__ = [
    "Greedy",
    "Histogram",
    "Method",
    "RandomShortcuts",
    "Smoothed",
    "Trace",
    "smooth",
    "smooth_many",
]
