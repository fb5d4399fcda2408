"""List everything that a compile of a unit reads, and stamp it."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import PurePath
from typing import TYPE_CHECKING

from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import project_root, read_text
from yalla_lsp.project.toolchain import run
from yalla_lsp.substitute import stamps
from yalla_lsp.substitute.unit import Unit

if TYPE_CHECKING:
    from yalla_lsp.substitute.stamps import Stamps

_LOOKUP = re.compile(r'(?:#[ \t]*include|HAS_INCLUDE|has_include)\w*[ \t(]*[<"]([^>"\n]+)')


def headers(unit: Unit) -> list[tuple[str, bool]]:
    """Each header as the compiler spells it, and whether it is a system header."""
    found: dict[str, bool] = {}
    for inclusion in unit.preprocessed.inclusions:
        if not inclusion.included.file.startswith("<"):
            found.setdefault(inclusion.included.path, inclusion.included.is_system)
    return list(found.items())


def stamp_inputs(unit: Unit, started_ns: int) -> Stamps:
    command = unit.command
    paths = [command.resolve(path) for path, _ in headers(unit)]
    looked_up = {
        PurePath(os.fsdecode(name.encode("latin-1")))
        for text in (unit.preamble, *map(read_text, paths))
        for name in _LOOKUP.findall(text)
    }
    names = {part for name in looked_up for part in name.parts}
    names.update(os.path.basename(path) for path in paths)
    names.update([f"{name}.gch" for name in names])

    roots = {command.resolve(folder) for folder in unit.search_path}
    roots.update(os.path.dirname(path) for path in (command.source_path, *paths))
    subfolders = {str(parent) for name in looked_up for parent in name.parents} - {"."}
    folders = set(roots)
    for root in filter(os.path.isdir, roots):
        present = {*os.listdir(root), ".."}
        below = (f"{root}/{sub}" for sub in subfolders if sub.partition("/")[0] in present)
        folders.update(filter(os.path.isdir, below))

    project = project_root(os.path.dirname(command.source_path)) + os.sep
    own = [path for path in paths if os.path.realpath(path).startswith(project)]
    recorded = stamps.record(command, [*paths, *_tools(unit)], own, folders, names)
    for path in paths:
        if (stamp := recorded["files"][path]) is None or stamp[2] > started_ns:
            raise YallaError(f"{path} changed while it was being read; try again")
    return recorded


def _tools(unit: Unit) -> list[str]:
    command = unit.command
    tools = [command.compiler_path()]
    for name in () if unit.toolchain.is_clang else ("cc1plus", "as"):
        asked = run(
            [command.compiler, *command.flags(), f"-print-prog-name={name}"], command.directory
        )
        tools.append(shutil.which(os.fsdecode(asked.stdout).strip()))
    return [tool for tool in tools if tool]
