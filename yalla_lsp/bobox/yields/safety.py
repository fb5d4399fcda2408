"""Where a yield would be wrong. The box may go on on another thread, and others run on this one."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from clang.cindex import Type

from yalla_lsp.bobox import api, calls
from yalla_lsp.bobox.boxes import is_bobox
from yalla_lsp.bobox.effects import MAX_CALL_DEPTH, Frame
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.graph import Graph, Step
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOCKS = frozenset({"lock", "rdlock", "wrlock", "trylock", "timedlock", "tryrdlock", "trywrlock"})
_ACQUIRING = re.compile(r"(?:try_)?acquire\w*|EnterCriticalSection|sem_wait|test_and_set|flockfile")
_RELEASING = re.compile(r"release|LeaveCriticalSection|sem_post|funlockfile")
_GUARDS = _LOCKS | {"guard", "locker", "locked", "autolock", "lockguard"}
_ERRNO = re.compile(r"__errno_location|__error|_errno|perror")
_OUTPUT = "suspend()"

_Held = frozenset[str]
"""Each lock, as the code spells it."""


@dataclass(frozen=True)
class _Summary:
    """What a call does to the thread."""

    acquires: _Held = frozenset()
    releases: _Held = frozenset()
    is_thread_bound: bool = False


class Hazards:
    """Shared by the boxes of a unit."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._summaries: dict[Function, _Summary] = {}
        self._guards: dict[str, bool] = {}
        self._variables: dict[int, bool | None] = {}  # by type; None where a template decides
        self._changes: dict[Graph, dict[Step, list[tuple[_Held, _Held]]]] = {}
        self._depth = 0

    def _changes_in(self, graph: Graph) -> dict[Step, list[tuple[_Held, _Held]]]:
        if graph not in self._changes:
            listed = ((step, list(self._changes_at(step))) for step in graph.steps if step.calls)
            self._changes[graph] = {step: changes for step, changes in listed if changes}
        return self._changes[graph]

    def _changes_at(self, step: Step) -> Iterator[tuple[_Held, _Held]]:
        """What each call of the step acquires, and what it releases."""
        none: _Held = frozenset()
        for call in step.calls:
            callee = self.program.callee(call)
            name = calls.called_name(call, callee)
            if callee and callee.is_constructor:
                # A guard that is no local variable has a lifetime that we cannot tell.
                is_local = step.code and step.code.kind in (kinds.DECLARATION, kinds.VARIABLE)
                if not is_local and call.operands and self.is_guard(call.cursor.type):
                    yield frozenset({name}), none
            elif name in (api.SUSPEND, api.RESUME):
                output = frozenset({_OUTPUT})
                yield (output, none) if name == api.SUSPEND else (none, output)
            elif (is_acquiring := _direction(name)) is not None:
                if not (callee and "_ptr" in callee.qualified_name):  # `weak_ptr::lock`
                    locks = _locks(call, callee)
                    if not (is_acquiring and self.is_guard(call.cursor.type)):
                        yield (locks, none) if is_acquiring else (none, locks)
            elif callee and ((found := self.summary(callee)).acquires or found.releases):
                yield found.acquires, found.releases

    def held(self, graph: Graph, at_entry: _Held = frozenset()) -> dict[Step, _Held]:
        """The locks that may be held as each step begins."""
        changes = self._changes_in(graph)
        held = dict.fromkeys(graph.steps, frozenset[str]())
        held[graph.entry] = at_entry
        pending = graph.steps[::-1] if changes or at_entry else []
        while pending:
            locks = held[step := pending.pop()]
            for acquired, released in changes.get(step, ()):
                locks = locks - released | acquired
            for target, _ in step.edges:
                if not locks <= held[target]:
                    held[target] |= locks
                    pending.append(target)
        return held

    def touched(self, graph: Graph) -> tuple[_Held, _Held]:
        changes = [change for listed in self._changes_in(graph).values() for change in listed]
        acquired = frozenset(lock for locks, _ in changes for lock in locks)
        return acquired, frozenset(lock for _, locks in changes for lock in locks)

    def summary(self, function: Function) -> _Summary:
        if function not in self._summaries:
            self._summaries[function] = _Summary()
            is_read = not (function.is_in_system_header or is_bobox(function))
            if is_read and self._depth < MAX_CALL_DEPTH and function.tree and function.graph:
                self._depth += 1
                try:
                    self._summaries[function] = self.summarize(function.tree, function.graph)
                finally:
                    self._depth -= 1
        return self._summaries[function]

    def summarize(self, tree: Node, graph: Graph) -> _Summary:
        acquired, released = self.touched(graph)
        kept = self.held(graph)[graph.exit] if acquired else acquired
        return _Summary(kept, released - acquired, self.is_thread_bound(tree))

    def is_thread_bound(self, tree: Node) -> bool:
        """Compilers keep a thread-local's address across calls, so no place in between is safe."""
        is_thread_local = native.function("getCursorTLSKind")
        for node in tree.walk():
            if node.kind in (kinds.NAME, kinds.MEMBER):
                declared = node.referenced
                if declared.kind == kinds.VARIABLE and is_thread_local(declared):
                    return True
            callee = self.program.callee(node) if node.kind == kinds.CALL else None
            if callee and self.summary(callee).is_thread_bound:
                return True
        return False

    def declares_guard(self, variable: Node) -> bool:
        kind = native.function("getCursorType")(variable.raw)
        if kind.data[0] not in self._variables:
            canonical = variable.cursor.type.get_canonical()
            is_known = not re.search(r"\b(?:auto|type-parameter)\b", canonical.spelling)
            self._variables[kind.data[0]] = self.is_guard(canonical) or (
                False if is_known else None
            )
        found = self._variables[kind.data[0]]
        return bool(_GUARDS & _words(variable.text)) if found is None else found

    def is_guard(self, kind: Type) -> bool:
        """By its name, by what its constructors do, or by having a guard among its parts."""
        kind = kind.get_canonical()
        if (spelling := kind.spelling) not in self._guards:
            self._guards[spelling] = False
            self._guards[spelling] = bool(_GUARDS & _words(spelling)) or self._holds_lock(kind)
        return self._guards[spelling]

    def _holds_lock(self, kind: Type) -> bool:
        declared = kind.get_declaration()
        if native.raw(declared).kind not in kinds.CLASSES or declared.location.is_in_system_header:
            return False
        pattern = native.function("getSpecializedCursorTemplate")(native.raw(declared))
        written = (
            native.wrapped(pattern, self.program.unit)
            if pattern.kind in kinds.CLASSES
            else declared
        )
        for member in written.get_children():
            member_kind = native.raw(member).kind
            if member_kind in (kinds.FIELD, kinds.BASE) and self.is_guard(member.type):
                return True
            if member_kind == kinds.CONSTRUCTOR:
                constructor = self.program.function(member)
                takes_mutex = not constructor.definition and "mutex" in member.type.spelling
                if takes_mutex or self.summary(constructor).acquires:
                    return True
        return False


class Safety:
    """Of one body."""

    def __init__(self, hazards: Hazards, body: Node, frame: Frame) -> None:
        self._hazards = hazards
        self._body = body
        self._frame = frame
        self._graph = frame.graph

    def allows(self, step: Step, inside: Node, offset: int) -> bool:
        """Whether a yield may run just before `step`, written at `offset` in the node `inside`."""
        if any(node.kind == kinds.CATCH for node in (inside, *inside.ancestors())):
            return False
        return not (self._held[step] or any(start < offset < end for start, end in self._closed))

    @cached_property
    def _held(self) -> dict[Step, _Held]:
        """A lock that the body releases but never takes, or leaves taken, spans its runs."""
        acquired, released = self._hazards.touched(self._graph)
        held = self._hazards.held(self._graph, released - acquired)
        if carried := held[self._graph.exit] & released:
            held = self._hazards.held(self._graph, released - acquired | carried)
        return held

    @cached_property
    def _closed(self) -> list[tuple[int, int]]:
        """The stretches of text in which no yield may stand."""
        if self._hazards.is_thread_bound(self._body) or self._takes_lock_indirectly():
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
        for step in self._graph.steps:
            if not (code := step.code) or code.kind not in (kinds.DECLARATION, kinds.VARIABLE):
                continue
            for variable in code.children if code.kind == kinds.DECLARATION else [code]:
                if variable.kind == kinds.VARIABLE and self._hazards.declares_guard(variable):
                    labels = (kinds.CASE, kinds.DEFAULT, kinds.LABEL)
                    scope = next(a for a in code.ancestors() if a.kind not in labels)
                    yield code.span[0], scope.span[1]

    def _until_errno(self) -> Iterator[tuple[int, int]]:
        """From the start, since any earlier call may have set it, to the last use."""
        for step in reversed(self._graph.steps):
            names = (calls.called_name(c, self._hazards.program.callee(c)) for c in step.calls)
            if any(map(_ERRNO.fullmatch, names)):
                outermost, loop = step.code or step.statement, step.loop
                while loop:
                    outermost, loop = loop.statement, loop.parent
                yield self._body.span[0], outermost.span[1] + 1
                return


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


@functools.lru_cache(maxsize=4096)
def _direction(name: str) -> bool | None:
    """True for the name of a function that takes a lock, and False for one that releases it."""
    lowered = name.lower()
    if "unlock" in lowered or _RELEASING.fullmatch(name):
        return False
    is_lock = "lock" in lowered and _LOCKS & _words(name) and not lowered.startswith(("owns", "is"))
    return True if is_lock or _ACQUIRING.fullmatch(name) else None


def _locks(call: Node, callee: Function | None) -> _Held:
    member = calls.member_of(call, callee)
    named = member.operands if member else calls.arguments(call, callee)
    texts = (calls.bare(node).text.removeprefix("this->") for node in named)
    return frozenset(texts) or frozenset({"this"})
