"""Vendors' arms with their true meshes, among meshes and point clouds, and picking things up."""

from pathopt.core.progress import Track
from pathopt.core.tables import Table
from pathopt.experiments.benchmarks.arms.problems import ProblemSet


def run(problems: ProblemSet, track: Track, *, quick: bool) -> dict[str, Table]:
    """`problems` are the Panda's."""
    # Imported here, because the start-up that is timed imports this package too.
    from pathopt.experiments.benchmarks.arms.real_scenes import (
        clouds,
        mesh_panda,
        pick_and_place,
        scene_costs,
        verdicts,
    )

    return {
        "verdicts": verdicts.run(track, quick=quick),
        "mesh-panda": mesh_panda.run(problems, track, quick=quick),
        "clouds": clouds.run(problems, track, quick=quick),
        "pick-and-place": pick_and_place.run(track, quick=quick),
        "scene-costs": scene_costs.run(track, quick=quick),
    }
