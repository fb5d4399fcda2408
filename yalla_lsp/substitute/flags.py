"""Which commands can be sped up, and the flags of each compile that substitution runs."""

from __future__ import annotations

import os

from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand

_UNSUPPORTED = {
    ("-flto", "-emit-llvm"): "leaves code generation to the linker",
    ("--coverage", "-coverage", "-fprofile", "-ftest-coverage", "-fcoverage", "-fauto-profile"): (
        "ties the object to profile data"
    ),
    ("-fsanitize-coverage", "-fsanitize=fuzzer", "-fpatchable", "-fxray", "-mrecord-mcount"): (
        "lists every function in a table"
    ),
    ("-gsplit-dwarf", "-save-temps", "-fstack-usage", "-ftime-", "-fdump", "-fcallgraph", "-MJ"): (
        "writes a second output file"
    ),
    ("--serialize-diagnostics", "-fdiagnostics-format", "-fopt-info", "-Rpass", "-fanalyzer"): (
        "asks for a report on the whole file"
    ),
    ("-fmodule-", "-fmodules", "-include-pch", "-Xclang", "-fplugin", "-wrapper", "-ivfsoverlay"): (
        "reads inputs that cannot be tracked"
    ),
    ("-Wp,-M", "-Wa,-a", "-Xpreprocessor", "-g3", "-ggdb3", "-fwhole-program"): (
        "needs the whole file compiled at once"
    ),
}
_NO_OBJECT = frozenset({"-E", "-S", "-M", "-MM", "-MG", "-H", "-v", "-###", "-fsyntax-only"})
_COLOUR = ("-fdiagnostics-color", "-fno-diagnostics-color", "-fcolor-", "-fno-color-")
_FORCED_INCLUDES = ("-include", "-imacros")
_MACROS = ("-D", "-U", "-Wp,")

REAL_HEADERS = "YALLA_REAL_HEADERS"
"""Defining this makes an in-source header include the real ones."""


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


def why_unsupported(command: CompileCommand) -> str | None:
    if not command.compiles_only or len(command.inputs) != 1:
        return "the command does not compile one file to an object"
    if not is_cpp_source(command):
        return f"{command.source} is not compiled as C++ source"
    for flag, *_ in command.options:
        if flag in _NO_OBJECT:
            return f"{flag} asks for more than an object"
        for prefixes, reason in _UNSUPPORTED.items():
            if flag.startswith(prefixes):
                return f"{flag} {reason}"
    return None


def is_cpp_source(command: CompileCommand) -> bool:
    languages = command.values("-x")
    has_suffix = len(command.inputs) == 1 and command.source.endswith(SOURCE_SUFFIXES)
    return languages == ["c++"] or (not languages and has_suffix)


def identity(command: CompileCommand) -> list[str]:
    """All of a command that bears on the object it writes."""
    compiler = command.compiler_path() or command.compiler  # ccache passes the full path
    return [command.directory, compiler, command.source, *plain(command)]


def as_launched(command: CompileCommand, source: str) -> CompileCommand:
    """The launcher reads past in-source headers, so that a stale one can do no harm."""
    return command.extended(f"-D{REAL_HEADERS}") if '.yalla.hpp"' in source else command


def plain(command: CompileCommand) -> list[str]:
    return command.flags(_COLOUR)


def warnings_are_errors(command: CompileCommand) -> bool:
    return command.has("-Werror", "-pedantic-errors")


def lenient(command: CompileCommand, without: tuple[str, ...] = ()) -> list[str]:
    """The command's flags, with no warning turned into an error."""
    renamed = (
        flag.replace("-Werror=", "-W").replace("-pedantic-errors", "-pedantic")
        if flag.startswith(("-W", "-pedantic"))
        else flag
        for flag in command.flags((*_COLOUR, *without))
    )
    return [flag for flag in renamed if flag != "-Werror"]


def for_preprocessed(command: CompileCommand) -> list[str]:
    return [*lenient(command, (*_FORCED_INCLUDES, *_MACROS, "-x")), "-w"]


def for_body(command: CompileCommand) -> list[str]:
    """For compiling against a header that already holds the forced includes."""
    return lenient(command, (*_FORCED_INCLUDES, "-x"))


def as_if_beside(command: CompileCommand) -> list[str]:
    """Lets a copy of the source find the headers that lie beside the original."""
    return ["-iquote", os.path.dirname(command.source) or os.curdir]


def for_splicing(command: CompileCommand, is_clang: bool) -> list[str]:
    """Stop the compiler from assuming that it sees all the code of the file."""
    separate = ["-ffunction-sections", "-fdata-sections"]
    if not is_clang:
        unassuming = ["-fno-ipa-reference", "-fno-ipa-reference-addressable", "-fno-ipa-icf"]
        unassuming.append("-fno-devirtualize")  # it counts the subclasses of an internal class
        # Equal string literals have one address in a plain object, even unoptimized.
        return [*separate, *unassuming, "-fmerge-constants"]
    variables = ["-fkeep-persistent-storage-variables"] if command.optimizes else []
    return [*separate, *variables, "-fno-addrsig", "-Xclang", "-mno-constructor-aliases"]


def for_patch(command: CompileCommand, is_clang: bool) -> list[str]:
    """For the lightweight header, and for the edited functions compiled against it."""
    if is_clang:
        own = ["-Wno-undefined-inline", "-Wno-undefined-internal"]
    else:
        # Without reordering, even an unused variable shows that it was instantiated.
        own = ["-fno-ipa-ra", "-fno-toplevel-reorder", "-pipe"]
    return [*for_body(command), *for_splicing(command, is_clang), *own]


def use_precompiled(header: str, is_clang: bool) -> list[str]:
    return (
        ["-include-pch", precompiled_path(header, is_clang)] if is_clang else ["-include", header]
    )


def precompiled_path(header: str, is_clang: bool) -> str:
    return header + (".pch" if is_clang else ".gch")


def colour(command: CompileCommand) -> list[str]:
    return [flag for flag, *_ in command.options if flag.startswith(_COLOUR)]
