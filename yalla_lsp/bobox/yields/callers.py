"""Plan the yields of a unit's bodies, and of the helpers that only those call.

A helper may yield if each use of its name is a call from a place that may yield itself.
"""

from __future__ import annotations

import bisect
import functools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls
from yalla_lsp.bobox.reading.boxes import Box, contains
from yalla_lsp.bobox.reading.effects import Frame, Kind
from yalla_lsp.bobox.yields.costs import BoxCosts, cost_model
from yalla_lsp.bobox.yields.findings import Yields
from yalla_lsp.bobox.yields.hazards import Hazards
from yalla_lsp.bobox.yields.mentions import Mentions
from yalla_lsp.bobox.yields.places import Places
from yalla_lsp.flow import kinds
from yalla_lsp.flow.graph import Graph, Step
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node
from yalla_lsp.project.settings import YieldSettings
from yalla_lsp.rewrite.model import Finding, Span, encoded

_CALLED_BY_BOBOX = (*api.BODIES, api.INIT, api.PUSH)


class _Call(NamedTuple):
    caller: Places
    step: Step
    node: Node


class Callers:
    """Add every box before asking for any findings."""

    def __init__(self, program: Program, hazards: Hazards, settings: YieldSettings) -> None:
        self._program = program
        self._hazards = hazards
        self._settings = settings
        self._costs = cost_model(program, settings)
        self._mentions = Mentions(program, self._callee_at)
        self._calls: dict[Span, dict[tuple[str, int], _Call]] = {}
        self._places: dict[Span, Places] = {}
        self._helpers: dict[Places, Function] = {}
        self._by_graph: dict[Graph, Places] = {}
        self._by_owner: dict[Box, list[Places]] = {}
        self._unseen: dict[Function, list[str] | None] = {}
        self._findings: dict[Places, list[Finding]] = {}

    def add(self, box: Box, bodies: Iterable[Places], runs: list[Frame]) -> None:
        """`bodies` are its own that may yield, and `runs` all that it runs."""
        self._places.update((body.span, body) for body in bodies)
        if not isinstance(self._costs, BoxCosts):  # the plain model looks into no callee
            return
        for effect in (effect for frame in runs for effect in frame.all_effects()):
            if effect.kind is Kind.CALL and effect.frame and effect.frame.is_on_box:
                definition = effect.frame.graph.entry.statement.parent
                if definition and definition.kind == kinds.METHOD:
                    function = self._program.function(definition.cursor)
                    self._costs.estimates.note_call(effect.call, function)
                    self._add_helper(box, function, effect.frame)

    def helpers_of(self, box: Box) -> list[Places]:
        return self._by_owner.get(box, [])

    def findings(self, places: Places) -> list[Finding]:
        if places not in self._findings:
            self._findings[places] = []
            if self._places.get(places.span) is places:
                self._findings[places] = self._plan(places)
        return self._findings[places]

    def _add_helper(self, box: Box, function: Function, frame: Frame) -> None:
        if frame.graph in self._by_graph or not (owner := _owner_if_it_can_yield(box, function)):
            return
        places = self._by_graph[frame.graph] = Places(owner, frame, self._hazards)
        self._helpers[places] = function
        if (first := self._places.setdefault(places.span, places)) is places:
            self._by_owner.setdefault(owner, []).append(places)
        else:  # one text for several instances, of which one may hold a lock
            self._unseen[self._helpers[first]] = None

    def _plan(self, places: Places) -> list[Finding]:
        """The helpers that it calls come first, as a call of one that yields ends a path."""
        pausing = {step for step in places.frame.effects if self._will_pause(places.frame, step)}
        found = list(Yields(places, self._costs, self._settings).findings(pausing, self._is_stuck))
        if not found or not (function := self._helpers.get(places)):
            return found
        if (unseen := self._unseen_callers(function)) is None:
            return []
        if unseen:
            doubt = f", if {os.path.basename(unseen[0])} calls it only where a yield is safe"
            return [
                replace(f, message=f.message + doubt, fix=f.fix and replace(f.fix, is_safe=False))
                for f in found
            ]
        return found

    def _will_pause(self, frame: Frame, step: Step) -> bool:
        direct = (effect for effect in frame.effects[step] if effect.frame and self._by_graph)
        frames = (inner.frame for effect in direct for inner in (effect, *effect.reached()))
        helpers = (self._by_graph.get(inner.graph) for inner in frames if inner)
        return any(finding.fix for helper in helpers if helper for finding in self.findings(helper))

    def _is_stuck(self, function: Function) -> bool:
        """Whether only boxes call it, although it has no way to yield."""
        is_helper = function.graph in self._by_graph or function.name in _CALLED_BY_BOBOX
        if is_helper or not function.name.isidentifier():
            return False
        return self._unseen_callers(function) is not None

    def _unseen_callers(self, function: Function) -> list[str] | None:
        """The other files that may call it. None if this unit uses it where no yield may be."""
        if function not in self._unseen:
            self._unseen[function] = None  # while it is asked, for one that calls itself
            uses = self._mentions.uses(function)
            callers = [self._safe_call(function.name, *place) for place in uses.places]
            if callers and all(unseen is not None for unseen in callers):
                inherited = (path for unseen in callers for path in unseen or ())
                self._unseen[function] = [*uses.unseen, *inherited]
        return self._unseen[function]

    def _safe_call(self, name: str, path: str, offset: int) -> list[str] | None:
        """As `_unseen_callers`, for the function around a use, if that is a call that may yield."""
        found = self._call_at(name, path, offset)
        if not found or not found.caller.allows_in_call(found.step):
            return None
        helper = self._helpers.get(found.caller)
        return self._unseen_callers(helper) if helper else []

    def _callee_at(self, name: str, path: str, offset: int) -> Function | None:
        found = self._call_at(name, path, offset)
        return self._program.callee(found.node) if found else None

    def _call_at(self, name: str, path: str, offset: int) -> _Call | None:
        """The call of that name which is written there, in a body or a helper."""
        before = bisect.bisect(self._spans, (path, offset))
        if not before or not contains(span := self._spans[before - 1], path, offset):
            return None
        if span not in self._calls:
            self._calls[span] = dict(self._calls_in(self._places[span]))
        return self._calls[span].get((name, offset))

    def _calls_in(self, caller: Places) -> Iterator[tuple[tuple[str, int], _Call]]:
        for step in caller.frame.graph.steps:
            for call in (call for call in step.calls if call.children):
                name = calls.called_name(call, self._program.callee(call))
                called = call.children[0]
                # The last, as the object that it is called on may have such a name too.
                offset = called.source.text.rfind(encoded(name), *called.written_span)
                yield (name, offset), _Call(caller, step, call)

    @functools.cached_property
    def _spans(self) -> list[Span]:
        return sorted(self._places)


def _owner_if_it_can_yield(box: Box, method: Function) -> Box | None:
    cursor = method.cursor
    if method.name in _CALLED_BY_BOBOX or not method.name.isidentifier():
        return None
    if cursor.is_const_method() or cursor.is_static_method():
        return None
    if cursor.is_virtual_method() and any(len(b.by_kind[kinds.BASE]) > 1 for b in box.lineage):
        return None  # it may implement an interface, whose callers do not name this class
    return next(
        (base for base in box.lineage if base.name == cursor.semantic_parent.spelling), None
    )
