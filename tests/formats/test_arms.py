from pathlib import Path

import numpy as np
import pytest
import trimesh
import yourdfpy

from pathopt import PathoptError, load_path, load_space
from pathopt.experiments.examples import heron
from pathopt.formats import load_arm, load_robot, load_scene

URDF = """<?xml version="1.0"?>
<robot name="pointer">
  <link name="post"><visual><geometry><mesh filename="missing.dae"/></geometry></visual></link>
  <link name="rod">
    <collision><origin xyz="1 0 0"/><geometry><sphere radius="0.01"/></geometry></collision>
  </link>
  <joint name="turn" type="continuous">
    <parent link="post"/><child link="rod"/><axis xyz="0 0 1"/>
  </joint>
</robot>
"""
SCENE = """world:
  collision_objects:
    - id: can
      primitives: [{type: cylinder, dimensions: [0.4, 0.1]}]
      primitive_poses: [{position: [1, 0, 0], orientation: [0, 0, 0, 1]}]
"""
BALL = '<collision><geometry><sphere radius="0.01"/></geometry></collision>'
FACET = (
    "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 1 1 0\nendloop\nendfacet\n"
)
LIMIT = '<limit lower="-1" upper="2" effort="1" velocity="1"/>'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arm(urdf=URDF, scene=SCENE, **options):
    Path("a.urdf").write_text(urdf, "utf-8")
    Path("a.yaml").write_text(scene, "utf-8")
    return load_arm("a.urdf", scene="a.yaml", **options)


def blocked(space):
    """The angles, of the four compass points, at which the pointer collides."""
    return np.flatnonzero(~space.valid(np.arange(4)[:, None] * np.pi / 2)).tolist()


def test_kinematics_agree_with_yourdfpy():
    rng = np.random.default_rng(0)
    kinds = ["revolute", "prismatic", "fixed", "continuous", "revolute", "prismatic"]
    text = '<robot name="r"><link name="l0"/>'
    for i, (kind, parent) in enumerate(zip(kinds, [0, 1, 2, 3, 1, 5], strict=True), 1):
        xyz, rpy, axis = rng.normal(size=(3, 3))
        xyz, rpy, axis = (" ".join(map(str, v)) for v in (xyz, rpy, axis / np.linalg.norm(axis)))
        mimic = '<mimic joint="j1" multiplier="-2" offset="0.1"/>' * (i == 5)
        text += f"""<link name="l{i}">{BALL}</link><joint name="j{i}" type="{kind}">
            <parent link="l{parent}"/><child link="l{i}"/><origin xyz="{xyz}" rpy="{rpy}"/>
            <axis xyz="{axis}"/>{LIMIT}{mimic}</joint>"""
    space, peer = arm(text + "</robot>"), yourdfpy.URDF.load("a.urdf")
    assert space.joints == ("j1", "j2", "j4", "j6")
    for q in space.sample(rng, 5):
        peer.update_cfg(dict(zip(space.joints, q, strict=True)))
        for link, (matrix,) in space.link_poses(q).items():
            assert matrix == pytest.approx(peer.get_transform(link), abs=1e-12)


def test_names_stay_text():
    name = "x'); import os; os.mkdir('oops') # \\ {0} $a$ é"
    space = arm(URDF.replace('"rod"', f'"{name}"').replace('"turn"', f'"{name}"'))
    assert space.joints == (name,)
    assert space.contact([0]) == (name, "can")
    assert not Path("oops").exists()


def test_load_space_knows_a_urdf():
    Path("robot").write_text("\n" + URDF, "utf-16")
    assert load_space("robot").joints == ("turn",)


@pytest.mark.parametrize("address", ["meshes/cube.STL", "package://kit/meshes/cube.STL"])
def test_a_mesh_is_found_scaled_and_covered(address):
    Path("meshes").mkdir()
    trimesh.creation.box((100, 100, 100)).export("meshes/cube.STL", "stl")
    mesh = f'<mesh filename="{address}" scale="0.001 0.001 0.001"/>'
    space = arm(URDF.replace('<sphere radius="0.01"/>', mesh), tolerance=0.02)
    centres, radii = space.spheres([0])
    assert 1.05 < (centres[0, :, 0] + radii).max() <= 1.05 + space.padding["rod"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("continuous", "floating", "'turn' has the type 'floating'"),
        ("continuous", "revolute", "'turn' lacks its <limit"),
        ('<sphere radius="0.01"/>', '<cone radius="1"/>', "link 'rod'.*cone"),
        ('<sphere radius="0.01"/>', '<mesh filename="gone.stl"/>', "cannot find.*gone.stl"),
        ('radius="0.01"', 'radius="${r}"', "xacro"),
        ('radius="0.01"', 'radius="-1"', "radius"),
        ('xyz="1 0 0"', 'xyz="1 0"', "three numbers"),
        ('<child link="rod"/>', '<child link="rid"/>', "'rid'"),
        ('xyz="1 0 0"', 'quat_xyzw="0 1 0 0"', "'quat_xyzw'"),
        ("<visual>", "<colision/><visual>", "meant to be <collision>"),
        ('<sphere radius="0.01"/>', '<mesh filename="a.stl" scale="1 1"/>', "scale"),
        ("</joint>", "", "line 10: not valid XML"),
        ("<robot ", '<!DOCTYPE r [<!ENTITY a "b">]><robot ', "entities"),
    ],
)
def test_bad_urdfs(old, new, message):
    with pytest.raises(PathoptError, match=f"a.urdf: .*{message}"):
        arm(URDF.replace(old, new))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nf -3 -2 -1\n", "negative indices"),
        ("a.stl", f"solid a\n{FACET}endsolid a\nsolid b\n{FACET}", "cut short"),
    ],
)
def test_a_mesh_that_would_lose_faces_is_refused(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(PathoptError, match=message):
        arm(URDF.replace('<sphere radius="0.01"/>', f'<mesh filename="{name}"/>'))


def test_held_joints():
    files = {"urdf": heron.URDF, "srdf": heron.SRDF}
    assert "lift" not in load_arm(**files, held={"lift": 0.2}).joints
    folded = load_arm(**files, joints="pan", held={"bend": 2.7, "tilt": 2.2})
    assert "hand" in folded.contact([0])
    with pytest.raises(PathoptError, match="outside its limits"):
        load_arm(**files, held={"lift": 90})
    with pytest.raises(PathoptError, match="also among"):
        load_arm(**files, joints="arm", held={"lift": 0})


def test_the_srdf_says_what_may_touch():
    urdf = URDF.replace(
        "</visual>", "</visual>" + BALL.replace("<geo", '<origin xyz="0 1 0"/><geo')
    )
    assert blocked(arm(urdf)) == [0]
    group = '<group name="g"><chain base_link="post" tip_link="rod"/></group>'
    Path("a.srdf").write_text(f"<robot>{group}</robot>")
    assert blocked(arm(urdf, srdf="a.srdf", joints="g")) == [0, 1]
    assert blocked(arm(urdf, srdf="a.srdf", ignore_pairs=[("rod", "post")])) == [0]
    Path("a.srdf").write_text('<robot><disable_collisions link1="rod" link2="post"/></robot>')
    assert blocked(arm(urdf, srdf="a.srdf")) == [0]
    Path("a.srdf").write_text('<robot><disable_collisions link1="a" link2="b"/></robot>')
    with pytest.raises(PathoptError, match="another robot"):
        arm(urdf, srdf="a.srdf")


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
        (SCENE.replace("cylinder", "cone"), "line 3.*'cone'"),
        (SCENE.replace("0.4, 0.1", "0.4"), r"\[height, radius\]"),
        (SCENE.replace("0, 0, 0, 1", "0, 0, 90, 0"), "unit quaternion"),
        (SCENE.replace("collision_objects", "colision_objects"), "unknown key"),
        (SCENE + "      planes: [{coef: [0, 0, 1, 0]}]", "planes"),
        (SCENE + "      meshes: [{vertices: [[0, 0, 0]]}]", "meshes"),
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


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n",
        "q0,q1\n1,2\n",
        "lift,pan\n2,1\n",
        "lift,pan\nrad,rad\n2,1\n",
        "# lift pan\n2 1\n",
        "t;Lift (rad);grip;PAN\n0;2;9;1\n",
    ],
)
def test_a_paths_columns_are_taken_by_name(text):
    Path("p.csv").write_text(text)
    assert load_path("p.csv", columns=("pan", "lift")).tolist() == [[1, 2]]


def test_a_header_that_names_only_some_joints_is_refused():
    Path("p.csv").write_text("lift,pam\n2,1\n")
    with pytest.raises(PathoptError, match="must name 'pan' once"):
        load_path("p.csv", columns=("pan", "lift"))
