import json
import os
import signal
from pathlib import Path

import pytest

# The tests run in several processes, whose BLAS threads would spin in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def ctrl_c():
    """A shell starts a background job with SIGINT ignored, and its children inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def cases():
    """Small files that users have had trouble with."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def data():
    if "PATHOPT_DATA" not in os.environ:
        pytest.skip("PATHOPT_DATA is not set")
    return Path(os.environ["PATHOPT_DATA"])


@pytest.fixture(scope="session")
def lattice_problems(data):
    return json.loads((data / "discs" / "lattice.json").read_text())["problems"]


@pytest.fixture
def set_clock(monkeypatch):
    """Replace the clock. Compiling takes none of that time, so none is taken off for it."""

    def set_clock(read):
        monkeypatch.setattr("time.perf_counter", read)
        monkeypatch.setattr("pathopt.core.jit.decorators._CompilerClock.seconds", 0.0)

    return set_clock
