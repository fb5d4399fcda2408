"""What an attempt must do beyond what the edit itself calls for. A failed one adds to it."""

from __future__ import annotations

from yalla_lsp.substitute.errors import Miss


class RetryError(Exception):
    """The demands have grown."""


class Demands:
    def __init__(self) -> None:
        self.whole_file = ""
        """The reason to compile all of the main file."""
        self.all_bodies = False
        """Whether every library function that may be called keeps its body."""
        self.restarts = False
        self.no_header = False
        self.all_classes = False
        """Whether debug information must describe even those that the base's does."""
        self.blocks: set[int] = set()
        self.nodes: set[int] = set()

    def of_whole_file(self, reason: str) -> RetryError | Miss:
        if self.whole_file:
            return Miss(reason)
        self.whole_file = reason
        return RetryError()

    def of_bodies(self, reason: str) -> RetryError | Miss:
        if self.all_bodies:
            return self.of_whole_file(reason)
        self.all_bodies = True
        return RetryError()
