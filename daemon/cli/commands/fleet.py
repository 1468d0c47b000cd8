import click

from ..options import json_option, print_json


@click.command()
@click.option(
    "--server",
    metavar="URL",
    envvar="TONEBURST_FLEET_URL",
    show_envvar=True,
    required=True,
    help="The NATS server. Put an address with a password in the environment.",
)
@json_option
def fleet(server: str, as_json: bool) -> None:
    """List every station that reports to a broker, silent ones included."""
    from rich.table import Table

    from ...service.fleet import list_stations
    from ..progress import console

    stations = list_stations(server)
    if as_json:
        print_json({"stations": stations})
        return
    table = Table("Station", "Source", "State", "Structure", "Alarms", "Heard (UTC)", box=None)
    for it in stations:
        troubled = it["alarms"] or it["state"] not in ("idle", "scanning")
        table.add_row(
            it["station"],
            it["source"],
            it["state"],
            it["structure"]["condition"] if it["structure"] else "not known",
            ", ".join(sorted({alarm["category"] for alarm in it["alarms"]})),
            it["heard_at"][:16].replace("T", " "),
            style="bold red" if it["alarm"] else "yellow" if troubled else None,
        )
    console().print(table if stations else "No station has reported to this server.")
