"""The `toneburst` command."""

import gc
import pkgutil
from importlib import import_module
from typing import Any

import click

from ...models.errors import BadInput, ToneburstError
from . import commands

_COMMANDS = sorted(module.name for module in pkgutil.iter_modules(commands.__path__))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f".{cmd_name}", commands.__name__), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ToneburstError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, BadInput) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="toneburst")
def main() -> None:
    """Ultrasonic guided-wave inspection of plates and pipes."""
    gc.set_threshold(20_000)  # importing makes many objects and no garbage
