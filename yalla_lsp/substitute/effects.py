"""What the link and the start of the program depend on, function by function.

The wrappers still hold the code that an edit stopped using. That code must not demand a
symbol that the plain build no longer needs, nor initialize a variable it no longer has.
Each such symbol or variable is an *effect*, as is the use of one of the user's inline
functions. A set of effects is a bit mask.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_

from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.substitute.user_functions import UserFunction


class Effects:
    def __init__(
        self, unit: Unit, census: Census, functions: list[UserFunction], undefined: Collection[str]
    ) -> None:
        self.imports = sorted(name for name in undefined if census.is_external(name))
        variables = sorted(census.initialized_on_use)
        self._masks = {name: 1 << bit for bit, name in enumerate([*self.imports, *variables])}
        self.initializations = self.of(variables)
        optional = (f for f in functions if f.is_replaceable and _is_optional(unit, census, f))
        self.of_referring = {f: 1 << bit for bit, f in enumerate(optional, len(self._masks))}

        boundaries = {name for f in functions if f.is_replaceable for name in f.entries}
        referrers = {name: set(found) for name, found in census.referrers.items()}
        initializers = census.initializers
        for variable in variables:
            referrers[variable] = referrers.get(variable, set()) - initializers
            referrers[variable] |= (
                _mentioners(unit, census, variable) if not referrers[variable] else set()
            )
        for function, effect in self.of_referring.items():
            for referrer in (r for entry in function.entries for r in referrers.get(entry, ())):
                self._masks[referrer] = self._masks.get(referrer, 0) | effect
        pending = set(self._masks)
        while pending:
            name = pending.pop()
            for referrer in () if name in boundaries else referrers.get(name, ()):
                before = self._masks.get(referrer, 0)
                if before | self._masks[name] != before:
                    self._masks[referrer] = before | self._masks[name]
                    pending.add(referrer)

        exported = (n for n, node in census.nodes.items() if not (node.is_local or node.is_weak))
        unreferenced = (name for name in census.nodes if name not in census.referrers)
        owned = {name for f in functions if f.is_replaceable for name in f.owned}
        self.permanent = self.of({*exported, *unreferenced, *initializers} - owned)

    def of(self, names: Iterable[str]) -> int:
        return reduce(or_, (self._masks.get(name, 0) for name in names), 0)


def _is_optional(unit: Unit, census: Census, function: UserFunction) -> bool:
    """Whether a plain compile leaves the function out once nothing refers to it."""
    drops_statics = unit.command.optimizes or unit.toolchain.is_clang
    nodes = [census.nodes[entry] for entry in function.entries]
    is_called = any(entry in census.referrers for entry in function.entries)
    return is_called and all(n.is_weak or (n.is_local and drops_statics) for n in nodes)


def _mentioners(unit: Unit, census: Census, variable: str) -> set[str]:
    """`(void)&x` instantiates `x` and leaves no trace in the code, so look at the text."""
    name = re.compile(
        rf"\b{re.escape(census.spelling[variable].rpartition('::')[2].partition('<')[0])}\b"
    )
    return {
        symbol
        for definition, symbols in census.instances.items()
        if name.search(unit.text, definition.body, definition.end)
        for symbol in symbols
    }
