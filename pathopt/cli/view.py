"""``pathopt view``."""

import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from pathopt.cli import options
from pathopt.cli.world import WorldOptions
from pathopt.core.errors import PathoptError


def view(
    arm: Annotated[list[str], Argument(help="A URDF or a xacro, with any SRDF and scene files.")],
    *,
    path: Annotated[
        list[str] | None, Option(help="A path to play; - for standard input. Repeatable.")
    ] = None,
    smooth: Annotated[bool, Option("--smooth", help="Also play the last path, smoothed.")] = False,
    at: Annotated[str | None, Option(metavar="Q…", help="A configuration to show.")] = None,
    port: Annotated[int, Option(help="If it is taken, the next free one is used.")] = 8080,
    world: WorldOptions,
) -> None:
    """Show an arm, its scene and its paths in 3-D, in a browser on this machine."""
    from pathopt import plot, shortcut
    from pathopt.cli import output
    from pathopt.cspaces import ArmSpace
    from pathopt.formats import load_path

    if smooth and not path:
        raise PathoptError("--smooth needs a --path")
    output.announce_compiling()
    if not isinstance(space := world.load(arm), ArmSpace):
        raise PathoptError("only an arm has a 3-D view; draw other spaces with --plot")
    stages = {} if at is None else {"At": [options.numbers("--at", at)]}
    paths = {"Input" if name == "-" else name: load_path(name, space=space) for name in path or ()}
    if smooth:
        paths["Smoothed"] = shortcut.smooth([*paths.values()][-1], space).path
    with plot.view(space, {**stages, **paths} or None, port=port) as served:
        print(f"Open {served.url} in a browser. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
        with suppress(KeyboardInterrupt):
            served.wait()
