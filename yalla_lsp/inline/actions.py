"""What the front ends ask for. Only the worker process imports the code that answers."""

from __future__ import annotations

import functools
import os
import re
from typing import TYPE_CHECKING

from yalla_lsp.flow.inlining.model import O2, O3, Algorithm, Limits, Options
from yalla_lsp.frontend.arguments import parser_arguments, replaced_headers
from yalla_lsp.frontend.model import Source
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.inline.model import FilePlan, Request
from yalla_lsp.inline.packing import PackedPlan, pack
from yalla_lsp.inline.rewriting.model import Dialect
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.flags import canonical_options
from yalla_lsp.project.includes import forced_includes
from yalla_lsp.project.settings import InlineSettings
from yalla_lsp.rewrite.model import Edit

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

_BEFORE_17 = ("98", "03", "0x", "11", "1y", "14")
_WARNING = re.compile(r"-W(?:error=)?(?!no-|error|fatal-errors|system-headers)([\w+-]+(?:=\d)?)")
# clang needs the last four to warn of what g++ does under the first three.
_WARNINGS = (
    *("-Wall", "-Wextra", "-Wshadow", "-Wno-unknown-warning-option"),
    *("-Wshadow-uncaptured-local", "-Wtype-limits", "-Wimplicit-fallthrough", "-Wempty-body"),
)
_ASSUMED_LEVEL = "-O2"
# Below -O2, a function that is not declared inline must not grow its caller.
_O1 = Limits(early=6, declared_inline=70, other=1, hint_percent=100, big_speedup_percent=30)
_LIMITS = {"-O": _O1, "-O1": _O1, "-Og": _O1, "-O2": O2, "-Os": O2, "-Oz": O2}


def request_for(command: CompileCommand, settings: InlineSettings, algorithm: Algorithm) -> Request:
    """A command with no -O flag is a debug build's. What is asked then is how a release fares."""
    flags = [option[0] for option in command.options]
    stated = _last(flags, "-O")
    level = stated or _ASSUMED_LEVEL
    options = Options(
        algorithm,
        settings.rounds,
        settings.unit_growth,
        settings.unit_floor,
        _LIMITS.get(level, O3),
        only_forced=level == "-O0" or "-fno-inline" in flags,
        for_size=level in ("-Os", "-Oz"),
    )
    interposes = (
        _last(flags, "-fpic", "-fPIC", "-fpie", "-fPIE", "-fno-pic").lower() == "-fpic"
        and _last(flags, "-fvisibility=") in ("", "-fvisibility=default")
        and "-fno-semantic-interposition" not in flags
        and "clang" not in command.compiler
    )
    return Request(options, level, not stated, interposes)


def plan_file(worker: Worker, command: CompileCommand, text: str, request: Request) -> FilePlan:
    return worker.analyze(functools.partial(_plan, request), command, text)


def packed_plan(worker: Worker, command: CompileCommand, text: str, request: Request) -> PackedPlan:
    return worker.analyze(functools.partial(_packed_plan, request), command, text)


def inline_call(
    worker: Worker, command: CompileCommand, text: str, offset: int
) -> tuple[Edit, ...]:
    """The edits that inline the call at `offset`. Raises `NotInlinableError` with the reason."""
    arguments = (*(a for a in parser_arguments(command) if a != "-w"), *_warning_flags(command))
    headers = {**replaced_headers(command), **worker.unsaved}
    source = Source(os.path.normpath(command.source_path), text, arguments, headers)
    job = functools.partial(_rewrite, offset, _dialect(command), source)
    return worker.analyze(job, command, text)


def _warning_flags(command: CompileCommand) -> list[str]:
    """The usual ones, and any that the command turns on."""
    asked = (_WARNING.fullmatch(option[0]) for option in command.options)
    return [*_WARNINGS, *(f"-W{found[1]}" for found in asked if found)]


def _dialect(command: CompileCommand) -> Dialect:
    options = canonical_options(command)
    flags = [option[0] for option in options]

    def values(flag: str) -> list[str]:
        return [option[-1] for option in options if option[0] == flag]

    # Plain x86-64 has no fused multiply-add. Any other target is assumed to.
    is_x86 = _last(list(parser_arguments(command)), "--target=").startswith("--target=x86_64")
    has_fma = not is_x86 or bool(_last(flags, "-march=", "-mfma", "-mavx512"))
    return Dialect(
        orders_shifts=not _last(flags, "-std=").endswith(_BEFORE_17),
        may_fuse=has_fma and _last(flags, "-ffp-contract=") != "-ffp-contract=off",
        definitions=tuple(values("-D")),
        include_folders=tuple(map(command.resolve, (*values("-iquote"), *values("-I")))),
        forced_includes=(*forced_includes(command), *map(command.resolve, values("-imacros"))),
    )


def _rewrite(
    offset: int, dialect: Dialect, source: Source, unit: TranslationUnit
) -> tuple[Edit, ...]:
    from yalla_lsp.inline.rewriting.drafts import rewrite

    return rewrite(offset, dialect, source, unit)


def _plan(request: Request, unit: TranslationUnit) -> FilePlan:
    from yalla_lsp.inline.planning import plan_unit

    return plan_unit(request, unit)


def _packed_plan(request: Request, unit: TranslationUnit) -> PackedPlan:
    return pack(_plan(request, unit))


def _last(flags: list[str], *prefixes: str) -> str:
    return next((flag for flag in reversed(flags) if flag.startswith(prefixes)), "")
