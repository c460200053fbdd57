import copy
import json
import tarfile

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from pathopt import PathoptError
from pathopt.experiments.examples import heron
from pathopt.formats import load_arm, load_request, load_robot
from pathopt.planners import find_path

from arms import shelf

NAMES = ["pan", "lift", "bend", "twist", "tilt", "roll"]
REGION = {
    "primitives": [{"type": 1, "dimensions": [0.1, 0.02, 0.04]}],
    "primitive_poses": [{"position": {"x": 0.2, "y": -0.45, "z": 0.3}}],
}
DOWN = {
    "link_name": "hand",
    "orientation": {"x": 1, "y": 0, "z": 0, "w": 0},
    "absolute_x_axis_tolerance": 0.1,
    "absolute_y_axis_tolerance": 0.2,
    "absolute_z_axis_tolerance": 3.14,
}
PLACE = {"link_name": "hand", "constraint_region": REGION}
REQUEST = {
    "start_state": {"joint_state": {"name": NAMES[::-1], "position": list(heron.START[::-1])}},
    "goal_constraints": [{"position_constraints": [PLACE], "orientation_constraints": [DOWN]}],
}


@pytest.fixture
def saved(tmp_path):
    def save(document):
        text = document if isinstance(document, str) else yaml.safe_dump(copy.deepcopy(document))
        (file := tmp_path / "file.yaml").write_text(text)
        return file

    return save


def test_a_pose_is_reached_within_its_region(saved):
    request = load_request(saved({"motion_plan_request": REQUEST}), shelf())
    assert request.start.tolist() == list(heron.START)
    end = find_path(request.space, request.start, request.goal).path[-1]
    pose = shelf().link_poses(end)["hand"][0]
    assert (np.abs(pose[:3, 3] - (0.2, -0.45, 0.3)) <= (0.05, 0.01, 0.02)).all()
    turn = Rotation.from_quat((1, 0, 0, 0)).inv() * Rotation.from_matrix(pose[:3, :3])
    assert (np.abs(turn.as_euler("XYZ")[:2]) <= (0.1, 0.2)).all()


def test_the_other_fields(saved):
    ball = {"id": "ball", "primitives": [{"type": 2, "dimensions": [0.01]}], "pose": {}}
    state = {
        "joint_state": {"name": NAMES, "position": list(heron.START), "velocity": [0.1] + [0] * 5},
        "attached_collision_objects": [{"link_name": "hand", "object": ball}],
    }
    fields = {
        "start_state": state,
        "goal_constraints": [{"joint_constraints": [{"joint_name": "bend", "position": 1}]}],
        "path_constraints": {"orientation_constraints": [DOWN]},
        "max_velocity_scaling_factor": 0.25,
        "allowed_planning_time": 5,
        "max_cartesian_speed": 0.2,
    }
    request = load_request(saved(json.dumps(fields)), shelf())
    assert request.goal.tolist() == [[*heron.START[:2], 1, *heron.START[3:]]]
    assert request.start_velocity.tolist() == [0.1, 0, 0, 0, 0, 0]
    assert request[4:] == (5, 0.2, None)
    assert request.space.rate_limits[0].tolist() == [0.5] * 6
    assert [load.name for load in request.space.scene.attached] == ["ball"]
    assert "ball" not in request.space.scene.names
    (upright,) = request.space.constraints
    assert np.allclose(
        [*upright.axis, *upright.direction, upright.tolerance], [0, 0, 1, 0, 0, -1, 0.1]
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"start_state": {}}, "no position for 'pan'"),
        ({"goal_constraints": []}, "goal_constraints"),
        ({"goal_constraints": [{"orientation_constraints": [DOWN]}]}, "position_constraints"),
        ({"goal_constraints": [{"joint_constraints": [{"joint_name": "pna"}]}]}, "'pna'"),
        (
            {"path_constraints": {"position_constraints": [PLACE]}},
            "position_constraints.*not supported",
        ),
        ({"max_velocity_scaling_factor": 2}, "max_velocity_scaling_factor"),
        ({"max_velocity_scaling": 0.1}, "max_velocity_scaling"),
    ],
)
def test_what_cannot_be_honoured_is_refused(saved, change, words):
    with pytest.raises(PathoptError, match=f"file.yaml.*{words}"):
        load_request(saved(REQUEST | change), shelf())


def test_motion_bench_makers_own_request(data, tmp_path):
    folder = data / "arms" / "panda"
    with tarfile.open(folder / "problems.tar.gz") as archive:
        for kind in ("scene", "request"):
            content = archive.extractfile(f"problems/box_panda/{kind}0001.yaml").read()
            (tmp_path / f"{kind}.yaml").write_bytes(content)
    files = {"srdf": folder / "panda.srdf", "scene": tmp_path / "scene.yaml"}
    arm = load_arm(folder / "panda_spherized.urdf", **files)
    request = load_request(tmp_path / "request.yaml", arm)
    wanted = yaml.safe_load(content)["goal_constraints"][0]["joint_constraints"]
    end = find_path(request.space, request.start, request.goal).path[-1]
    assert dict(zip(arm.joints, end, strict=True)) == {
        c["joint_name"]: c["position"] for c in wanted
    }


def test_joint_limits_add_to_the_urdfs(saved):
    limits = {
        "PAN": {"has_velocity_limits": True, "max_velocity": 1, "max_acceleration": 4},
        "lift": {"has_velocity_limits": False, "max_velocity": 9, "max_jerk": 50},
        "bend": {
            "max_acceleration": 4,
            "max_deceleration": -3,
            "min_position": -1,
            "max_position": 9,
        },
        "twist": {"has_acceleration_limits": False, "max_acceleration": 0},
        "roll": {"has_position_limits": True, "min_position": -1, "max_position": 1},
    }
    file = saved({"robot_description_planning": {"joint_limits": limits}})
    joints, inf = load_robot(heron.URDF, joint_limits=file).free, np.inf
    rates = [(1, 4, inf), (2, inf, 50), (2, 3, inf), *[(2, inf, inf)] * 3]
    assert [joints[name].rates for name in NAMES] == rates
    assert (joints["bend"].limits, joints["roll"].limits) == ((-1, 2.7), (-1, 1))
    assert joints["roll"].kind == "revolute"


def test_limits_for_a_hand_that_the_robot_lacks_are_left(saved):
    file = saved({"joint_limits": {name: {"max_jerk": 7} for name in [*NAMES, "finger"]}})
    assert load_robot(heron.URDF, joint_limits=file).free["pan"].rates.jerk == 7


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pan: {max_velocity: 1}", "has no joint_limits"),
        ("joint_limits:\n  pna: {max_velocity: 1}", "line 2.*'pna'"),
        ("joint_limits:\n  pan: {max_velocty: 1}", "max_velocty"),
        ("joint_limits:\n  pan: {has_jerk_limits: true}", "needs a max_jerk"),
        ("joint_limits:\n  pan: {max_velocity: 0}", "other than 0"),
        ("joint_limits:\n  pan: {min_position: 4}", "lower ≤ upper"),
    ],
)
def test_slips_in_joint_limits_are_named(saved, text, words):
    with pytest.raises(PathoptError, match=words):
        load_robot(heron.URDF, joint_limits=saved(text))
