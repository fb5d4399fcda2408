"""The control-flow graph of a body: one step for each statement or condition.

Steps are numbered in the order they run, so an edge to a lower number closes a cycle. Branches
inside an expression stay inside its step. No edge leads into a `catch` handler.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from yalla_lsp.flow import kinds
from yalla_lsp.flow.statements import LoopParts, branch_parts, loop_parts, trip_count, without_empty
from yalla_lsp.flow.tree import Node


class Edge(NamedTuple):
    target: Step
    when: bool | None  # the value of the step's condition, if it has one


@dataclass(eq=False, slots=True)
class Step:
    index: int
    statement: Node
    code: Node | None  # the part of `statement` that runs here; None at a mere junction
    loop: Loop | None
    edges: list[Edge]
    calls: list[Node]

    @property
    def loop_depth(self) -> int:
        return self.loop.depth if self.loop else 0


@dataclass(eq=False)
class Loop:
    statement: Node
    parts: LoopParts
    parent: Loop | None
    depth: int
    trips: int | None
    is_endless: bool  # its condition never ends it
    head: Step = field(init=False)  # where each round starts
    latch: Step = field(init=False)  # where each round ends, and goes back to the head
    end: Step = field(init=False)  # the first step after the loop

    def __contains__(self, step: Step) -> bool:
        return self.head.index <= step.index <= self.latch.index


@dataclass(frozen=True, eq=False)
class Graph:
    steps: list[Step]
    loops: list[Loop]  # outer ones first

    @property
    def entry(self) -> Step:
        return self.steps[0]

    @property
    def exit(self) -> Step:
        return self.steps[-1]

    def steps_of(self, loop: Loop) -> list[Step]:
        return self.steps[loop.head.index : loop.latch.index + 1]


def build_graph(body: Node) -> Graph:
    return _Builder().build(body)


_Loose = list[tuple[Step, bool | None]]
"""Edges that still lack their target."""


@dataclass
class _Switch:
    test: Step
    has_default: bool = False


class _Builder:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._loops: list[Loop] = []
        self._loop: Loop | None = None
        self._loose: _Loose = []  # these lead to the next step
        self._breaks: _Loose = []
        self._continues: _Loose = []
        self._exits: _Loose = []
        self._switch: _Switch | None = None
        self._labels: dict[str, Step] = {}
        self._gotos: list[tuple[Step, str]] = []

    def build(self, body: Node) -> Graph:
        self._step(body)
        self._add(body)
        self._loose += self._exits
        last = self._step(body)
        for step, label in self._gotos:
            step.edges.append(Edge(self._labels.get(label, last), None))
        return Graph(self._steps, self._loops)

    def _step(self, statement: Node, code: Node | None = None) -> Step:
        step = Step(len(self._steps), statement, code, self._loop, [], code.calls() if code else [])
        self._steps.append(step)
        for origin, when in self._loose:
            origin.edges.append(Edge(step, when))
        self._loose = [(step, None)]
        return step

    def _add(self, node: Node) -> None:
        match node.kind if node.children else None:
            case kinds.COMPOUND | kinds.ATTRIBUTED:
                for child in without_empty(node.children) or node.children[:1]:
                    self._add(child)
            case kinds.IF:
                self._add_branch(node)
            case kinds.FOR | kinds.RANGE_FOR | kinds.WHILE | kinds.DO:
                self._add_loop(node)
            case kinds.SWITCH:
                self._add_switch(node)
            case kinds.CASE | kinds.DEFAULT | kinds.LABEL:
                self._add_labelled(node)
            case kinds.TRY:
                self._add_try(node)
            case _:
                self._add_simple(node)

    def _add_simple(self, node: Node) -> None:
        is_empty = node.kind in (kinds.COMPOUND, kinds.EMPTY)
        step = self._step(node, None if is_empty else node)
        match node.unwrapped().kind:
            case kinds.RETURN | kinds.THROW | kinds.INDIRECT_GOTO:
                self._exits += self._loose
            case kinds.BREAK:
                self._breaks += self._loose
            case kinds.CONTINUE:
                self._continues += self._loose
            case kinds.GOTO:
                self._gotos.append((step, "".join(c.cursor.spelling for c in node.children)))
            case _:
                return
        self._loose = []

    def _add_branch(self, node: Node) -> None:
        parts = branch_parts(node)
        for code in parts.setup:
            self._step(node, code)
        test = self._step(node, parts.condition)
        self._loose = [(test, True)]
        self._add(parts.then)
        after_then, self._loose = self._loose, [(test, False)]
        if parts.otherwise:
            self._add(parts.otherwise)
        self._loose += after_then

    def _add_loop(self, node: Node) -> None:
        parts = loop_parts(node)
        for code in parts.setup:
            self._step(node, code)
        condition = parts.condition
        is_endless = bool(condition.constant) if condition else node.kind != kinds.RANGE_FOR
        depth = self._loop.depth + 1 if self._loop else 1
        loop = Loop(node, parts, self._loop, depth, trip_count(node, parts), is_endless)
        self._loops.append(loop)
        outer = self._loop, self._breaks, self._continues
        self._loop, self._breaks, self._continues = loop, [], []

        tests_last = node.kind == kinds.DO
        loop.head = self._step(node, None if tests_last else parts.variable or condition)
        self._loose = [(loop.head, None if tests_last else True)]
        self._add(parts.body)
        self._loose += self._continues
        loop.latch = self._step(node, condition if tests_last else parts.increment)
        loop.latch.edges.append(Edge(loop.head, True if tests_last else None))

        self._loose = self._breaks
        if not is_endless:
            self._loose.append((loop.latch if tests_last else loop.head, False))
        self._loop, self._breaks, self._continues = outer
        loop.end = self._step(node)

    def _add_switch(self, node: Node) -> None:
        *head, body = node.children
        for code in head:
            self._step(node, code)
        outer = self._switch, self._breaks
        switch = _Switch(self._steps[-1])
        self._switch, self._breaks, self._loose = switch, [], []
        self._add(body)
        self._loose += self._breaks
        if not switch.has_default:
            self._loose.append((switch.test, None))
        self._switch, self._breaks = outer

    def _add_labelled(self, node: Node) -> None:
        if node.kind == kinds.LABEL:
            self._labels[node.cursor.spelling] = self._step(node)
        elif self._switch:
            self._switch.has_default |= node.kind == kinds.DEFAULT
            self._loose.append((self._switch.test, None))
            self._step(node)
        self._add(node.children[-1])

    def _add_try(self, node: Node) -> None:
        block, *handlers = node.children
        self._step(node)
        self._add(block)
        for handler in handlers:
            finished, self._loose = self._loose, []
            for child in handler.children[-1:]:
                self._add(child)
            self._loose += finished
