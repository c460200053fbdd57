"""``pathopt train``."""

from pathlib import Path
from typing import Annotated

from typer import Option


def train(
    out: Annotated[Path, Option("--out", "-o", help="The model's file.")] = Path("model.json"),
    queries: Annotated[int, Option(help="Paths to practise on.", max=100_000)] = 6000,
    seed: Annotated[int, Option(help="Equal seeds give equal models.")] = 0,
) -> None:
    """Train a feasibility model on generated worlds. The defaults make the one that ships.

    The file is written after each round, so Ctrl-C keeps the model so far.
    """
    from pathopt.cli import output
    from pathopt.core.files import make_folder
    from pathopt.experiments import nursery

    make_folder(out.parent)
    output.announce_compiling()
    for model in nursery.models(queries=queries, seed=seed):
        model.save(out)
    print(f"Wrote {out}")
