"""Rank a project's includes by how much text they make the build read."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import project_root, read_text
from yalla_lsp.project.toolchain import run
from yalla_lsp.syntax.directives import includes

_LISTED = re.compile(r"(?m)^(\.+) (.*)$")
_STRICTNESS = ("-Werror", "-pedantic-errors")


@dataclass
class RankedInclude:
    """A header from outside the project, with what it is the first to bring into each file."""

    header: str
    lines: int = 0
    headers: int = 0
    lines_by_file: dict[str, int] = field(default_factory=dict)


def rank(
    commands: Iterable[CompileCommand], on_done: Callable[[CompileCommand, str | None], None]
) -> list[RankedInclude]:
    """`on_done` hears of each file, with the error if it could not be read."""
    ranked: dict[str, RankedInclude] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [(command, pool.submit(_library_headers, command)) for command in commands]
        for command, job in jobs:
            try:
                found = job.result()
            except (YallaError, OSError) as error:
                on_done(command, str(error))
                continue
            for header, paths in found.items():
                include = ranked.setdefault(header, RankedInclude(header))
                lines = sum(map(_line_count, paths))
                include.lines += lines
                include.headers = max(include.headers, len(paths))
                include.lines_by_file[os.path.normpath(command.source_path)] = lines
            on_done(command, None)
    return sorted(ranked.values(), key=lambda include: -include.lines)


def _library_headers(command: CompileCommand) -> dict[str, set[str]]:
    """For each library header that the user's files include, every file read because of it."""
    arguments = [command.compiler, *command.flags(_STRICTNESS), "-w", "-M", "-H", command.source]
    listing = os.fsdecode(run(arguments, command.directory).stderr)
    root = project_root(os.path.dirname(command.source_path)) + os.sep
    found: dict[str, set[str]] = {}
    own = [command.source_path]  # the user's files that are open, outermost first
    current: set[str] = set()
    for dots, spelled in _LISTED.findall(listing):
        path = _real_path(command.resolve(spelled))
        if len(dots) > len(own):
            current.add(path)
            continue
        del own[len(dots) :]
        if path.startswith(root):
            own.append(path)
        else:
            names = (
                name for name in _included_names(own[-1]) if f"/{spelled}".endswith(f"/{name}")
            )
            current = found.setdefault(max(names, key=len, default=spelled), set())
            current.add(path)
    return found


_real_path = functools.cache(os.path.realpath)


@functools.cache
def _included_names(path: str) -> list[str]:
    return [os.fsdecode(found.header.encode("latin-1")) for found in includes(read_text(path))]


@functools.cache
def _line_count(path: str) -> int:
    return Path(path).read_bytes().count(b"\n")
