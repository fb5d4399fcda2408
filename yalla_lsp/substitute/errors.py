"""Why a faster route was not taken."""


class Miss(Exception):  # noqa: N818 - an expected outcome, as in "cache miss"
    """The route is not sure to be exact here. The message says why, in the user's terms."""
