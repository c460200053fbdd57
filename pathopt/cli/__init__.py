"""The ``pathopt`` command. Commands import their work when run, so that help is quick."""

import sys
from typing import Any

import typer

from pathopt.cli.bench import bench
from pathopt.cli.compile import compile
from pathopt.cli.example import example
from pathopt.cli.options import expand_groups, join_lists, refuse_repeats
from pathopt.cli.plan import plan
from pathopt.cli.reproduce import reproduce
from pathopt.cli.simulate import simulate
from pathopt.cli.smooth import smooth
from pathopt.cli.solve import solve
from pathopt.cli.sweep import sweep
from pathopt.cli.train import train
from pathopt.cli.view import view
from pathopt.core.errors import PathoptError

app = typer.Typer(
    help="Short, collision-free paths by belief-optimal reasoning.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS = plan, smooth, view, reproduce, example, solve, simulate, sweep, train, bench, compile
for command in _COMMANDS:
    app.command()(expand_groups(command))


def main() -> None:
    arguments = join_lists(sys.argv[1:])
    group: Any = typer.main.get_command(app)
    try:
        if arguments and arguments[0] in group.commands:
            refuse_repeats(group.commands[arguments[0]].params, arguments[1:])
        app(arguments, prog_name="pathopt")
    except PathoptError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
