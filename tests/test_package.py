import importlib
import inspect
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pathopt.experiments.benchmarks.startup import EXAMPLE
from pathopt.shortcut import Model

ROOT = Path(__file__).parent.parent
FOLDERS = ("pathopt", "cspaces", "planners", "experiments")
PUBLIC = [
    line.removeprefix("::: ")
    for page in sorted(ROOT.glob("docs/reference/*.md"))
    for line in page.read_text("utf-8").splitlines()
    if line.startswith("::: ") and line.islower()
]


def loaded_by(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


@pytest.mark.slow
def test_imports_load_only_what_they_need():
    assert not loaded_by("import pathopt.cli") & {"numpy", "numba"}
    assert not loaded_by("from pathopt import smooth") & {"matplotlib", "ompl"}
    assert "pathopt.cspaces.arms" not in loaded_by("import pathopt.trajectory, pathopt.shortcut")


@pytest.mark.slow
def test_the_readme_example_loads_nothing_slow_once_it_is_cached():
    example = f"exec({EXAMPLE!r})"
    loaded_by(example)
    slow = {"numba.np.linalg", "pydantic", "rich", "scipy.sparse", "scipy.special", "shapely"}
    assert not loaded_by(example) & slow


@pytest.mark.slow
def test_importing_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATHOPT_CACHE_DIR", str(tmp_path))
    loaded_by("from pathopt import *; from pathopt.cspaces import *; import pathopt.trajectory")
    assert not [*tmp_path.iterdir()]


def test_the_shipped_model_passes_the_checks_that_loading_it_skips():
    loaded = Model.load(ROOT / "pathopt/shortcut/beliefs/default.json")
    assert loaded.weights.tolist() == Model.default().weights.tolist()


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_object_has_a_summary_line(package):
    module = importlib.import_module(package)
    for name in module.__all__:
        thing = getattr(module, name)
        members = (
            {f"{name}.{k}": v for k, v in vars(thing).items()} if inspect.isclass(thing) else {}
        )
        for label, member in {name: thing, **members}.items():
            is_code = inspect.isroutine(member) or isinstance(member, type | property)
            if is_code and "._" not in label:
                documented = member if label == name else getattr(thing, label.partition(".")[2])
                summary = (inspect.getdoc(documented) or "").partition("\n")[0]
                assert summary.endswith((".", "?")), label


@pytest.mark.slow
def test_the_wheel_holds_every_source_file_under_one_package(tmp_path):
    source, skip = tmp_path / "source", shutil.ignore_patterns("__pycache__")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=skip)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        f"pathopt/{file.relative_to(source).as_posix().removeprefix('pathopt/')}"
        for folder in FOLDERS
        for file in (source / folder).rglob("*.*")
    }
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
