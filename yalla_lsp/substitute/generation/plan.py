"""Choose the functions that keep their bodies in the lightweight header."""

from __future__ import annotations

from typing import TYPE_CHECKING

from yalla_lsp.graphs import reachable
from yalla_lsp.objects import assembly, names
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.generation.census import Census
from yalla_lsp.substitute.generation.heat import Heat, Warmth
from yalla_lsp.substitute.generation.inlining import inlined_calls
from yalla_lsp.substitute.reading.model import Trait

if TYPE_CHECKING:
    from collections.abc import Iterable

    from yalla_lsp.substitute.header.slicing import Place


class Plan:
    """Follows calls out from the project's code, as far as the first function that can stay out.

    `listed` is the graph of the census's assembly, if the compile optimizes. `own` are the nodes
    to start from.
    """

    def __init__(
        self,
        census: Census,
        own: Iterable[int],
        listed: dict[str, assembly.Node] | None,
        can_stub: bool = False,
    ) -> None:
        self.kept: set[Place] = set()
        self._census, self._can_stub = census, can_stub
        self._stubbed: set[Place] = set()
        self._own = set(own)
        self._seen: set[int] = set()
        self._outside: dict[Place, list[int]] = {}
        starters = (n for n, flags in enumerate(census.flags) if flags & Node.STARTUP)
        self._follow([*self._own, *starters])
        if listed is not None:
            self._keep_inlined(listed)

    @property
    def stubbed(self) -> set[Place]:
        """Internal functions that get a stand-in for a body, and are bound to the base's."""
        return self._stubbed - self.kept

    @property
    def wrapped(self) -> list[str]:
        """The functions that compiled code calls, which the base must be made to define."""
        census = self._census
        called = (n for n in self._seen if not self._is_compiled_along(n))
        shared = (n for n in called if not census.flags[n] & Node.STRONG)
        return sorted(symbol.name for n in shared for symbol in census.symbols[n])

    def keep(self, node: int) -> None:
        self._follow(self._keep(node))

    def _keep(self, node: int) -> list[int]:
        now_inside = [node]
        for place in self._census.homes[node]:
            self.kept.add(place)
            now_inside += self._outside.pop(place, [])
        return [target for inside in now_inside for target in self._census.references[inside]]

    def _follow(self, roots: Iterable[int]) -> None:
        census, pending = self._census, list(roots)
        while pending:
            if (node := pending.pop()) in self._seen:
                continue
            self._seen.add(node)
            if node in self._own or self._is_compiled_along(node):
                pending += census.references[node]
            if self._is_compiled_along(node):
                continue
            for place in census.homes[node]:
                self._outside.setdefault(place, []).append(node)
            if self._cannot_be_called_from_outside(node):
                pending += self._keep(node)

    def _is_compiled_along(self, node: int) -> bool:
        """With any code that uses it, as it has no body that is dropped."""
        census = self._census
        droppable = (p for p in census.homes[node] if census.entities[p].traits & Trait.DROPPABLE)
        return all(place in self.kept for place in droppable)

    def _cannot_be_called_from_outside(self, node: int) -> bool:
        flags = self._census.flags[node]
        if flags & (Node.OF_A_FUNCTION | Node.NUMBERED):
            # A lambda's home is the function that it is in, which needs no body on its account.
            return not self._census.symbols[node][0].name.startswith("_ZZ")
        if not flags & Node.INTERNAL:
            return False
        census = self._census
        places = [p for p in census.homes[node] if census.entities[p].traits & Trait.DROPPABLE]
        functions = [census.entities[place] for place in places]
        is_special = any(
            e.traits & Trait.TEMPLATE or e.owner in e.names or e.specifiers > e.start
            for e in functions
        )
        path = names.path(census.symbols[node][0].name)
        if not self._can_stub or node not in self._own or is_special or path is None:
            return True
        self._stubbed.update(places)
        return False

    def _keep_inlined(self, nodes: dict[str, assembly.Node]) -> None:
        """Keep what the planner inlines into code that is compiled with the project's."""
        census, heat = self._census, Heat(nodes)
        known = {name: node for name, node in census.node_of.items() if name in nodes}
        inside = {n for n in self._seen if n in self._own or self._is_compiled_along(n)}
        compiled = {name for name, node in known.items() if node in inside}

        def is_compiled_along(name: str) -> bool:
            return name not in known or self._is_compiled_along(known[name])

        inlined = inlined_calls(nodes, heat, compiled, is_compiled_along)
        callers = reachable(compiled, lambda name: inlined.get(name, ()))
        callees = {callee for caller in callers for callee in inlined.get(caller, ())}
        for name, node in known.items():
            if not nodes[name].is_function:
                continue
            # The project's own may be inlined anywhere, and a virtual one behind a check.
            is_virtual = any(census.entities[p].traits & Trait.VIRTUAL for p in census.homes[node])
            is_worth_it = heat.is_small(name) or (
                (is_virtual or heat.is_hot(name)) and heat.fits(name, Warmth.HOT)
            )
            if name in callees or (node in self._own and is_worth_it and census.referrers[node]):
                self.keep(node)
