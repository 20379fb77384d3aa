"""The one error that users are meant to read."""


class PhosKGError(Exception):
    """Something the user can mend. The message names the cause and the cure."""
