"""Plans and smooths for a three-joint arm, with MuJoCo as the collision checker.

pip install mujoco
python -m pathopt.experiments.examples.mujoco_arm
"""

import math
from typing import Any

import mujoco

from pathopt import smooth
from pathopt.cspaces import FunctionSpace
from pathopt.planners import Plan, rrt_connect
from pathopt.shortcut import Smoothed

SCENE = """
<mujoco>
  <compiler angle="radian"/>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 0.1"/>
    <geom name="post" type="cylinder" pos="0.5 0 0.35" size="0.05 0.35"/>
    <geom name="shelf" type="box" pos="-0.5 0 0.4" size="0.15 0.25 0.02"/>
    <body pos="0 0 0.2">
      <joint name="turn" axis="0 0 1"/>
      <geom type="sphere" size="0.06"/>
      <body>
        <joint name="shoulder" axis="0 -1 0"/>
        <geom type="capsule" fromto="0 0 0 0.4 0 0" size="0.03"/>
        <body pos="0.4 0 0">
          <joint name="elbow" axis="0 -1 0"/>
          <geom type="capsule" fromto="0 0 0 0.35 0 0" size="0.025"/>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
"""
START, GOAL = (-0.8, 0.2, -0.2), (0.8, 0.2, -0.2)


def arm_space() -> FunctionSpace:
    model = mujoco.MjModel.from_xml_string(SCENE)
    data = mujoco.MjData(model)

    def is_valid(q: Any) -> bool:
        data.qpos[:] = q
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return bool(data.ncon == 0)

    return FunctionSpace(
        bounds=[(-math.pi, math.pi), (-0.3, 2.0), (-2.4, 2.4)],
        is_valid=is_valid,
        wrap=[0],  # the base turns without end
        weights=[1, 1, 0.5],  # the elbow moves less of the arm
        resolution=0.03,
    )


def main() -> tuple[Plan, Smoothed]:
    space = arm_space()
    plan = rrt_connect(space, START, GOAL)
    result = smooth(plan.path, space, infeasible=plan.infeasible)
    print(f"Length {plan.length:.3f} -> {result.length:.3f}, by {result.state_checks} MuJoCo calls")
    return plan, result


if __name__ == "__main__":
    main()
