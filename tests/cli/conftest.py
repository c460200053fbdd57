import sys

import pytest

from pathopt.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run the command in a scratch folder; gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pathopt", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
