"""Which calls run often enough, and do little enough, for their overhead to show."""

from __future__ import annotations

import enum
import re

from yalla_lsp.graphs import reachable
from yalla_lsp.objects.assembly import Node
from yalla_lsp.objects.control import CallSite

CALL_SIZE = 4

# Unlike C's arithmetic and memory functions, these take far longer than a call does.
_INPUT_OUTPUT = re.compile(r"_ZNS[io]|_ZSt.*basic_[io]stream|\w*(?:printf|scanf|puts|sleep)\w*")
_SLOW = re.compile(rf"_Z|\w*(?:putc|getc|write|read|alloc)|{_INPUT_OUTPUT.pattern}")


class Warmth(enum.IntEnum):
    """Each value is the size, with its callees inlined, up to which a body is worth having."""

    COLD = 3  # outside any loop, or in one that prints or reads
    WARM = 40  # in a loop that spends its time in another file
    HOT = 1200  # in a loop, or an entry point, that only computes


class Heat:
    def __init__(self, nodes: dict[str, Node]) -> None:
        self._nodes = nodes
        self._sizes: dict[tuple[str, Warmth], int] = {}
        self._slow, self._slow_loops = _leading_to(_SLOW, nodes, certain_only=True)
        _, self._idle_loops = _leading_to(_INPUT_OUTPUT, nodes, certain_only=True)
        _, impure_loops = _leading_to(_SLOW, nodes, certain_only=False)
        loops = {(n.name, site.loop) for n in self._nodes.values() for site in n.calls if site.loop}
        self._with_tight_loop = {name for name, _ in loops - impure_loops}
        self._warmth = {n.name: Warmth.HOT for n in self._nodes.values() if self._is_kernel(n)}
        pending = list(self._nodes)
        while pending:
            caller = pending.pop()
            for site in self._nodes[caller].calls:
                warmth = self.of_call(caller, site)
                if site.callee in self._nodes and warmth > self.of(site.callee):
                    self._warmth[site.callee] = warmth
                    pending.append(site.callee)

    def of(self, name: str) -> Warmth:
        return self._warmth.get(name, Warmth.COLD)

    def of_call(self, caller: str, site: CallSite) -> Warmth:
        if site.loop and (caller, site.loop) in self._idle_loops:
            return Warmth.COLD
        if site.loop:
            return Warmth.WARM if (caller, site.loop) in self._slow_loops else Warmth.HOT
        if caller in self._with_tight_loop:
            # Once an unseen body has an object's address, any store in the loop may change it.
            return Warmth.HOT
        return min(self.of(caller), Warmth.WARM if caller in self._slow else Warmth.HOT)

    def is_hot(self, name: str) -> bool:
        return self.of(name) > Warmth.COLD

    def is_small(self, name: str) -> bool:
        return self.fits(name, Warmth.WARM)

    def fits(self, root: str, warmth: Warmth) -> bool:
        """A callee that is recursive or does not fit counts as a call, since it would stay one."""
        pending = [root]
        opened: set[str] = set()
        while pending:
            name = pending[-1]
            callees = [site.callee for site in self._nodes[name].calls]
            if (name, warmth) not in self._sizes and name not in opened:
                opened.add(name)
                pending += (c for c in callees if c in self._nodes and c not in opened)
                continue
            pending.pop()
            if (name, warmth) not in self._sizes:
                sizes = (self._sizes.get((callee, warmth), warmth + 1) for callee in callees)
                inlined = sum(size if size <= warmth else CALL_SIZE for size in sizes)
                self._sizes[name, warmth] = self._nodes[name].work + inlined
        return self._sizes[root, warmth] <= warmth

    def _is_kernel(self, node: Node) -> bool:
        """Another file may call it in a loop, and then its time is mostly its calls."""
        is_exported = node.is_function and not (node.is_local or node.is_weak)
        return is_exported and node.name != "main" and node.name not in self._slow


def _leading_to(
    external: re.Pattern[str], nodes: dict[str, Node], certain_only: bool
) -> tuple[set[str], set[tuple[str, int]]]:
    """The functions, and the loops, that lead to an external function of that name."""
    callers: dict[str, list[tuple[str, int]]] = {}
    for node in nodes.values():
        for site in node.calls:
            if site.is_certain or not certain_only:
                callers.setdefault(site.callee, []).append((node.name, site.loop))
    roots = (name for name in callers if name not in nodes and external.match(name))
    functions = reachable(roots, lambda name: (caller for caller, _ in callers.get(name, ())))
    return functions, {place for name in functions for place in callers.get(name, ())}
