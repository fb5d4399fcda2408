"""The C++ files of a project, and commands for those that the build does not list."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from yalla_lsp.project import database
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import project_root, read_text

HEADER_SUFFIXES = (".hpp", ".h", ".hh", ".hxx", ".h++", ".H", ".ipp", ".inl", ".tpp")


def cpp_files(folder: str) -> Iterator[str]:
    """Not those in hidden folders, nor in CMake's own."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "CMakeFiles")
        wanted = sorted(name for name in names if name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES))
        yield from filter(os.path.isfile, (os.path.join(parent, name) for name in wanted))


def find_in_project(member: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """The path and the group of each match, in the project that the file `member` belongs to."""
    for path in cpp_files(project_root(os.path.dirname(member))):
        if os.access(path, os.R_OK):
            yield from (
                (path, group) for group in _matches(path, os.stat(path).st_mtime_ns, pattern)
            )


@functools.lru_cache(maxsize=100_000)
def _matches(path: str, _modified: int, pattern: re.Pattern[str]) -> list[str]:
    return pattern.findall(read_text(path))


def compiling(command: CompileCommand, path: str) -> CompileCommand:
    """`command`, for another file."""
    return CompileCommand([command.compiler, *command.flags(), "-c", path], command.directory)


def borrowed_command(header: Path, build_directory: Path | None) -> CompileCommand | None:
    """That of the source with the header's name, or else of the one nearest to it."""

    def closeness(command: CompileCommand) -> tuple[bool, int]:
        source = os.path.normpath(command.source_path)
        is_namesake = os.path.basename(source).partition(".")[0] == header.stem
        return is_namesake, len(os.path.commonpath([source, header]))

    commands = database.all_commands(header.parent, build_directory)
    sources = (c for c in commands if c.inputs and c.source.endswith(SOURCE_SUFFIXES))
    nearest = max(sources, key=closeness, default=None)
    return compiling(nearest, str(header)) if nearest else None
