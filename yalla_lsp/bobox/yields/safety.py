"""Where a yield would be wrong. The box may go on on another thread, and others run on this one."""

from __future__ import annotations

from collections.abc import Iterator

from yalla_lsp.bobox.reading.boxes import Box
from yalla_lsp.bobox.reading.effects import Frame
from yalla_lsp.bobox.yields.hazards import Hazards, Held
from yalla_lsp.flow import kinds
from yalla_lsp.flow.graph import Graph, Step
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.tree import Node

_VARIABLES = (kinds.VARIABLE, kinds.BINDINGS)


class Safety:
    """Of one body."""

    def __init__(self, hazards: Hazards, box: Box, body: Node, frame: Frame) -> None:
        self._hazards = hazards
        self._box = box
        self._body = body
        self._frame = frame
        self._graph = frame.graph

    def allows(self, step: Step, inside: Node, offset: int) -> bool:
        """Whether a yield may run just before `step`, written at `offset` in the node `inside`."""
        if any(node.kind == kinds.CATCH for node in (inside, *inside.ancestors())):
            return False
        return not (self._held[step] or any(start < offset < end for start, end in self._closed))

    def takes_lock(self, callee: Graph) -> bool:
        return bool(self._hazards.touched(callee)[0]) or any(map(self.makes_guard, callee.steps))

    def makes_guard(self, step: Step) -> bool:
        return any(self._hazards.is_guard(call.cursor.type) for call in step.calls)

    @cached_property
    def _held(self) -> dict[Step, Held]:
        """A lock that the body releases but never takes, or leaves taken, spans its runs."""
        acquired, released = self._hazards.touched(self._graph)
        held = self._hazards.held(self._graph, released - acquired)
        if carried := held[self._graph.exit] & released:
            held = self._hazards.held(self._graph, released - acquired | carried)
        return held

    @cached_property
    def _closed(self) -> list[tuple[int, int]]:
        """The stretches of text in which no yield may stand."""
        if (
            self._hazards.is_thread_bound(self._body)
            or self._hazards.may_start_locked(self._box)
            or self._takes_lock_indirectly()
        ):
            return [self._body.span]
        return [*self._guarded(), *self._until_errno()]

    def _takes_lock_indirectly(self) -> bool:
        """In a lambda, an override or a dependent base, which a call alone does not lead to."""
        for effect in self._frame.all_effects():
            callee = self._hazards.program.callee(effect.call)
            if effect.frame and not (callee and callee.graph is effect.frame.graph):
                graph = effect.frame.graph
                if self._hazards.held(graph)[graph.exit]:
                    return True
        return False

    def _guarded(self) -> Iterator[tuple[int, int]]:
        for loop in self._graph.loops:
            kept_alive = loop.statement.operands[:1] * (loop.statement.kind == kinds.RANGE_FOR)
            if any(map(self._hazards.declares_guard, kept_alive)):
                yield loop.statement.span
        for step in self._graph.steps:
            if not (code := step.code) or code.kind not in (kinds.DECLARATION, kinds.VARIABLE):
                continue
            for variable in code.children if code.kind == kinds.DECLARATION else [code]:
                if variable.kind in _VARIABLES and self._hazards.declares_guard(variable):
                    scope = next(a for a in code.ancestors() if a.kind not in kinds.LABELS)
                    yield code.span[0], scope.span[1]

    def _until_errno(self) -> Iterator[tuple[int, int]]:
        """From the start, since any earlier call may have set it, to the last use."""
        for step in reversed(self._graph.steps):
            if self._hazards.uses_errno(step):
                outermost, loop = step.code or step.statement, step.loop
                while loop:
                    outermost, loop = loop.statement, loop.parent
                yield self._body.span[0], outermost.span[1] + 1
                return
