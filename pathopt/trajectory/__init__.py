"""From a path to a motion: resampling, headings, rounded corners and timing."""

from pathopt.trajectory.curve import Curve
from pathopt.trajectory.polylines import headings, resample, unwrap
from pathopt.trajectory.rounding import round_corners
from pathopt.trajectory.timing import Samples, Trajectory, timed

__all__ = [
    "Curve",
    "Samples",
    "Trajectory",
    "headings",
    "resample",
    "round_corners",
    "timed",
    "unwrap",
]
