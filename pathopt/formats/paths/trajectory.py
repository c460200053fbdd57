"""A timed trajectory, as a table with a header, JSON or .npy."""

import csv
import io
import json
from collections.abc import Mapping, Sequence

import numpy as np

from pathopt.core.arrays import Floats
from pathopt.core.files import FileName, write_text
from pathopt.formats import paths
from pathopt.formats.paths import table
from pathopt.trajectory import Samples


def save_trajectory(samples: Samples, file: FileName, *, names: Sequence[str] = ()) -> None:
    """Write columns of time, position, velocity and acceleration, in the format of the suffix.

    The suffixes are those of `save_path`, and `load_path` reads the positions back.

    Args:
        names: the d coordinates' names. By default an arm's joints; or x, y and z; or q0, q1 and
            so on if d > 3.
    """
    save(samples._asdict(), file, names or samples.joints)


def save(columns: Mapping[str, Floats], file: FileName, names: Sequence[str]) -> None:
    suffix = paths.require_suffix(file)
    if suffix == ".json":
        lists = {key: values.tolist() for key, values in columns.items()}
        write_text(file, json.dumps(lists | ({"joint_names": [*names]} if names else {})))
    elif suffix == ".npy":
        paths.save_path(np.column_stack([*columns.values()]), file)
    else:
        write_text(file, write(columns, paths.SEPARATORS[suffix], names))


def write(columns: Mapping[str, Floats], separator: str, names: Sequence[str]) -> str:
    names, header = coordinates(columns["position"].shape[1], names), list[str]()
    for key, values in columns.items():
        suffix = "" if key == "position" else f"_{key}"
        header += [key] if values.ndim == 1 else [table.as_text(name + suffix) for name in names]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerow(header)
    return text.getvalue() + table.write(np.column_stack([*columns.values()]), separator)


def coordinates(dimension: int, names: Sequence[str] = ()) -> Sequence[str]:
    return names or ("xyz"[:dimension] if dimension <= 3 else [f"q{k}" for k in range(dimension)])
