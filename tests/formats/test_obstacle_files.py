"""Meshes, point clouds, octomaps and xacros, as files and within MoveIt scenes."""

import base64
import gzip
import json
from pathlib import Path

import numpy as np
import octomap
import pypcd4
import pytest
import trimesh

from pathopt import PathoptError, load_space
from pathopt.cspaces.arms import Mesh, PointCloud, Sphere
from pathopt.experiments.sweep import grid
from pathopt.formats import load_arm, load_mesh, load_octomap, load_point_cloud, load_robot

from pointer import SCENE, URDF, arm, blocked

POINTS = np.array([(1, 0, 0), (np.nan,) * 3, (0.25, -1.5, 3), (0, 1, 0)], np.float32)
SEEN = POINTS[[0, 2, 3]].tolist()
PCD = """# .PCD v0.7 - Point Cloud Data file format
VERSION 0.7
FIELDS rgb x y z
SIZE 4 4 4 4
TYPE U F F F
COUNT 1 1 1 1
WIDTH 2
HEIGHT 2
VIEWPOINT 0 0 0 1 0 0 0
POINTS 4
DATA ascii
7 1 0 0
7 nan nan nan
7 0.25 -1.5 3
7 0 1 0
"""
PLY = "ply\nformat {} 1.0\nelement vertex 4\n" + "".join(f"property float {k}\n" for k in "xyz")
PLY_TEXT = PLY.format("ascii") + "end_header\n" + "".join("{} {} {}\n".format(*p) for p in POINTS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.urdf").write_text(URDF)


def binary_pcd(encoding):
    many = np.tile(POINTS, (50, 1))  # or else it is not worth compressing
    pypcd4.PointCloud.from_xyz_points(many).save("made.pcd", pypcd4.Encoding(encoding))
    return Path("made.pcd").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        PCD.encode(),
        PCD.replace("\n", " \r\n\r\n").replace("7 ", "7\t ").encode("utf-8-sig"),
        PCD.encode("utf-16"),
        PLY_TEXT.encode(),
        PLY_TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        (PLY.format("binary_little_endian") + "end_header\n").encode() + POINTS.tobytes(),
        (PLY.format("binary_big_endian") + "end_header\n").encode() + POINTS.byteswap().tobytes(),
    ],
)
def test_clouds(content):
    Path("Seen.PLY.gz").write_bytes(gzip.compress(content))
    cloud = load_point_cloud("Seen.PLY.gz", radius=0.01)
    assert (cloud.points.tolist(), cloud.radius, cloud.name) == (SEEN, 0.01, "Seen")


@pytest.mark.parametrize("encoding", ["binary", "binary_compressed"])
def test_binary_pcd(encoding):
    Path("a.pcd").write_bytes(content := binary_pcd(encoding))
    assert load_point_cloud("a.pcd").points.tolist() == SEEN * 50
    Path("a.pcd").write_bytes(content[:-12])
    with pytest.raises(PathoptError, match=r"a\.pcd: is (cut short|not a PCD cloud)"):
        load_point_cloud("a.pcd")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PCD[:-8], "has 3 of 4 points"),
        (PCD + "7 1 1 1\n", "has 5 of 4 points"),
        (PLY_TEXT.rsplit("\n", 2)[0], "3 of 4 points|can be read"),
        (PCD.replace("x y z", "a b c"), "needs the fields x, y and z"),
        (PCD.replace("POINTS 4", "POINTS 99999999999"), "may have 10,000,000 points"),
        (PCD.replace("0.25", "0,25"), "can be read"),
        (PCD.replace("-1.5", "-1500"), "may not be in metres"),
        ("1 2 3\n", "not a PCD or PLY file"),
    ],
)
def test_bad_clouds(text, message):
    Path("a.pcd").write_text(text)
    with pytest.raises(PathoptError, match=message):
        load_point_cloud("a.pcd")


def test_a_mesh_in_millimetres_needs_its_scale():
    trimesh.creation.box((100, 100, 100)).apply_translation((0, 1000, 0)).export("crate.stl")
    with pytest.raises(PathoptError, match=r"100 units wide.*scale=0\.001"):
        load_arm("a.urdf", scene="crate.stl")
    assert blocked(load_arm("a.urdf", scene=[load_mesh("crate.stl", scale=0.001)])) == [1]


def test_a_concave_face_is_not_filled_in():
    corners = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]
    Path("u.obj").write_text("".join(f"v {x} 1 {y}\n" for x, y in corners) + "f 1 2 3 4 5 6 7 8\n")
    assert trimesh.triangles.area(load_mesh("u.obj").triangles).sum() == pytest.approx(7)


def test_a_ply_of_quads_that_is_cut_short():
    faces = "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
    Path("q.ply").write_text(
        PLY.format("ascii") + faces + "0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3\n"
    )
    with pytest.raises(PathoptError, match="cut short"):
        load_mesh("q.ply")


def test_files_of_every_kind_make_one_scene():
    trimesh.creation.box((0.1,) * 3).apply_translation((-1, 0, 0)).export("crate.ply")
    Path("seen.ply").write_text(PLY_TEXT)
    Path("a.yaml").write_text(SCENE)
    space = load_space(["seen.ply", "a.urdf", "crate.ply", "a.yaml"])
    assert [type(shape) for shape in space.scene.obstacles[1:]] == [PointCloud, Mesh]
    assert (space.scene.names, blocked(space)) == (["can", "seen", "crate"], [0, 1, 2])
    ball = Sphere(0.1, position=(0, -1, 0))
    assert blocked(load_arm("a.urdf", scene=["crate.ply", ball])) == [2, 3]
    with pytest.raises(PathoptError, match="give a URDF too"):
        load_space("crate.ply")


def a_tree():
    """A block of 8 cells, which is stored as one; a lone cell; and a free one."""
    tree = octomap.OcTree(0.125)
    for cell in [*(np.array(c) + (8, 0, 0) for c in np.ndindex(2, 2, 2)), (-1, 7, 0)]:  # noqa: RUF005
        tree.updateNode((np.array(cell) + 0.5) * 0.125, True)
    tree.updateNode(np.array([-1.0, 0, 0]), False)
    return tree


def cells(voxels):
    return sorted(np.column_stack([voxels.points, voxels.size]).tolist())


@pytest.mark.parametrize("binary", [True, False])
def test_octomaps(binary):
    content = a_tree().writeBinary() if binary else a_tree().write()
    Path("map.bt").write_bytes(content)
    expected = [[-0.0625, 0.9375, 0.0625, 0.125], [1.125, 0.125, 0.125, 0.25]]
    assert cells(load_octomap("map.bt")) == expected
    assert blocked(load_arm("a.urdf", scene="map.bt")) == [0, 1]

    data = content.partition(b"\ndata\n")[2]
    for given in (np.frombuffer(data, np.int8).tolist(), base64.b64encode(data).decode()):
        message = {"binary": binary, "id": "OcTree", "resolution": 0.125, "data": given}
        placed = {"origin": {"orientation": [0, 0, 1, 0]}, "octomap": message}
        space = arm(scene=json.dumps({"world": {"octomap": placed}}))
        assert (space.scene.names, blocked(space)) == (["<octomap>"], [2, 3])


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("damage", [lambda b: b[:-7], lambda b: b[:-20] + b"\xff" * 300_000])
def test_a_damaged_octomap_is_an_error_and_no_crash(binary, damage):
    Path("map.bt").write_bytes(damage(a_tree().writeBinary() if binary else a_tree().write()))
    with pytest.raises(PathoptError, match="cut short or damaged"):
        load_octomap("map.bt")


TETRAHEDRON = [(0.9, -0.1, -0.1), (1.3, -0.1, -0.1), (0.9, 0.3, -0.1), (0.9, -0.1, 0.3)]
FACES = [(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3)]
MESH = {
    "vertices": [dict(zip("xyz", vertex, strict=True)) for vertex in TETRAHEDRON],
    "triangles": [{"vertex_indices": face} for face in FACES],
}
TURNED = {"orientation": [0, 0, 1, 0]}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"meshes": [MESH], "mesh_poses": [{}]}, [0]),
        ({"meshes": [MESH], "pose": TURNED}, [2]),
        ({"planes": [{"coef": [0, 2, 0, -2]}], "plane_poses": [{}]}, [1]),
        ({"planes": [{"coef": [0, 0, -1, 0.005]}], "plane_poses": [TURNED]}, [0, 1, 2, 3]),
        ({"primitives": [{"type": 4, "dimensions": [0.4, 2.2]}], "pose": {}}, [0, 1, 2, 3]),
        (
            {
                "primitives": [{"type": 4, "dimensions": [0.4, 2.2]}],
                "pose": {"position": [0, 0, -0.1]},
            },
            [],
        ),
    ],
)
def test_meshes_planes_and_cones_in_a_message(body, expected):
    assert blocked(arm(scene=json.dumps({"world": {"collision_objects": [body]}}))) == expected


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("mesh\n4 4\n" + "\n".join("{} {} {}".format(*row) for row in TETRAHEDRON + FACES), [0]),
        ("plane\n0 1 0 1", [3]),
        ("cone\n2.2 0.4", [0, 1, 2, 3]),
        ("cone\n0.4 2.2", []),
    ],
)
def test_meshes_planes_and_cones_in_scene_text(shape, expected):
    assert blocked(arm(scene=f"title\n* it\n1\n{shape}\n0 0 0\n0 0 0 1\n0 0 0 0\n.\n")) == expected


XACRO = """<?xml version="1.0"?>
<robot name="pointer" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="long" default="false"/>
  <xacro:property name="long" value="$(arg long)"/>
  <xacro:include filename="$(find kit)/urdf/rod.xacro"/>
  <link name="post"/>
  <xacro:rod length="${2 if long else 0.5 * 2}"/>
</robot>
"""
ROD = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="rod" params="length">
    <link name="rod"><collision><origin xyz="${length} 0 0"/>
      <geometry><mesh filename="file://$(find kit)/tip.stl"/></geometry></collision></link>
    <joint name="turn" type="continuous">
      <parent link="post"/><child link="rod"/><axis xyz="0 0 1"/>
    </joint>
  </xacro:macro>
</robot>
"""


@pytest.fixture
def xacro():
    Path("kit-main/urdf").mkdir(parents=True)
    Path("kit-main/package.xml").write_text("<package><name>kit</name></package>")
    Path("kit-main/urdf/rod.xacro").write_text(ROD)
    trimesh.creation.box((0.02,) * 3).export("kit-main/tip.stl")
    (file := Path("kit-main/urdf/arm.urdf.xacro")).write_text(XACRO)
    Path("a.yaml").write_text(SCENE)
    return file


def test_a_xacro_is_expanded_with_its_packages_and_arguments(xacro):
    assert blocked(load_arm(xacro, scene="a.yaml")) == blocked(load_space([xacro, "a.yaml"])) == [0]
    assert blocked(load_arm(xacro, scene="a.yaml", xacro_args={"long": True})) == []
    with pytest.raises(PathoptError, match="unknown xacro argument 'lnog'; choose from long"):
        load_robot(xacro, xacro_args={"lnog": True})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<xacro:arg name="long" default="false"/>', "", "long.*xacro_args"),
        ("find kit", "find other", "cannot find the package 'other'"),
        ("0.5 * 2", "1 / 0", "division by zero"),
        ("</robot>", "", "cannot be expanded"),
    ],
)
def test_bad_xacros(xacro, old, new, message):
    xacro.write_text(XACRO.replace(old, new))
    with pytest.raises(PathoptError, match=message):
        load_robot(xacro)


def test_only_a_xacro_that_the_user_names_is_run(xacro):
    Path("renamed.urdf").write_text(XACRO)
    with pytest.raises(PathoptError, match=r"only in a file whose name ends in \.xacro"):
        load_robot("renamed.urdf")
    Path("sweep.toml").write_text(f'worlds = ["{xacro.as_posix()}"]')
    with pytest.raises(PathoptError, match="which is a program"):
        grid.load(Path("sweep.toml"))
