"""Shortcutting: its methods, models and results. The algorithm is in ``loop.py``."""

from typing import TYPE_CHECKING

from pathopt.core import lazy
from pathopt.cspaces.costs import Clearance, CostMap
from pathopt.shortcut.api import smooth, smooth_many
from pathopt.shortcut.beliefs.features import Features
from pathopt.shortcut.beliefs.histogram import Histogram
from pathopt.shortcut.beliefs.model import Model
from pathopt.shortcut.chords import Chords, appraise_chords
from pathopt.shortcut.methods.learned import Auto, Learned
from pathopt.shortcut.methods.method import Method
from pathopt.shortcut.methods.published import Greedy, RandomShortcuts
from pathopt.shortcut.recording.smoothed import Smoothed
from pathopt.shortcut.recording.trace import Trace
from pathopt.shortcut.recording.watcher import Frame

if TYPE_CHECKING:
    from pathopt.shortcut.training.rounds import train

__all__ = [
    "Auto",
    "Chords",
    "Clearance",
    "CostMap",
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

# Training needs SciPy, which takes longer to import than all the rest.
__getattr__ = lazy.loader(__name__, {"training.rounds": ["train"]})


def __dir__() -> list[str]:
    return __all__
