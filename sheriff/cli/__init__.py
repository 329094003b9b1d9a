"""The `sheriff` command. Each module here that is listed in COMMANDS holds one subcommand, named `command`."""

from importlib import import_module
from typing import Any

import click

from ingest.errors import InputError
from sheriff.cli.exits import BadInput

COMMANDS = {
    "serve": "serve",
    "demo": "demo",
    "project": "project",
    "token": "token",
    "user": "user",
    "suite": "suite",
    "import": "import_history",
    "export": "export",
    "backup": "backup",
    "restore": "restore",
    "upload": "upload",
    "check": "check",
    "runner": "runner",
    "read": "read",
    "detect": "detect",
    "compare": "compare",
    "ab": "ab",
    "bisect": "bisect",
    "plan": "plan",
    "backtest": "backtest",
}


class LazyCommands(click.Group):
    """Imports only the command that is asked for, so that a client does not wait for Django or SciPy."""

    def __init__(self, *, package: str, modules: dict[str, str], **options: Any) -> None:
        super().__init__(**options)
        self.package, self.modules = package, modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        return import_module(f"{self.package}.{self.modules[cmd_name]}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error
        except ModuleNotFoundError as error:
            raise BadInput(f"This needs {error.name}, which is missing. Install Sheriff without --no-deps.") from error


@click.group(cls=LazyCommands, package=__name__, modules=COMMANDS)
@click.version_option(package_name="sheriff")
def main() -> None:
    """Sheriff tells you which commit made your software slower."""
