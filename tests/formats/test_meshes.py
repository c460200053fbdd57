"""A mesh is read whole, or not at all."""

import io
import re

import numpy as np
import pytest
import trimesh

from pathopt import PathoptError
from pathopt.formats import load_mesh, load_robot
from pathopt.formats.arms import meshes

CUBE = trimesh.creation.box((1, 2, 3))


def area(triangles):
    return trimesh.triangles.area(triangles).sum()


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return meshes.read(tmp_path / name)

    return read


@pytest.mark.parametrize("name", ["nomat", "linestrips", "emptyfx"])
def test_a_collada_part_outlives_its_material(cases, name):
    (mesh,) = load_robot(cases / "robots" / f"{name}.urdf").links["upper"]
    assert mesh.triangles.shape == (4, 3, 3)
    assert mesh.triangles[..., 0].max() == 6


def test_collada_units_nodes_and_polygons(cases, read):
    text = (cases / "robots/nomat.dae").read_text()
    whole = read("a.dae", text)
    scaled = text.replace("<asset>", '<asset><unit meter="0.001"/>')
    moved = scaled.replace('<node id="n2">', '<node id="n2"><translate>0 0 1000</translate>')
    assert read("a.dae", moved)[2:] == pytest.approx(whole[2:] / 1000 + (0, 0, 1))
    for kind, inner in (("polygons", ""), ("trifans", ""), ("polylist", "<vcount>4</vcount>")):
        other = text.replace('triangles count="2"', 'triangles count="1"').replace(
            "triangles", kind
        )
        other = other.replace("<p>0 1 2 0 2 3</p>", f"{inner}<p>0 1 2 3</p>")
        assert area(read("a.dae", other)) == pytest.approx(area(whole))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('url="#g2"', 'url="#gone"'),
        ('source="#p2"', 'source="#gone"'),
        (
            "<p>0 1 2 0 2 3</p></triangles></mesh></geometry></l",
            "<p>0 1 9</p></triangles></mesh></geometry></l",
        ),
        ('<node id="n2">', '<node id="n2"><instance_controller url="#skin"/>'),
        ('<node id="n2">', '<node id="n2"><instance_node url="#gone"/>'),
        ('<node id="n2">', '<node id="n2"><skew>45 0 1 0 1 0 0</skew>'),
        ("5 0 0 6", "nan 0 0 6"),
    ],
)
def test_collada_geometry_that_cannot_be_read_is_an_error(cases, read, old, new):
    with pytest.raises(PathoptError, match=r"a\.dae"):
        read("a.dae", (cases / "robots/nomat.dae").read_text().replace(old, new))


@pytest.mark.parametrize(
    "kind", ["stl", "stl_ascii", "obj", "dae", "ply", "ply ascii", "off", "glb"]
)
def test_every_format_whole_and_cut_short(read, kind):
    options = {"encoding": "ascii"} if " " in kind else {}
    content, name = CUBE.export(file_type=kind.split()[0], **options), f"a.{kind[:3]}"
    assert area(read(name, content)) == pytest.approx(22)
    if kind != "obj":  # which states no count
        with pytest.raises(PathoptError):
            read(name, content[:-25])


def test_obj_as_people_write_it(read):
    text = "v 0 0 0\n  v 1 0 0 1 1 1\nv\t1 1 0\nv 0 1 0 # four\nusemtl gone\n"
    text += " f 1/1 2/1 \\\n3/1 4/1\nl 1 2\no other\nv 0 0 1\nf -1//1 -4//1 -5//1\n"
    assert area(read("a.obj", text.replace("\n", "\r\n"))) == pytest.approx(1.5)


@pytest.mark.parametrize("kind", ["off", "ply"])
def test_faces_of_several_sizes(read, kind):
    body = "0 0 0\n2 0 0\n2 1 0\n1 2 0\n0 1 0\n0 0 1\n3 0 1 5\n5 0 1 2 3 4\n4 0 1 2 4\n"
    header = "ply\nformat ascii 1.0\nelement vertex 6\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element face 3\nproperty list uchar int vertex_indices\nend_header\n"
    text = ("OFF\n6 3 0\n" if kind == "off" else header) + body
    assert area(read(f"a.{kind}", text)) == pytest.approx(1 + 3 + 2)


def test_glb_instances_count_and_fans_are_refused(read):
    scene = trimesh.Scene({"cube": CUBE})
    scene.graph.update(
        "again", geometry="cube", matrix=trimesh.transformations.translation_matrix((9, 0, 0))
    )
    data = scene.export(file_type="glb")
    assert np.ptp(read("a.glb", data)[..., 0]) == 10
    with pytest.raises(PathoptError, match="fans"):
        read("a.glb", re.sub(rb'("mode": ?)4', rb"\g<1>6", data))


DART = [(4, 0, 0), (1, 1, 0), (0, 4, 0), (0, 0, 0)]  # of area 4, whose fan has 12


def dart_as_ply(kind):
    header = f"ply\nformat {kind} 1.0\nelement vertex 4\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    if kind == "ascii":
        return (header + "".join(f"{x} {y} {z}\n" for x, y, z in DART) + "4 0 1 2 3\n").encode()
    body = np.array(DART, "<f4").tobytes() + b"\x04" + np.arange(4, dtype="<i4").tobytes()
    return header.encode() + body


def dart_as_collada():
    collada = pytest.importorskip("collada")
    document, inputs = collada.Collada(), collada.source.InputList()
    points = collada.source.FloatSource("points", np.array(DART, float).ravel(), ("X", "Y", "Z"))
    geometry = collada.geometry.Geometry(document, "dart", "dart", [points])
    inputs.addInput(0, "VERTEX", "#points")
    geometry.primitives.append(geometry.createPolylist(np.arange(4), np.array([4]), inputs, "m"))
    document.geometries.append(geometry)
    node = collada.scene.Node("node", children=[collada.scene.GeometryNode(geometry, [])])
    document.scene = collada.scene.Scene("scene", [node])
    document.scenes.append(document.scene)
    document.write(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["ascii", "binary_little_endian", "dae"])
def test_a_concave_face_is_not_filled_in_ply_or_collada(kind, tmp_path):
    file = tmp_path / ("dart.dae" if kind == "dae" else "dart.ply")
    file.write_bytes(dart_as_collada() if kind == "dae" else dart_as_ply(kind))
    a, b, c = np.asarray(load_mesh(file).triangles).swapaxes(0, 1)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(4)
