"""The dashboard's address."""

from urllib.parse import quote


def dashboard_link(url: str, token: str | None) -> str:
    """For a terminal only. The token is in the fragment, which a browser never sends."""
    return f"{url}/#token={quote(token)}" if token else url
