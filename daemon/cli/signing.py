"""Options of the commands that record who did something, and why."""

import getpass

import click

_LONGEST_NAME = 200


def filled(_: click.Context, option: click.Parameter, text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it is empty; it goes on the record, so say something")
    if option.name == "by" and len(text) > _LONGEST_NAME:
        raise click.BadParameter(f"give a name of at most {_LONGEST_NAME} characters")
    return text


by_option = click.option(
    "--by", default=getpass.getuser, callback=filled, help="Who does it.  [default: your login]"
)
