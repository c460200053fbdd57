from pathlib import Path

import numpy as np
import pytest

from pathopt import PathoptError, load_space
from pathopt.formats import load_arm, load_robot, load_scene

from pointer import SCENE, URDF, arm, blocked


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


QUARTER = "{position: [0, 0, 0], orientation: [0, 0, 0.7071, 0.7071]}"
ON_BENCH = SCENE + "      header: {frame_id: bench}\n"
FIXED = """fixed_frame_transforms:
  - header: {{frame_id: {}}}
    child_frame_id: {}
    transform: {{rotation: [0, 0, 0.7071, 0.7071]}}
"""
IN_ODOM = "robot_state: {multi_dof_joint_state: {header: {frame_id: odom}, transforms: [{}]}}"


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (SCENE + f"      pose: {QUARTER}", [1]),
        (SCENE.replace("cylinder", "3").replace("[1, 0, 0]", "{x: -1, y: 0, z: 0}"), [2]),
        (SCENE.replace("[1, 0, 0]", "[1, 0, 0.22]"), []),
        (SCENE + "---\n", [0]),
        (ON_BENCH + FIXED.format("bench", "world"), [1]),
        (ON_BENCH + FIXED.format("post", "bench"), [1]),
        (SCENE + FIXED.format("odom", "world") + IN_ODOM, [3]),
        (
            SCENE + "      header: {frame_id: rod}\n"
            "robot_state: {joint_state: {name: [turn], position: [-1.57]}}",
            [3],
        ),
        (
            SCENE + "allowed_collision_matrix:\n"
            "  {entry_names: [rod, can], entry_values: [[false, true], [true, false]]}",
            [],
        ),
        (
            SCENE + "robot_state:\n  attached_collision_objects:\n    - link_name: rod\n"
            "      object: {id: flag, primitives: [{type: sphere, dimensions: [0.1]}],\n"
            "               primitive_poses: [{position: [-1, 0, 0]}]}",
            [0, 2],
        ),
    ],
)
def test_scenes(scene, expected):
    assert blocked(arm(scene=scene)) == expected


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (SCENE.replace("cylinder", "prism"), "line 3.*'prism'"),
        (SCENE.replace("[1, 0, 0]", "{x: 1, y: 0, z: }"), r"line 5: .*position\[2\]"),
        (SCENE.replace("0.4, 0.1", "0.4"), r"\[height, radius\]"),
        (SCENE.replace("0, 0, 0, 1", "0, 0, 90, 0"), "unit quaternion"),
        (SCENE.replace("collision_objects", "colision_objects"), "unknown key"),
        (SCENE + "      planes: [{coef: [0, 0, 1, 0]}]", "planes"),
        (SCENE + "      meshes: [{vertices: [[0, 0, 0]]}]", "a mesh needs triangles"),
        (SCENE + "      operation: 1", "must be added"),
        (SCENE + "      header: {frame_id: camera}", "'camera'"),
        (SCENE + "      header: {frame_id: rod}", "does not give 'turn'"),
        (SCENE + "  octomap: {octomap: {data: [1]}}", "octomap"),
        (SCENE + "link_padding: [{link_name: rod, padding: 0.1}]", "link_padding"),
        (SCENE + "link_scale: [{link_name: rod, scale: 2}]", "link_scale"),
        (ON_BENCH + FIXED.format("bench", "wrold"), "'wrold'"),
        (SCENE + FIXED.format("post", "world"), "elsewhere already"),
        (SCENE + "robot_state: {joint_state: {name: [Turn], position: [1]}}", "'Turn'"),
        ("", "not a MoveIt scene"),
    ],
)
def test_what_is_not_understood_is_refused(scene, message):
    Path("a.urdf").write_text(URDF)
    Path("a.yaml").write_text(scene)
    with pytest.raises(PathoptError, match=f"a.yaml: .*{message}"):
        load_scene("a.yaml", load_robot("a.urdf"))


def positions(scene):
    return {shape.name: shape.pose[:3, 3].round(9).tolist() for shape in scene.obstacles}


def test_users_scenes(cases):
    robot = load_robot(cases / "robots/order.urdf")
    assert positions(load_scene(cases / "robots/can.scene", robot)) == {"can": [1, 0, 0]}
    assert positions(load_scene(cases / "robots/objframe.yaml", robot))["cup"] == [1, 0, 1]
    dump = (cases / "robots/dump_world.yaml").read_text()
    for frame, height in (("base", 0), ("world", -0.8)):
        old = "  - header: {frame_id: base}"
        Path("a.yaml").write_text(dump.replace(old, old.replace("base", frame)))
        scene = load_scene("a.yaml", robot)
        assert (positions(scene), scene.base.tolist()) == (
            {"can": [1, 0, height]},
            np.eye(4).tolist(),
        )
    with pytest.raises(PathoptError, match="line 1: is_diff: this is only a change"):
        load_scene(cases / "robots/diff.yaml", robot)


BESIDE = SCENE.replace("can", "jar").replace("[1, 0, 0]", "[0, 1, 0]")
TEXT = "(noname)+\n* a can\n{}1\ncylinder\n0.1 0.4\n-1 0 0.19\n0 0 0 1\n0 0 0 0\n{}.\n"


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (SCENE + "is_diff: true", [0]),
        (SCENE + "robot_state: {joint_state: {name: [l_wheel, turn], position: [1, 0]}}", [0]),
        (SCENE + "allowed_collision_matrix: {entry_names: [wheel], entry_values: [[true]]}", [0]),
        (SCENE + "link_padding: [{link_name: wheel, padding: 0.1}]", [0]),
        (SCENE + FIXED.format("camera", "wheel"), [0]),
        (SCENE + BESIDE.split("\n", 2)[2] + "      header: {frame_id: can}\n", [0]),
        (
            SCENE
            + "      subframe_names: [lid]\n      subframe_poses: [{position: [-1, 0, 0]}]\n"
            + BESIDE.split("\n", 2)[2]
            + "      header: {frame_id: can/lid}\n",
            [0, 1],
        ),
        (
            SCENE + BESIDE.split("\n", 2)[2] + "robot_state:\n"
            "  joint_state: {name: [turn], position: [3.14159]}\n"
            "  attached_collision_objects: [{link_name: rod, object: {id: can}}]",
            [1, 3],
        ),
        (TEXT.format("", ""), [2]),
        (TEXT.format("0 0 0\n0 0 0.7071 0.7071\n", "1\ntip\n0 0 0\n0 0 0 1\n"), [3]),
        ("(noname)\n.\n", []),
    ],
)
def test_more_scenes(scene, expected):
    assert blocked(arm(scene=scene)) == expected


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (TEXT.format("", "")[:-2], "cut short"),
        (
            TEXT.format("", "").replace("cylinder", "octree"),
            "line 4: 'a can' has the shape 'octree'",
        ),
        (TEXT.format("", "0\nbox\n"), "more than its counts say"),
        (SCENE + "      header: {frame_id: can}", "rests on itself"),
        (SCENE + "---\n" + BESIDE, "holds 2 messages"),
    ],
)
def test_scenes_that_cannot_be_read_whole(scene, message):
    with pytest.raises(PathoptError, match=message):
        arm(scene=scene)


def test_several_scenes_all_count():
    arm()
    Path("b.yaml").write_text(BESIDE)
    Path("c.yaml").write_text(f"is_diff: true\n{FIXED.format('odom', 'world')}{IN_ODOM}")
    assert blocked(load_arm("a.urdf", scene=["a.yaml", "b.yaml"])) == [0, 1]
    assert blocked(load_space(["b.yaml", "a.urdf", "c.yaml", "a.yaml"])) == [0, 3]
    Path("b.yaml").write_text("robot_state: {multi_dof_joint_state: {transforms: [{}]}}")
    with pytest.raises(PathoptError, match="places it elsewhere"):
        load_arm("a.urdf", scene=["b.yaml", "c.yaml"])
