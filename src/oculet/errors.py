"""The one exception that users are meant to see."""


class OculetError(Exception):
    """Something that the user can put right. The message names the cause, in one line."""
