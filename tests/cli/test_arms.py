import json
from pathlib import Path

import numpy as np
import pypcd4
import pytest
from PIL import Image

from pathopt import load_path
from pathopt.experiments.benchmarks.arms import judge
from pathopt.experiments.examples.heron import GOAL, SCENE, SRDF, START, URDF

from arms import shelf

ARM = ["--srdf", SRDF, "--scene", SCENE]
ENDS = ["--start", *START, "--goal", *GOAL]


@pytest.mark.slow
def test_plan_smooth_and_draw(run):
    assert run("plan", URDF, *ARM, *ENDS, "-o", "raw.csv")[0] == 0
    code, output, _ = run("smooth", "raw.csv", "--space", URDF, *ARM, "--json", "--plot", "a.png")
    result = json.loads(output)
    assert (code, result["certified"], result["joints"]) == (0, True, list(shelf().joints))
    assert result["length"] < result["input_length"]
    assert not judge.collides(shelf(), np.array(result["path"]))
    with Image.open("a.png") as picture:
        pixels = np.asarray(picture.convert("RGB"))
    assert all((pixels == c).all(axis=2).any() for c in [(0, 0x72, 0xB2), (0xE6, 0x9F, 0)])


def test_sampled_paths_are_not_called_proven(run):
    np.savetxt("raw.txt", [START, GOAL])
    code, _, errors = run("smooth", "raw.txt", "--space", URDF, *ARM, "--resolution", 0.03)
    assert code == 0
    assert "repaired" in errors
    assert "proven" not in errors


def test_chosen_joints_are_read_by_name(run):
    Path("raw.csv").write_text("bend,lift,pan\n0.5,0.1,0\n1,0,1\n0.7,0.2,2\n")
    options = ["--joints", "pan,lift,bend", "--hold", "tilt=0.4", "--ignore", "hand,base"]
    assert run("smooth", "raw.csv", "--space", URDF, *options, "-o", "out.csv")[0] == 0
    assert load_path("out.csv").tolist() == [[0, 0.1, 0.5], [2, 0.2, 0.7]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", 0, 0.9, 0, 0, 0, 0], "hits 'shelf'"),
        (["--joints", "leg"], "choose from"),
        (["--ignore", "hand"], "two names"),
        (["--hold", "tilt"], "lift=0.2"),
        (["--robot-radius", 0.1], "its own shapes"),
    ],
)
def test_bad_input(run, options, message):
    ends = ENDS[ENDS.index("--goal") :] if "--start" in options else ENDS
    code, _, errors = run("plan", URDF, *ARM, *ends, *options)
    assert code == 2
    assert message in errors


def test_a_cloud_is_scaled_placed_and_cleared_of_the_arm(run):
    hand = shelf().link_poses(START)["hand"][0, :3, 3]
    points = 1000 * (np.array([hand, (0, -0.9, 0.9)]) - (0, 0, 1))
    pypcd4.PointCloud.from_xyz_points(points).save("camera.pcd")
    cloud = ["--scene", "camera.pcd", "--scene-scale", 0.001, "--move", "camera=0,0,1"]
    code, _, errors = run("plan", URDF, *ARM, *ENDS, *cloud)
    assert (code, "hits 'camera'" in errors) == (2, True)
    assert run("plan", URDF, *ARM, *ENDS, *cloud, "--seen-at", *START)[0] == 0
    assert "3 or 7 numbers" in run("plan", URDF, *ENDS, "--move", "camera=1")[2]
    assert "does not end in .xacro" in run("plan", URDF, *ENDS, "--xacro", "a:=1")[2]
