"""Build the planner's graph for a file: its own functions, and every body that they reach."""

from __future__ import annotations

import contextlib
from collections import deque
from dataclasses import dataclass

from clang.cindex import Cursor, CursorKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.call_graph import Dispatch
from yalla_lsp.flow.inlining import model
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, TooDeepError, read_tree
from yalla_lsp.inline import declarations
from yalla_lsp.inline.model import Request
from yalla_lsp.inline.summaries import INDIRECTION_SIZE, Site, Summaries, Summary

_UNKNOWN = "?"  # stands for the target of every indirect call


@dataclass(frozen=True)
class Listed:
    """A call that the user wrote."""

    index: int  # among the graph's calls
    caller: Cursor
    site: Site
    node: Node


@dataclass(frozen=True)
class Survey:
    graph: model.Graph
    listed: list[Listed]
    unread: list[Function]  # the user's functions that nest too deeply


def survey(program: Program, request: Request) -> Survey:
    return _Surveyor(program, request).run()


class _Surveyor:
    def __init__(self, program: Program, request: Request) -> None:
        self._request = request
        self._program = program
        self._main = program.source(program.unit.spelling).path
        self._reader = Summaries(self._program)
        self._symbols: dict[Function, str] = {}
        self._summaries: dict[Function, Summary] = {}
        self._pending: deque[Function] = deque()
        self._escaping: set[Function] = set()
        self._calls: list[model.Call] = []
        self._listed: list[Listed] = []

    def run(self) -> Survey:
        initializers = []
        for cursor in declarations.own_definitions(self._program.unit):
            if cursor.kind != CursorKind.VAR_DECL:
                self._reach(self._program.function(cursor))
                continue
            with contextlib.suppress(TooDeepError):
                tree = read_tree(cursor, self._program.source_of(cursor))
                initializers.append((cursor, self._follow(self._reader.of_initializer(tree))))
        while self._pending:
            function = self._pending.popleft()
            self._summaries[function] = self._follow(self._reader.of_function(function))

        functions = []
        for number, (cursor, summary) in enumerate(initializers):
            if summary.sites:
                symbol = f"initializer {number}"
                size, time = round(summary.size), summary.time
                functions.append(model.Function(symbol, size, time, runs_once=True))
                self._add_calls(symbol, cursor, summary)
        for function, summary in self._summaries.items():
            functions.append(self._describe(function, summary))
            self._add_calls(self._symbols[function], function.cursor, summary)
        unread = [f for f, summary in self._summaries.items() if not summary.is_read]
        own = [function for function in unread if not declarations.is_library(function)]
        return Survey(model.Graph(tuple(functions), tuple(self._calls)), self._listed, own)

    def _reach(self, function: Function) -> None:
        if function not in self._symbols:
            self._symbols[function] = f"{function.name}#{len(self._symbols)}"
            if function.definition:
                self._pending.append(function)

    def _follow(self, summary: Summary) -> Summary:
        for site in summary.sites:
            if site.callee:
                self._reach(site.callee)
        for function in summary.mentioned:
            self._reach(function)
        self._escaping.update(summary.mentioned)
        # A lambda that becomes a function pointer is called from nowhere that can be seen.
        for node in filter(self._is_listed, summary.lambdas):
            for method in node.cursor.type.get_methods():
                if method.spelling == "operator()":
                    self._reach(self._program.function(method))
        return summary

    def _describe(self, function: Function, summary: Summary) -> model.Function:
        marks = declarations.attributes(function)
        is_main = function.name == "main" and function.qualified_name == "main"
        linkage = declarations.linkage(function, self._request.interposes and not is_main)
        return model.Function(
            self._symbols[function],
            round(summary.size),
            summary.time,
            model.Linkage.INTERPOSABLE if "weak" in marks else linkage,
            declared_inline=function.is_inline,
            always_inline="always_inline" in marks,
            noinline=bool(marks & {"noinline", "optnone", "naked"}),
            flatten="flatten" in marks,
            address_taken=function in self._escaping or function.cursor.is_virtual_method(),
            cold="cold" in marks,
            runs_once=is_main or bool(marks & {"constructor", "destructor"}),
        )

    def _add_calls(self, symbol: str, caller: Cursor, summary: Summary) -> None:
        for site in summary.sites:
            if site.node and self._is_listed(site.node):
                self._listed.append(Listed(len(self._calls), caller, site, site.node))
            target = site.callee if site.dispatch is Dispatch.DIRECT else None
            self._calls.append(self._call(symbol, target, site))

    def _call(self, caller: str, target: Function | None, site: Site) -> model.Call:
        body = self._summaries.get(target) if target else None
        known = _known_arguments(site) if body and (body.bounding or body.called) else set()
        made_direct = len(known & body.called) if body else 0
        return model.Call(
            caller,
            self._symbols[target] if target else _UNKNOWN,
            site.frequency,
            site.size + made_direct * INDIRECTION_SIZE,
            site.time,
            site.loop_depth,
            hinted=bool(made_direct or (body and known & body.bounding)),
        )

    def _is_listed(self, node: Node) -> bool:
        if node.source.path == self._main:
            return True
        return self._request.lists_headers and not declarations.is_in_library(node.cursor.location)


def _known_arguments(site: Site) -> set[int]:
    count = len(list(site.callee.cursor.get_arguments())) if site.callee else 0
    arguments = site.node.operands[-count:] if site.node and count else []
    return {index for index, argument in enumerate(arguments) if _is_known(argument)}


def _is_known(argument: Node) -> bool:
    value = argument.unwrapped()
    is_function = value.kind == kinds.NAME and value.referenced.kind in kinds.FUNCTIONS
    return is_function or argument.constant is not None
