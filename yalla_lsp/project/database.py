"""Find the command that compiles a file, in the places where clangd looks."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.flags import LONG_SPELLINGS, canonical_options

DATABASE = "compile_commands.json"
FLAGS_FILE = "compile_flags.txt"

_SPLIT_FROM_VALUE = LONG_SPELLINGS.keys() - {"--sysroot"}  # which `CompileCommand` knows
_PRECOMPILED = (".gch", ".pch")
_MAKES_PRECOMPILED = re.compile(r"""\s-o\s*(?:["'].*)?\S*\.[gp]ch""")  # cheaper than splitting
_BETWEEN_FLAGS = re.compile(r"""\s+(?=--?[A-Za-z])(?=(?:[^"']|"[^"]*"|'[^']*')*$)""")


def find_command(
    source: Path, build_directory: Path | None = None, flags: Sequence[str] | None = None
) -> CompileCommand:
    """The command for `source`: from `flags`, else `build_directory`, else an ancestor."""
    if flags is not None:
        return _from_flags(flags, str(source), Path.cwd())
    source = Path(os.path.abspath(source))
    for directory in _candidates(source, build_directory):
        if (directory / DATABASE).is_file():
            if entry := _entry_for(source, _database(directory / DATABASE).by_file):
                return entry.command()
            raise YallaError(f"{directory / DATABASE} has no compile command for {source}")
        if (directory / FLAGS_FILE).is_file():
            lines = (directory / FLAGS_FILE).read_text("utf-8-sig", "surrogateescape").splitlines()
            listed = [word for line in lines for word in _words(line.strip())]
            return _from_flags(listed, os.path.relpath(source, directory), directory)
    raise YallaError(
        f"no compile command for {source}: found no {DATABASE} or {FLAGS_FILE}. "
        "Name the build folder with -p, or give the flags after --"
    )


def all_commands(directory: Path, build_directory: Path | None = None) -> list[CompileCommand]:
    """Of the database that applies to files in `directory`, but for its precompiled headers."""
    entries = _database_for(directory, build_directory).by_file.values()
    return [entry.command() for entry in entries if not entry.precompiled]


def precompiled_headers(build_directory: str) -> dict[str, str]:
    """For each precompiled header that the build makes, the header that it is made from."""
    with contextlib.suppress(YallaError):  # the command at hand did not come from a broken one
        return _database_for(Path(build_directory), None).precompiled_headers
    return {}


def _database_for(directory: Path, build_directory: Path | None) -> _Database:
    for folder in _candidates(directory / DATABASE, build_directory):
        if (folder / DATABASE).is_file():
            return _database(folder / DATABASE)
    return _Database([])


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


def _words(line: str) -> Iterator[str]:
    """A line is one argument, spaces and all. But people also write `-I dir`, or several flags."""
    for part in _BETWEEN_FLAGS.split(line) if line and not line.startswith("#") else ():
        flag, *value = part.split(None, 1)
        if value and (flag in LONG_SPELLINGS or not CompileCommand(["cc", flag, "x"], "").inputs):
            is_quoted = value[0][0] == value[0][-1] in "\"'"
            yield from (flag, value[0][1:-1] if is_quoted else value[0])
        else:
            yield part


def _split(line: str) -> list[str]:
    """Most lines have no quoting, and `shlex` takes a hundred times as long to see that."""
    is_plain = not any(character in line for character in "\"'\\")
    return re.findall(r"[^ \t\r\n]+", line) if is_plain else shlex.split(line)


def _command(arguments: Sequence[str], directory: str) -> CompileCommand:
    """In `--std c++14`, the second word is not a file to compile."""
    words = iter(arguments)
    joined = [f"{w}={next(words, '')}" if w in _SPLIT_FROM_VALUE else w for w in words]
    return CompileCommand(joined, directory)


def _from_flags(flags: Sequence[str], source: str, directory: Path) -> CompileCommand:
    names_compiler = bool(flags) and not flags[0].startswith(("-", "@"))
    compiler = [] if names_compiler else shlex.split(os.environ.get("CXX") or "c++")
    return _command([*compiler, *flags, "-c", source], str(directory))


class _Entry:
    """Split into arguments only on demand, as a database can hold many thousands."""

    def __init__(self, fields: dict[str, str], database: Path) -> None:
        self.directory = os.path.join(database.parent, fields["directory"])
        self.file = os.path.join(self.directory, fields["file"])
        self.line = fields.get("arguments") or fields["command"]

    @functools.cached_property
    def precompiled(self) -> str | None:
        """The precompiled header that it makes, if that is what it does."""
        line = self.line if isinstance(self.line, str) else " ".join(map(str, self.line))
        if not _MAKES_PRECOMPILED.search(line):
            return None
        command = self.command()
        is_header = command.output.endswith(_PRECOMPILED)
        return os.path.normpath(command.resolve(command.output)) if is_header else None

    @property
    def header(self) -> str:
        """The one that it precompiles. CMake compiles an empty source, and forces the header in."""
        command = self.command()
        is_stub = command.source.endswith(SOURCE_SUFFIXES)
        forced = [o[1] for o in canonical_options(command) if is_stub and o[0] == "-include"]
        return os.path.normpath(command.resolve(forced[-1]) if forced else self.file)

    def command(self) -> CompileCommand:
        try:
            arguments = _split(self.line) if isinstance(self.line, str) else list(self.line)
            if "\0" in "".join([self.directory, *arguments]):
                raise ValueError("it has a null character")
        except (ValueError, TypeError) as error:
            raise YallaError(f"cannot read the compile command of {self.file}: {error}") from None
        return _command(arguments, os.path.realpath(self.directory))


class _Database:
    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = entries
        self.by_file = {os.path.normpath(entry.file): entry for entry in reversed(entries)}

    @functools.cached_property
    def precompiled_headers(self) -> dict[str, str]:
        """Not from `by_file`: several targets may each precompile one header."""
        return {e.precompiled: e.header for e in self._entries if e.precompiled}


def _database(database: Path) -> _Database:
    return _read(database, database.stat().st_mtime_ns)


@functools.lru_cache(maxsize=4)
def _read(database: Path, _modified: int) -> _Database:
    try:
        listed = json.loads(database.read_text("utf-8-sig", "surrogateescape"))
        entries = [_Entry(fields, database) for fields in listed]
    except KeyError as error:
        raise YallaError(f"an entry of {database} has no {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise YallaError(f"{database} is not a compilation database: {error}") from None
    return _Database(entries)
