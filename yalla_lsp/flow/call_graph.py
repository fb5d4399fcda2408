"""Who calls whom, how often, and from how deep in loops."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from clang.cindex import Cursor, CursorKind, TypeKind, conf

from yalla_lsp.flow import kinds
from yalla_lsp.flow.frequency import chance_within, frequencies
from yalla_lsp.flow.graph import Step
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node


class Dispatch(enum.Enum):
    DIRECT = enum.auto()
    VIRTUAL = enum.auto()
    POINTER = enum.auto()


class Part(NamedTuple):
    """A statement, a condition or a member initialiser."""

    code: Node
    step: Step | None
    frequency: float  # runs for one run of the function

    @property
    def loop_depth(self) -> int:
        return self.step.loop_depth if self.step else 0


@dataclass(frozen=True, eq=False)
class CallSite:
    node: Node
    callee: Function | None  # None: through a pointer
    dispatch: Dispatch
    frequency: float
    loop_depth: int


def parts(function: Function) -> list[Part]:
    """All the code that a function runs. Raises `TooDeepError`."""
    if not function.tree or not function.graph:
        return []
    runs = frequencies(function.program, function.graph)
    initializers = function.tree.operands if function.cursor.kind == CursorKind.CONSTRUCTOR else []
    return [
        *(Part(code, None, 1.0) for code in initializers),
        *(Part(step.code, step, count) for step, count in runs.items() if step.code),
    ]


def call_sites(program: Program, part: Part) -> Iterator[CallSite]:
    for call in part.code.calls():
        chance = chance_within(part.step, call) if part.step else 1
        how = dispatch(program, call)
        callee = None if how is Dispatch.POINTER else program.callee(call)
        yield CallSite(call, callee, how, part.frequency * chance, part.loop_depth)


def dispatch(program: Program, call: Node) -> Dispatch:
    if not (callee := program.callee(call)):
        return Dispatch.POINTER
    first = call.children[0].unwrapped() if call.children else call
    # Of `choose()(1)`, libclang says that it calls `choose`.
    if first.kind == kinds.CALL and call.cursor.spelling == first.cursor.spelling:
        returned = first.cursor.type.get_canonical()
        if TypeKind.FUNCTIONPROTO in (returned.kind, returned.get_pointee().kind):
            return Dispatch.POINTER
    is_dynamic = callee.cursor.is_virtual_method() and conf.lib.clang_Cursor_isDynamicCall(
        call.cursor
    )
    if not is_dynamic or _is_final(callee.cursor) or _has_whole_object(first):
        return Dispatch.DIRECT
    return Dispatch.VIRTUAL


def _is_final(method: Cursor) -> bool:
    marks = (mark for owner in (method, method.semantic_parent) for mark in owner.get_children())
    return any(mark.kind == CursorKind.CXX_FINAL_ATTR for mark in marks)


def _has_whole_object(member: Node) -> bool:
    """Whether a method is named on a variable of its own class, so that nothing overrides it."""
    if member.kind != kinds.MEMBER or not member.operands:
        return False
    owner = member.operands[0].unwrapped()
    if owner.kind not in (kinds.NAME, kinds.MEMBER):
        return False
    declared = owner.cursor.referenced.type.get_canonical()
    return bool(
        declared.kind == TypeKind.RECORD
        and declared.get_declaration() == member.cursor.referenced.semantic_parent
    )
