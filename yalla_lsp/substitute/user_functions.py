"""The functions in the body of the user's file, and what an edit to each one invalidates."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.edits import has_lasting_directive
from yalla_lsp.substitute.heat import Heat
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.syntax.declarations import Declaration, Kind, NestingError, scan, walk
from yalla_lsp.syntax.lexer import LineIndex, UnbalancedError

_BOUND_ANOTHER_WAY = re.compile(
    r"(?:__attribute__|\[\[).*\b_*(?:constructor|destructor|section|alias|weak|naked|target)_*\b",
    re.DOTALL,
)


@dataclass(eq=False)
class UserFunction:
    """A function that can be left out of a recompile when it has not changed."""

    definition: Declaration  # in the preprocessed text
    written: Declaration  # in the body as the user wrote it
    entries: list[str]  # its own symbols; a constructor has several
    owned: set[str]  # those, its lambdas and local statics, and templates over its local types
    is_used: bool = True  # false if an optimized build leaves it out
    is_small: bool = False
    is_opaque: bool = False  # compiled so that its callers assume nothing about it
    is_replaceable: bool = True  # false if code that cannot be recompiled may have inlined it
    stays_inline: bool = False  # compiled along with every edit, so that it can be inlined
    inliners: set[UserFunction] = field(default_factory=set)


def find(unit: Unit, census: Census, heat: Heat, edited: Collection[str]) -> list[UserFunction]:
    """`edited` has symbols that the user is known to work on, which must be replaceable."""
    functions = [
        _describe(census, definition, written) for definition, written in _as_written(unit)
    ]
    _add_local_entities(census, functions)
    exported = (name for name, node in census.nodes.items() if not (node.is_local or node.is_weak))
    variables = (name for name, node in census.nodes.items() if not node.is_function)
    used = census.reach([*exported, *variables, *census.initializers])
    for function in functions:
        function.is_used = not unit.command.optimizes or not used.isdisjoint(function.entries)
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
        function.stays_inline = (
            function.is_small and has_callers and is_only_called and is_self_contained
        )
    return sorted(functions, key=lambda function: function.written.start)


def _as_written(unit: Unit) -> Iterator[tuple[Declaration, Declaration]]:
    """Pair each plain function with its text; one that a macro writes has no partner."""
    try:
        as_written = [d for d in walk(scan(unit.body)) if d.kind is Kind.FUNCTION and d.body]
    except (UnbalancedError, NestingError):
        return
    lines = LineIndex(unit.body, unit.first_body_line)
    candidates: dict[tuple[object, ...], list[Declaration]] = {}
    for written in as_written:
        extent = (lines.line(offset) for offset in (written.start, written.body, written.end - 1))
        candidates.setdefault((written.names, *extent), []).append(written)
    expanded: dict[tuple[object, ...], list[Declaration]] = {}
    for found in unit.definitions:
        if found.start >= unit.body_start:
            places = map(unit.preprocessed.place, (found.start, found.body, found.end - 1))
            expanded.setdefault((found.names, *(place.line for place in places)), []).append(found)
    for key, definitions in expanded.items():
        if len(definitions) == len(candidates.get(key, ())):
            for definition, written in zip(definitions, candidates[key], strict=True):
                if _can_stand_alone(unit, definition, written):
                    yield definition, written


def _can_stand_alone(unit: Unit, definition: Declaration, written: Declaration) -> bool:
    is_generic = "auto" in re.findall(r"\w+", unit.text[slice(*definition.parameters)])
    return (
        unit.can_lose_body(definition)
        and not is_generic
        and not any(scope.is_template for scope in (definition, *definition.scopes()))
        and not _BOUND_ANOTHER_WAY.search(unit.text, definition.start, definition.body)
        and "#" not in unit.body[written.start : written.body]
        and not has_lasting_directive(unit.body[written.body : written.end])
        and not unit.body.startswith("try", written.signature_end)
        and written.keywords >= definition.keywords & {"static", "extern", "inline", "friend"}
    )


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
        for spelled in {census.spelling[entry] for entry in function.entries}:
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


def _settle_boundaries(
    unit: Unit, census: Census, functions: list[UserFunction], edited: Collection[str]
) -> None:
    """Decide, for each function, how the code that refers to it learns of a new version.

    Either the function is opaque, or all that code is recompiled with it. A small one that
    the library calls is left inlinable, and so unreplaceable, until the user first edits it.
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
        # Clang has no way to hide a `static` function from its callers.
        can_be_opaque = not (unit.toolchain.is_clang and census.nodes[function.entries[0]].is_local)
        is_edited = any(entry in edited for entry in function.entries)
        if can_be_opaque and (not function.is_small or (is_edited and not can_recompile_callers)):
            function.is_opaque = True
        elif not can_recompile_callers:
            function.is_replaceable = False
            called = {t for symbol in function.owned for t in census.nodes[symbol].references}
            pending += (owner for target in called for owner in owners.get(target, ()))
    for function in functions:
        if not function.is_opaque:
            function.inliners = {o for r in referrers[function] for o in owners.get(r, ())}
