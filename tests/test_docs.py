"""The examples in the docs run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from pathopt import load_space

ROOT = Path(__file__).parent.parent
PAGES = ("smoothing", "learned", "spaces", "ompl", "arms", "belief", "reasoning")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_python_examples(page, tmp_path, monkeypatch):
    if "ompl" in page:
        pytest.importorskip("ompl")
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_scene(tmp_path):
    (tmp_path / "room.yaml").write_text(*blocks("docs/files.md", "yaml"))
    assert load_space(tmp_path / "room.yaml").valid([(6, 1), (3, 7)]).tolist() == [True, False]
