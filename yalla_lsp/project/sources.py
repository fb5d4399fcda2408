"""The C++ files of a project, and commands for those that the build does not list."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project import database
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import project_root, read_text
from yalla_lsp.project.includes import included_headers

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
    return _index(root, pattern, _period())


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


class BorrowedCommand(CompileCommand):
    """For a header, with the flags of `lender`. The header may make sense only as part of that."""

    def __init__(self, header: Path, lender: CompileCommand, is_included: bool) -> None:
        super().__init__(compiling(lender, str(header)).arguments(), lender.directory)
        self.includer = lender if is_included else None


def command_for(
    path: Path, build_directory: Path | None, flags: Sequence[str] | None = None
) -> CompileCommand:
    """As `find_command`, but also for a header, which a build does not list."""
    if path.suffix in HEADER_SUFFIXES:
        header = Path(os.path.abspath(path))
        if borrowed := borrowed_command(header, build_directory, flags):
            return borrowed
    return database.find_command(path, build_directory, flags)


def borrowed_command(
    header: Path, build_directory: Path | None, flags: Sequence[str] | None = None
) -> BorrowedCommand | None:
    """That of the nearest source that includes the header, or else of the nearest of all."""
    given = None if flags is None else tuple(flags)
    source, is_included = _lender(header, build_directory, given, _period())
    lender = source and database.find_command(source, build_directory, flags)
    return BorrowedCommand(header, lender, is_included) if lender else None


@functools.lru_cache(maxsize=64)
def _lender(
    header: Path, build_directory: Path | None, flags: tuple[str, ...] | None, _period: float
) -> tuple[Path | None, bool]:
    listed = database.all_commands(header.parent, build_directory) if flags is None else []
    commands = {os.path.normpath(c.source_path): c for c in listed if c.inputs}
    files = commands or cpp_files(project_root(str(header.parent)))
    sources = sorted(
        (Path(file) for file in files if file.endswith(SOURCE_SUFFIXES)),
        key=lambda source: (-len(os.path.commonpath([source, header])), source.stem != header.stem),
    )
    real = os.path.realpath(header)
    for source in sources:
        with contextlib.suppress(OSError, YallaError):
            command = commands.get(str(source))
            if real in included_headers(
                command or database.find_command(source, build_directory, flags)
            ):
                return source, True
    return (sources[0] if commands and sources else None), False


def _period() -> float:
    return time.monotonic() // _INDEX_SECONDS
