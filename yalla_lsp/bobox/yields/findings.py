"""The yields that a body lacks, and the edit for one wherever the user wants it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import cached_property

from yalla_lsp.bobox import api, calls
from yalla_lsp.bobox.boxes import Box, is_bobox, span_of
from yalla_lsp.bobox.effects import Frame, Kind
from yalla_lsp.bobox.report import ADD_YIELD, YIELD
from yalla_lsp.bobox.sites import Sites
from yalla_lsp.bobox.yields.plan import COUNTER, Pace, Planner, Split
from yalla_lsp.bobox.yields.safety import Hazards, Safety
from yalla_lsp.flow import kinds
from yalla_lsp.flow.cost import PlainCosts
from yalla_lsp.flow.graph import Loop, Step
from yalla_lsp.flow.statements import branch_parts
from yalla_lsp.flow.tree import Node
from yalla_lsp.project.settings import YieldSettings
from yalla_lsp.rewrite.model import Edit, Finding, Fix, Note, Span
from yalla_lsp.rewrite.silence import is_silenced

_NOT_SITES = (kinds.COMPOUND, kinds.EMPTY, kinds.CASE, kinds.DEFAULT, kinds.LABEL)


class Yields:
    """Of one body."""

    def __init__(self, box: Box, frame: Frame, hazards: Hazards) -> None:
        self._box = box
        self._frame = frame
        self._graph = frame.graph
        self._body = frame.graph.entry.statement
        self._text = self._body.source.text
        self.span = _whole(self._body)
        self._sites = Sites(box, self._body)
        self._safety = Safety(hazards, self._body, frame)

    def findings(self, costs: PlainCosts, settings: YieldSettings) -> Iterator[Finding]:
        settled = self._silenced()
        paced = (
            {loop for loop in self._graph.loops if self._first_steps[loop.statement] in settled}
            if settled
            else set()
        )
        for step, accessor in self._accesses() if settings.yield_predefined else ():
            if step not in settled and (edits := self._before(step)):
                settled.add(step)
                message = f"no yield precedes this call of {accessor}"
                yield self._finding(step.statement, message, [], edits)
        splits: dict[Step, list[Edit]] = {}

        def may_split(step: Step) -> bool:
            if settings.model == "detailed" and _is_else_if(step.statement):
                return False  # it would break up the chain, and the arms will do
            splits[step] = self._before(step) or []
            return bool(splits[step])

        planner = Planner(self._frame, costs, settings, may_split, self._pacing_step)
        planned = planner.plan(settled, paced)
        split = {item.step.statement for item in planned if isinstance(item, Split)}
        for item in planned:
            if isinstance(item, Split):
                yield self._split(item, settings.threshold, splits[item.step])
            else:
                yield self._pace(item, settings.threshold, item.loop.statement in split)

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
            if n.kind == kinds.COMPOUND or n in self._first_steps or n.kind == kinds.TRY
        )
        if node.kind in (kinds.CASE, kinds.DEFAULT, kinds.LABEL):
            edits = self._before_statement(node)
        elif node.kind != kinds.COMPOUND:
            edits = self._before(self._first_steps[node])
        elif following := [child for child in node.children if child.span[0] >= offset]:
            edits = self._before_statement(following[0])
        else:
            edits = self._at_end_of(node)
        return Fix(ADD_YIELD, self._body.source.path, tuple(edits)) if edits else None

    def unsafe_callees(self) -> Iterator[Span]:
        """The functions that it calls from where no yield may be. One may be another body."""
        for step, effects in self._frame.effects.items():
            for frame in (effect.frame for effect in effects if effect.frame):
                if not self._allows(step, step.statement, step.statement.span[0] + 1):
                    inner = (effect.frame for effect in frame.all_effects() if effect.frame)
                    yield from (_whole(f.graph.entry.statement) for f in (frame, *inner))

    @cached_property
    def _first_steps(self) -> dict[Node, Step]:
        return {step.statement: step for step in reversed(self._graph.steps)}

    @cached_property
    def _call(self) -> str:
        call = f"{self._box.spell(api.YIELD)}();"
        function = self._text[slice(*(self._body.parent or self._body).span)]
        names_variable = re.search(rf"\b{api.YIELD}\s*[=;,)]", function)
        return f"this->{call}" if names_variable and not call.startswith("this") else call

    def _first_step_in(self, statement: Node) -> Step | None:
        while statement.kind in (*_NOT_SITES, kinds.ATTRIBUTED) and statement.children:
            statement = statement.children[0 if statement.kind == kinds.COMPOUND else -1]
        return self._first_steps.get(statement)

    def _before_statement(self, statement: Node) -> list[Edit] | None:
        step = self._first_step_in(statement)
        return self._before(step) if step else None

    def _before(self, step: Step, new: str | None = None) -> list[Edit] | None:
        statement = step.statement
        if statement.kind in _NOT_SITES or not statement.parent or self._is_beside_yield(step):
            return None
        if not self._allows(step, statement.parent, statement.span[0]):
            return None
        return self._sites.before(statement, new or self._call)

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
        return self._sites.last_in(block, self._call) if is_safe else None

    def _allows(self, step: Step, inside: Node, offset: int) -> bool:
        around = (inside, *inside.ancestors())
        is_threaded = self._has_pragmas and any(
            "omp" in self._sites.pragma_above(n) for n in around
        )
        return not is_threaded and self._safety.allows(step, inside, offset)

    @cached_property
    def _has_pragmas(self) -> bool:
        return "ragma" in self._text[slice(*self._body.span)]

    def _yields(self, step: Step) -> bool:
        return any(effect.kind is Kind.YIELD for effect in self._frame.effects.get(step, ()))

    def _is_beside_yield(self, step: Step) -> bool:
        previous = self._graph.steps[step.index - 1]
        is_neighbour = previous.statement.parent is step.statement.parent
        is_neighbour &= previous.edges[:1] == [(step, None)]
        return self._yields(step) or (is_neighbour and self._yields(previous))

    def _pacing_step(self, loop: Loop) -> Step | None:
        """The end of a round, or its start if `continue` skips the end or a lock is held there."""
        if not self._sites.declare_before(loop.statement, ""):
            return None
        body = loop.parts.body
        is_skipped = any(
            step.loop is loop and step.statement.kind == kinds.CONTINUE
            for step in self._graph.steps_of(loop)
        )
        if (
            not is_skipped
            and self._allows(loop.latch, body, body.span[1] - 1)
            and self._sites.last_in(body, "")
        ):
            return loop.latch
        first = self._first_step_in(body)
        return (
            first
            if first and first.statement.parent in (body, loop.statement) and self._before(first)
            else None
        )

    def _silenced(self) -> set[Step]:
        """Planned as if they had their yield, or the finding would only move next door."""
        if YIELD not in self._text[slice(*self._body.span)]:
            return set()
        sites = (
            (statement.span[0], step) for statement, step in self._first_steps.items() if step.index
        )
        return {step for start, step in sites if is_silenced(self._text, start, YIELD)}

    def _accesses(self) -> Iterator[tuple[Step, str]]:
        for step in self._graph.steps:
            for call in step.calls:
                callee = self._box.program.callee(call)
                name = calls.called_name(call, callee)
                if name in api.ACCESSORS and (not callee or is_bobox(callee)):
                    yield self._first_steps[step.statement], name

    def _split(self, split: Split, threshold: int, edits: list[Edit]) -> Finding:
        total = split.before + split.after
        message = (
            f"a path that costs {total:,} runs through here without yielding (threshold "
            f"{threshold:,}); a yield splits it into {split.before:,} and {split.after:,}"
        )
        start = f"the path starts here: {total:,} without the yield, {split.before:,} up to it"
        notes = [Note(span_of(split.start.statement), start)]
        notes += [
            Note(span_of(s.statement), f"this costs {cost:,}") for s, cost in split.costly_parts
        ]
        notes.append(
            Note(self._end_of(split.end), f"the path ends here, {split.after:,} after the yield")
        )
        return self._finding(split.step.statement, message, notes, edits)

    def _end_of(self, step: Step) -> Span:
        if step is self._graph.exit or (step.loop and step is step.loop.latch):
            end = step.statement.span[1]
            return Span(self._body.source.path, end - 1, end)
        return span_of(step.statement)

    def _pace(self, pace: Pace, threshold: int, is_also_split: bool) -> Finding:
        loop, new, edits = pace.loop, self._call, []
        if pace.every > 1:
            counter = next(self._counters)
            new = f"if (++{counter} % {pace.every} == 0) {new}"
            edits = self._sites.declare_before(loop.statement, f"unsigned {counter} = 0;") or []
        if pace.step is loop.latch:
            edits += self._sites.last_in(loop.parts.body, new) or []
        else:
            edits += self._before(pace.step, new) or []
        how_often = f"every {pace.every:,} rounds" if pace.every > 1 else "every round"
        message = (
            f"this loop costs {pace.rounds * pace.round_cost:,} without yielding (threshold "
            f"{threshold:,}); a yield {how_often} cuts that to {pace.every * pace.round_cost:,}"
        )
        estimate = "" if loop.trips == pace.rounds else "an estimated "
        note = f"this costs {pace.round_cost:,} in each of {estimate}{pace.rounds:,} rounds"
        note += f", weighted {pace.weight}x since it sends" * (pace.weight > 1)
        notes = [Note(span_of((self._first_step_in(loop.parts.body) or loop.head).statement), note)]
        title = f"{ADD_YIELD} ({how_often})" if is_also_split else ADD_YIELD
        return self._finding(loop.statement, message, notes, edits, title)

    @cached_property
    def _counters(self) -> Iterator[str]:
        """Names that the function does not use."""
        used = set(re.findall(rf"\b{COUNTER}\w*", self._text[slice(*self._body.span)]))
        names = (f"{COUNTER}{number if number > 1 else ''}" for number in itertools.count(1))
        return (name for name in names if name not in used and not self._box.owner(name))

    def _finding(
        self,
        statement: Node,
        message: str,
        notes: list[Note],
        edits: list[Edit],
        title: str = ADD_YIELD,
    ) -> Finding:
        path, start, end = span_of(statement)
        return Finding(
            YIELD, message, start, end, path, tuple(notes), Fix(title, path, tuple(edits))
        )


def _is_else_if(statement: Node) -> bool:
    parent = statement.parent
    is_nested = parent and parent.kind == statement.kind == kinds.IF
    return bool(parent and is_nested and branch_parts(parent).otherwise is statement)


def _whole(node: Node) -> Span:
    return Span(node.source.path, *node.span)
