"""The script that a build runs in place of `yalla-cc`, so that it outlives the installation."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import replace_file

NAME = "yalla-cc"

_SCRIPT = """\
#!/bin/sh
# Written by `yalla setup`. If yalla is removed, the build goes on without it.
launcher={}
[ -x "$launcher" ] && exec "$launcher" "$@"
exec "$@"
"""


def installed() -> Path:
    """Beside the running program. Links are kept, as an upgrade may point them elsewhere."""
    beside = Path(os.path.abspath(sys.argv[0])).with_name(NAME)
    if not (found := beside if beside.is_file() else shutil.which(NAME)):
        raise YallaError(f"cannot find {NAME} beside {sys.argv[0]}, or on PATH")
    return Path(os.path.abspath(found))


def write_script(folder: Path, program: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    script = _SCRIPT.format(shlex.quote(str(program)))
    replace_file(folder / NAME, os.fsencode(script), mode=0o755)
    return folder / NAME


def without_ours(words: list[str]) -> list[str]:
    return [word for word in words if word and os.path.basename(word) != NAME]
