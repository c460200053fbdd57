import io

import numpy as np
import pytest

from pathopt import PathoptError, load_path, save_path

PATH = [[1.5, -2.0], [3.0, 0.25]]


def load(tmp_path, content, name="path.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_path(tmp_path / name)


@pytest.mark.parametrize("suffix", [".csv", ".TXT", ".tsv", ".json", ".npy", ".NPY"])
@pytest.mark.parametrize("shape", [(1, 1), (5, 1), (1, 2), (50, 7)])
def test_no_digit_is_lost(tmp_path, suffix, shape):
    rng = np.random.default_rng(0)
    path = rng.normal(size=shape) * 10.0 ** rng.integers(-300, 90, shape)
    save_path(path, tmp_path / f"path{suffix}")
    assert load_path(tmp_path / f"path{suffix}").tobytes() == path.tobytes()
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2\n3,0.25",
        "x,y\r\n1.5, -2\r\n\r\n3, .25\r\n,\r\n",
        "1.5 -2 \n3 0.25 \n\n",
        "Path 7\n1.5   -2\n3\t 2.5e-1\n",
        "sep=;\nX;Y;\n1,5;-2;\n3;0,25;\n",
        "1,5\t−2\n3\t0,25\n",
        "1,5 -2\n3 0,25\n",
        'My route, 2 May\n\n"x (m)","y (m)"\n"1,5","-2"\n"3","0,25"\n',
        "# planned today\ny,x\n-2,1.5\n0.25,3 # the goal\n",
        ",0,1\n0,1.5,-2.0\n1,3.0,0.25\n",
        "x,y,remark\r1.5,-2\r3,0.25,checked\r",
        "name|x|y\nstart|1.5|-2\ngoal|3|0.25\n",
        ",,\n,x,y\n,1.5,-2\n,3,0.25\n",
        "x,y\n1.5,-2\n3,0.25\n".encode("utf-16"),
        "1.5,-2\n3,0.25\n".encode("utf-8-sig"),
        "Länge;Höhe\n1,5;-2\n3;0,25\n".encode("cp1252"),
        "[[1.5, -2], [3, 0.25]]",
        '{"length": 3, "Path": [[1.5, -2], [3, 0.25]]}',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert load(tmp_path, content).tolist() == PATH


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no row of numbers"),
        ("x,y\n", "no row of numbers"),
        ("1,2\n3,4,5\n6,7\n", "line 2: has 3 values, but line 1 has 2"),
        ("1,2\n\n3,oops\n6,7\n", "line 3: 'oops' is not a number"),
        ("l.5,2\n3,4\n", "line 1: 'l.5' is not a number"),
        ("1,\n3,4\n", "line 2: has 2 values"),
        ("x,y\n#DIV/0!,2\n3,4\n", "line 2: '#DIV/0!' is not a number"),
        ('1.5,2\n"1,250",4\n', "line 2: '1,250' has a comma"),
        ("1O,2O\n3,4\n", "line 1: '1O' is not a number"),
        ("1,2\nnan,4\n", "line 2: 'nan' is not a finite"),
        ("1.234,5;2\n3;4\n", "line 1: '1.234,5' is not a number"),
        ("0,1\n0.5,1.5\n2.5,3.5\n", "line 1: 0,1 may be a header"),
        ("[[1, 2],\n[3, null]]", r"line 2: \[1\]: must be numbers"),
        ("[[1, 2],\n[3, 4]", "line 2: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (b"PK\x03\x04\x00\x00", "not text"),
        (npy(np.array([{}], object)), "not a whole .npy file"),
        (npy(np.ones((9, 2)))[:-8], "not a whole .npy file"),
        (npy(np.ones((9, 2))).replace(b"(9, 2), }          ", b"(99999999999, 2), }"), "promises"),
        (npy(np.ones(3)), "shape"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(PathoptError, match=f"path.csv: .*{message}"):
        load(tmp_path, content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(10**10)
    with pytest.raises(PathoptError, match="limit of 100 MB"):
        load_path(tmp_path / "big.csv")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    save_path(PATH, tmp_path / "path.csv")
    with pytest.raises(PathoptError, match="finite"):
        save_path([[np.nan, 1]], tmp_path / "path.csv")
    with pytest.raises(PathoptError, match=r"end it in one of \.csv"):
        save_path(PATH, tmp_path / "path.xlsx")
    assert load_path(tmp_path / "path.csv").tolist() == PATH
