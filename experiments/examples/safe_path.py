"""The shortest safe path: the shortest of all grazes the obstacles, so one with a margin wins."""

import math

import numpy as np
import shapely
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from pathopt.core.arrays import Matrix
from pathopt.core.tables import Table
from pathopt.cspaces import CircleSpace
from pathopt.experiments.examples.report import Options, Report
from pathopt.planners import shortest_path
from pathopt.plot import plot_path, plot_space
from pathopt.plot.style import BLUE, GREY, ORANGE, RED
from pathopt.trajectory import Navigation, shortest_safe_path

START, GOAL, EPSILON = (1.0, 1.0), (9.0, 9.0), 0.05
MARGINS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
BEACONS = np.array([(2.0, 4.0), (6.5, 6.5)])
NAVIGATION = Navigation(
    step=0.2,
    motion_noise=0.07,
    beacons=BEACONS,
    sensor_range=1.3,
    sensor_noise=0.08,
    start_noise=0.05,
)

_CHECKS = 20_000


def world() -> CircleSpace:
    centers = [(3.4, 2.6), (4.2, 6.4), (7.8, 7.2), (7.4, 3)]
    return CircleSpace(centers, [1.3, 1.2, 0.9, 1.2], bounds=[(0, 10), (0, 10)])


def candidates(space: CircleSpace) -> list[Matrix]:
    """Return the shortest path for each margin."""
    return [shortest_path(space.with_margin(margin), START, GOAL).path for margin in MARGINS]


def check(path: Matrix, space: CircleSpace, seed: int) -> float:
    """Return the fraction of free runs, by a simulation independent of `shortest_safe_path`.

    It follows the filter's error rather than its mean, and measures distances to the discs itself.
    """
    how, rng = NAVIGATION, np.random.default_rng([seed, 1000])
    error = rng.normal(0, how.start_noise, (_CHECKS, 2))
    variance = np.full(_CHECKS, how.start_noise**2)
    free = np.ones(_CHECKS, bool)
    here = path[0] + error
    line, gone = shapely.LineString(path), 0.0
    corners = np.hypot(*np.diff(path, axis=0).T).cumsum()
    fixes = np.arange(how.step, line.length, how.step)
    for distance, is_fix in sorted([*((d, False) for d in corners), *((d, True) for d in fixes)]):
        drift, gone = how.motion_noise**2 * (distance - gone), distance
        error, variance = error + rng.normal(0, math.sqrt(drift), error.shape), variance + drift
        move = line.interpolate(distance).coords[0] + error - here
        for centre, radius in zip(space.centers, space.radii, strict=True):
            along = (((centre - here) * move).sum(axis=1) / (move**2).sum(axis=1)).clip(0, 1)
            free &= np.hypot(*(here + along[:, None] * move - centre).T) >= radius
        here = here + move
        free &= (np.abs(here - 5) <= 5).all(axis=1)
        nearest = np.min([np.hypot(*(here - beacon).T) for beacon in BEACONS], axis=0)
        seen = is_fix & (nearest <= how.sensor_range)
        kept = np.where(seen, how.sensor_noise**2 / (variance + how.sensor_noise**2), 1)[:, None]
        error = kept * error + (1 - kept) * rng.normal(0, how.sensor_noise, error.shape)
        variance = kept[:, 0] * variance
    return float(free.mean())


def run(options: Options) -> Report:
    paths = candidates(space := world())
    safest = shortest_safe_path(
        paths, space, NAVIGATION, epsilon=EPSILON, seed=options.seed, track=options.track
    )
    checked = None if safest.path is None else check(safest.path, space, options.seed)
    rows = [
        {"Path": i, "Margin": m, "Length": c.length, "Runs": c.runs, "Collisions": c.collisions}
        for i, (m, c) in enumerate(zip(MARGINS, safest.candidates, strict=True))
    ]
    figures = {
        "epsilon": EPSILON,
        "chosen": safest.index,
        "probability": safest.probability,
        "at_least": safest.at_least,
        "simulated": checked,
        "candidates": [{name.lower(): value for name, value in row.items()} for row in rows],
    }
    note = str(safest)
    if checked:
        note += f" An independent simulation of {_CHECKS:,} runs gives {checked:.4f}."

    def draw(figure: Figure) -> None:
        shown = [("The taut path", 0)]
        shown += [] if safest.index is None else [("The shortest safe path", safest.index)]
        for axes, (title, i) in zip(figure.subplots(1, 2), shown, strict=False):
            plot_space(axes, space)
            for beacon in BEACONS:
                disc = Circle(beacon, NAVIGATION.sensor_range, color=ORANGE, alpha=0.15, lw=0)
                axes.add_patch(disc)
            axes.plot(*BEACONS.T, "^", color=ORANGE)
            steps = NAVIGATION.runs(paths[i], space, 40, np.random.default_rng(0))
            for track in np.stack([*steps], axis=1):
                is_free = space.motions_valid(track[:-1], track[1:]).all()
                axes.plot(*track.T, color=GREY if is_free else RED, linewidth=0.3)
            each = safest.candidates[i]
            share = each.collisions / max(1, each.runs)
            plot_path(axes, paths[i], color=BLUE)
            axes.set_title(f"{title}: length {each.length:.2f}, {share:.1%} collide (red)")

    table = Table(f"Safe with probability {1 - EPSILON}?", rows, note)
    return Report(figures, [table], {}, draw, (9, 4.7))
