"""Find the command that compiles a file, in the places where clangd looks."""

from __future__ import annotations

import functools
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand

DATABASE = "compile_commands.json"
FLAGS_FILE = "compile_flags.txt"


def find_command(
    source: Path, build_directory: Path | None = None, flags: Sequence[str] | None = None
) -> CompileCommand:
    """The command for `source`: from `flags`, else `build_directory`, else an ancestor."""
    if flags is not None:
        return _from_flags(flags, str(source), Path.cwd())
    source = Path(os.path.abspath(source))
    for directory in _candidates(source, build_directory):
        if (directory / DATABASE).is_file():
            if entry := _entry_for(source, _entries(directory / DATABASE)):
                return entry.command()
            raise YallaError(f"{directory / DATABASE} has no compile command for {source}")
        if (directory / FLAGS_FILE).is_file():
            lines = (directory / FLAGS_FILE).read_text("utf-8-sig", "surrogateescape").splitlines()
            listed = [line.strip() for line in lines if line.strip()]
            return _from_flags(listed, os.path.relpath(source, directory), directory)
    raise YallaError(
        f"no compile command for {source}: found no {DATABASE} or {FLAGS_FILE}. "
        "Name the build folder with -p, or give the flags after --"
    )


def all_commands(directory: Path, build_directory: Path | None = None) -> list[CompileCommand]:
    """Every command of the database that applies to files in `directory`."""
    for folder in _candidates(directory / DATABASE, build_directory):
        if (folder / DATABASE).is_file():
            return [entry.command() for entry in _entries(folder / DATABASE).values()]
    return []


def _entry_for(source: Path, entries: dict[str, _Entry]) -> _Entry | None:
    """Links are followed only if need be, as that is slow for thousands of entries."""
    real = os.path.realpath(source)
    names = (source.name, os.path.basename(real))
    namesakes = (entry for path, entry in entries.items() if path.endswith(names))
    return entries.get(str(source)) or next(
        (entry for entry in namesakes if os.path.realpath(entry.file) == real), None
    )


def _candidates(source: Path, build_directory: Path | None) -> list[Path]:
    if build_directory:
        return [build_directory.absolute()]
    return [folder for parent in source.parents for folder in (parent, parent / "build")]


def _from_flags(flags: Sequence[str], source: str, directory: Path) -> CompileCommand:
    names_compiler = bool(flags) and not flags[0].startswith(("-", "@"))
    compiler = [] if names_compiler else shlex.split(os.environ.get("CXX") or "c++")
    return CompileCommand([*compiler, *flags, "-c", source], str(directory))


class _Entry:
    """Split into arguments only on demand, as a database can hold many thousands."""

    def __init__(self, fields: dict[str, str], database: Path) -> None:
        self.directory = os.path.join(database.parent, fields["directory"])
        self.file = os.path.join(self.directory, fields["file"])
        self.line = fields.get("arguments") or fields["command"]

    def command(self) -> CompileCommand:
        try:
            arguments = shlex.split(self.line) if isinstance(self.line, str) else list(self.line)
            if "\0" in "".join([self.directory, *arguments]):
                raise ValueError("it has a null character")
        except (ValueError, TypeError) as error:
            raise YallaError(f"cannot read the compile command of {self.file}: {error}") from None
        return CompileCommand(arguments, os.path.realpath(self.directory))


def _entries(database: Path) -> dict[str, _Entry]:
    return _read(database, database.stat().st_mtime_ns)


@functools.lru_cache(maxsize=4)
def _read(database: Path, _modified: int) -> dict[str, _Entry]:
    try:
        listed = json.loads(database.read_text("utf-8-sig", "surrogateescape"))
        entries = [_Entry(fields, database) for fields in listed]
    except KeyError as error:
        raise YallaError(f"an entry of {database} has no {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise YallaError(f"{database} is not a compilation database: {error}") from None
    return {os.path.normpath(entry.file): entry for entry in reversed(entries)}
