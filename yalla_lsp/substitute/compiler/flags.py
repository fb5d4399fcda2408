"""Which commands can be sped up. A flag must be known to be safe."""

from __future__ import annotations

import os

from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand

REAL_HEADERS = "YALLA_REAL_HEADERS"
"""Defining this makes an in-source header include the real ones."""

MODULE_SCANNING = ("-fmodules-ts", "-fmodule-mapper=", "-fdeps-")
"""CMake adds these to every C++20 file. They change nothing in one that uses no module."""

COLOURS = ("-fdiagnostics-color", "-fno-diagnostics-color", "-fcolor-", "-fno-color-")
"""ccache adds one of these, so they do not tell two builds apart."""

_SAFE = frozenset(
    "-I -D -U -x -isystem -iquote -idirafter -include -isysroot --sysroot -target --param -B -L "
    "-l -Xlinker -specs -w -pipe -pthread -ansi -pedantic -pedantic-errors -nostdinc -nostdinc++ "
    "-nostdlib -nostdlib++ -nodefaultlibs -static -shared -pie -no-pie -rdynamic -s -undef "
    "-static-libgcc -static-libstdc++ -Qunused-arguments -no-canonical-prefixes -fmodules "
    "-g -g0 -g1 -g2 -ggdb -ggdb1 -ggdb2 -gdwarf -gdwarf-4 -gdwarf-5 -gline-tables-only "
    "-gcolumn-info -gno-column-info -grecord-gcc-switches -gno-record-gcc-switches -gstrict-dwarf "
    "-g3 -ggdb3 -gsplit-dwarf -gz -gz=zlib -gz=zstd -gz=none -include-pch "
    "-Wa,--noexecstack -Wa,--gsframe -Wa,-mbig-obj".split()
)
_SAFE_PREFIXES = (
    *"-O -std= --std= -stdlib= --sysroot= --target= --param= --gcc-toolchain= -specs=".split(),
    *"-L -l --gcc-install-dir= --config= -B -Wl, -Wp,-D -Wp,-U -Wa,-m".split(),
    *MODULE_SCANNING,
)
_SAFE_OPTIONS = frozenset(
    """
    PIC pic PIE pie plt exceptions cxx-exceptions rtti common builtin strict-aliasing strict-enums
    strict-overflow strict-flex-arrays wrapv trapv signed-char unsigned-char short-enums char8_t
    short-wchar permissive ms-extensions gnu-keywords operator-names concepts coroutines
    sized-deallocation aligned-new aligned-allocation threadsafe-statics use-cxa-atexit
    elide-constructors access-control check-new lifetime-dse delete-null-pointer-checks
    visibility visibility-inlines-hidden semantic-interposition tls-model omit-frame-pointer
    asynchronous-unwind-tables unwind-tables function-sections data-sections stack-protector
    stack-protector-strong stack-protector-all stack-clash-protection cf-protection
    trivial-auto-var-init fast-math math-errno finite-math-only unsafe-math-optimizations
    associative-math reciprocal-math signed-zeros trapping-math rounding-math fp-contract
    fp-model excess-precision inline inline-functions unroll-loops tree-vectorize vectorize
    slp-vectorize tree-slp-vectorize optimize-sibling-calls align-functions align-loops
    var-tracking var-tracking-assignments standalone-debug limit-debug-info abi-version
    template-depth template-backtrace-limit constexpr-depth constexpr-steps constexpr-ops-limit
    constexpr-loop-limit bracket-depth concepts-diagnostics-depth max-errors error-limit
    message-length diagnostics-color color-diagnostics diagnostics-show-option ansi-escape-codes
    diagnostics-show-template-tree macro-backtrace-limit show-column file-prefix-map
    debug-prefix-map macro-prefix-map use-ld openmp openmp-simd pch-preprocess
    pch-instantiate-templates sanitize-recover sanitize-address-use-after-scope
    conserve-stack gnu-unique expensive-optimizations inline-limit tree-vrp peel-loops
    float-store strict-volatile-bitfields signed-bitfields unsigned-bitfields nonansi-builtins asm
    dollars-in-identifiers cx-limited-range implicit-inline-templates zero-call-used-regs
    diagnostics-show-caret diagnostics-show-location eliminate-unused-debug-types ident
    unswitch-loops
    """.split()
)
_SAFE_SANITIZERS = frozenset({"address", "undefined", "thread", "leak"})
_UNSAFE_MACHINE_FLAGS = ("-mllvm", "-mrecord-mcount", "-mfunction-return", "-mindirect-branch")
_NOT_WARNINGS = ("-Wa,", "-Wp,")
# These judge the file as a whole, or its comments, so no part of it can answer for them.
_WHOLE_FILE_WARNINGS = (
    *"unused-macros everything documentation system-headers suggest-attribute".split(),
    *"suggest-final inline padded unused-member-function unused-template weak-vtables".split(),
    "newline-eof",
)
_REASONS = {
    ("-flto", "-emit-llvm"): "leaves code generation to the linker",
    ("--coverage", "-fprofile", "-ftest-coverage", "-fcoverage"): "ties the object to profile data",
    ("-save-temps", "--save-temps"): "writes a second output file",
    ("-E", "-S", "-M", "-fsyntax-only"): "asks for something other than an object",
}
_OUTPUT_VARIABLES = ("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "GCC_COMPARE_DEBUG")


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


def why_unsupported(command: CompileCommand) -> str | None:
    if not command.compiles_only or len(command.inputs) != 1:
        return "the command does not compile one file to an object"
    if not is_cpp_source(command):
        return f"{command.source} is not compiled as C++ source"
    for flag, *_ in command.options:
        if not _is_safe(flag):
            reasons = (why for prefixes, why in _REASONS.items() if flag.startswith(prefixes))
            return f"{flag} {next(reasons, 'is not known to be safe to substitute under')}"
    for variable in os.environ:
        if variable in _OUTPUT_VARIABLES or variable.startswith("CC_PRINT_"):
            return f"{variable} asks for a second output file"
    return None


def is_cpp_source(command: CompileCommand) -> bool:
    languages = command.values("-x")
    has_suffix = len(command.inputs) == 1 and command.source.endswith(SOURCE_SUFFIXES)
    return languages == ["c++"] or (not languages and has_suffix)


def identity(command: CompileCommand) -> list[str]:
    """All of a command that bears on the object it writes."""
    compiler = command.compiler_path() or command.compiler  # ccache passes the full path
    return [command.directory, compiler, command.source, *command.flags(COLOURS)]


def as_launched(command: CompileCommand, source: str) -> CompileCommand:
    """The launcher reads past in-source headers, so that a stale one can do no harm."""
    return command.extended(f"-D{REAL_HEADERS}") if '.yalla.hpp"' in source else command


def _is_safe(flag: str) -> bool:
    if flag in _SAFE or flag.startswith(_SAFE_PREFIXES):
        return True
    name, _, value = flag[2:].removeprefix("no-").partition("=")
    if flag.startswith("-f"):
        if name == "sanitize":
            return flag.startswith("-fno-") or _SAFE_SANITIZERS.issuperset(value.split(","))
        return name in _SAFE_OPTIONS or name.startswith("builtin-") or flag == "-fno-lto"
    if flag.startswith("-W") and not flag.startswith(_NOT_WARNINGS):
        warning = value if name == "error" else name
        return flag.startswith("-Wno-") or not warning.startswith(_WHOLE_FILE_WARNINGS)
    return flag.startswith("-m") and not flag.startswith(_UNSAFE_MACHINE_FLAGS)
