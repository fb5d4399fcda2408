"""The headers that a command reads, as far as its flags and their text tell."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.database import precompiled_headers
from yalla_lsp.project.files import read_text, text_to_path
from yalla_lsp.project.flags import canonical_options

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*([<"][^>"\n]+)')


def forced_includes(command: CompileCommand) -> list[str]:
    """The text of each, also where the command names only its precompiled form."""
    forced = [o for o in canonical_options(command) if o[0] in ("-include", "-include-pch")]
    if not forced:
        return []
    sources = precompiled_headers(command.directory)
    folders = [command.directory, *_folders(command)]

    def text_of(flag: str, name: str) -> str:
        if flag == "-include-pch":
            compiled = os.path.normpath(command.resolve(name))
            return sources.get(compiled, os.path.splitext(compiled)[0])
        for path in (os.path.normpath(os.path.join(folder, name)) for folder in folders):
            if found := sources.get(f"{path}.gch") or (os.path.isfile(path) and path):
                return found
        return name

    forced.sort(key=lambda option: option[0] == "-include")  # a precompiled one is read first
    return list(dict.fromkeys(text_of(*option) for option in forced))


def included_headers(command: CompileCommand) -> Iterator[str]:
    """The real path of each that the source may include, but for the system's."""
    folders = _folders(command)
    forced = (os.path.realpath(path) for path in forced_includes(command) if os.path.isfile(path))
    seen = set(forced)
    pending = [*sorted(seen), command.source_path]
    yield from pending[:-1]
    while pending:
        includer = pending.pop()
        for spelling in _spellings(includer, os.stat(includer).st_mtime_ns):
            beside = [os.path.dirname(includer)] if spelling[0] == '"' else []
            paths = (os.path.join(folder, spelling[1:]) for folder in beside + folders)
            path = next(map(os.path.realpath, filter(os.path.isfile, paths)), None)
            if path and path not in seen:
                seen.add(path)
                pending.append(path)
                yield path


def _folders(command: CompileCommand) -> list[str]:
    options = canonical_options(command)
    return [command.resolve(o[1]) for flag in ("-iquote", "-I") for o in options if o[0] == flag]


@functools.lru_cache(maxsize=50_000)
def _spellings(path: str, _modified: int) -> list[str]:
    """Each with its opening quote or bracket."""
    return [text_to_path(found) for found in _INCLUDE.findall(read_text(path))]
