import pytest

from pathopt import PathoptError
from pathopt.core.extras import require
from pathopt.core.files import replacing, write_text


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def interrupted():
        with replacing(tmp_path / "a.txt") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    write_text(tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unwritable_file_is_named(tmp_path):
    with pytest.raises(PathoptError, match=r"cannot write .*missing"):
        write_text(tmp_path / "missing" / "a.txt", "")


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(PathoptError, match=r'pip install "\.\[ompl\]"'):
        require("no_such_module", extra="ompl")
