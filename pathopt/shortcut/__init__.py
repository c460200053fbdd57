"""Shortcutting: moves, beliefs about them, the rule that chooses, and verification."""

from pathopt.shortcut.api import smooth, smooth_many
from pathopt.shortcut.chords import Chords, appraise_chords
from pathopt.shortcut.histogram import Histogram
from pathopt.shortcut.learned.features import Features
from pathopt.shortcut.learned.method import Learned
from pathopt.shortcut.learned.model import Model
from pathopt.shortcut.learned.training import train
from pathopt.shortcut.methods import Greedy, Method, RandomShortcuts
from pathopt.shortcut.result import Smoothed
from pathopt.shortcut.trace import Trace
from pathopt.shortcut.watcher import Frame

__all__ = [
    "Chords",
    "Features",
    "Frame",
    "Greedy",
    "Histogram",
    "Learned",
    "Method",
    "Model",
    "RandomShortcuts",
    "Smoothed",
    "Trace",
    "appraise_chords",
    "smooth",
    "smooth_many",
    "train",
]
