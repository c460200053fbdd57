"""The smoothers beside OMPL's, on the same paths: length, checks and time."""

from pathlib import Path

from pathopt.core.progress import Track
from pathopt.experiments.benchmarks.smoothers import ablation, calibration, quality, scaling, speed
from pathopt.experiments.benchmarks.smoothers.suites import prisms, suites
from pathopt.experiments.report import Table


def run(folder: Path, track: Track, quick: bool) -> list[Table]:
    worlds = suites(5 if quick else 200)
    return [
        quality.run(worlds, folder, track),
        speed.run(worlds, folder, track, rounds=1 if quick else 15),
        calibration.run(worlds, folder, track),
        ablation.run(
            [*worlds, prisms(5 if quick else 200)], folder, track, seeds=1 if quick else 5
        ),
        scaling.run((100, 1000) if quick else (1000, 10_000, 100_000), folder, track),
    ]
