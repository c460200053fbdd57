import json
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    if "PATHOPT_DATA" not in os.environ:
        pytest.skip("PATHOPT_DATA is not set")
    return Path(os.environ["PATHOPT_DATA"])


@pytest.fixture(scope="session")
def lattice_problems(data):
    return json.loads((data / "discs" / "lattice.json").read_text())["problems"]
