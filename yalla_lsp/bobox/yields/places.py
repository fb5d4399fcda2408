"""The places in a body where a yield is safe and can be written, and the edits that write it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading.boxes import Box
from yalla_lsp.bobox.reading.effects import Frame, Kind
from yalla_lsp.bobox.report import ADD_YIELD
from yalla_lsp.bobox.sites import Sites
from yalla_lsp.bobox.yields.hazards import Hazards
from yalla_lsp.bobox.yields.safety import Safety
from yalla_lsp.flow import kinds
from yalla_lsp.flow.graph import Loop, Step
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.statements import without_empty
from yalla_lsp.flow.tree import Node
from yalla_lsp.rewrite.model import Edit, Fix, Span

_NOT_SITES = (kinds.COMPOUND, kinds.EMPTY, *kinds.LABELS)


class Places:
    def __init__(self, box: Box, frame: Frame, hazards: Hazards) -> None:
        self.box = box
        self.frame = frame
        self._graph = frame.graph
        self._body = frame.graph.entry.statement
        self._text = self._body.source.text
        self.span = _whole(self._body)
        self.sites = Sites(box, self._body)
        self.safety = Safety(hazards, box, self._body, frame)

    def at(self, offset: int) -> Fix | None:
        """Before the statement that the cursor is on, or else before whatever follows it."""
        if offset <= self._body.span[0]:
            return None
        line_end = self._text.find("\n", offset) + 1 or len(self._text)
        if not self._text[self._text.rfind("\n", 0, offset) + 1 : offset].strip():
            offset = line_end - len(self._text[offset:line_end].lstrip(" \t"))
        node = self._body
        while inner := next(
            (c for c in node.children if c.span[0] <= offset < c.span[1] + 1), None
        ):
            node = inner
        around = [node, *node.ancestors()]
        if any(outer.kind == kinds.LAMBDA for outer in around):
            return None
        node = next(
            n
            for n in around
            if n.kind == kinds.COMPOUND or n in self.first_steps or n.kind == kinds.TRY
        )
        if node.kind in kinds.LABELS:
            edits = self._before_statement(node)
        elif node.kind != kinds.COMPOUND:
            edits = self.before(self.first_steps[node])
        elif following := [c for c in without_empty(node.children) if c.span[0] >= offset]:
            edits = self._before_statement(following[0])
        else:
            edits = self._at_end_of(node)
        return Fix(ADD_YIELD, self._body.source.path, tuple(edits)) if edits else None

    def unsafe_callees(self) -> Iterator[Span]:
        """The functions that it calls, but for those called from where a yield may be."""
        for step, effects in self.frame.effects.items():
            for frame in (effect.frame for effect in effects if effect.frame):
                unsafe = [effect.frame for effect in frame.all_effects() if effect.frame]
                if not self.allows_in_call(step):
                    unsafe.append(frame)
                yield from (_whole(callee.graph.entry.statement) for callee in unsafe)

    def allows_in_call(self, step: Step) -> bool:
        """Whether a function that the step calls may yield. The step itself may take a lock."""
        inside = step.statement.span[0] + 1
        steps = (step, *(edge.target for edge in step.edges))
        is_allowed = all(self._allows(each, step.statement, inside) for each in steps)
        return is_allowed and not self.safety.makes_guard(step)

    @cached_property
    def first_steps(self) -> dict[Node, Step]:
        return {step.statement: step for step in reversed(self._graph.steps)}

    @cached_property
    def call(self) -> str:
        call = f"{self.box.spell(api.YIELD)}();"
        function = self._text[slice(*(self._body.parent or self._body).span)]
        names_variable = re.search(rf"\b{api.YIELD}\s*[=;,)]", function)
        return f"this->{call}" if names_variable and not call.startswith("this") else call

    def first_step_in(self, statement: Node) -> Step | None:
        while statement.kind in (*_NOT_SITES, kinds.ATTRIBUTED) and (
            parts := without_empty(statement.children)
        ):
            statement = parts[0 if statement.kind == kinds.COMPOUND else -1]
        return self.first_steps.get(statement)

    def _before_statement(self, statement: Node) -> list[Edit] | None:
        step = self.first_step_in(statement)
        return self.before(step) if step else None

    def before(self, step: Step, new: str | None = None) -> list[Edit] | None:
        statement = step.statement
        if statement.kind in _NOT_SITES or not statement.parent or self._is_beside_yield(step):
            return None
        if not self._allows(step, statement.parent, statement.span[0]):
            return None
        return self.sites.before(statement, new or self.call)

    def _at_end_of(self, block: Node) -> list[Edit] | None:
        """The locks held there are those held at the steps that the block leads to."""
        inside = set(block.walk())
        steps = [step for step in self._graph.steps[:-1] if step.statement in inside]
        if not steps or self._yields(steps[-1]):
            return None
        if steps[-1].statement.kind in (kinds.RETURN, kinds.BREAK, kinds.CONTINUE, kinds.THROW):
            return None
        exits = [
            edge.target
            for step in steps
            for edge in step.edges
            if edge.target.index > steps[-1].index
        ]
        is_safe = exits and all(self._allows(step, block, block.span[1] - 1) for step in exits)
        return self.sites.last_in(block, self.call) if is_safe else None

    def _allows(self, step: Step, inside: Node, offset: int) -> bool:
        prefixes = map(self.sites.prefix, (inside, *inside.ancestors()))
        # A macro there may stand for an OpenMP pragma.
        is_threaded = any("omp" in prefix or prefix[:1] not in "#" for prefix in prefixes)
        return not is_threaded and self.safety.allows(step, inside, offset)

    def _yields(self, step: Step) -> bool:
        return any(effect.kind is Kind.YIELD for effect in self.frame.effects.get(step, ()))

    def _is_beside_yield(self, step: Step) -> bool:
        previous = self._graph.steps[step.index - 1]
        is_neighbour = previous.statement.parent is step.statement.parent
        is_neighbour &= previous.edges[:1] == [(step, None)]
        return self._yields(step) or (is_neighbour and self._yields(previous))

    def pacing_step(self, loop: Loop) -> Step | None:
        """The end of a round, or its start if `continue` skips the end or a lock is held there."""
        if not self.sites.declare_before(loop.statement, ""):
            return None
        body = loop.parts.body
        is_skipped = any(
            step.loop is loop and step.statement.kind == kinds.CONTINUE
            for step in self._graph.steps_of(loop)
        )
        if (
            not is_skipped
            and self._allows(loop.latch, body, body.span[1] - 1)
            and self.sites.last_in(body, "")
        ):
            return loop.latch
        first = self.first_step_in(body)
        return (
            first
            if first and first.statement.parent in (body, loop.statement) and self.before(first)
            else None
        )


def _whole(node: Node) -> Span:
    return Span(node.source.path, *node.span)
