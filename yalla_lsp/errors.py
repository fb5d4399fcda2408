"""The one exception that front ends show to the user."""


class YallaError(Exception):
    """A problem the user can act on. Its message names the cause."""
