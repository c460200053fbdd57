"""From a path to a motion: resampling, rounded corners, timing, and safety under noise."""

from pathopt.trajectory.curve import Curve
from pathopt.trajectory.fastest import fastest
from pathopt.trajectory.finishing import Finished, Finishing
from pathopt.trajectory.polylines import headings, resample, unwrap
from pathopt.trajectory.rounding import round_corners
from pathopt.trajectory.safety import Navigation, SafePath, shortest_safe_path
from pathopt.trajectory.spacing import spaced
from pathopt.trajectory.timing import timed
from pathopt.trajectory.track import Track
from pathopt.trajectory.trajectory import Samples, Trajectory

__all__ = [
    "Curve",
    "Finished",
    "Finishing",
    "Navigation",
    "SafePath",
    "Samples",
    "Track",
    "Trajectory",
    "fastest",
    "headings",
    "resample",
    "round_corners",
    "shortest_safe_path",
    "spaced",
    "timed",
    "unwrap",
]
