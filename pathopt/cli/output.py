"""Results go to standard output; progress goes to standard error, and only on a terminal."""

import sys
from collections.abc import Iterable

import rich.box
import rich.table
from rich.console import Console

from pathopt.core.jit import on_compiling
from pathopt.core.progress import busy as busy
from pathopt.core.tables import Table

_UNWRAPPED = 200  # columns, when no terminal sets the width

_errors = Console(stderr=True, markup=False, highlight=False)


def tell(message: str) -> None:
    _errors.print(message, soft_wrap=True)


def show(tables: Iterable[Table]) -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    width = None if sys.stdout.isatty() else _UNWRAPPED
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    for table in tables:
        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in table.columns:
            numeric = any(isinstance(row.get(column), int | float) for row in table.rows)
            grid.add_column(column, justify="right" if numeric else "left", overflow="fold")
        for row in table.rows:
            grid.add_row(*(_cell(row.get(column, "")) for column in table.columns))
        console.print(table.title, style="bold")
        console.print(grid)
        console.print(f"{table.note}\n" if table.note else "", style="dim", width=100)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 1000 else f"{value:.4g}"
    return str(value)


def announce_compiling() -> None:
    """Explain the pause, if there is going to be one."""
    notice = "Compiling the kernels that this job needs. They are kept for later runs."
    on_compiling(lambda: tell(notice))
