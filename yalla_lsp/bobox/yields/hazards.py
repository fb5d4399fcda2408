"""What ties code to its thread: locks, `suspend()`, thread-local state and `errno`."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from clang.cindex import Cursor, Type, TypeKind

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls, values
from yalla_lsp.bobox.reading.boxes import Box, is_bobox
from yalla_lsp.bobox.reading.effects import MAX_CALL_DEPTH
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.graph import Graph, Step
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOCKS = frozenset({"lock", "rdlock", "wrlock", "trylock", "timedlock", "tryrdlock", "trywrlock"})
_ACQUIRING = re.compile(r"(?:try_)?acquire\w*|EnterCriticalSection|sem_wait|test_and_set|flockfile")
_RELEASING = re.compile(r"release|LeaveCriticalSection|sem_post|funlockfile")
_GUARDS = _LOCKS | {"guard", "locker", "locked", "autolock", "lockguard"}
_ERRNO = frozenset({"__errno_location", "__error", "_errno", "perror"})
_THREAD_STATE = re.compile(
    r"get_id|gettid|pthread_(?:self|[gs]etspecific|sigmask)|omp_get_thread_num|uselocale"
    r"|fe(?:[gs]et(?:round|env)|(?:test|clear|hold)except)|_mm_[gs]etcsr"
)
_SWAPPING = re.compile(r"exchange|compare_exchange_(?:weak|strong)")
_OUTPUT = frozenset({"suspend()"})
_OUTPUT_CHANGES = {
    api.SUSPEND: (_OUTPUT, frozenset[str]()),
    api.RESUME: (frozenset[str](), _OUTPUT),
}
_INDIRECT = (TypeKind.POINTER, TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
_AGAIN = "'"
_MAX_NESTING = 4

Held = frozenset[str]
"""Each lock, as the code spells it. One spelling may be taken twice: `m[i]`, and then `m[i]'`."""


@dataclass(frozen=True)
class _Summary:
    """What a call does to the thread."""

    acquires: Held = frozenset()
    releases: Held = frozenset()
    is_thread_bound: bool = False
    uses_errno: bool = False


_HARMLESS = _Summary()
_THREAD_BOUND = _Summary(is_thread_bound=True)


class Hazards:
    """Shared by the boxes of a unit."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._summaries: dict[Function, _Summary] = {}
        self._guards: dict[str, bool] = {}
        self._variables: dict[int, bool | None] = {}  # by type; None where a template decides
        self._changes: dict[Graph, dict[Step, list[tuple[Held, Held]]]] = {}
        self._depth = 0

    def _changes_in(self, graph: Graph) -> dict[Step, list[tuple[Held, Held]]]:
        if graph not in self._changes:
            listed = ((step, list(self._changes_at(step))) for step in graph.steps if step.calls)
            self._changes[graph] = {step: changes for step, changes in listed if changes}
        return self._changes[graph]

    def _changes_at(self, step: Step) -> Iterator[tuple[Held, Held]]:
        """What each call of the step acquires, and what it releases."""
        none: Held = frozenset()
        for call in step.calls:
            callee = self.program.callee(call)
            name = calls.called_name(call, callee)
            if callee and is_bobox(callee):
                if name in _OUTPUT_CHANGES:
                    yield _OUTPUT_CHANGES[name]
            elif callee and callee.is_constructor:
                # A guard that is no local variable has a lifetime that we cannot tell.
                is_local = step.code and step.code.kind in (kinds.DECLARATION, kinds.VARIABLE)
                if not is_local and call.operands and self.is_guard(call.cursor.type):
                    yield frozenset({name}), none
            elif not callee and name in _OUTPUT_CHANGES:
                yield _OUTPUT_CHANGES[name]
            elif _SWAPPING.fullmatch(name) and _sets_flag(call, callee, name):
                yield _locks(call, callee), none
            elif (is_acquiring := _direction(name)) is not None:
                if not (callee and "_ptr" in callee.qualified_name):  # `weak_ptr::lock`
                    locks = _locks(call, callee)
                    if not (is_acquiring and self.is_guard(call.cursor.type)):
                        yield (locks, none) if is_acquiring else (none, locks)
            elif callee and ((found := self.summary(callee)).acquires or found.releases):
                yield found.acquires, found.releases

    def held(self, graph: Graph, at_entry: Held = frozenset()) -> dict[Step, Held]:
        """The locks that may be held as each step begins."""
        changes = self._changes_in(graph)
        held = dict.fromkeys(graph.steps, frozenset[str]())
        held[graph.entry] = at_entry
        pending = graph.steps[::-1] if changes or at_entry else []
        while pending:
            locks = held[step := pending.pop()]
            for acquired, released in changes.get(step, ()):
                locks = _after(locks, acquired, released)
            for target, _ in step.edges:
                if not locks <= held[target]:
                    held[target] |= locks
                    pending.append(target)
        return held

    def touched(self, graph: Graph) -> tuple[Held, Held]:
        changes = [change for listed in self._changes_in(graph).values() for change in listed]
        acquired = frozenset(lock for locks, _ in changes for lock in locks)
        return acquired, frozenset(lock for _, locks in changes for lock in locks)

    def summary(self, function: Function) -> _Summary:
        if function not in self._summaries:
            is_bound = bool(_THREAD_STATE.fullmatch(function.name)) and function.is_in_system_header
            self._summaries[function] = _THREAD_BOUND if is_bound else _HARMLESS
            is_read = not (is_bobox(function) or function.is_in_system_header)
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
        uses_errno = any(map(self.uses_errno, graph.steps))
        return _Summary(kept, released - acquired, self.is_thread_bound(tree), uses_errno)

    def uses_errno(self, step: Step) -> bool:
        for call in step.calls:
            callee = self.program.callee(call)
            if calls.called_name(call, callee) in _ERRNO or (
                callee and self.summary(callee).uses_errno
            ):
                return True
        return False

    def may_start_locked(self, box: Box) -> bool:
        """Whether a lock can outlast a function of the box: in a field, or from its set-up."""
        for member in box.lineage:
            setup = (*member.constructors, member.override(api.INIT))
            if any(self._leaves_lock(function) for function in setup if function):
                return True
            if any(map(self._is_lasting_guard, member.by_kind.get(kinds.FIELD, ()))):
                return True
        return False

    def _leaves_lock(self, function: Function) -> bool:
        graph = None if function.is_empty else function.graph
        return bool(graph and self.touched(graph)[0] and self.held(graph)[graph.exit])

    def _is_lasting_guard(self, variable: Cursor) -> bool:
        """A mutex of the project's may have a guard's name, but has no destructor to unlock it."""
        kind = variable.type.get_canonical()
        is_plain_data = kind.kind not in _INDIRECT and kind.is_pod()  # such as `std::adopt_lock`
        if is_plain_data or not self.is_guard(kind):
            return False
        members = native.children(native.raw(kind.get_declaration()))
        is_lockable = any(_direction(native.spelling(member)) for member in members)
        return not is_lockable or any(member.kind == kinds.DESTRUCTOR for member in members)

    def is_thread_bound(self, tree: Node) -> bool:
        """Compilers keep a thread-local's address across calls, so no place in between is safe."""
        seen = set()
        for node in tree.walk():
            kind = node.kind
            if kind == kinds.CALL:
                if (callee := self.program.callee(node)) and self.summary(callee).is_thread_bound:
                    return True
            elif kind == kinds.NAME or kind == kinds.MEMBER:
                declared = node.referenced
                if declared.kind == kinds.VARIABLE and declared.declaration not in seen:
                    seen.add(declared.declaration)
                    if not values.is_automatic(declared) and self._binds_thread(declared):
                        return True
        return False

    def _binds_thread(self, variable: native.RawCursor) -> bool:
        is_thread_local = native.function("getCursorTLSKind")(variable)
        return is_thread_local or self._is_lasting_guard(
            native.wrapped(variable, self.program.unit)
        )

    def declares_guard(self, variable: Node) -> bool:
        kind = native.function("getCursorType")(variable.raw)
        if kind.data[0] not in self._variables:
            canonical = variable.cursor.type.get_canonical()
            is_known = not re.search(r"\b(?:auto|type-parameter)\b", canonical.spelling)
            self._variables[kind.data[0]] = self.is_guard(canonical) or (
                False if is_known else None
            )
        if (found := self._variables[kind.data[0]]) is not None:
            return found
        given = " ".join(node.cursor.type.spelling for node in variable.walk())
        return bool((_GUARDS | {"mutex"}) & _words(f"{variable.text} {given}"))

    def is_guard(self, kind: Type) -> bool:
        """By its name, by what its constructors do, or by having a guard among its parts."""
        kind = kind.get_canonical()
        if (spelling := kind.spelling) not in self._guards:
            self._guards[spelling] = False
            self._guards[spelling] = (
                bool(_GUARDS & _words(spelling))
                or any(map(self.is_guard, _wrapped_types(kind)))
                or self._holds_lock(kind)
            )
        return self._guards[spelling]

    def _holds_lock(self, kind: Type) -> bool:
        declared = kind.get_declaration()
        if native.raw(declared).kind not in kinds.CLASSES or declared.location.is_in_system_header:
            return False
        if kind.spelling.removeprefix("const ").startswith(f"{api.NAMESPACE}::"):
            return False  # its insides are its own business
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


def _after(held: Held, acquired: Held, released: Held) -> Held:
    locks = set(held)
    for lock in released:
        locks.discard(max((h for h in locks if h.rstrip(_AGAIN) == lock), default=lock))
    for lock in acquired:
        nested = (lock.rstrip(_AGAIN) + _AGAIN * depth for depth in range(_MAX_NESTING))
        locks.add(next((spelling for spelling in nested if spelling not in locks), lock))
    return frozenset(locks)


def _sets_flag(call: Node, callee: Function | None, name: str) -> bool:
    """As a spin lock does, which swaps in a constant."""
    stored = calls.arguments(call, callee)[name != "exchange" :][:1]
    return any(value.constant for value in stored)


def _wrapped_types(kind: Type) -> list[Type]:
    """What it points to, is an array of, or has as a template's arguments."""
    if kind.kind in _INDIRECT:
        return [kind.get_pointee()]
    if kind.kind == TypeKind.CONSTANTARRAY:
        return [kind.element_type]
    count = kind.get_num_template_arguments()
    return [kind.get_template_argument_type(index) for index in range(count)]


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


def _locks(call: Node, callee: Function | None) -> Held:
    member = calls.member_of(call, callee)
    named = member.operands if member else calls.arguments(call, callee)
    texts = (calls.bare(node).text.removeprefix("this->") for node in named)
    return frozenset(texts) or frozenset({"this"})
