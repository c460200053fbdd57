"""The 3-D view, in a real browser."""

import io
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from pathopt import PathoptError, save_path
from pathopt.cspaces import CircleSpace
from pathopt.cspaces.arms import Box, Cone, Plane, PointCloud, Voxels
from pathopt.experiments.examples import heron
from pathopt.experiments.examples.heron import GOAL, START
from pathopt.planners import find_path
from pathopt.plot import view

from arms import shelf

psutil = pytest.importorskip("psutil")
browsers = pytest.importorskip("playwright.sync_api")

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
TAG = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def page():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with browsers.sync_playwright() as playwright:
        arguments = [*OFFLINE, "--no-first-run", "--disable-quic", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=program, args=arguments)
        browsers.expect.set_options(timeout=60_000)
        yield browser.new_page(viewport={"width": 900, "height": 560})
        browser.close()


def colours(page):
    """How many pixels of the scene, left of the panel, are clearly blue, orange and red."""
    picture = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), int)
    r, g, b = picture[160:, :550].transpose(2, 0, 1)
    return (
        (b > r + 80).sum(),
        ((r > b + 50) & (g > b + 30)).sum(),
        (r > np.maximum(g, b) + 100).sum(),
    )


def wait_for(condition, page):
    for _ in range(60):
        if condition():
            return True
        page.wait_for_timeout(500)
    return False


@pytest.mark.slow
def test_the_paths_play_and_a_contact_is_marked(page):
    points = np.random.default_rng(0).uniform(-0.05, 0.05, (200, 3))
    others = [Cone(0.1, 0.2), PointCloud(points), Voxels(points, 0.01), PointCloud([])]
    obstacles = [shape.placed((-0.5, -0.4, 0.1 + 0.2 * i)) for i, shape in enumerate(others)]
    space = shelf().with_scene([Plane(position=(0, 0, -0.01)), *obstacles])
    hand = space.link_poses(np.mean([START, GOAL], axis=0))["hand"][0, :3, 3]
    space = space.with_scene([*space.scene.obstacles, Box((0.01,) * 3, position=hand, name=TAG)])
    stages = {TAG: [START, GOAL], "After": find_path(space, START, GOAL).path}
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with view(space, stages, port=18231) as served:
        listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        assert {host for host, port in listening if served.url.endswith(str(port))} == {"127.0.0.1"}
        page.goto(served.url)
        verdicts = page.locator("textarea:visible")
        browsers.expect(verdicts.first).to_have_value("none")
        assert wait_for(lambda: colours(page)[0] > 300, page)
        assert colours(page)[2] == 0

        page.get_by_text("Go to the collision").click()
        browsers.expect(verdicts.first).not_to_have_value("none")
        assert verdicts.first.input_value().endswith(f" hits {TAG}")
        browsers.expect(verdicts.last).to_have_value("none")
        browsers.expect(page.get_by_text(TAG, exact=True)).to_be_visible()
        assert wait_for(lambda: colours(page)[1] > 100, page)

        page.get_by_label("Play").click()
        browsers.expect(verdicts.first).to_have_value("none")
        assert served.url in served._repr_html_()
    assert all(url.removeprefix("blob:").startswith((served.url, "data:")) for url in requests)


@pytest.mark.slow
def test_the_command_serves_until_ctrl_c(page, tmp_path):
    save_path([START, GOAL], file := tmp_path / "before.csv")
    arguments = [heron.URDF, heron.SRDF, heron.SCENE, "--path", file, "--smooth", "--port", "18241"]
    command = [sys.executable, "-m", "pathopt", "view", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            page.goto(next(line for line in process.stderr if "http" in line).split()[1])
            browsers.expect(page.get_by_text("Smoothed")).to_be_visible()
            browsers.expect(page.get_by_text("Go to the collision")).to_have_count(1)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_what_cannot_be_viewed():
    with pytest.raises(PathoptError, match="only an arm"):
        view(CircleSpace([], [], bounds=[(0, 1), (0, 1)]))
    with pytest.raises(PathoptError, match="Before"):
        view(shelf(), {"Before": [(0, 1)]})
