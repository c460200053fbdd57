import io
import sys

import pytest

from pathopt.core import progress
from pathopt.core.jit import kernel


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize("screen", [Terminal, Notebook])
def test_compiling_shows_a_line_and_erases_it(screen, monkeypatch):
    def double(x):
        return 2 * x

    monkeypatch.setattr(sys, "stderr", errors := screen())
    compiled = kernel(double)
    compiled(1)
    shown = errors.getvalue()
    *_, line, erased, after = shown.split("\r")
    assert line.startswith("pathopt is compiling test_compiling_shows")
    assert (erased, after) == (" " * len(line), "")
    compiled(2)
    assert errors.getvalue() == shown


def test_compiling_is_silent_where_nobody_watches(capsys, monkeypatch):
    kernel(lambda: 1)()
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys, "stderr", None)  # as under pythonw
    assert kernel(lambda: 1)() == 1


def test_a_spinner_takes_the_remark(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    with progress.busy("Smoothing") as spinner:
        with progress.compiling("outer"), progress.compiling("inner"):
            assert spinner.status.startswith("Smoothing: compiling outer")
        assert spinner.status == "Smoothing"
