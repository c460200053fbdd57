"""A path as a table of text: CSV as people and spreadsheets save it, or OMPL's matrix.

The last row shows how the cells are separated. Rows of words above the first row of numbers are
titles, the last of them the header. Any other row that is not numbers is an error, because to skip
it would drop a waypoint.
"""

import csv
import math
import re
import reprlib
from collections.abc import Sequence

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I | re.A)
_DECIMAL_COMMAS = re.compile(r"[^\s,]+(,\d\S*)?(\s+[^\s,]+(,\d\S*)?)+")
_LABELS = re.compile(
    r"|#|i|id|idx|index|no\.?|n|name|label|point|step|time|waypoint|unnamed: 0"
    r"|heading|.*_velocity|.*_acceleration"
)
_COMMENT = re.compile(r"\s*(%|//|#(?!N/A|[A-Z/0]+[!?]|#+[,;\t]))")  # not a spreadsheet's #REF!
_AXES = ["x", "y", "z"]


def read(text: str, wanted: Sequence[str] = ()) -> Matrix:
    numbered = enumerate(text.replace("−", "-").splitlines(), 1)
    lines = [(n, line) for n, line in numbered if line.strip(' \t,;|"\xa0\x1a')]
    everything, lines = lines, [(n, line) for n, line in lines if not _COMMENT.match(line)]
    separator = _separator([line for _, line in lines[-100:] if re.search(r"\d", line)])
    rows = [(number, _cells(line, separator)) for number, line in lines]
    width = len(rows[-1][1]) if rows else 0
    first = next((i for i, row in enumerate(rows) if _is_data(row[1], width, separator)), None)
    if first is None:
        raise PathoptError("has no row of numbers")
    above = [_cells(line.lstrip("#%/ "), separator) for n, line in everything if n < rows[first][0]]
    header = _naming(wanted, above) or (rows[first - 1][1] if first else [])
    rows = rows[first:]
    if separator == "," and not header:
        _refuse_numbered_header(rows)
    width = len(rows[0][1])
    # A last column of remarks may be empty in some rows.
    widest = max(len(cells) for _, cells in rows)
    chosen = _find(wanted, header)
    if chosen or {"x", "y"} <= {name.lower() for name in header}:
        widest = max(widest, len(header))
    named = len(header) == widest
    if named:
        rows, width = [(n, cells + [""] * (widest - len(cells))) for n, cells in rows], widest
    if chosen and not named:
        raise PathoptError(f"the header has {len(header)} names, but rows have {widest} values")
    columns = chosen or _columns(header if named else None, rows)
    _refuse_mixed_points(rows, columns)
    path = np.empty((len(rows), len(columns)))
    for point, (number, cells) in zip(path, rows, strict=True):
        if len(cells) != width:
            raise PathoptError(
                f"line {number}: has {len(cells)} values, but line {rows[0][0]} has {width}"
            )
        point[:] = [_value(cells[column], number) for column in columns]
    return path


def write(path: Matrix, separator: str) -> str:
    """With the fewest digits that read back exactly."""
    return "".join(separator.join(map(repr, row)) + "\n" for row in path.tolist())


def as_text(cell: str) -> str:
    """So that a spreadsheet does not run it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _separator(lines: list[str]) -> str | None:
    """None stands for any run of spaces. Where another separates, a comma is a decimal point."""
    last = lines[-1].split("#")[0].strip() if lines else ""
    for separator in ";|":
        if separator in last:
            return separator
    if "," in last and not _DECIMAL_COMMAS.fullmatch(last.replace('"', "")):
        return ","
    return "\t" if "\t" in last and " " not in last else None


def _cells(line: str, separator: str | None) -> list[str]:
    line = line.split(" #")[0]
    if separator is None:
        cells = line.replace('"', " ").split()
    elif '"' in line:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.replace(",", ".")) is not None


def _is_data(cells: list[str], width: int, separator: str | None) -> bool:
    """Or meant to be: a first row with a slip in it must not pass for a title."""
    numbers = [_is_number(cell) for cell in cells]
    if cells == ["", *map(str, range(width - 1))]:  # pandas' header
        return False
    if separator is None and cells[0].rstrip(":").isalpha() and not numbers[0]:  # "Path 7"
        return False
    if len(cells) == width and all(cell.lstrip("+-.")[:1].isdigit() for cell in cells):
        return True
    return all(numbers) or (any(numbers) and (len(cells) == width or numbers[0]))


def _refuse_numbered_header(rows: list[tuple[int, list[str]]]) -> None:
    (number, first), *rest = rows
    counts = len(first) > 1 and first == [str(i) for i in range(len(first))]
    if counts and len(rest) > 1 and all("." in cell for _, cells in rest for cell in cells):
        raise PathoptError(
            f"line {number}: {','.join(first)} may be a header or a waypoint; "
            "remove it, or write it with decimal points"
        )


def _refuse_mixed_points(rows: list[tuple[int, list[str]]], columns: list[int]) -> None:
    """Beside 2.5, the comma in 1,250 may well mark thousands."""
    cells = [(number, row[i]) for number, row in rows for i in columns if i < len(row)]
    comma = next(((n, cell) for n, cell in cells if "," in cell and _is_number(cell)), None)
    if comma and any("." in cell for _, cell in cells):
        raise PathoptError(
            f"line {comma[0]}: {reprlib.repr(comma[1])} has a comma, but other numbers have a "
            "point; use one decimal mark, and none for thousands"
        )


def _bare(name: str) -> str:
    """In lower case, and without its unit."""
    return re.sub(r"\s*[(\[].*", "", name.lower().removeprefix("'"))


def _naming(wanted: Sequence[str], rows: list[list[str]]) -> list[str]:
    """The row with the wanted names, be it in a comment or above a row of units."""
    names = {_bare(name) for name in wanted}
    found = [row for row in rows if names and names <= {_bare(cell) for cell in row}]
    return found[-1] if found else []


def _find(wanted: Sequence[str], header: list[str]) -> list[int]:
    """The columns that have these names; or none, if the header uses other names."""
    exact = set(wanted) <= set(header)
    names, sought = ([name if exact else _bare(name) for name in row] for row in (header, wanted))
    if not set(sought) & set(names):
        return []
    for name, given in zip(sought, wanted, strict=True):
        if names.count(name) != 1:
            raise PathoptError(f"the header must name {given!r} once, but has {', '.join(header)}")
    return [names.index(name) for name in sought]


def _columns(header: list[str] | None, rows: list[tuple[int, list[str]]]) -> list[int]:
    """The coordinates' columns: not labels, and in the order x, y, z if so named."""
    every = range(len(rows[0][1]))
    if header is None:
        return [i for i in every if any(cells[i : i + 1] != [""] for _, cells in rows)]
    names = {i: _bare(header[i]) for i in every}
    columns = [i for i in every if names[i] in _AXES or _holds_coordinates(header[i], i, rows)]
    if sorted(names[i] for i in columns) == _AXES[: len(columns)]:
        columns.sort(key=names.__getitem__)
    return columns


def _holds_coordinates(name: str, column: int, rows: list[tuple[int, list[str]]]) -> bool:
    cells = (cell for _, row in rows for cell in row[column : column + 1])
    is_label = _LABELS.fullmatch(_bare(name)) or _LABELS.fullmatch(name.lower())
    return not is_label and any(map(_is_number, cells))


def _value(cell: str, line: int) -> float:
    if not _is_number(cell):
        raise PathoptError(f"line {line}: {reprlib.repr(cell)} is not a number")
    if not math.isfinite(value := float(cell.replace(",", "."))):
        raise PathoptError(f"line {line}: {reprlib.repr(cell)} is not a finite number")
    return value
