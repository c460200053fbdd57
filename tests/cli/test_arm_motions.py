import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from pathopt import load_path
from pathopt.experiments.examples import heron

from arms import shelf

ARM = heron.URDF, "--srdf", heron.SRDF, "--scene", heron.SCENE
LIMITED = *ARM, "--joint-limits", heron.LIMITS
POSE = "--link", "hand", "--pose", 0.2, -0.45, 0.25, 1, 0, 0, 0
ENDS = "--start", *heron.START, "--goal", *heron.GOAL


def columns(run, *arguments):
    code, out, errors = run("plan", *arguments, "--dt", 0.001, "--json")
    assert code == 0, errors
    return {key: np.array(value) for key, value in json.loads(out).items()}


def test_from_a_pose_to_a_message(run):
    given = "plan", *LIMITED, "--start", *heron.START, *POSE, "--approach", 0, 0, -0.1
    assert run(*given, "-o", "m.yaml")[0] == run(*given, "-o", "m.json", "--message")[0] == 0
    assert yaml.safe_load(Path("m.yaml").read_text()) == json.loads(Path("m.json").read_text())
    places = shelf().link_poses(load_path("m.yaml", space=shelf()))["hand"][:, :3, 3]
    assert np.abs(places[-1] - (0.2, -0.45, 0.25)).max() < 1e-3
    assert np.abs(places[-4:, :2] - (0.2, -0.45)).max() < 1e-3
    assert places[-4, 2] > 0.2501


def test_the_files_limits_on_jerk_hold_by_default(run):
    jerks = np.abs(np.diff(columns(run, *LIMITED, *ENDS)["position"], 3, axis=0)) / 1e-9
    assert (jerks <= [200, 200, 200, 400, 400, 400]).all()


def test_upright_keeps_the_starts_tilt(run):
    table = columns(
        run,
        *LIMITED,
        "--start",
        *heron.START,
        "--link",
        "hand",
        "--upright",
        0.05,
        "--pose",
        0.3,
        -0.45,
        0.4,
    )
    turns = shelf().link_poses(table["position"])["hand"][:, :3, :3]
    assert np.arccos((turns @ turns[0].T)[:, 2, 2].min()) <= 0.05


def test_a_requests_speeds_are_kept(run):
    pytest.importorskip("toppra")
    names = list(shelf().joints)
    goal = [{"joint_name": n, "position": q} for n, q in zip(names, heron.GOAL, strict=True)]
    request = {
        "start_state": {"joint_state": {"name": names, "position": list(heron.START)}},
        "goal_constraints": [{"joint_constraints": goal}],
        "max_velocity_scaling_factor": 0.5,
        "max_cartesian_speed": 0.2,
    }
    Path("request.json").write_text(json.dumps(request))
    table = columns(run, *LIMITED, "--request", "request.json")
    hand = shelf().link_poses(table["position"])["hand"][:, :3, 3]
    assert 0.15 < np.linalg.norm(np.diff(hand, axis=0), axis=1).max() / 1e-3 <= 0.20001
    assert (np.abs(table["velocity"]) <= [1, 1, 1, 1.5, 1.5, 1.5]).all()


def test_a_moving_start(run):
    table = columns(run, *LIMITED, *ENDS, "--start-velocity", 0, -0.2, 0, 0, 0, 1)
    assert table["velocity"][0] == pytest.approx([0, -0.2, 0, 0, 0, 1])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*ENDS, "-o", "m.yaml"), "give max_acceleration (--max-acceleration)"),
        ((*ENDS, "--message"), "--message needs --out"),
        ((*ENDS, *POSE), "give --start with"),
        (("--start", *heron.START, "--pose", 0, 0, 1), "--pose needs --link"),
        (("--start", *heron.START, *POSE[:-1]), "may take a quaternion"),
        (("--start", *heron.START, *POSE, "--planner", "rrt"), "--planner auto"),
        ((*ENDS, "--max-jerk", 9, "--max-tool-speed", 1), "keeps to its path"),
        ((*ENDS, "--fastest", "--round"), "--round is for"),
        ((*ENDS, "--max-speed", 9, "--max-acceleration", 9, "-o", "m.yaml"), "a mobile robot"),
    ],
)
def test_slips_are_named(run, arguments, words):
    code, _, errors = run("plan", *ARM, *arguments)
    assert code == 2
    assert words in errors
