"""What the front ends ask for. Only the worker process imports the code that answers."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from yalla_lsp.flow.inlining.model import O2, O3, Algorithm, Limits, Options
from yalla_lsp.frontend.arguments import parser_arguments
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.inline.model import FilePlan, NotInlinableError, Request
from yalla_lsp.inline.packing import PackedPlan, pack
from yalla_lsp.inline.rewriting.model import Dialect, Draft
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.settings import InlineSettings
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import Edit

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

_BEFORE_17 = ("98", "03", "0x", "11", "1y", "14")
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
    drafts = worker.analyze(functools.partial(_draft, offset, _dialect(command)), command, text)
    for draft in drafts:
        edited = apply_edits(text, draft.edits)
        if not (reason := worker.analyze(functools.partial(_check, draft), command, edited)):
            return draft.edits
    raise NotInlinableError(reason)


def _dialect(command: CompileCommand) -> Dialect:
    flags = [option[0] for option in command.options]
    # Plain x86-64 has no fused multiply-add. Any other target is assumed to.
    is_x86 = _last(list(parser_arguments(command)), "--target=").startswith("--target=x86_64")
    has_fma = not is_x86 or bool(_last(flags, "-march=", "-mfma", "-mavx512"))
    return Dialect(
        orders_shifts=not _last(flags, "-std=").endswith(_BEFORE_17),
        may_fuse=has_fma and _last(flags, "-ffp-contract=") != "-ffp-contract=off",
    )


def _draft(offset: int, dialect: Dialect, unit: TranslationUnit) -> list[Draft]:
    from yalla_lsp.inline.rewriting.drafts import draft

    return draft(offset, dialect, unit)


def _check(draft: Draft, unit: TranslationUnit) -> str | None:
    from yalla_lsp.inline.rewriting.drafts import check

    return check(draft, unit)


def _plan(request: Request, unit: TranslationUnit) -> FilePlan:
    from yalla_lsp.inline.planning import plan_unit

    return plan_unit(request, unit)


def _packed_plan(request: Request, unit: TranslationUnit) -> PackedPlan:
    return pack(_plan(request, unit))


def _last(flags: list[str], *prefixes: str) -> str:
    return next((flag for flag in reversed(flags) if flag.startswith(prefixes)), "")
