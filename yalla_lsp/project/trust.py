"""Whether a command may run before the user asks for it. A downloaded folder writes its own."""

from __future__ import annotations

import os
import re

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import project_root

_COMPILER_NAME = re.compile(r"(?:[\w.]+-)*(?:g\+\+|gcc|c\+\+|cc|clang(?:\+\+)?)(?:-[\d.]+)?")
_HARMLESS_FLAG = re.compile(
    r"-(?:[IDUOgxw]|i(?:system|quote|dirafter|nclude)$|std|W(?![pal],)|pthread|pipe|pedantic|m(?!llvm)"
    r"|f(?!plugin|pass-plugin|module|use-ld|dump|profile|opt-info|crash)[\w+-]+(?:=[\w,+-]*)?$)"
)


def has_trusted_compiler(command: CompileCommand) -> bool:
    """True for a compiler that is found on PATH, outside the project."""
    path = command.compiler_path()
    if not path or not _COMPILER_NAME.fullmatch(os.path.basename(path)):
        return False
    on_path = {os.path.realpath(folder) for folder in os.get_exec_path() if os.path.isabs(folder)}
    root = project_root(os.path.dirname(command.source_path))
    folder = os.path.realpath(os.path.dirname(path))
    return folder in on_path and os.path.commonpath([folder, root]) != root


def is_trusted(command: CompileCommand) -> bool:
    """True if the command runs that compiler and nothing else."""
    return has_trusted_compiler(command) and all(
        _HARMLESS_FLAG.match(o[0]) for o in command.options
    )
