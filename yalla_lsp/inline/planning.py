"""Plan a parsed file, and attach each decision to the call that the user wrote."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable

from clang.cindex import Cursor, TranslationUnit

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.call_graph import Dispatch
from yalla_lsp.flow.inlining import collector
from yalla_lsp.flow.inlining.model import Decision, Reason
from yalla_lsp.flow.inlining.planner import plan
from yalla_lsp.flow.program import Program
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import declarations
from yalla_lsp.inline.model import FilePlan, Listing, Name, Place, PlannedCall, Request
from yalla_lsp.inline.rewriting.obstacles import Obstacles
from yalla_lsp.inline.summaries import Site
from yalla_lsp.inline.survey import Listed, survey
from yalla_lsp.rewrite.model import decoded
from yalla_lsp.syntax.lexer import TOKEN

_EXPANDED = ("memcpy", "memset")
_MOST_BYTES_EXPANDED = 64
_INDIRECT = {
    Dispatch.VIRTUAL: ("virtual", "the call is virtual, so its target is not known"),
    Dispatch.POINTER: ("indirect", "the call goes through a pointer"),
}


@collector.paused()
def plan_unit(request: Request, unit: TranslationUnit) -> FilePlan:
    program = Program(unit)
    found = survey(program, request)
    made = plan(found.graph, request.options)
    namer = functools.cache(declarations.name)
    obstacles = Obstacles(program)
    calls = [_planned(c, made.decisions[c.index], namer, obstacles) for c in found.listed]
    calls = [call for call in calls if call.is_missed or request.listing is not Listing.MISSED]
    path = os.path.normpath(unit.spelling)
    calls.sort(key=lambda call: (call.place.path != path, call.place.path, call.place.name_span))
    error = declarations.first_error(unit)
    problem = error.format() if error else None
    unread = tuple(function.qualified_name for function in found.unread)
    return FilePlan(path, request, tuple(calls), made.before, made.after, problem, unread)


def _planned(
    call: Listed, decision: Decision, namer: Callable[[Cursor, str], Name], obstacles: Obstacles
) -> PlannedCall:
    site, place = call.site, _place(call.node)
    reason = decision.reason
    code, text = _INDIRECT.get(site.dispatch, (reason.name.lower(), reason.value))
    if is_expanded := _is_expanded(site, reason):
        code, text = "built_in", "the compiler expands it in place"
    written = call.node.source.text[slice(*place.name_span)]
    if not site.callee:
        spelled = decoded(written)
        callee = Name(spelled, spelled, f"pointer {spelled}")
    else:
        is_direct = site.dispatch is Dispatch.DIRECT
        symbol = decision.call.callee if is_direct else site.callee.cursor.get_usr()
        callee = namer(site.callee.cursor, symbol)
    return PlannedCall(
        place,
        namer(call.caller, decision.call.caller),
        callee,
        decision.inline or is_expanded,
        code,
        text,
        decision.hot,
        site.frequency,
        site.loop_depth,
        None if reason is Reason.NO_BODY else decision.growth,
        is_written=declarations.callee_name(call.node) is not None,
        is_library=bool(site.callee and declarations.is_library(site.callee)),
        obstacle=obstacles.of_call(call.node),
    )


def _is_expanded(site: Site, reason: Reason) -> bool:
    name = site.callee.name.removeprefix("__builtin_") if site.callee else ""
    if not (site.node and name in _EXPANDED and reason is Reason.NO_BODY):
        return False
    size = site.node.operands[-1].constant
    return size is not None and size <= _MOST_BYTES_EXPANDED


def _place(call: Node) -> Place:
    """A call is known by its callee's name, or else by its operator or its first token."""
    operators = (n for n in map(Node.unwrapped, call.children) if _is_operator(n, call))
    named = declarations.callee_name(call) or next(operators, call)
    location = named.cursor.location
    if not location.file:  # as for a conversion
        location = call.cursor.location
    text = call.source.text
    start = native.offset(location, "getFileLocation")
    token = TOKEN.match(text, start)
    end = token.end() if token else start
    first, last = call.written_span
    line = location.line + text.count("\n", location.offset, start)
    column = start - text.rfind("\n", 0, start)
    return Place(call.source.path, line, column, (min(first, start), max(last, end)), (start, end))


def _is_operator(node: Node, call: Node) -> bool:
    return node.kind == kinds.NAME and node.referenced.declaration == call.referenced.declaration
