import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image

from pathopt import load_path, load_space

SCENE = "bounds: [[-5, 5], [-5, 5]]\nwalls: [{points: [[0, -5], [0, 3]]}]"


@pytest.fixture(autouse=True)
def files(run):
    Path("scene.yaml").write_text(SCENE)
    Path("path.csv").write_text("x;y\n-4;0\n-4;4\n4;4\n4;0\n")


def test_plan_pipes_into_smooth(run, monkeypatch):
    ends = "--start", -4, 0, "--goal", "4,0"
    code, path, _ = run("plan", "scene.yaml", *ends, "--planner", "rrt-connect")
    assert code == 0
    assert np.loadtxt(io.StringIO(path), delimiter=",")[[0, -1]].tolist() == [[-4, 0], [4, 0]]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.encode())))
    code, output, _ = run("smooth", "-", "--space", "scene.yaml", "--json")
    result = json.loads(output)
    assert 10 == result["length"] < 10.02 < result["input_length"]
    assert result["certified"]


def test_files_figures_and_a_picture(run):
    options = ["-o", "out.npy", "--plot", "out.png", "--keep", 1]
    code, output, _ = run("smooth", "path.csv", "--space", "scene.yaml", *options)
    assert code == 0
    assert output.startswith("Before: length 16, 4 waypoints\nAfter: length 13.1")
    assert load_path("out.npy")[1].tolist() == [-4, 4]
    with Image.open("out.png") as picture:
        assert (np.asarray(picture.convert("RGB")) == (0, 0x72, 0xB2)).all(axis=2).any()


def test_more_dimensions_are_drawn_as_curves(run):
    Path("3d.json").write_text('{"bounds": [[0, 1], [0, 1], [0, 1]]}')
    assert run("plan", "3d.json", "--start", 0, 0, 0, "--goal", "1 1 1", "--plot", "a.pdf")[0] == 0
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")


def test_a_model_trained_on_a_scene_is_used(run):
    assert run("train", "--space", "scene.yaml", "--queries", 9)[0] == 0
    learned = "--method", "learned"
    outputs = [
        json.loads(run("smooth", "path.csv", "--space", "scene.yaml", "--json", *learned, *more)[1])
        for more in ((), ("--model", "model.json"))
    ]
    assert outputs[0]["path"] != outputs[1]["path"]
    assert outputs[1]["length"] < 10.05


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plan scene.yaml --start 0,0 --goal 1,1", "the start [0.0, 0.0] is in collision"),
        ("plan scene.yaml --start a,b --goal 1,1", "--start must be numbers"),
        ("plan scene.yaml --start 1 --goal 1,1", "start must have shape (2,)"),
        ("plan none.yaml --start 1,2 --goal 1,1", "none.yaml: cannot be read"),
        ("smooth scene.yaml --space scene.yaml", "scene.yaml: "),
        ("smooth - --space -", "only one"),
        ("smooth path.csv --space scene.yaml -o out.xls", "end it in one of"),
        ("smooth path.csv --space scene.yaml -o no/out.csv", "no folder"),
        ("smooth path.csv --space scene.yaml --plot out", "--plot must end in"),
        ("smooth path.csv --space scene.yaml --keep 9", "keep has index 9"),
        ("smooth path.csv --space scene.yaml --bounds 0 1 0 1", "outside the bounds"),
    ],
)
def test_bad_input_gets_one_message(run, command, message):
    code, output, errors = run(*command.split())
    assert (code, output) == (2, "")
    assert message in errors.splitlines()[-1]


@pytest.mark.slow
def test_a_timed_path_has_time_position_velocity_and_acceleration(run):
    limits = ["--max-velocity", 1, 2, "--max-acceleration", 3, "--dt", 0.05, "--margin", 0.5]
    options = ["--keep", 1, "--headings", "-o", "out.csv", "--plot", "a.png", "--animate", "a.gif"]
    assert run("smooth", "path.csv", "--space", "scene.yaml", *limits, *options)[0] == 0
    rows = np.genfromtxt("out.csv", delimiter=",", names=True)
    assert np.diff(rows["time"]) == pytest.approx(0.05)
    assert [np.abs(rows[f"{k}_velocity"]).max() for k in "xy"] == pytest.approx([1, 2], rel=1e-2)
    assert np.abs(rows["y_acceleration"]).max() == pytest.approx(3, rel=1e-2)
    assert np.hypot(rows["x"], rows["y"] - 3).min() > 0.5
    assert np.hypot(rows["x"] + 4, rows["y"] - 4).min() < 0.05
    assert rows["heading"][0] == pytest.approx(np.pi / 2)
    assert load_path("out.csv")[[0, -1]].tolist() == [[-4, 0], [4, 0]]
    assert Path("a.gif").read_bytes().startswith(b"GIF")


def test_a_rounded_and_resampled_path(run):
    _, output, _ = run(
        "smooth",
        "path.csv",
        "--space",
        "scene.yaml",
        "--round",
        "--step",
        0.1,
        "--json",
        "--method",
        "learned",
    )
    result = json.loads(output)
    assert np.linalg.norm(np.diff(result["path"], axis=0), axis=1).max() <= 0.1
    assert (result["stops"], result["certified"]) == (0, True)
    assert run("smooth", "path.csv", "--space", "scene.yaml", "--max-velocity", 1)[0] == 2


def smoothed(run, *arguments):
    code, output, errors = run("smooth", *arguments, "--json")
    assert code == 0, errors
    return json.loads(output)


@pytest.mark.parametrize(
    ("name", "options", "left_out"),
    [
        ("xy_yaw.csv", [], ["yaw"]),
        ("recorded.csv", [], ["z", "yaw", "velocity", "change_flag"]),
        ("centre.csv", [], ["w_tr_right_m", "w_tr_left_m"]),
        ("race.csv", [], ["s_m", "psi_rad"]),
        ("race.csv", ["--columns", "x_m", "y_m"], ["s_m", "psi_rad"]),
        ("ompl_se2.txt", ["--columns", "0,1"], ["column 2"]),
        ("nav_path.yaml", [], ["z", "yaw"]),
        ("route.geojson", [], []),
    ],
)
def test_users_paths_in_the_room(run, cases, name, options, left_out):
    arguments = cases / "paths" / name, "--space", cases / "paths/room.yaml", *options
    result = smoothed(run, *arguments)
    assert result["length"] == pytest.approx(15.416, abs=0.02)
    assert result["columns_left_out"] == left_out
    assert ", ".join(left_out) in run("smooth", *arguments)[2]


def test_columns_that_nothing_decides(run, cases):
    code, _, errors = run("smooth", cases / "paths/ompl_se2.txt", "--space", "scene.yaml")
    assert code == 2
    assert "line 1: has 3 columns" in errors
    assert "--columns 0,1" in errors


def test_every_space_counts(run, cases):
    files = [cases / "paths/room.yaml", cases / "maps/keepout.yaml"]
    obstacles = shapely.box(4, 0, 6, 7) | shapely.box(1.5, 3, 3.5, 5)
    for first, second in (files, files[::-1]):
        result = smoothed(run, cases / "paths/route.wkt", "--space", first, "--space", second)
        planned = json.loads(
            run("plan", first, second, "--start", 1, 1, "--goal", 9, 1, "--json")[1]
        )
        for path in (result["path"], planned["path"]):
            assert not obstacles.buffer(-1e-9).intersects(shapely.LineString(path))


@pytest.mark.parametrize(
    "twice",
    ["--margin 1 --margin=0", "-o a.csv --out b.csv", "-oa.csv -o b.csv", "--round --no-round"],
)
def test_no_option_given_twice_is_dropped(run, twice):
    code, _, errors = run("smooth", "path.csv", "--space", "scene.yaml", *twice.split())
    assert code == 2
    assert "is given twice" in errors


@pytest.mark.parametrize("keep", ["all", "0-3", "1-2", "1 2", "1 --keep -2", "0-1,2"])
def test_keep_takes_ranges(run, keep):
    assert (
        smoothed(run, "path.csv", "--space", "scene.yaml", "--keep", *keep.split())["length"] == 16
    )


def test_a_repair_for_the_margin_says_so(run):
    errors = run("smooth", "path.csv", "--space", "scene.yaml", "--margin", 1.5)[2]
    assert "The input is free, but nearer to an obstacle than the margin of 1.5" in errors


def test_a_plan_keeps_its_margin(run, cases):
    ends = "--start", 1, 1, "--goal", 9, 1
    code, output, _ = run("plan", cases / "paths/room.yaml", *ends, "--margin", 0.5, "--json")
    path, room = np.array(json.loads(output)["path"]), load_space(cases / "paths/room.yaml")
    assert code == 0
    assert shapely.distance(shapely.LineString(path), room.obstacles).min() >= 0.5 - 1e-9


def test_plan_gives_the_shortest_path_to_the_nearest_goal(run):
    goals = "--goal", 4, 0, "--goal", 0, 0, "--goal", 4, -1
    result = json.loads(run("plan", "scene.yaml", "--start", -4, 0, *goals, "--json")[1])
    assert result["path"] == [[-4, 0], [0, 3], [4, 0]]
    assert (
        "takes one --goal"
        in run("plan", "scene.yaml", "--start", -4, 0, *goals, "--planner", "prm")[2]
    )


@pytest.mark.parametrize("finish", ["--no-round", "--round"])
def test_a_corridor_holds_the_finished_path(run, finish):
    result = smoothed(run, "path.csv", "--space", "scene.yaml", "--corridor", 0.4, finish)
    before, after = shapely.LineString(load_path("path.csv")), shapely.LineString(result["path"])
    assert 0.2 < shapely.hausdorff_distance(before, after, densify=0.01) <= 0.4
