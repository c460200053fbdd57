import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = ("pathopt", "cspaces", "planners", "experiments")


def loaded_by(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_imports_load_only_what_they_need():
    assert not loaded_by("import pathopt.cli") & {"numpy", "numba"}
    assert not loaded_by("from pathopt import smooth") & {"matplotlib", "ompl"}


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
