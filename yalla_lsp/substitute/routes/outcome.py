"""How a file was compiled, as plain data that one process can hand to another."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Dependencies

STORED, PATCH, WHOLE_FILE = "stored", "patch", "whole file"
REAL_HEADERS, PLAIN = "real headers", "plain"


class Outcome:
    """With the route `PLAIN`, nothing has been compiled: that is left to the caller."""

    def __init__(self, route: str, reason: str = "", renewal: str = "") -> None:
        self.route, self.reason = route, reason
        self.renewal = renewal
        """Why a new snapshot would pay, if it would."""
        self.status = 0
        self.messages = ""
        self.dependencies: Dependencies = []

    def __str__(self) -> str:
        if self.route in (STORED, PATCH, WHOLE_FILE):
            return f"substituted: {self.route}" + (f", {self.reason}" if self.reason else "")
        return f"{'plain compile' if self.route == PLAIN else 'precompiled header'}: {self.reason}"
