from pathlib import Path

import click

from ..options import data_option


@click.command()
@data_option
def dashboard(data: Path) -> None:
    """Print the link to a running service's dashboard. It holds the token: keep it secret."""
    from ...client import locate
    from ...dashboard.link import dashboard_link

    click.echo(dashboard_link(*locate(data)))
