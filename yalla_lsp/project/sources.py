"""The C++ files of a project, and commands for those that the build does not list."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from yalla_lsp.project import database
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import project_root, read_text

HEADER_SUFFIXES = (".hpp", ".h", ".hh", ".hxx", ".h++", ".H", ".ipp", ".inl", ".tpp")

_INDEX_SECONDS = 5  # so that no keystroke has to walk the project


def cpp_files(folder: str) -> Iterator[str]:
    """Not those in hidden folders, nor in CMake's own."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "CMakeFiles")
        wanted = sorted(name for name in names if name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES))
        yield from filter(os.path.isfile, (os.path.join(parent, name) for name in wanted))


def index_project(member: str, pattern: re.Pattern[str]) -> Mapping[str, set[str]]:
    """For each word that the pattern's group captures, the files in which it does.

    `member` is a file of the project. The index may be a few seconds old.
    """
    root = project_root(os.path.dirname(member))
    return _index(root, pattern, time.monotonic() // _INDEX_SECONDS)


@functools.lru_cache(maxsize=8)
def _index(root: str, pattern: re.Pattern[str], _period: float) -> dict[str, set[str]]:
    index: dict[str, set[str]] = {}
    for path in cpp_files(root):
        with contextlib.suppress(OSError):
            for word in _captured(path, os.stat(path).st_mtime_ns, pattern):
                index.setdefault(word, set()).add(path)
    return index


@functools.lru_cache(maxsize=200_000)
def _captured(path: str, _modified: int, pattern: re.Pattern[str]) -> list[str]:
    captured = " ".join(pattern.findall(read_text(path)))
    return re.findall(r"\w+", captured.encode("latin-1").decode(errors="replace"))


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
