"""The errors that users are meant to read."""


class PhosKGError(Exception):
    """Something the user can mend. The message names the cause and the cure."""


class Unavailable(PhosKGError):
    """The database is down or cannot write, through no fault of the input."""
