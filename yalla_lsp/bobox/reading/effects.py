"""What each step of a box's code does to Bobox, through the functions and lambdas that it calls."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls, values
from yalla_lsp.bobox.reading.boxes import Box, is_bobox
from yalla_lsp.bobox.reading.fields import Fields, loose_this
from yalla_lsp.bobox.reading.inputs import Input, Inputs
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.graph import Graph, Step, build_graph
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.tree import Node

MAX_CALL_DEPTH = 12


class Kind(enum.Enum):
    POP = enum.auto()
    STREAM_READ = enum.auto()
    PREFETCH = enum.auto()
    SEND = enum.auto()
    SEND_PILL = enum.auto()
    YIELD = enum.auto()
    WAIT = enum.auto()
    CALL = enum.auto()
    POSSIBLE_CALL = enum.auto()  # of a lambda that is handed to code we do not read
    UNKNOWN = enum.auto()  # code we cannot read, which has the box at hand


READS = (Kind.POP, Kind.STREAM_READ)

_KINDS = {
    api.POP: Kind.POP,
    api.PREFETCH: Kind.PREFETCH,
    api.SEND: Kind.SEND,
    api.SEND_PILL: Kind.SEND_PILL,
    api.YIELD: Kind.YIELD,
    api.WAIT: Kind.WAIT,
}


@dataclass(eq=False, slots=True)
class Effect:
    kind: Kind
    call: Node
    input: Input | None = None
    frame: Frame | None = None

    def reached(self) -> Iterator[Effect]:
        """Those of the function that it calls, or else itself."""
        return self.frame.all_effects() if self.frame else iter([self])

    def reads(self, wanted: Input) -> bool:
        return any(effect.kind in READS and effect.input == wanted for effect in self.reached())


@dataclass(frozen=True)
class _Closure:
    node: Node
    frame: Frame  # where it is written


_THE_BOX = object()
_Bindings = dict[values.Variable, object]
"""Variables that stand for an `Input`, a `_Closure` or `_THE_BOX`."""


@dataclass(eq=False)
class Frame:
    """A function or a lambda, with what its arguments stand for."""

    graph: Graph
    is_on_box: bool  # `this` is the box
    bindings: _Bindings
    effects: dict[Step, list[Effect]] = field(default_factory=dict)
    kinds: set[Kind] = field(default_factory=set)  # here and in all that it calls
    needs_arguments: bool = False  # to tell which input it reads, or which lambda it calls

    def all_effects(self, seen: set[Frame] | None = None) -> Iterator[Effect]:
        seen = seen or {self}
        for effects in self.effects.values():
            for effect in effects:
                yield effect
                if effect.frame and effect.frame not in seen:
                    seen.add(effect.frame)
                    yield from effect.frame.all_effects(seen)

    def kinds_at(self, step: Step) -> set[Kind]:
        effects = self.effects.get(step, ())
        return {kind for e in effects for kind in (e.frame.kinds if e.frame else (e.kind,))}


class Tracer:
    """Builds the frames of one box. Virtual calls go to that box's overrides."""

    def __init__(self, box: Box) -> None:
        self.box = box
        self.fields = Fields(box)
        self.inputs = Inputs(box, self.fields)
        self.functions: set[Function] = set()  # all that were read
        self._frames: dict[object, Frame] = {}
        self._open: list[Node] = []
        self._has_fields = any(kinds.FIELD in member.by_kind for member in box.lineage)
        self._holds_box: dict[str, bool] = {}

    def frame(self, method: Function) -> Frame | None:
        self.functions.add(method)
        return self._frame(method.body, method.graph, True, {}) if method.body else None

    def _frame(
        self, body: Node, graph: Graph | None, on_box: bool, bound: _Bindings
    ) -> Frame | None:
        key = body, on_box, frozenset(bound.items())
        if key in self._frames:
            return self._frames[key]
        if body in self._open or len(self._open) >= MAX_CALL_DEPTH:
            return None
        frame = Frame(graph or build_graph(body), on_box, dict(bound))
        self._open.append(body)
        may_name_this = on_box and any(self._stores_box(this) for this in loose_this(body))
        has_holders = on_box and self._has_fields
        for step in frame.graph.steps:
            if step.code and step.code.kind == kinds.DECLARATION:
                self._bind_locals(step.code, frame)
            effects = []
            for call in step.calls:
                effects += self._effects(call, frame)
            if step.code and (may_name_this or has_holders):
                effects += self._through_holders(step, step.code, may_name_this)
            if effects:
                frame.effects[step] = effects
                frame.kinds |= frame.kinds_at(step)
        self._open.pop()
        self._frames[key] = frame
        return frame

    def _through_holders(self, step: Step, code: Node, may_name_this: bool) -> Iterator[Effect]:
        """An object that keeps `this` may send from any function, even from its destructor."""
        for this in loose_this(code) if may_name_this else ():
            if user := self._stores_box(this):
                yield Effect(Kind.UNKNOWN, user)
        for call in step.calls if self._has_fields else ():
            first = call.children[0] if call.children else call
            operands = [*call.operands, *(first.operands if first.kind == kinds.MEMBER else ())]
            if any(map(self._keeps_box, operands)):
                yield Effect(Kind.UNKNOWN, call)

    def _stores_box(self, this: Node) -> Node | None:
        """The expression that keeps this `this`, if one does."""
        user = next(a for a in this.ancestors() if calls.bare(a) is not this)
        callee = self.box.program.callee(user) if user.kind == kinds.CALL else None
        is_stored = user.kind in (kinds.INITIALIZER_LIST, kinds.RETURN) or user.operator == "="
        return user if is_stored or (callee and callee.is_constructor) else None

    def _bind_locals(self, declaration: Node, frame: Frame) -> None:
        for variable in declaration.children:
            if variable.kind != kinds.VARIABLE or not variable.children:
                continue
            value = self._passed(variable.children[-1], frame)
            if value is _THE_BOX or (value and not _is_assigned_to(variable)):
                frame.bindings[variable.raw.declaration] = value

    def _passed(self, node: Node, frame: Frame) -> object:
        """The box or the lambda that an expression gives, if either."""
        node = calls.bare(node)
        while node.kind == kinds.CALL and len(node.children) == 1:  # a copy, or a `std::function`
            callee = self.box.program.callee(node)
            if not (callee and callee.is_constructor):
                break
            node = calls.bare(node.children[0])
        if node.kind == kinds.THIS:
            return _THE_BOX if frame.is_on_box else None
        if node.kind == kinds.LAMBDA:
            return _Closure(node, frame)
        if node.kind == kinds.NAME and frame.bindings:
            given = frame.bindings.get(node.referenced.declaration)
            return None if isinstance(given, Input) else given
        return None

    def _effects(self, call: Node, frame: Frame) -> list[Effect]:
        callee = self.box.program.callee(call)
        name = calls.called_name(call, callee)
        if (
            callee
            and is_bobox(callee)
            and name not in _KINDS
            and api.STREAM not in callee.qualified_name
        ):
            return []
        if calls.is_through_member_pointer(call):
            return [Effect(Kind.UNKNOWN, call)]
        member = calls.member_of(call, callee)
        target = calls.receiver(member, callee) if member else None
        on_box = (
            self._passed(target, frame) is _THE_BOX if target else bool(member) and frame.is_on_box
        )
        if not (callee or member) and call.children and "::" in call.children[0].text:
            on_box = frame.is_on_box and bool(name in api.METHODS or self.box.owner(name))
        given = calls.arguments(call, callee)

        if is_bobox(callee) if callee else name in api.METHODS and not self.box.owner(name):
            if name in _KINDS and (on_box or name in (api.SEND, api.SEND_PILL)):
                return self._bobox_effects(_KINDS[name], call, given[:1], frame)
            if not target or name in _KINDS:
                return []
        if target and not on_box and _is_stream(target, callee):
            return self._bobox_effects(Kind.STREAM_READ, call, [target], frame)
        if call.children and (name == "operator()" or not (callee or member)):
            if isinstance(closure := self._passed(call.children[0], frame), _Closure):
                return [self._call_lambda(Kind.CALL, call, closure, given, frame)]
            if call.children[0].unwrapped().referenced.kind == kinds.PARAMETER:
                frame.needs_arguments = True
            if callee and callee.qualified_name.startswith("std::function"):
                return [Effect(Kind.UNKNOWN, call)]
        if on_box:
            callee = self._dispatch(call, callee, name, len(given))
        elif not (callee or member):
            callee = self.box.program.only_candidate(call)
        if callee and not callee.is_in_system_header and callee.body:
            return self._call_function(call, callee, on_box, given, frame)
        return self._unread_call(call, on_box, given, frame)

    def _bobox_effects(
        self, kind: Kind, call: Node, given: list[Node], frame: Frame
    ) -> list[Effect]:
        if kind in READS and calls.is_unevaluated(call):
            return []
        if not given or kind not in (*READS, Kind.PREFETCH):
            return [Effect(kind, call)]
        found = self.inputs.resolve(given[0], frame.bindings)
        frame.needs_arguments |= not found
        return [Effect(kind, call, found)]

    def _dispatch(
        self, call: Node, callee: Function | None, name: str, count: int
    ) -> Function | None:
        """The method that a call on the box reaches."""
        if callee and not native.function("Cursor_isDynamicCall")(call.raw):
            return callee
        lineage = self.box.lineage
        if not callee and "::" in call.children[0].text:  # names a dependent base
            lineage = lineage[1:]
        for box in lineage:
            if found := [m for m in box.methods(name) if m.parameter_count == count]:
                return found[0] if len(found) == 1 else None
        return callee

    def _call_function(
        self, call: Node, callee: Function, on_box: bool, given: list[Node], frame: Frame
    ) -> list[Effect]:
        assert callee.tree and callee.body
        self.functions.add(callee)
        pairs = list(zip(calls.parameters(callee.tree), given, strict=False))
        bound: _Bindings = {
            name: value for name, node in pairs if (value := self._passed(node, frame))
        }
        inner = self._frame(callee.body, callee.graph, on_box, bound)
        if inner and inner.needs_arguments:
            if callee.raw.kind == kinds.FUNCTION_TEMPLATE:  # called from another template
                declared = calls.parameters(callee.tree, kinds.VALUE_PARAMETER)
                pairs += zip(declared, calls.template_arguments(call, None), strict=False)
            inner = self._frame(
                callee.body, callee.graph, on_box, self._inputs(callee.body, pairs, frame) | bound
            )
        if not inner:
            return [Effect(Kind.UNKNOWN, call)] if on_box or bound else []
        frame.needs_arguments |= inner.needs_arguments
        return [Effect(Kind.CALL, call, frame=inner)] if inner.kinds or on_box or bound else []

    def _call_lambda(
        self, kind: Kind, call: Node, closure: _Closure, given: list[Node], frame: Frame
    ) -> Effect:
        pairs = list(zip(calls.parameters(closure.node), given, strict=False))
        passed = {name: value for name, node in pairs if (value := self._passed(node, frame))}
        bound = closure.frame.bindings | self._inputs(closure.node, pairs, frame) | passed
        inner = self._frame(closure.node.children[-1], None, closure.frame.is_on_box, bound)
        if not inner:
            return Effect(Kind.UNKNOWN, call)
        frame.needs_arguments |= inner.needs_arguments
        return Effect(kind, call, frame=inner)

    def _inputs(self, body: Node, pairs: list[tuple[int, Node]], frame: Frame) -> _Bindings:
        resolved = ((name, self.inputs.resolve(node, frame.bindings)) for name, node in pairs)
        changed = set(values.assigned(body))
        return {name: found for name, found in resolved if found and name not in changed}

    def _unread_call(
        self, call: Node, has_box: bool, given: list[Node], frame: Frame
    ) -> list[Effect]:
        passed = [value for node in given if (value := self._passed(node, frame))]
        if passed and self._passed(call, frame):  # it only copies or wraps a lambda
            return []
        effects = [
            self._call_lambda(Kind.POSSIBLE_CALL, call, value, [], frame)
            for value in passed
            if isinstance(value, _Closure)
        ]
        if has_box or (_THE_BOX in passed and api.STREAM not in call.cursor.type.spelling):
            effects.append(Effect(Kind.UNKNOWN, call))
        return effects

    def _keeps_box(self, target: Node) -> bool:
        """Whether it is a field that was given `this` when it was made."""
        field = calls.bare(target)
        if field.kind != kinds.MEMBER or field.referenced.kind in kinds.FUNCTIONS:
            return False
        if not isinstance(name := values.variable_of(field), str):
            return False
        if name not in self._holds_box:
            is_stream = api.STREAM in field.cursor.type.get_canonical().spelling
            given = (this for code in self.fields.initializers(name) for this in loose_this(code))
            self._holds_box[name] = not is_stream and any(given)
        return self._holds_box[name]


def _is_stream(target: Node, callee: Function | None) -> bool:
    if callee and callee.is_in_system_header and api.NAMESPACE not in callee.qualified_name:
        return False
    spelling = target.unwrapped().cursor.type.get_canonical().spelling
    return bool(spelling.removeprefix("const ").startswith(f"{api.NAMESPACE}::{api.STREAM}<"))


def _is_assigned_to(variable: Node) -> bool:
    """Of the variables that hold a lambda, only a `std::function` can be."""
    if "function<" not in variable.cursor.type.get_canonical().spelling:
        return False
    *_, function = variable.ancestors()
    return variable.raw.declaration in values.written(function)
