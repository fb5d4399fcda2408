"""Whether the rules that compile a file name the launcher, and the line to run if not."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import NamedTuple

from yalla_lsp.builds import discovery, launcher
from yalla_lsp.builds.model import names_launcher


class Usage(NamedTuple):
    is_launched: bool
    line: str  # what puts the launcher into the build
    system: str  # empty unless `yalla setup` can do that
    build_line: list[str]  # empty likewise
    watched: tuple[Path, ...]  # the answer holds until one of these changes


def launcher_usage(directory: str, compiler: str) -> Usage:
    """For a compile that runs in `directory`."""
    if build := discovery.build_around(Path(directory)):
        rewritten = ("build.ninja", "Makefile", "CMakeFiles")  # by each configure
        watched = (build.own_folder, *(build.folder / name for name in rewritten))
        line = shlex.join(["yalla", "setup", "-p", str(build.folder)])
        return Usage(build.uses_launcher(), line, build.SYSTEM, build.build_line(), watched)
    launched = shlex.join([launcher.NAME, compiler])
    if makefile := discovery.find_makefile(Path(directory)):
        line = f"make CXX={shlex.quote(launched)}"
        return Usage(names_launcher(makefile), line, "", [], (makefile,))
    return Usage(False, f"{launched} ...", "", [], ())
