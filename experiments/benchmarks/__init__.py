"""Measurements beside peers. Each module's ``run(bench)`` gives tables, and writes its files."""

from pathlib import Path
from typing import NamedTuple

from pathopt.core.progress import Track


class Bench(NamedTuple):
    folder: Path
    track: Track
    quick: bool  # a small run, too rough to quote
    data: Path | None = None
    ompl_log: Path | None = None
