"""Which functions an optimized build would miss if their bodies were out of reach."""

from __future__ import annotations

from yalla_lsp.substitute.census import Census

# In instructions left after inlining everything that the function calls.
TRIVIAL_SIZE = 3
SMALL_SIZE = 40
_CALL_SIZE = 4


class Heat:
    def __init__(self, census: Census) -> None:
        self._nodes = census.nodes
        self._sizes: dict[str, int] = {}
        in_loops = {callee for node in self._nodes.values() for callee in node.calls_in_loops}
        self._hot = census.reach(in_loops)

    def is_hot(self, name: str) -> bool:
        return name in self._hot

    def is_small(self, name: str) -> bool:
        return self._size(name) <= SMALL_SIZE

    def is_worth_inlining(self, name: str) -> bool:
        return self._size(name) <= (SMALL_SIZE if name in self._hot else TRIVIAL_SIZE)

    def _size(self, root: str) -> int:
        """A large or recursive callee counts as a call, since it would stay one."""
        pending = [root]
        opened: set[str] = set()
        while pending:
            name = pending[-1]
            node = self._nodes[name]
            if name not in self._sizes and name not in opened:
                opened.add(name)
                pending += (c for c in node.calls if c in self._nodes and c not in opened)
                continue
            pending.pop()
            if name not in self._sizes:
                callees = (self._sizes.get(callee, SMALL_SIZE + 1) for callee in node.calls)
                inlined = sum(size if size <= SMALL_SIZE else _CALL_SIZE for size in callees)
                self._sizes[name] = node.work + inlined
        return self._sizes[root]
