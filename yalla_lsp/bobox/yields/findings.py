"""The yields that a body lacks, and why."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls
from yalla_lsp.bobox.reading.boxes import is_bobox, name_span, span_of
from yalla_lsp.bobox.report import ADD_YIELD, YIELD
from yalla_lsp.bobox.yields.costs import BoxCosts
from yalla_lsp.bobox.yields.places import Places
from yalla_lsp.bobox.yields.plan import COUNTER, WORTH_SPLITTING, Pace, Planner, Split
from yalla_lsp.flow import kinds
from yalla_lsp.flow.cost import PlainCosts
from yalla_lsp.flow.graph import Step
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.statements import branch_parts
from yalla_lsp.flow.tree import Node
from yalla_lsp.project.settings import YieldSettings
from yalla_lsp.rewrite.model import Edit, Finding, Fix, Note, Span
from yalla_lsp.rewrite.silence import is_silenced


class Yields:
    """Of a box's body, or of a helper of one."""

    def __init__(self, places: Places, costs: PlainCosts, settings: YieldSettings) -> None:
        self._box = places.box
        self._frame = places.frame
        self._places = places
        self._costs = costs
        self._settings = settings
        self._graph = places.frame.graph
        self._body = places.frame.graph.entry.statement
        self._text = self._body.source.text

    def findings(
        self, pausing_calls: set[Step], is_private: Callable[[Function], bool]
    ) -> Iterator[Finding]:
        """`is_private` tells whether a function that can hold no yield serves only boxes."""
        settings = self._settings
        settled = self._silenced()
        paced = (
            {
                loop
                for loop in self._graph.loops
                if self._places.first_steps[loop.statement] in settled
            }
            if settled
            else set()
        )
        for step, accessor in self._accesses() if settings.yield_predefined else ():
            if step not in settled and (edits := self._places.before(step)):
                settled.add(step)
                message = f"no yield precedes this call of {accessor}"
                yield self._finding(step.statement, message, [], edits)
        splits: dict[Step, list[Edit]] = {}

        def may_split(step: Step) -> bool:
            if settings.model == "detailed" and _is_else_if(step.statement):
                return False  # it would break up the chain, and the arms will do
            splits[step] = self._places.before(step) or []
            return bool(splits[step])

        planner = Planner(
            self._frame, self._costs, settings, may_split, self._places.pacing_step, pausing_calls
        )
        planned = planner.plan(settled, paced)
        split = {item.step.statement for item in planned if isinstance(item, Split)}
        for item in planned:
            if isinstance(item, Split):
                yield self._split(item, settings.threshold, splits[item.step])
            else:
                yield self._pace(item, settings.threshold, item.loop.statement in split)
        if isinstance(self._costs, BoxCosts):
            limit = WORTH_SPLITTING * settings.threshold * self._costs.scale
            for step, cost in zip(self._graph.steps, planner.step_costs, strict=True):
                if cost > limit and self._places.first_steps[step.statement] not in settled:
                    yield from self._long_calls(step, limit, is_private)

    def _long_calls(
        self, step: Step, limit: float, is_private: Callable[[Function], bool]
    ) -> Iterator[Finding]:
        for call in step.calls:
            callee, cost = self._box.program.callee(call), self._costs.of_call(call)
            if not (callee and callee.graph and cost > limit) or self._places.safety.takes_lock(
                callee.graph
            ):
                continue
            if self._places.allows_in_call(step) if callee.is_lambda else is_private(callee):
                name = "the lambda" if callee.is_lambda else callee.name
                message = (
                    f"this call costs {self._shown(cost)} without yielding (threshold "
                    f"{self._settings.threshold:,}); make {name} a non-const method of the "
                    "box, so that it can yield, or call it on parts of the work"
                )
                note = Note(name_span(self._box.program, callee.cursor), "the work is in here")
                path, start, end = span_of(step.statement)
                yield Finding(YIELD, message, start, end, path, (note,))

    def _shown(self, cost: int) -> str:
        units = cost / self._costs.scale
        return f"{round(units):,}" if units >= 1 or not cost else f"{units:.1g}"

    def _silenced(self) -> set[Step]:
        """Planned as if they had their yield, or the finding would only move next door."""
        if YIELD not in self._text[slice(*self._body.span)]:
            return set()
        sites = (
            (statement.span[0], step)
            for statement, step in self._places.first_steps.items()
            if step.index
        )
        return {step for start, step in sites if is_silenced(self._text, start, YIELD)}

    def _accesses(self) -> Iterator[tuple[Step, str]]:
        for step in self._graph.steps:
            for call in step.calls:
                callee = self._box.program.callee(call)
                name = calls.called_name(call, callee)
                if name in api.ACCESSORS and (not callee or is_bobox(callee)):
                    yield self._places.first_steps[step.statement], name

    def _split(self, split: Split, threshold: int, edits: list[Edit]) -> Finding:
        total = split.before + split.after
        before, after = self._shown(split.before), self._shown(split.after)
        message = (
            f"a path that costs {self._shown(total)} runs through here without yielding (threshold "
            f"{threshold:,}); a yield splits it into {before} and {after}"
        )
        start = f"the path starts here: {self._shown(total)} without the yield, {before} up to it"
        notes = [Note(span_of(split.start.statement), start)]
        notes += [
            Note(span_of(s.statement), f"this costs {self._shown(cost)}")
            for s, cost in split.costly_parts
        ]
        notes.append(Note(self._end_of(split.end), f"the path ends here, {after} after the yield"))
        return self._finding(split.step.statement, message, notes, edits)

    def _end_of(self, step: Step) -> Span:
        if step is self._graph.exit or (step.loop and step is step.loop.latch):
            end = step.statement.span[1]
            return Span(self._body.source.path, end - 1, end)
        return span_of(step.statement)

    def _pace(self, pace: Pace, threshold: int, is_also_split: bool) -> Finding:
        loop, new, edits = pace.loop, self._places.call, []
        if pace.every > 1:
            counter = next(self._counters)
            new = f"if (++{counter} % {pace.every} == 0) {new}"
            edits = (
                self._places.sites.declare_before(loop.statement, f"unsigned {counter} = 0;") or []
            )
        if pace.step is loop.latch:
            edits += self._places.sites.last_in(loop.parts.body, new) or []
        else:
            edits += self._places.before(pace.step, new) or []
        how_often = f"every {pace.every:,} rounds" if pace.every > 1 else "every round"
        message = (
            f"this loop costs {self._shown(pace.rounds * pace.round_cost)} without yielding "
            f"(threshold {threshold:,}); a yield {how_often} cuts that to "
            f"{self._shown(pace.every * pace.round_cost)}"
        )
        pays = (
            pace.every == 1
            or not isinstance(self._costs, BoxCosts)
            or self._costs.counter_pays(loop, pace.round_cost // pace.weight)
        )
        message += "" if pays else ", but counting rounds this short may slow it down"
        estimate = "" if loop.trips == pace.rounds else "an estimated "
        note = (
            f"this costs {self._shown(pace.round_cost)} in each of {estimate}{pace.rounds:,} rounds"
        )
        note += f", weighted {pace.weight}x since it sends" * (pace.weight > 1)
        notes = [
            Note(
                span_of((self._places.first_step_in(loop.parts.body) or loop.head).statement), note
            )
        ]
        title = f"{ADD_YIELD} ({how_often})" if is_also_split else ADD_YIELD
        return self._finding(loop.statement, message, notes, edits, title, pays)

    @cached_property
    def _counters(self) -> Iterator[str]:
        """Names that the function does not use, even through a macro."""
        used = set(re.findall(rf"\b{COUNTER}\w*", self._text[slice(*self._body.span)]))
        used |= {node.cursor.spelling for node in self._body.walk() if node.kind == kinds.NAME}
        names = (f"{COUNTER}{number if number > 1 else ''}" for number in itertools.count(1))
        return (name for name in names if name not in used and not self._box.owner(name))

    def _finding(
        self,
        statement: Node,
        message: str,
        notes: list[Note],
        edits: list[Edit],
        title: str = ADD_YIELD,
        is_safe: bool = True,
    ) -> Finding:
        path, start, end = span_of(statement)
        return Finding(
            YIELD, message, start, end, path, tuple(notes), Fix(title, path, tuple(edits), is_safe)
        )


def _is_else_if(statement: Node) -> bool:
    parent = statement.parent
    is_nested = parent and parent.kind == statement.kind == kinds.IF
    return bool(parent and is_nested and branch_parts(parent).otherwise is statement)
