"""From Nav2's files to a path that Nav2 can follow."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from pathopt import PathoptError
from pathopt.cspaces import PolygonSpace, VehicleSpace
from pathopt.formats import load_cost_map, load_nav2_robot, load_path, load_speed_mask

from judges import BOX
from vehicles import RECTANGLE, WALL, gaps

PARAMETERS = """\
local_costmap:
  local_costmap:
    ros__parameters:
      robot_radius: 0.5
global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: 0.22
      footprint: "[ [0.49, 0.29], [-0.49, 0.29], [-0.49, -0.29], [0.49, -0.29] ]"
planner_server:
  ros__parameters:
    planner_plugins: ["GridBased"]
    GridBased:
      plugin: "nav2_smac_planner::SmacPlannerHybrid"
      motion_model_for_search: "REEDS_SHEPP"
      minimum_turning_radius: 0.8
"""
PLAN = "plan", "rooms.yaml", "--start", 2, 2, 0, "--goal", 8, 2, -1
CAR = VehicleSpace(PolygonSpace(WALL, bounds=BOX), footprint=RECTANGLE, turning_radius=0.8)


@pytest.fixture(autouse=True)
def files(run):
    boxes = "[{low: [4.9, 0], high: [5.1, 6.6]}, {low: [4.9, 7.4], high: [5.1, 10]}]"
    Path("rooms.yaml").write_text(f"bounds: [[0, 10], [0, 10]]\nboxes: {boxes}")
    Path("params.yaml").write_text(PARAMETERS)


def write_map(greys, mode, **more):
    Image.fromarray(np.array(greys, np.uint8)).save("mask.pgm")
    settings = {
        "image": "mask.pgm",
        "mode": mode,
        "resolution": 5,
        "origin": [0, 0, 0],
        "negate": 0,
    }
    Path("mask.yaml").write_text(
        yaml.dump(settings | {"occupied_thresh": 1, "free_thresh": 0} | more)
    )
    return "mask.yaml"


def assert_is_message(value, kind, definitions):
    """Every field of the real definition is there, with its type, and no other."""
    fields = dict(definitions[kind][1])
    assert value.keys() == fields.keys()
    for name, (node, detail) in fields.items():
        if node.name == "BASE":
            assert type(value[name]) is {"string": str, "float64": float}.get(detail[0], int)
        elif node.name == "NAME":
            assert_is_message(value[name], detail, definitions)
        else:
            for item in value[name]:
                assert_is_message(item, detail[0][1], definitions)


def test_a_nav_path_has_even_free_poses_and_the_real_structure(run):
    code, _, errors = run(
        *PLAN,
        "--nav2-params",
        "params.yaml",
        "--clearance",
        0.3,
        "-o",
        "path.yaml",
        "--frame",
        "1e3",
    )
    assert code == 0, errors
    poses = load_path("path.yaml", space=CAR)
    assert poses[[0, -1]] == pytest.approx(np.array([(2, 2, 0), (8, 2, -1)]))
    assert gaps(CAR, WALL, poses).min() > 0
    assert np.linalg.norm(np.diff(poses[:, :2], axis=0), axis=1) == pytest.approx(0.05, abs=1e-3)
    message, stores = (
        yaml.safe_load(Path("path.yaml").read_text()),
        pytest.importorskip("rosbags.typesys"),
    )
    assert message["header"]["frame_id"] == "1e3"
    definitions = stores.get_typestore(stores.Stores.ROS2_JAZZY).fielddefs
    assert_is_message(message, "nav_msgs/msg/Path", definitions)
    again = json.loads(
        run(
            "smooth", "path.yaml", "--space", "rooms.yaml", "--nav2-params", "params.yaml", "--json"
        )[1]
    )
    assert (again["repaired"], len(again["path"]) < 20) == (False, True)


def test_a_round_robots_nav_path_faces_along_its_course(run):
    ends = "--start", 1, 1, "--goal", 4, 4
    assert run("plan", "rooms.yaml", *ends, "--robot-radius", 0.2, "-o", "path.yaml")[0] == 0
    assert load_path("path.yaml", space=CAR)[:, 2] == pytest.approx(math.pi / 4)


@pytest.mark.parametrize("kind", [(), ("--turning-radius", 0.8), ("--holonomic",)], ids=str)
def test_a_timed_plan_from_a_moving_start_with_a_picture(run, kind):
    limits = "--max-speed", 1, "--max-acceleration", 0.5, "--start-speed", 0.8
    robot = "--footprint", json.dumps(RECTANGLE), *kind, "--clearance", 0.4
    code, output, errors = run(*PLAN, *robot, *limits, "--json", "--plot", "out.png")
    assert code == 0, errors
    result = json.loads(output)
    assert result["velocity"][0] == pytest.approx([0.8, 0, 0])
    assert np.linalg.norm(np.array(result["velocity"])[:, :2], axis=1).max() <= 1
    assert gaps(CAR, WALL, result["position"]).min() > 0.01  # the door leaves 0.1 at most
    assert Path("out.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--turning-radius", 1), "needs a footprint"),
        (("--footprint", "1,2"), "footprint must be"),
        (("--nav2-params", "rooms.yaml"), "rooms.yaml: has no costmap"),
        (("--nav2-params", "params.yaml", "--max-speed", 1), "timing needs both"),
        (
            (
                "--nav2-params",
                "params.yaml",
                "--max-speed",
                9,
                "--max-acceleration",
                1,
                "--start-speed",
                9,
            ),
            "no room to brake",
        ),
    ],
)
def test_bad_options(run, options, message):
    code, _, errors = run(*PLAN, *options)
    assert (code, message in errors) == (2, True), errors


def robot_from(text):
    Path("robot.yaml").write_text(text)
    return load_nav2_robot("robot.yaml")


def test_nav2s_rules_for_a_robot():
    robot = robot_from(PARAMETERS)
    assert robot.footprint == pytest.approx(np.array(RECTANGLE))  # with the default padding
    assert robot[1:] == (0, 0.8, True)
    listed = robot_from(PARAMETERS.replace('"[ [', "[[").replace('] ]"', "]]"))
    assert listed.footprint.tolist() == robot.footprint.tolist()
    assert robot_from(PARAMETERS.replace('motion_model_for_search: "REEDS_SHEPP"', ""))[2:] == (
        0.8,
        False,
    )
    round_one = robot_from('c: {footprint: "[]", robot_radius: 0.2, footprint_padding: 0}')
    assert round_one == (None, 0.2, 0, True)
    assert round_one.space(CAR.world).size == 0.2
    with pytest.raises(PathoptError, match=r"line 16: .*minimum_turning_radius: must be a length"):
        robot_from(PARAMETERS.replace("0.8", "0,8"))
    with pytest.raises(PathoptError, match="different robots, in a and b"):
        robot_from("a: {robot_radius: 1}\nb: {robot_radius: 2}")


def test_nav2s_rules_for_costs_and_speeds():
    greys = [[255, 127], [51, 0]]  # 0, 50, 80 and 100 on a scale
    assert load_cost_map(write_map(greys, "scale"), weight=2).penalties.tolist() == [
        [pytest.approx(1.6), 2],
        [0, 1],
    ]
    assert load_speed_mask("mask.yaml").penalties == pytest.approx(np.array([[4, 99], [0, 1]]))
    assert load_cost_map(write_map([[0, 25, 100, 255]], "raw"), weight=4).penalties.tolist() == [
        [0, 1, 4, 4]
    ]
    assert load_speed_mask("mask.yaml", base=0, multiplier=1).penalties.tolist() == [[0, 3, 0, 0]]


def test_a_speed_mask_sends_the_robot_round_its_slow_zone(run):
    greys = np.pad(np.full((2, 2), 25), 4, constant_values=255)
    Path("open.yaml").write_text("bounds: [[0, 10], [0, 10]]")
    mask = "--speed-mask", write_map(greys, "scale", resolution=1)
    result = json.loads(
        run("plan", "open.yaml", "--start", 1, 5, "--goal", 9, 5, *mask, "--json")[1]
    )
    assert result["length"] == pytest.approx(2 + 2 * 10**0.5, rel=0.02)


@pytest.mark.parametrize(
    "text",
    [
        "1 2 0.5\n3 4 -1",
        "x,y,z,yaw\n1,2,0,0.5\n3,4,0,-1",
        "Theta;X;Y\n0,5;1;2\n-1;3;4",
        f"t,x,y,heading (deg)\n0,1,2,{math.degrees(0.5)}\n1,3,4,{math.degrees(-1)}",
    ],
)
def test_a_vehicles_third_coordinate_is_its_yaw(text):
    Path("poses.csv").write_text(text)
    assert load_path("poses.csv", space=CAR) == pytest.approx(np.array([(1, 2, 0.5), (3, 4, -1)]))


def test_a_height_is_not_taken_for_a_yaw():
    Path("poses.csv").write_text("x,y,z\n1,2,0\n3,4,0")
    with pytest.raises(PathoptError, match="needs x, y and one yaw"):
        load_path("poses.csv", space=CAR)


def test_a_car_is_known_by_its_controller_or_needs_its_radius():
    body, mppi = (
        "c: {robot_radius: 1}\n",
        "m: {AckermannConstraints: {min_turning_r: 2}, motion_model: ",
    )
    assert robot_from(body + mppi + "Ackermann}")[2:] == (2, True)
    assert robot_from(body + mppi + "DiffDrive}")[2:] == (0, True)
    with pytest.raises(PathoptError, match="give --turning-radius"):
        robot_from(body + "p: {plugin: nav2_smac_planner/SmacPlannerLattice}")
    assert load_nav2_robot("robot.yaml", turning_radius=3)[2:] == (3, False)


def test_a_round_nav2_robot_keeps_the_worlds_margin():
    robot = robot_from("c: {robot_radius: 0.2, footprint_padding: 0}")
    space = robot.space(CAR.world.with_margin(0.3))
    assert space.valid([(4.39, 2, 0), (4.41, 2, 0)]).tolist() == [True, False]
