"""Failures that are expected, and so are shown as one message instead of a traceback."""


class ToneburstError(Exception):
    """Something outside the program went wrong. The command line exits with status 1."""


class BadInput(ToneburstError):
    """The user can fix this; the message names the file, the place and the remedy. Status 2."""
