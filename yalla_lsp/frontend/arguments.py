"""Turn the user's compile command into what libclang needs to read the file the same way."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from yalla_lsp.frontend.compiler import compiler_defaults
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.flags import canonical_options
from yalla_lsp.project.includes import forced_includes

_FOLDER_FLAGS = ("-I", "-isystem", "-iquote")
# Only flags that bear on parsing: the rest may be unknown to libclang, or load plugins.
_PARSING_FLAG = re.compile(
    r"""
      -[DU] | -imacros | -iprefix | -iwithprefix(?:before)? | -std=.* | -pthread | -trigraphs
    | -O[0-3sgz]? | -Ofast | -m(?:32|64|x32|thumb) | -m(?:arch|cpu|fpu|float-abi)=.*
    | -m(?:no-)?(?:avx(?:2|512[a-z0-9]+|vnni)?|s?sse[\d.]*|fma|f16c|bmi2?|popcnt|lzcnt|aes|pclmul
        |sha|crc32|rdrnd|rdseed|adx|cx16|movbe|gfni|vaes|vpclmulqdq)
    | -f(?:no-)?(?:exceptions|rtti|(?:un)?signed-char|char8_t|short-(?:enums|wchar)|pi[ce]|PI[CE]
        |fast-math|finite-math-only|operator-names|access-control|ms-extensions|declspec|blocks
        |sized-deallocation|aligned-(?:new|allocation)|gnu-keywords|dollars-in-identifiers)
    | -ffreestanding | -fpack-struct(?:=\d+)? | -f(?:template|constexpr|bracket)-depth=\d+
    | -fconstexpr-steps=\d+
    """,
    re.VERBOSE,
)
_IN_SYSROOT = re.compile(r"=|\$SYSROOT")
_SYSTEM_PRAGMA = re.compile(r"#[ \t]*pragma[ \t]+(?:GCC|clang)[ \t]+system_header")


def parser_arguments(command: CompileCommand) -> tuple[str, ...]:
    options = canonical_options(command)
    defaults = compiler_defaults(command, options)
    arguments = ["-x", "c++", f"--target={defaults.target}", "-nostdlibinc", "-ferror-limit=0"]
    arguments += ["-w", f"-working-directory={command.directory}", *defaults.language]

    def folder(name: str) -> str:
        prefix = _IN_SYSROOT.match(name)
        return command.resolve(defaults.sysroot + name[prefix.end() :] if prefix else name)

    for flag, *value in options:
        if flag in _FOLDER_FLAGS:
            arguments += [flag, folder(value[0])]
        elif _PARSING_FLAG.fullmatch(flag):
            arguments += [flag, *value]
    for header in forced_includes(command):
        # Past the driver, which would load a precompiled form that only its own compiler can read.
        arguments += ["-Xclang", "-include", "-Xclang", header]
    arguments += _system_arguments(defaults.system_includes)
    last = (folder(option[1]) for option in options if option[0] == "-idirafter")
    return (*arguments, *(word for name in last for word in ("-idirafter", name)))


def replaced_headers(command: CompileCommand) -> dict[str, str]:
    """A build's precompiled header may call itself the system's, and so all that it includes.

    That would hide the project's own headers from the analyses, so its text loses the pragma.
    """
    texts = {path: read_text(path) for path in forced_includes(command) if os.path.isfile(path)}
    return {
        path: _SYSTEM_PRAGMA.sub(lambda found: " " * len(found[0]), text)
        for path, text in texts.items()
        if _SYSTEM_PRAGMA.search(text)
    }


def is_compilers_own(folder: str) -> bool:
    """Such headers use their compiler's builtins, which libclang may lack."""
    return os.path.exists(os.path.join(folder, "stdarg.h"))


def _system_arguments(folders: tuple[str, ...]) -> Iterator[str]:
    """libclang's own headers take the place of the compiler's in the search.

    Those go last, or `#include_next` would stop at a namesake with the same include guard.
    """
    own = next((n for n, folder in enumerate(folders) if is_compilers_own(folder)), len(folders))
    for folder in folders[:own]:
        yield from ("-isystem", folder)
    for folder in (*folders[own + 1 :], *folders[own : own + 1]):
        yield from ("-idirafter", folder)
