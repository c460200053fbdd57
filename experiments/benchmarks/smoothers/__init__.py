"""The smoothers beside OMPL's, on the same paths: length, checks and time."""

from pathlib import Path

from pathopt.core.progress import Track
from pathopt.experiments.benchmarks.smoothers import ablation, calibration, quality, scaling, speed
from pathopt.experiments.benchmarks.smoothers.suites import prisms, suites
from pathopt.experiments.report import Table


def run(folder: Path, track: Track, quick: bool) -> list[Table]:
    paths, rounds, seeds = (5, 1, 1) if quick else (200, 15, 3)
    worlds = suites(paths)
    return [
        quality.run(worlds, folder, track),
        speed.run(worlds, folder, track, rounds),
        calibration.run(worlds, folder, track),
        ablation.run([*worlds, prisms(paths)], folder, track, seeds),
        scaling.run((100, 1000) if quick else (1000, 10_000, 100_000), folder, track),
    ]
