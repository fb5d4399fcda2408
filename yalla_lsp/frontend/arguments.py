"""Turn the user's compile command into arguments for libclang."""

from __future__ import annotations

import os

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.toolchain import identify
from yalla_lsp.project.trust import has_trusted_compiler

# Only flags that bear on parsing: the rest may be unknown to libclang, or load plugins.
_PATH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
_PARSING_FLAGS = (
    *("-D", "-U", "-std=", "-include", "-imacros", "-pthread", "-march=", "-mavx", "-msse"),
    *("-fexceptions", "-fno-exceptions", "-frtti", "-fno-rtti", "-fsigned-", "-funsigned-char"),
)


def parser_arguments(command: CompileCommand) -> tuple[str, ...]:
    toolchain = identify(_safe_compiler(command))
    arguments = ["-x", "c++", f"--target={toolchain.target}", "-nostdlibinc", "-ferror-limit=0"]
    arguments += ["-w", f"-working-directory={command.directory}"]
    for flag, *value in command.options:
        if flag in _PATH_FLAGS:
            arguments += [flag, command.resolve(value[0])]
        elif flag.startswith(_PARSING_FLAGS) and flag != "-include-pch":
            arguments += [flag, *value]
    for folder in map(os.path.realpath, toolchain.system_includes):
        # A compiler's own headers use its own builtins, so libclang's must be found first.
        is_builtin = os.path.exists(os.path.join(folder, "stdarg.h"))
        arguments += (
            ["-idirafter", folder] if is_builtin or "c++" not in folder else ["-isystem", folder]
        )
    return tuple(arguments)


def _safe_compiler(command: CompileCommand) -> str:
    """The command's compiler if that may be run, or else the system's."""
    for name in (command.compiler, "c++", "g++", "clang++"):
        candidate = CompileCommand([name, "-c", command.source], command.directory)
        if (path := candidate.compiler_path()) and has_trusted_compiler(candidate):
            return path
    raise YallaError(f"cannot find the compiler {command.compiler}, or any other")
