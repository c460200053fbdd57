"""xacro, the macro language that most vendors write their URDFs in.

A xacro is a program: its expressions are Python. So only a file that the user names, and that ends
in `.xacro`, is expanded.
"""

import threading
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.core.files import FileName
from pathopt.formats import source
from pathopt.formats.arms.packages import Packages
from pathopt.formats.source import Text

_lock = threading.Lock()  # the library keeps its state in globals


class Arguments(dict[str, str]):
    """The values of a xacro's arguments, which notes those that it asks for."""

    def __init__(self, given: Mapping[str, object] | None) -> None:
        if not isinstance(given, Mapping | None):
            raise PathoptError(f"xacro_args must be {{name: value}}, got {given!r}")
        super().__init__(
            (name, str(value).lower() if isinstance(value, bool) else str(value))
            for name, value in (given or {}).items()
        )
        self.given, self.asked = list(self), set[object]()

    def __contains__(self, name: object) -> bool:
        self.asked.add(name)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.asked.add(name)
        return super().__getitem__(name)

    def require_used(self) -> None:
        """A misspelt name would otherwise leave the default, which may be another robot."""
        for name in self.given:
            inputs.choice("xacro argument", name, dict.fromkeys(sorted(map(str, self.asked))))


def expanded(text: Text, arguments: Arguments) -> Text:
    """The XML that a xacro stands for. Any other file is returned as it is."""
    if not is_xacro(text.file):
        return text
    xacro, packages = require("xacro", extra="arms"), Packages(Path(text.file).parent, ())
    for name in arguments.keys() - arguments.given:
        del arguments[name]  # another file's default
    # The library has no other way to be told where packages are, outside a ROS installation.
    finder = mock.patch("xacro.substitution_args._eval_find", lambda name: str(packages.root(name)))
    with source.naming(text.file), _lock, finder:
        try:
            xacro.init_stacks(str(text.file))
            xacro.process_doc(document := xacro.parse(text.text.lstrip()), mappings=arguments)
        except Exception as error:  # an expression may raise anything
            wrapped = getattr(error, "exc", None)  # xacro would repeat our own message
            cause = " ".join(str(wrapped if isinstance(wrapped, PathoptError) else error).split())
            hint = "; give it in xacro_args, or with --xacro" if "substitution arg" in cause else ""
            raise PathoptError(f"cannot be expanded: {cause}{hint}") from None
    return Text(text.file, document.toxml())


def is_xacro(file: FileName) -> bool:
    return source.suffix(file) == ".xacro"


def refuse(*files: FileName | None) -> None:
    """For files that another file names, which the user may never have looked at."""
    for file in files:
        if file and is_xacro(file):
            raise PathoptError(
                f"names the xacro {Path(file).name}, which is a program; expand it first, with "
                "`xacro FILE -o robot.urdf`, and name the result"
            )
