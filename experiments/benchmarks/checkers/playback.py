"""Trajectories played in MuJoCo, by servos that must move the arm's mass."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from pathopt.core.progress import Track
from pathopt.core.tables import Row, Table
from pathopt.cspaces.arms import ArmSpace
from pathopt.experiments.benchmarks.arms.motions import robots
from pathopt.experiments.benchmarks.arms.motions.poses import short_path
from pathopt.experiments.benchmarks.arms.problems import ProblemSet
from pathopt.experiments.benchmarks.checkers import mujoco_model
from pathopt.trajectory import Trajectory, fastest

_MARGINS = (0.0, 0.002)  # metres
_STIFFNESS, _DAMPING = 4e4, 1e3  # of each servo: N·m for a radian, and for a radian a second
_ROTOR = 0.1  # kg·m², as the joint feels it
_SETTLING = 0.1  # seconds after the end


class Played(NamedTuple):
    touches: bool
    error: float  # the most by which a joint is off its command, in radians


def run(sets: Sequence[ProblemSet], track: Track) -> Table:
    rows = [_row(problems, margin, track) for problems in sets for margin in _MARGINS]
    note = (
        "Each joint has a PD servo that is sent a position and a velocity at 1 kHz, with gravity "
        "compensated. The links are their spheres, at the density of water. Problems whose start "
        "or goal is within the margin are left out. Touch counts runs with any contact."
    )
    return Table("Played in MuJoCo", rows, note)


def play(space: ArmSpace, motion: Trajectory) -> Played:
    spec = mujoco_model.specification(space)
    spec.option.timestep, spec.option.gravity = robots.PERIOD, np.zeros(3)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for name in space.joints:
        spec.joint(name).armature = _ROTOR
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=_STIFFNESS, kv=_DAMPING)
    data = mujoco.MjData(model := spec.compile())
    sent = motion.at(np.arange(0, motion.duration + _SETTLING, robots.PERIOD))
    data.qpos[:], touches, error = sent.position[0], False, 0.0
    # MuJoCo's implicit step damps the velocity at the end of the period.
    for position, velocity in zip(sent.position[:-1], sent.velocity[1:], strict=True):
        error = max(error, np.abs(data.qpos - position).max())
        data.ctrl[:] = position + _DAMPING / _STIFFNESS * velocity
        mujoco.mj_step(model, data)
        touches |= data.ncon > 0
    return Played(touches, error)


def _row(problems: ProblemSet, margin: float, track: Track) -> Row:
    runs, limits = [], robots.LIMITS[problems.name].keywords()
    for space, start, end in track([*robots.valid_problems(problems)], "Playing in MuJoCo"):
        if (wide := space.with_margin(margin)).valid([start, end]).all():
            runs.append(play(space, fastest(short_path(wide, start, end), wide, **limits)))
    return {
        "Robot": problems.name,
        "Margin, mm": 1e3 * margin,
        "Played": len(runs),
        "Touch": sum(run.touches for run in runs),
        "Worst tracking error, mrad": round(1e3 * max(run.error for run in runs), 2),
    }
