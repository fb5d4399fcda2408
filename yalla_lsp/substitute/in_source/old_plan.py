"""Choose the library functions that keep their bodies in the lightweight header."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from yalla_lsp.graphs import reachable
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.heat import Heat
from yalla_lsp.substitute.inlining import inlined_calls
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.syntax.declarations import Declaration


class Plan:
    """Follows calls out from the user's code, as far as the first function that can stay out.

    `must_keep` gives a caller's own reason to keep a symbol's body, or None.
    """

    def __init__(
        self,
        unit: Unit,
        census: Census,
        heat: Heat,
        must_keep: Callable[[str], str | None] = lambda _: None,
    ) -> None:
        self.kept: dict[Declaration, str] = {}  # with the reason
        self._unit, self._census, self._heat, self._must_keep = unit, census, heat, must_keep
        self._seen: set[str] = set()
        self._outside: dict[Declaration, list[str]] = {}
        in_body = (n for n, d in census.definition.items() if d.start >= unit.body_start)
        variables = (
            n for n, node in census.nodes.items() if not (node.is_function or node.is_weak)
        )
        self._follow([*in_body, *variables, *census.initializers])
        if unit.command.optimizes:
            self._keep_inlined()

    @property
    def wrapped(self) -> list[str]:
        """The symbols that the user's code calls and the wrappers must define."""
        return sorted(name for names in self._outside.values() for name in names)

    @property
    def reached(self) -> set[str]:
        return self._seen & self._census.nodes.keys()

    def has_body(self, function: Declaration) -> bool:
        return function in self.kept or not self._unit.can_lose_body(function)

    def keep(self, definition: Declaration, reason: str) -> None:
        self._follow(self._keep(definition, reason))

    def _keep_inlined(self) -> None:
        """Keep what the planner inlines into code that is compiled with the user's."""
        compiled = self.reached.difference(self.wrapped)
        inlined = inlined_calls(self._census, self._heat, compiled, self._is_always_compiled)
        for caller in sorted(reachable(compiled, lambda name: inlined.get(name, ()))):
            for callee, reason in inlined.get(caller, {}).items():
                if not self._is_always_compiled(callee):
                    self.keep(self._census.definition[callee], reason)

    def _is_always_compiled(self, name: str) -> bool:
        definition = self._census.definition.get(name)
        return (
            not definition
            or definition.start >= self._unit.body_start
            or not self._unit.can_lose_body(definition)
        )

    def _keep(self, definition: Declaration, reason: str) -> list[str]:
        self.kept.setdefault(definition, reason)
        now_inside = self._outside.pop(definition, [])
        return [target for name in now_inside for target in self._census.nodes[name].references]

    def _follow(self, roots: Iterable[str]) -> None:
        pending = list(roots)
        while pending:
            name = pending.pop()
            if name in self._seen or name not in self._census.nodes:
                continue
            self._seen.add(name)
            if self._is_always_compiled(name) or self._census.definition[name] in self.kept:
                pending += self._census.nodes[name].references
                continue
            definition = self._census.definition[name]
            self._outside.setdefault(definition, []).append(name)
            if reason := self._reason_to_keep(name):
                pending += self._keep(definition, reason)

    def _reason_to_keep(self, name: str) -> str | None:
        if not self._census.is_nameable_elsewhere(name):
            return "it is static, or used with a lambda or a local type"
        return self._must_keep(name)
