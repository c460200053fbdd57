"""Options that several commands share."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pathopt.core.errors import PathoptError

INTERRUPTED = 130  # the exit code after Ctrl-C

Seed = Annotated[int, Option(help="Equal seeds give equal results.")]
Margin = Annotated[float, Option(help="Keep this far from the obstacles.")]
TimeLimit = Annotated[float | None, Option(help="The most seconds to take.")]
Out = Annotated[
    Path | None,
    Option(
        "--out",
        "-o",
        help="A .csv, .txt, .json or .npy file, or .yaml for a nav_msgs/Path or an arm's "
        "JointTrajectory. Default: CSV on standard output.",
    ),
]
Frame = Annotated[str, Option(help="The frame_id of a nav_msgs/Path.")]
Message = Annotated[bool, Option("--message", help="Arm: a .json --out is a JointTrajectory too.")]
Plot = Annotated[Path | None, Option(help="Draw to this .png, .pdf or .svg file.")]
Json = Annotated[bool, Option("--json", help="Print the path and its figures as JSON.")]
Figures = Annotated[bool, Option("--json", help="Print the figures as JSON.")]

Workers = Annotated[int | None, Option(help="Processes on this machine. Default: one a core.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Of a Dask cluster to use instead.")
]

_PICTURES = (".png", ".pdf", ".svg", ".jpg")
_NUMBERS = re.compile(r"[-+.,\d][-+.,\deE]*(?<=[\d,.])")
_RANGE = re.compile(r"\+?(-?\d{1,18})(?:\.0*)?(?:[-–](-?\d{1,18}))?")
_LISTS = {
    **dict.fromkeys(("--start", "--goal", "--bounds", "--keep", "--seen-at", "--at"), _NUMBERS),
    **dict.fromkeys(("--pose", "--free-axis", "--approach", "--retreat"), _NUMBERS),
    **dict.fromkeys(("--max-velocity", "--max-acceleration", "--max-jerk"), _NUMBERS),
    **dict.fromkeys(("--start-velocity", "--start-acceleration"), _NUMBERS),
    "--columns": re.compile(r"[^-.][^./\\]*"),  # not an option, nor a file's name
}


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give the parser each field of a dataclass parameter as an option of its own."""
    groups, flat = {}, list[inspect.Parameter]()
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(group := parameter.annotation) and isinstance(group, type):
            groups[parameter.name] = group
            flat += inspect.signature(group).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(*[values.pop(field.name) for field in dataclasses.fields(group)])
        command(**values)

    vars(run)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def join_lists(arguments: Sequence[str]) -> list[str]:
    """Let ``--start 1 -2`` mean ``--start=1,-2``. The parser knows no options of varying length."""
    joined, rest = [], list(arguments)
    while rest:
        word = rest.pop(0)
        values = list(takewhile(_LISTS[word].fullmatch, rest)) if word in _LISTS else []
        joined.append(f"{word}={','.join(values)}" if values else word)
        del rest[: len(values)]
    return joined


def refuse_repeats(parameters: Iterable[Any], arguments: Sequence[str]) -> None:
    """Refuse an option that is given two values, of which the parser would keep the last."""
    known = {name: p for p in parameters for name in (*p.opts, *p.secondary_opts) if name[0] == "-"}
    given: dict[str, str] = {}
    words = iter(arguments)
    for word in takewhile("--".__ne__, words):
        name, joined, value = (
            word.partition("=") if word[:2] == "--" else (word[:2], *[word[2:]] * 2)
        )
        if (option := known.get(name)) is None:
            continue
        value = name if option.is_flag else value if joined else next(words, "")
        if not option.multiple and given.setdefault(option.name, value) != value:
            first = given[option.name]
            raise PathoptError(f"{name} is given twice, as {first!r} and {value!r}; give it once")


def waypoints(texts: Iterable[str], count: int) -> list[int]:
    """From ``all``, or indices and ranges such as ``0 3-5 -1``, for a path of this many."""
    kept: list[int] = []
    for word in re.findall(r"[^\s,;()\[\]]+", " ".join(texts).lower()):
        if not (match := _RANGE.fullmatch(f"0-{count - 1}" if word == "all" else word)):
            raise PathoptError(f"--keep takes indices, ranges such as 3-7, or all; got {word!r}")
        first, last = int(match[1]), int(match[2] or match[1])
        for index in (first, last):
            if not -count <= index < count:
                raise PathoptError(f"--keep has index {index}, but the path has {count} waypoints")
        if first % count > last % count:
            raise PathoptError(f"--keep has the range {word}, which runs backwards")
        kept += range(first % count, last % count + 1)
    return kept


def names(text: str) -> list[str]:
    """With commas between them; or with spaces, if there is no comma."""
    parts = re.split(r"[,;]" if {*text} & {*",;"} else r"\s+", text)
    return [name.strip() for name in parts if name.strip()]


def require_writable(out: Path | None, plot: Path | None) -> None:
    if plot and plot.suffix.lower() not in _PICTURES:
        raise PathoptError(f"--plot must end in one of {', '.join(_PICTURES)}, got {plot}")
    for file in (out, plot):
        if file and not file.parent.is_dir():
            raise PathoptError(f"cannot write {file}: there is no folder {file.parent}")


def numbers(option: str, text: str) -> list[float]:
    try:
        return [float(word) for word in re.split(r"[\s,;]+", text.strip(" ,()[]"))]
    except ValueError:
        raise PathoptError(f"{option} must be numbers, such as 1.5,2; got {text!r}") from None
