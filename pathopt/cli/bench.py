"""``pathopt bench``."""

import importlib
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Benchmark(StrEnum):
    KERNEL = "kernel"
    PLANNERS = "planners"
    SMOOTHERS = "smoothers"


def bench(
    name: Annotated[Benchmark, Argument(help="What to measure.")],
    out: Annotated[Path, Option(help="Folder for tables and figures.")] = Path("results"),
    quick: Annotated[bool, Option("--quick", help="A small run, too rough to quote.")] = False,
) -> None:
    """Measure pathopt beside its peers."""
    from pathopt.cli import output
    from pathopt.core.files import make_folder
    from pathopt.core.progress import on_terminal

    output.announce_compiling()
    benchmark = importlib.import_module(f"pathopt.experiments.benchmarks.{name}")
    output.show(benchmark.run(make_folder(out), on_terminal, quick))
    print(f"Wrote the results to {out}")
