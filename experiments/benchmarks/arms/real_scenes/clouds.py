"""From a raw point cloud to a smoothed Panda path, beside VAMP's recorded time."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import mean, median

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from pathopt.core.arrays import Floats, Matrix
from pathopt.core.errors import BlockedGoalError, BlockedStartError, NoPathError
from pathopt.core.extras import require
from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace, PointCloud, Shape, Sphere
from pathopt.cspaces.arms.shapes import inverse, transform
from pathopt.experiments.benchmarks.arms.problems import ProblemSet, RecordedProblem
from pathopt.experiments.benchmarks.arms.real_scenes.fcl_judge import POINTS_A_UNIT, along
from pathopt.experiments.benchmarks.arms.real_scenes.timing import plan_and_smooth
from pathopt.experiments.benchmarks.arms.real_scenes.vendors import VENDORS, as_trimesh

_RADIUS = 0.0025
_EACH = 6  # problems of each scenario, as in VAMP's run
_USUAL, _MANY = 10_000, 83_334  # points on each obstacle; the median scene has twelve
_AT_ONCE = 16  # poses that the judge takes together
_VAMP: Row = {
    "Robot": "spheres, by VAMP",
    "Points": 120_000,
    "Solved": "42 of 42",
    "ms": 9.0,
    "Length": 5.33,
    "Touch a point": 19,
}


def run(problems: ProblemSet, track: Track, *, quick: bool) -> Table:
    cases = [case for (_, index), case in problems.problems.items() if index <= _EACH]
    arms = {"spheres": ArmSpace(problems.robot), "meshes": VENDORS["panda"].load()}
    rows = [
        {"Robot": name, **_row(arm, cases, each, track, 1 if quick else 3)}
        for name, arm in arms.items()
        for each in ((_USUAL // 10,) if quick else (_USUAL, _MANY))
    ]
    note = (
        f"Points are uniform on each obstacle's surface, with a radius of {1e3 * _RADIUS:g} mm. "
        "Points and ms are medians; ms runs from the array to the smoothed path. Problems count if "
        f"their ends are free. Paths are judged against every point, at {POINTS_A_UNIT} poses a "
        "unit. VAMP's figures are recorded, on another machine; it first filters the points."
    )
    return Table("Point clouds", [*rows, _VAMP], note)


def _row(
    arm: ArmSpace, cases: Sequence[RecordedProblem], each: int, track: Track, rounds: int
) -> Row:
    sizes, times, lengths, touches, failures = [], [], [], 0, 0
    for case in track(cases, "Planning among points"):
        points = _surface_points(case.obstacles, each)
        try:
            with suppress(BlockedStartError, BlockedGoalError):
                path, taken = plan_and_smooth(
                    partial(_among, arm, points), *case.ends, rounds=rounds
                )
                sizes.append(len(points))
                times.append(taken)
                lengths.append(arm.length(path))
                touches += touches_a_point(arm, path, points, _RADIUS)
        except NoPathError:
            failures += 1
    return {
        "Points": round(median(sizes)),
        "Solved": f"{len(times)} of {len(times) + failures}",
        "ms": round(1e3 * median(times), 1),
        "Length": round(mean(lengths), 2),
        "Touch a point": touches,
    }


def _among(arm: ArmSpace, points: Matrix) -> ArmSpace:
    return arm.with_scene([PointCloud(points, _RADIUS)])


def _surface_points(shapes: Sequence[Shape], each: int) -> Matrix:
    sample = require("trimesh", extra="arms").sample.sample_surface
    return np.concatenate(
        [transform(s.pose, sample(as_trimesh(s), each, seed=0)[0]) for s in shapes]
    )


def touches_a_point(arm: ArmSpace, path: Matrix, points: Matrix, radius: float) -> bool:
    """The judge, by SciPy and trimesh. The links' shapes must be convex, as the Panda's are."""
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    poses = arm.link_poses(along(arm, path, POINTS_A_UNIT))
    return any(
        _touches(shape, poses[link] @ shape.pose, tree, radius)
        for link, shapes in arm.robot.links.items()
        for shape in shapes
    )


def _touches(shape: Shape, poses: Floats, tree: KDTree, radius: float) -> bool:
    if isinstance(shape, Sphere):
        reach = shape.radius + radius
        return bool(np.min(tree.query(poses[:, :3, 3], distance_upper_bound=reach)[0]) < reach)
    mesh = as_trimesh(shape)
    planes, (low, high) = ConvexHull(mesh.vertices).equations, mesh.bounds
    for some in np.array_split(poses, -(-len(poses) // _AT_ONCE)):
        centres = transform(some, np.array([(low + high) / 2]))[:, 0]
        reach = np.linalg.norm(high - low) / 2 + np.linalg.norm(centres - centres[0], axis=1).max()
        near = tree.data[tree.query_ball_point(centres[0], reach + radius)]
        local = transform(inverse(some), near).reshape(-1, 3)
        local = local[((local > low - radius) & (local < high + radius)).all(axis=1)]
        heights = (local @ planes[:, :3].T + planes[:, 3]).max(axis=1)
        if (heights < 0).any():
            return True
        if (heights < radius).any() and mesh.nearest.on_surface(local[heights < radius])[
            1
        ].min() < radius:
            return True
    return False
