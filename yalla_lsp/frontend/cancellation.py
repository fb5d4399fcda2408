"""Drop work that nobody is waiting for any more."""

from __future__ import annotations

import threading
from contextvars import ContextVar

abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
"""The caller sets this event once it has no use for the result."""


class AbandonedError(Exception):
    """Unwinds a thread whose result was given up on."""


def stop_if_abandoned() -> None:
    if (event := abandoned.get()) and event.is_set():
        raise AbandonedError
