"""Grade an input by following the body from its entry to the first read of that input.

The walk is made twice. The strict one takes every path. The hopeful one sets aside the paths that
skip a loop or leave early, and notes what it assumed.
"""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from yalla_lsp.bobox.reading import calls, values
from yalla_lsp.bobox.reading.boxes import span_of
from yalla_lsp.bobox.reading.effects import READS, Effect, Frame, Kind
from yalla_lsp.bobox.reading.inputs import Input
from yalla_lsp.flow import kinds
from yalla_lsp.flow.graph import Loop, Step
from yalla_lsp.flow.statements import branch_parts, last_statement
from yalla_lsp.flow.tree import Node
from yalla_lsp.rewrite.model import Span

_ASSERTION = re.compile(r"\w*assert\w*\s*\(", re.IGNORECASE)
_SENDS = {Kind.SEND, Kind.SEND_PILL, Kind.UNKNOWN}
_JUMPS = {
    kinds.RETURN: "the box does not return first",
    kinds.THROW: "the box does not throw first",
    kinds.BREAK: "the box does not break out first",
    kinds.CONTINUE: "a round of the loop gets that far",
    kinds.GOTO: "the box does not jump past it",
}


@dataclass(frozen=True)
class Assumption:
    text: str
    place: Span


def assumptions_for(
    wanted: Input, body: Frame, known: values.Values, search_loop_body: bool
) -> list[Assumption] | None:
    """What must hold for the body to need `wanted`: nothing, if that is certain.

    None if the read is unlikely, or if the input may be an answer to the box's own send.
    """
    strict = _Walk(wanted, is_hopeful=False, enters_loops=False)
    unread = strict.through(body, _State(known))
    if not strict.is_read or strict.is_read_after_send or (unread and unread.has_sent):
        return None
    if not (unread or strict.may_spin):
        return list(strict.assumptions.values())
    hopeful = _Walk(wanted, is_hopeful=True, enters_loops=search_loop_body)
    if hopeful.through(body, _State(known)) or hopeful.may_spin or not hopeful.is_read:
        return None
    if len(hopeful.assumptions) > 1:  # the others say why it might not
        hopeful.assumptions.pop(_JUMPS[kinds.CONTINUE], None)
    return list((hopeful.assumptions | strict.assumptions).values()) or None


class _State(NamedTuple):
    """Of the paths that have not read the input yet. None stands for no such path."""

    known: values.Values
    has_sent: bool = False
    has_sent_pill: bool = False


def _join(one: _State | None, other: _State | None) -> _State | None:
    if not one or not other or one is other:
        return one or other
    known = one.known if one.known is other.known else dict(one.known.items() & other.known.items())
    return _State(known, one.has_sent or other.has_sent, one.has_sent_pill or other.has_sent_pill)


@dataclass
class _Walk:
    wanted: Input
    is_hopeful: bool
    enters_loops: bool
    is_read: bool = False
    is_read_after_send: bool = False
    may_spin: bool = False  # in an endless loop, without reading the input
    assumptions: dict[str, Assumption] = field(default_factory=dict)
    _retries: set[Node] = field(default_factory=set)  # each `continue` after a first refill
    _results: dict[Frame, tuple[_State, _State | None]] = field(default_factory=dict)

    def through(self, frame: Frame, state: _State) -> _State | None:
        """The state at the frame's exit."""
        if frame in self._results:  # one result serves all callers, or deep calls would multiply
            before, result = self._results[frame]
            if (state := _join(before, state) or state) == before:
                return result
        steps = frame.graph.steps
        states = {0: state}
        pending = [0]
        while pending:
            index = heapq.heappop(pending)
            for target, leaving in self._successors(frame, steps[index], states[index]):
                joined = _join(states.get(target.index), leaving)
                if joined and joined != states.get(target.index):
                    states[target.index] = joined
                    if target.index not in pending:
                        heapq.heappush(pending, target.index)
        self._results[frame] = state, states.get(frame.graph.exit.index)
        return self._results[frame][1]

    def _successors(
        self, frame: Frame, step: Step, state: _State
    ) -> Iterator[tuple[Step, _State | None]]:
        code, loop = step.code, step.loop
        if code and code.unwrapped().kind == kinds.THROW and _is_in_assertion(code):
            return
        if step.statement.kind == kinds.TRY and _sends_in_handler(frame, step.statement):
            self._assume("no handler sends before the input is read", step.statement)
        is_test = any(edge.when is not None for edge in step.edges)
        value = values.evaluate(code, state.known) if code and is_test else None
        if code:
            state = state._replace(known=values.after(code, state.known))
        if loop and code in self._retries:
            yield loop.head, state
            return
        if loop and step is loop.latch:
            yield from self._after_round(frame, loop, self._run(frame, step, state, None))
            return
        for target, when in step.edges:
            is_ruled_out = value is not None and when is not None and when != bool(value)
            if not (is_ruled_out or self._sets_aside(frame, step, when, value)):
                yield target, self._run(frame, step, state, when)

    def _after_round(
        self, frame: Frame, loop: Loop, state: _State | None
    ) -> Iterator[tuple[Step, _State | None]]:
        if not state:
            return
        steps = frame.graph.steps_of(loop)
        has_break = any(edge.target is loop.end for step in steps for edge in step.edges)
        self.may_spin |= not has_break
        if not self.is_hopeful and loop.trips != 1:
            if loop.trips is None and self._drains_other_input(frame, steps):
                text = "its producer does not first wait for this loop to read another input"
                self._assume(text, loop.statement)
            yield loop.head, state
        if has_break and (self.is_hopeful or not loop.is_endless):
            yield loop.end, state

    def _drains_other_input(self, frame: Frame, steps: list[Step]) -> bool:
        """With bounded buffers, a producer that fills that input first would wait for ever."""
        direct = (effect for step in steps for effect in frame.effects.get(step, ()))
        reached = (inner for effect in direct for inner in effect.reached())
        read = {effect.input for effect in reached if effect.kind in READS}
        return bool(read) and self.wanted not in read

    def _sets_aside(self, frame: Frame, step: Step, when: bool | None, value: int | None) -> bool:
        if (loop := step.loop) and step is loop.head:
            if when is not False:
                return when is True and loop.trips == 0
            if loop.trips is None and value is None and self.enters_loops:
                self._assume("the loop runs at least once", loop.statement)
                return True
            return bool(loop.trips)  # it is left from its latch instead
        if not self.is_hopeful or step.statement.kind != kinds.IF or when is None:
            return False
        parts = branch_parts(step.statement)
        arm, other = (parts.then, parts.otherwise) if when else (parts.otherwise, parts.then)
        if not (jump := _guarding_jump(frame, arm)) or _guarding_jump(frame, other):
            return False
        if value is not None:
            self._retries |= {jump} if jump.kind == kinds.CONTINUE else set()
            return False
        self._assume(_JUMPS[jump.kind], jump)
        return True

    def _run(self, frame: Frame, step: Step, state: _State, when: bool | None) -> _State | None:
        if not step.code or not (effects := frame.effects.get(step)):
            return state
        if self.wanted.is_pack and "..." in step.code.text and frame.kinds_at(step) & _SENDS:
            state = state._replace(has_sent=True)  # between one read of the pack and the next
        at: dict[Node, list[Effect]] = {}
        for effect in effects:
            at.setdefault(effect.call, []).append(effect)
            for ancestor in effect.call.ancestors():
                at.setdefault(ancestor, [])
        return self._evaluate(step.code, at, state, when)

    def _evaluate(
        self, node: Node, at: dict[Node, list[Effect]], state: _State | None, outcome: bool | None
    ) -> _State | None:
        """`outcome` is the value that `node` turns out to have, if the path tells."""
        if not state or node not in at:
            return state
        operator = node.operator
        if operator in ("&&", "||"):
            outcome = outcome if outcome is (operator == "&&") else None  # then both sides ran
            left = self._evaluate(node.children[0], at, state, outcome)
            right = self._evaluate(node.children[1], at, left, outcome)
            return _join(left, right) if outcome is None else right
        if node.kind == kinds.CONDITIONAL and len(node.children) == 3:
            state = self._evaluate(node.children[0], at, state, None)
            return _join(*(self._evaluate(arm, at, state, None) for arm in node.children[1:]))
        if node.kind == kinds.IMPLICIT and len(node.children) == 4:  # GNU's `a ?: b`
            state = self._evaluate(node.children[0], at, state, None)
            return _join(state, self._evaluate(node.children[-1], at, state, None))
        if outcome is not None and node.unwrapped() is node:
            outcome = not outcome if operator == "!" else None
        children = [child for child in node.children if child in at]
        if len(children) > 1 and (node.kind == kinds.CALL or operator not in ("", ",")):
            # The compiler chooses the order of operands, so the read may come last.
            children.sort(key=lambda child: self._may_read(child, at))
        for child in children:
            state = self._evaluate(child, at, state, outcome)
        for effect in at[node]:
            state = state and self._apply(effect, state)
        return state

    def _may_read(self, node: Node, at: dict[Node, list[Effect]]) -> bool:
        effects = (effect for part in node.walk() for effect in at.get(part, ()))
        return any(effect.reads(self.wanted) for effect in effects)

    def _apply(self, effect: Effect, state: _State) -> _State | None:
        if effect.kind in READS and effect.input == self.wanted:
            self.is_read = True
            self.is_read_after_send |= state.has_sent or state.has_sent_pill
            if _is_in_assertion(effect.call):
                self._assume("assertions are compiled in", effect.call)
            return None
        if effect.frame:
            leaving = self.through(effect.frame, state)
            return leaving if effect.kind is Kind.CALL else _join(state, leaving)
        if effect.kind is Kind.UNKNOWN:
            name = effect.call.cursor.spelling or calls.called_name(effect.call, None)
            name = name if name.isidentifier() else "the code before it"
            self._assume(f"{name} sends nothing that this input waits for", effect.call)
            return state._replace(
                known={k: v for k, v in state.known.items() if isinstance(k, int)}
            )
        if effect.kind is Kind.SEND:
            return state._replace(has_sent=True)
        return state._replace(has_sent_pill=True) if effect.kind is Kind.SEND_PILL else state

    def _assume(self, text: str, node: Node) -> None:
        self.assumptions.setdefault(text, Assumption(text, span_of(node)))


def _guarding_jump(frame: Frame, arm: Node | None) -> Node | None:
    """The jump that ends an arm of an `if`, unless the arm is another way to do the box's work."""
    if not arm or (jump := last_statement(arm)).kind not in _JUMPS:
        return None
    if jump.kind == kinds.CONTINUE:
        return jump
    made = set(arm.calls())
    reading = (step for step in frame.effects if frame.kinds_at(step).intersection(READS))
    return None if any(made.intersection(step.calls) for step in reading) else jump


def _sends_in_handler(frame: Frame, statement: Node) -> bool:
    """No edge leads into a handler, so the walk itself does not meet such a send."""
    made = {call for handler in statement.children[1:] for call in handler.calls()}
    sending = (step for step in frame.effects if Kind.SEND in frame.kinds_at(step))
    return any(made.intersection(step.calls) for step in sending)


def _is_in_assertion(node: Node) -> bool:
    return bool(_ASSERTION.match(node.source.text, node.span[0]))
