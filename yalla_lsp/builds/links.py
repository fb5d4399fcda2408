"""How long a build's link takes. Once compiles are fast, that can be most of the wait."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tempfile
import time
from typing import NamedTuple

from yalla_lsp.builds.cmake import CMakeBuild
from yalla_lsp.builds.model import Build, text_if_any
from yalla_lsp.errors import YallaError
from yalla_lsp.project.toolchain import run

_NINJA_LINK = re.compile(
    r"(?m)^build ((?:\$.|[^ :\n])+).*?: "
    r"(?:cpp|CXX_(?:EXECUTABLE|SHARED_LIBRARY))_LINKER.*(?:\n .*)*"
)
_FAST_LINKER = re.compile(r"-fuse-ld=(?:mold|lld)|--ld-path")


class Link(NamedTuple):
    output: str
    seconds: float


def last_slow_link(build: Build) -> Link | None:
    """The build's latest link, unless that already uses a fast linker."""
    return _from_ninja_log(build) or (_timed(build) if isinstance(build, CMakeBuild) else None)


def faster_linker() -> tuple[str, bool]:
    """Its name for `-fuse-ld`, and whether it is installed."""
    installed = [name for name in ("mold", "lld") if shutil.which(f"ld.{name}")]
    return (installed[0], True) if installed else ("mold", False)


def _from_ninja_log(build: Build) -> Link | None:
    rules = _NINJA_LINK.finditer(text_if_any(build.folder / "build.ninja"))
    links = {re.sub(r"\$(.)", r"\1", rule[1]): rule[0] for rule in rules}
    log = re.findall(r"(?m)^(\d+)\t(\d+)\t(\d+)\t(.*)\t", text_if_any(build.folder / ".ninja_log"))
    done = [(int(at), out, int(end) - int(start)) for start, end, at, out in log if out in links]
    if not done:
        return None
    _, output, milliseconds = max(done)
    return None if _FAST_LINKER.search(links[output]) else Link(output, milliseconds / 1000)


def _timed(build: CMakeBuild) -> Link | None:
    """Make keeps no times, so its latest link is run again, into a scratch file."""
    links = []
    for target in build.target_folders():
        line, folder = text_if_any(target / "link.txt").partition("\n")[0], target.parent.parent
        words = shlex.split(line)
        if "-o" in words[:-1] and (output := folder / words[words.index("-o") + 1]).exists():
            links.append((output.stat().st_mtime, output, words, folder))
    if not links:
        return None
    _, output, words, folder = max(links)
    if _FAST_LINKER.search(" ".join(words)):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        words[words.index("-o") + 1] = os.path.join(scratch, "program")
        started = time.monotonic()
        try:
            run(words, str(folder))
        except YallaError:  # as when a build was cut short, and left an object missing
            return None
        return Link(os.path.relpath(output, build.folder), time.monotonic() - started)
