"""``pathopt compile``."""

from typing import Annotated

from typer import Argument

from pathopt.cli import options
from pathopt.cli.world import WorldOptions
from pathopt.core.errors import PathoptError


def compile(
    robot: Annotated[
        list[str] | None, Argument(help="A URDF, if you use an arm: each has a kernel of its own.")
    ] = None,
    *,
    workers: options.Workers = None,
    world: WorldOptions,
) -> None:
    """Fill the cache of machine code now, so that no later run has to compile."""
    from pathopt.core import cache
    from pathopt.core.jit import describe_cpu
    from pathopt.core.progress import on_terminal
    from pathopt.core.workers import cores, spreading
    from pathopt.experiments import rehearsal

    if not robot and world != WorldOptions():
        raise PathoptError("the robot's options need its URDF")
    cache.require_writable()
    with spreading(cores() if workers is None else workers) as spread:
        if robot:  # first, so that a slip in its files is reported at once
            rehearsal.check(world.load(robot))
        rehearsal.rehearse(spread, on_terminal)
    print(f"Filled {cache.folder()}\nIt serves {describe_cpu()}.")
