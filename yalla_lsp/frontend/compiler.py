"""Ask the user's compiler what it assumes without being told: target, standard and headers."""

from __future__ import annotations

import functools
import os
import re
from typing import NamedTuple

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand, Option
from yalla_lsp.project.toolchain import ToolError, identify, run, search_path
from yalla_lsp.project.trust import has_trusted_compiler

# A project may be untrusted, so its compiler gets only flags that can make it run nothing.
_ASKED_OF_ANY = re.compile(r"-nostdinc(?:\+\+)?|-m(?:32|64|x32)|-fopenmp")
_ASKED_OF_CLANG = re.compile(r"-stdlib=[\w+]+|--target=\w[\w.-]*|-nostdlibinc")
_FOLDERS_FOR_CLANG = ("--gcc-toolchain=", "--gcc-install-dir=")
_STANDARDS = {199711: "98", 201103: "11", 201402: "14", 201703: "17", 202002: "20"}


class Defaults(NamedTuple):
    target: str
    sysroot: str
    system_includes: tuple[str, ...]
    language: tuple[str, ...]  # flags that the command's own, which come later, override


def compiler_defaults(command: CompileCommand, options: list[Option]) -> Defaults:
    compiler = _safe_compiler(command)
    is_clang = identify(compiler).is_clang
    asked, sysroot = [], ""
    for flag, *_ in options:
        name, _equals, value = flag.partition("=")
        if _ASKED_OF_ANY.fullmatch(flag) or (is_clang and _ASKED_OF_CLANG.fullmatch(flag)):
            asked.append(flag)
        elif is_clang and flag.startswith(_FOLDERS_FOR_CLANG):
            asked.append(f"{name}={command.resolve(value)}")
        elif name == "--sysroot" and value:
            sysroot = os.path.abspath(command.resolve(value))
    return _ask(compiler, tuple(asked), sysroot)


@functools.cache
def _ask(compiler: str, flags: tuple[str, ...], sysroot: str) -> Defaults:
    if sysroot and identify(compiler).is_clang:
        flags += (f"--sysroot={sysroot}",)
    elif sysroot:
        # GCC would obey a `specs` file under `--sysroot`, and read a header there if hosted.
        flags += ("-isysroot", sysroot, "-ffreestanding")
    try:
        done = run([compiler, *flags, "-x", "c++", "-E", "-dM", "-v", "-"])
    except ToolError as error:
        raise YallaError(f"{compiler} does not take {' '.join(flags)}: {error}") from None
    log = os.fsdecode(done.stderr)
    macros = dict(re.findall(r"#define (__cplusplus|_OPENMP) (\d+)", os.fsdecode(done.stdout)))
    standard = _STANDARDS.get(int(macros.get("__cplusplus", 0)), "23")
    # Not `-fopenmp` itself, under which libclang hides the statements that a pragma governs.
    openmp = [f"-D_OPENMP={macros['_OPENMP']}"] if "_OPENMP" in macros else []
    target = re.search(r"(?m)^Target: (\S+)", log)
    return Defaults(
        target[1] if target else identify(compiler).target,
        sysroot,
        tuple(map(os.path.realpath, search_path(log))),
        (f"-std=gnu++{standard}", *openmp),
    )


def _safe_compiler(command: CompileCommand) -> str:
    """The command's compiler if that may be run, or else the system's."""
    for name in (command.compiler, "c++", "g++", "clang++"):
        candidate = CompileCommand([name, "-c", command.source], command.directory)
        if (path := candidate.compiler_path()) and has_trusted_compiler(candidate):
            return path
    raise YallaError(f"cannot find the compiler {command.compiler}, or any other")
