import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pathopt.experiments.examples import heron

ROOT = Path(__file__).parent.parent.parent
PAGES = [
    "smoothing",
    "spaces",
    "trajectories",
    "vehicles",
    "arms",
    "arm-scenes",
    "arm-motions",
    "pomdps",
    "factored",
    "continuous",
]


def python(*arguments, **variables):
    command, environment = [sys.executable, *arguments], {**os.environ, **variables}
    return subprocess.check_output(command, env=environment, text=True)


def test_a_cache_that_cannot_be_written_is_an_error(run, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("PATHOPT_CACHE_DIR", "file/cache")
    code, out, errors = run("compile")
    assert (code, out, errors.count("\n")) == (2, "", 1)
    assert "PATHOPT_CACHE_DIR" in errors


def test_slips_about_the_robot_are_reported_before_compiling(run):
    code, _, errors = run("compile", "--srdf", heron.SRDF)
    assert (code, errors) == (2, "Error: the robot's options need its URDF\n")
    code, _, errors = run("compile", "absent.urdf")
    assert code == 2
    assert "absent.urdf" in errors


@pytest.mark.slow
def test_nothing_is_left_to_compile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATHOPT_CACHE_DIR", str(cache := tmp_path / "cache"))
    held = ["--srdf", heron.SRDF, "--hold", "roll=0.5"]
    assert str(cache) in python("-m", "pathopt", "compile", heron.URDF, *held)
    program = [
        "from pathopt.core.jit import on_compiling",
        "on_compiling(lambda: print('COMPILING'))",
        "from pathopt.experiments.examples import heron",
        "from pathopt.formats import load_arm",
        "load_arm(heron.URDF, srdf=heron.SRDF, held={'roll': 0.5}).valid([[0] * 5])",
    ]
    for page in PAGES:
        text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
        for file, content in re.findall(r"^```yaml (\S+)\n(.*?)^```", text, re.S | re.M):
            Path(file).write_text(content, "utf-8")
        blocks = re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)
        program += [block for block in blocks if "Robot(" not in block]  # which is a new robot
    assert "COMPILING" not in python("-c", "\n".join(program))


@pytest.mark.slow
def test_only_a_named_cpu_with_named_features_is_portable():
    ask = "-c", "from pathopt.core.jit import describe_cpu; print(describe_cpu())"
    assert python(*ask).startswith("only a CPU with exactly the features of this one")
    portable = python(*ask, NUMBA_CPU_NAME="generic")
    assert portable.startswith("any CPU that can run code for generic")
