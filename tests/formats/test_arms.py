from pathlib import Path

import numpy as np
import pytest
import trimesh
import yourdfpy

from pathopt import PathoptError, load_path, load_space, smooth
from pathopt.experiments.examples import heron
from pathopt.formats import load_arm, load_robot

from pointer import URDF, arm, blocked

BALL = '<collision><geometry><sphere radius="0.01"/></geometry></collision>'
FACET = (
    "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 1 1 0\nendloop\nendfacet\n"
)
LIMIT = '<limit lower="-1" upper="2" effort="1" velocity="1"/>'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nf -4 -2 -1\n", "no such vertex"),
        ("a.off", "OFF\n3 2 0\n0 0 0\n1 0 0\n1 1 0\n3 0 1 2\n", "cut short"),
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


@pytest.mark.parametrize("name", ["prefix", "drake", "dollar", "capsule"])
def test_what_cannot_matter_is_no_reason_to_refuse(cases, name):
    space = load_arm(cases / "robots" / f"{name}.urdf", tolerance=0.03)
    centres, radii = space.spheres([0])
    top = {"drake": 0.1, "capsule": 0.25}.get(name, 0.05)
    assert top <= (centres[0, :, 2] + radii).max() <= top + space.padding.get("upper", 0)


@pytest.mark.parametrize(
    "edit",
    [
        ("<visual>", '<visual><xacro:colour name="${c}"/>'),
        ("</robot>", "<ros2_control><xacro:if value='$(arg sim)'/></ros2_control></robot>"),
        ('<axis xyz="0 0 1"/>', '<axis xyz="0 0 1" rpy="0 0 0"/>'),
    ],
)
def test_flaws_in_what_is_not_read(edit):
    assert blocked(arm(URDF.replace(*edit))) == [0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<sphere radius="0.01"/>', '<mesh filename="file://$(find kit)/a.stl"/>', "xacro"),
        ("</robot>", '<xacro:include filename="hand.xacro"/></robot>', "xacro"),
        ("</robot>", '<include filename="hand.xacro"/></robot>', "xacro"),
        ('<link name="rod">', '<link name="rod"><xacro:hull/>', "xacro"),
        ("</visual>", f"{BALL}</visual>", "out of place"),
        ('<origin xyz="1 0 0"/>', '<origin xyz="1 0 0"/><origin rpy="0 0 1"/>', "more than one"),
        ("<axis xyz", "<axis zyx", "lacks its 'xyz'"),
        ('"continuous">', '"revolute"><limit lower="-1" uper="1"/>', "meant to be 'upper'"),
    ],
)
def test_slips_that_would_lose_a_shape_or_a_limit(old, new, message):
    with pytest.raises(PathoptError, match=message):
        arm(URDF.replace(old, new))


def test_soft_limits_count(cases):
    assert load_arm(cases / "robots/soft.urdf").bounds.tolist() == [[-3, 3], [-1, 1]]
    soft = f'"revolute">{LIMIT}<safety_controller soft_lower_limit="-5" k_velocity="1"/>'
    assert arm(URDF.replace('"continuous">', soft)).bounds.tolist() == [[-1, 2]]


def with_joint(urdf, name, inner, kind="revolute", parent="post"):
    ends = f'<parent link="{parent}"/><child link="{name}"/>'
    joint = f'<link name="{name}"/><joint name="{name}" type="{kind}">{ends}{inner}</joint>'
    return urdf.replace("</robot>", f"{joint}</robot>")


@pytest.mark.parametrize("leader", ['"continuous">', '"revolute"><limit lower="-2" upper="2"/>'])
@pytest.mark.parametrize(
    ("mimic", "bounds"), [("", [-0.5, 0.5]), ('multiplier="-2" offset="0.1"', [-0.2, 0.3])]
)
def test_a_mimic_joints_limits_bind_its_leader(leader, mimic, bounds):
    inner = f'<limit lower="-0.5" upper="0.5"/><mimic joint="turn" {mimic}/>'
    space = arm(with_joint(URDF.replace('"continuous">', leader), "echo", inner), "{}")
    assert space.bounds.tolist() == [pytest.approx(bounds)]
    with pytest.raises(PathoptError, match="joints that mimic it"):
        smooth([[0], [1]], space)


def test_a_joint_with_no_limits_matters_only_if_it_moves():
    urdf = with_joint(URDF, "wheel", '<limit effort="1" velocity="1"/>')
    assert blocked(arm(urdf, joints=["turn"])) == [0]
    with pytest.raises(PathoptError, match="'wheel' needs finite limits"):
        arm(urdf)


def test_a_group_has_moveits_order(cases):
    files = {"urdf": cases / "robots/order.urdf", "srdf": cases / "robots/arm.srdf"}
    assert load_arm(**files, joints="arm").joints == ("shoulder", "elbow")
    assert load_arm(**files).joints == ("elbow", "shoulder")
    urdf = with_joint(with_joint(URDF, "b", LIMIT, parent="z"), "z", LIMIT)
    urdf = with_joint(with_joint(urdf, "a", LIMIT), "y", LIMIT, parent="a")
    Path("a.srdf").write_text(
        '<robot><group name="across"><chain base_link="b" tip_link="y"/></group>'
        '<group name="all"><group name="across"/><joint name="turn"/><joint name="wheel"/>'
        '<group name="hand"/></group></robot>'
    )
    assert arm(urdf, srdf="a.srdf", joints="across").joints == ("a", "y", "z", "b")
    assert arm(urdf, srdf="a.srdf", joints="all").joints == ("a", "y", "turn", "z", "b")


@pytest.mark.parametrize(
    ("manifest", "also", "found"),
    [
        ("arm_pkg", "", True),
        (None, "", True),
        ("cell", "", False),
        (None, "package://own/meshes/other.stl", False),
        (None, "package://cell/meshes/base.stl", False),
    ],
)
def test_a_mesh_is_never_taken_from_another_package(manifest, also, found):
    for folder in ("own/meshes", "own/urdf"):
        Path(folder).mkdir(parents=True)
    trimesh.creation.box().export("own/meshes/base.stl")
    if manifest:
        Path("own/package.xml").write_text(f"<package><name> {manifest} </name></package>")
    mesh = '<mesh filename="package://arm_pkg/meshes/base.stl"/>'
    text = URDF.replace('<sphere radius="0.01"/>', mesh).replace("missing.dae", also)
    Path("own/urdf/a.urdf").write_text(text)
    if found:
        assert len(load_robot("own/urdf/a.urdf").links["rod"]) == 1
    else:
        with pytest.raises(PathoptError, match="cannot find the collision mesh"):
            load_robot("own/urdf/a.urdf")
