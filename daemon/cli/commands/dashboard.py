from pathlib import Path

import click

from ..options import data_option


@click.command()
@data_option
def dashboard(data: Path) -> None:
    """Print the link to a running service's dashboard. It holds the token: keep it secret."""
    from urllib.parse import quote

    from ...client import locate

    url, token = locate(data)
    click.echo(f"{url}/#token={quote(token)}" if token else url)
