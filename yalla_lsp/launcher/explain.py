"""What the launcher says under YALLA_VERBOSE. Otherwise only the compiler speaks."""

import os

from yalla_lsp.substitute.compiler.flags import is_switched_on


def explain(message: str) -> None:
    if is_switched_on("YALLA_VERBOSE"):
        os.write(2, os.fsencode(f"yalla-cc: {message}\n"))
