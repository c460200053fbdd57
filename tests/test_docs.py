"""Every block of code in the docs runs, and so does every notebook."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Whatever runs the tests has done this, and is doing the rest of the README's second command.
INSTALL = re.compile(r"python3 -m venv .* && \.venv/bin/(pytest$)?", re.M)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page(page):
    """A block that is not a program names a file, which the page's commands must read."""
    if "ompl" in page.name:
        pytest.importorskip("ompl")
    text, programs = page.read_text("utf-8"), {"python": "", "sh": ""}
    blocks = re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```", text, re.S | re.M)
    for language, file, code in blocks:
        if file:
            Path(file).write_text(code, "utf-8")
        else:
            programs[language] += code
    assert all(file in programs["sh"] for _, file, _ in blocks)
    Path("example.py").write_text(programs["python"], "utf-8")
    assert succeed(sys.executable, "example.py").stderr == ""
    shutil.copytree(ROOT / "experiments/examples/heron", "experiments/examples/heron")
    succeed("bash", "-euo", "pipefail", "-c", INSTALL.sub("", programs["sh"]))
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / link).exists()


def test_the_page_on_vehicles_works_with_nav2s_own_map(data):
    for file in data.glob("**/nav2/warehouse.*"):
        shutil.copy(file, ".")
    text = (ROOT / "docs/vehicles.md").read_text("utf-8")
    blocks = dict(re.findall(r"^```(sh|yaml nav2\S+)\n(.*?)^```", text, re.S | re.M))
    Path("nav2_params.yaml").write_text(blocks["yaml nav2_params.yaml"], "utf-8")
    assert "proven free" in succeed("bash", "-euo", "pipefail", "-c", blocks["sh"]).stdout


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("experiments/notebooks/*.ipynb")), ids=lambda f: f.stem
)
def test_a_notebook(file):
    if "ompl" in file.name:
        pytest.importorskip("ompl")
    shutil.copy(file, "a.ipynb")
    succeed("jupyter", "execute", "--inplace", "a.ipynb")
    assert '"image/png"' in Path("a.ipynb").read_text("utf-8")
