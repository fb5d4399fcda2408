"""Run a build system's configure step."""

from __future__ import annotations

import os
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.toolchain import ToolError, run

_LINES_SHOWN = 12


def configure(arguments: list[str], folder: Path) -> str:
    """Returns what it printed. An error has its last lines, as the first seldom says why."""
    try:
        return os.fsdecode(run(arguments, str(folder)).stdout)
    except ToolError as error:
        last = "\n".join(error.output.strip().splitlines()[-_LINES_SHOWN:])
        raise YallaError(f"cannot configure the build in {folder}:\n{last}") from None
