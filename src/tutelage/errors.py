"""The root of every error that is the user's to fix."""


class TutelageError(Exception):
    """The input is wrong. The message names the cause and the fix."""
