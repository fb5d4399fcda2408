"""The functions in the body of the user's file, and what an edit to each one invalidates."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from yalla_lsp.objects.names import without_return_type
from yalla_lsp.substitute import as_written
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.heat import Heat
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.syntax.declarations import Declaration
from yalla_lsp.syntax.lexer import words


@dataclass(eq=False)
class UserFunction:
    """A function that can be left out of a recompile when it has not changed."""

    definition: Declaration  # in the preprocessed text
    written: Declaration  # in the body as the user wrote it
    entries: list[str]  # its own symbols; a constructor has several
    owned: set[str]  # those, its lambdas and local statics, and templates over its local types
    is_generic: bool = False  # a template: only compiling its callers emits it
    is_used: bool = True  # false if an optimized build leaves it out
    is_small: bool = False
    is_hot: bool = False
    is_opaque: bool = False  # compiled so that its callers assume nothing about it
    is_replaceable: bool = True  # false if code that cannot be recompiled may have inlined it
    stays_inline: bool = False  # compiled along with every edit, so that it can be inlined
    inliners: set[UserFunction] = field(default_factory=set)

    @property
    def preserved(self) -> list[str]:
        """The symbols that the wrappers, and each new version, are made to define."""
        return self.entries if self.is_used and not self.is_generic else []


def find(unit: Unit, census: Census, heat: Heat, edited: Collection[str]) -> list[UserFunction]:
    """`edited` has symbols that the user is known to work on, which must be replaceable."""
    functions = [
        _describe(census, definition, written) for definition, written in as_written.pairs(unit)
    ]
    _add_local_entities(census, functions)
    exported = (name for name, node in census.nodes.items() if not (node.is_local or node.is_weak))
    variables = (name for name, node in census.nodes.items() if not node.is_function)
    used = census.reach([*exported, *variables, *census.initializers])
    for function in functions:
        function.is_used = not unit.command.optimizes or not used.isdisjoint(function.entries)
        function.is_generic = as_written.is_generic(unit, function.definition)
        function.is_hot = any(map(heat.is_hot, function.entries))
        function.is_small = unit.command.optimizes and all(map(heat.is_small, function.entries))
    _settle_boundaries(unit, census, functions, edited)
    for function in functions:
        is_only_called = not any(
            entry in census.nodes[referrer].addresses and census.nodes[referrer].is_function
            for entry in function.entries
            for referrer in census.referrers.get(entry, ())
        )
        has_callers = any(entry in census.referrers for entry in function.entries)
        is_self_contained = function.owned == set(function.entries)
        function.stays_inline = function.is_generic or (
            function.is_small
            and has_callers
            and is_only_called
            and is_self_contained
            and not as_written.is_macro_call(unit, function.written)
        )
    return sorted(functions, key=lambda function: function.written.start)


def _describe(census: Census, definition: Declaration, written: Declaration) -> UserFunction:
    inside = census.instances.get(definition, [])
    # Its own name is a prefix of its lambdas' names, and has no suffix as outlined parts do.
    whole = [
        name for name in inside if "." not in name and name.startswith(("_Z", *definition.names))
    ]
    entries = [name for name in whole if not name.startswith("_ZZ")]
    return UserFunction(definition, written, entries, set(inside))


def _add_local_entities(census: Census, functions: list[UserFunction]) -> None:
    """Give each function its thunks, and every symbol that names something local to it."""
    by_name: dict[str, list[tuple[str, UserFunction]]] = {}
    for function in functions:
        for spelled in {without_return_type(census.spelling[e]) for e in function.entries}:
            name = re.findall(r"\w+", function.definition.names[0])[0]
            by_name.setdefault(name, []).append((spelled, function))
    for symbol, spelled in census.spelling.items():
        is_thunk = symbol.startswith(("_ZTh", "_ZTv", "_ZTc"))
        for word in by_name.keys() & re.findall(r"\w+", spelled):
            for signature, function in by_name[word]:
                if is_thunk and spelled.endswith(f" to {signature}"):
                    function.entries += [symbol] * (symbol not in function.entries)
                    function.owned.add(symbol)
                elif _names_local_of(spelled, signature):
                    function.owned.add(symbol)


def _names_local_of(spelled: str, signature: str) -> bool:
    position = spelled.find(f"{signature}::")
    while position > 0 and re.match(r"[\w:]", spelled[position - 1]):
        position = spelled.find(f"{signature}::", position + 1)
    return position >= 0


def _can_be_opaque(unit: Unit, census: Census, function: UserFunction) -> bool:
    """Of a `static` function's arguments and result, clang's optimizer tells its callers."""
    if function.is_generic:
        return False
    is_optimizing_clang = unit.toolchain.is_clang and unit.command.optimizes
    if not is_optimizing_clang or not census.nodes[function.entries[0]].is_local:
        return True
    definition = function.definition
    returns_nothing = "void" in definition.keywords and "*" not in definition.keywords
    return returns_nothing and not words(unit.text[slice(*definition.parameters)])


def _settle_boundaries(
    unit: Unit, census: Census, functions: list[UserFunction], edited: Collection[str]
) -> None:
    """Decide, for each function, how the code that refers to it learns of a new version.

    Either the function is opaque, or all that code is recompiled with it. A small one that
    the library calls in a loop is left inlinable, and so unreplaceable, until it is first edited.
    """
    owners: dict[str, set[UserFunction]] = {}
    for function in functions:
        for symbol in function.owned:
            owners.setdefault(symbol, set()).add(function)
    referrers = {
        function: {r for e in function.entries for r in census.referrers.get(e, ())}
        - function.owned
        for function in functions
    }
    pending = list(functions)
    while pending:
        function = pending.pop()
        if not function.is_replaceable or function.is_opaque or not referrers[function]:
            continue
        can_recompile_callers = all(
            any(owner.is_replaceable for owner in owners.get(referrer, ()))
            for referrer in referrers[function]
        )
        is_edited = any(entry in edited for entry in function.entries)
        must_inline = function.is_hot and not is_edited
        prefers_inlining = function.is_small and (can_recompile_callers or must_inline)
        if not prefers_inlining and _can_be_opaque(unit, census, function):
            function.is_opaque = True
        elif not can_recompile_callers:
            function.is_replaceable = False
            called = {t for symbol in function.owned for t in census.nodes[symbol].references}
            pending += (owner for target in called for owner in owners.get(target, ()))
    for function in functions:
        if not function.is_opaque:
            function.inliners = {o for r in referrers[function] for o in owners.get(r, ())}
