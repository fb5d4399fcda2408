"""What the launcher says under YALLA_VERBOSE. Otherwise only the compiler speaks."""

import os


def explain(message: str) -> None:
    if os.environ.get("YALLA_VERBOSE", "0") not in ("", "0"):
        os.write(2, os.fsencode(f"yalla-cc: {message}\n"))
