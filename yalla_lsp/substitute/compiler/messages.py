"""What a compiler's messages point at."""

from __future__ import annotations

import re

_COLOUR = r"\x1b(?:\[[\d;]*[mK]|\]8;;.*?(?:\x07|\x1b\\))"


def uncoloured(messages: str) -> str:
    return re.sub(_COLOUR, "", messages)


def places(messages: str) -> set[tuple[str, int]]:
    """Each file and line that a message, a note or an instantiation is at."""
    found = re.findall(r"(?m)^(?!In file included )(\S.*?):(\d+):(?:\d+:)? ", uncoloured(messages))
    return {(file, int(line)) for file, line in found}


def kinds(messages: str) -> list[str]:
    """The messages without their places, so that those of moved code compare equal."""
    return re.findall(r"(?m)^\S.*?:\d+:(?:\d+:)? (\S.*)", uncoloured(messages))


def first_error(messages: str) -> str:
    lines = uncoloured(messages).encode("latin-1").decode(errors="replace").splitlines()
    return next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "")
