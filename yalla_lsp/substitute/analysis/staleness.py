"""Follow affected code, by symbol, to all else that must be compiled with it.

The graph is the census: what an unoptimized compile emits, and what each part refers to.
"""

from __future__ import annotations

import functools
import re

from yalla_lsp.objects import names
from yalla_lsp.substitute.analysis.changes import Changes, Found
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.model import Trait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from yalla_lsp.substitute.header.slicing import Place
    from yalla_lsp.substitute.store.snapshot import CensusRecord


_CONSTANT = r"""[LuU]?"(?:[^"\\\n]|\\.)*"|\{\s*[-\d'][^{};]*\}"""
_TOO_SHORT_TO_TELL = len('"abc"')


class Node:
    """What is known of a node of the census."""

    FUNCTION = 1
    STRONG = 2  # emitted whether or not the file uses it
    INTERNAL = 4
    OF_A_FUNCTION = 8  # a lambda, a local class or static, or an instance over one
    NUMBERED = 16  # its name may be another's in the next compile
    UNNAMED = 32
    MAY_THROW = 64  # certainly not known to its callers as a function that cannot
    STARTUP = 128
    STARTED = 256
    EXPORTED = 512  # shared with other files, and emitted here for them
    WRITABLE = 1024


class Staleness:
    def __init__(self, census: CensusRecord, changes: Changes, is_optimized: bool) -> None:
        self.nodes: set[int] = set()
        self.written: set[int] = set()
        self.restored: set[Place] = set()
        """Other definitions that the compile needs, though their text is as it was."""
        self.restarts = False
        self._census, self._changes, self._is_optimized = census, changes, is_optimized
        self._flags = census["flags"]
        self._passed: set[int] = set()

    def nodes_of(self, old: Found) -> list[int]:
        entity, lines = old.entity, self._census["by_block"].get(old.number, ())
        nodes = [node for line, node in lines if entity.first <= line <= entity.last]
        if entity.traits & Trait.DROPPABLE:  # a macro may define others on its line
            nodes = [node for node in nodes if old.place in self._census["homes"][node]]
        copies = self._census["inlined"].get(old.number, ())
        return nodes + [node for line, node in copies if entity.first <= line <= entity.last]

    def mentioning(self, identifiers: Iterable[str]) -> list[int]:
        found: list[int] = []
        for identifier in identifiers:
            mention = names.mention(identifier)
            found += (
                n
                for n, name in enumerate(self._census["names"])
                if mention in name or name == identifier
            )
        return found

    def add_handlers_of(self, types: set[str]) -> None:
        """Their instances and the callers of those, which may hold a temporary unnamed."""
        census = self._census
        over = self.mentioning(types)
        callers = {user for node in over for user in census["referrers"][node]}
        callers.update(self.importers_of(types))
        self.add([*over, *(node for node in callers if self._flags[node] & Node.FUNCTION)])

    def importers_of(self, identifiers: set[str], only_instances: bool = False) -> list[int]:
        """Those that refer to an undefined symbol which involves one of these."""
        importers = self._census["importers"]
        symbols = " ".join(importers) if identifiers else ""
        mentions = [m for m in map(names.mention, identifiers) if m in symbols]
        involved = (s for s in importers if any(mention in s for mention in mentions))
        wanted = (s for s in involved if not only_instances or names.path(s) is None)
        return [node for symbol in wanted for node in importers[symbol]]

    def add_variables(self, identifiers: Iterable[str]) -> None:
        self.add(n for n in self.mentioning(identifiers) if not self._flags[n] & Node.FUNCTION)

    def add_instances_over(self, identifiers: set[str]) -> None:
        """Those that have one of these functions, variables or members for an argument."""
        mentions = [names.mention(identifier) for identifier in identifiers]
        for node, name in enumerate(self._census["names"]) if mentions else ():
            if "L_Z" in name and any(mention in name for mention in mentions):
                self.add([node])

    def add_redefined(self, nodes: Iterable[int], are_removed: bool = False) -> None:
        """Even unoptimized, a caller may know that a function cannot throw."""
        pending = list(nodes)
        self.add(pending)
        seen = set(pending)
        pending = [n for n in pending if are_removed or not self._flags[n] & Node.MAY_THROW]
        while pending:
            callers = set(self._census["referrers"][pending.pop()]) - seen
            callers = {n for n in callers if are_removed or self._flags[n] & Node.FUNCTION}
            seen |= callers
            self.add(callers)
            pending += (
                n
                for n in callers
                if self._flags[n] & (Node.FUNCTION | Node.MAY_THROW) == Node.FUNCTION
            )

    def add(self, nodes: Iterable[int]) -> None:
        census, flags = self._census, self._flags
        pending = list(nodes)
        while pending:
            if (node := pending.pop()) in self.nodes:
                continue
            self.nodes.add(node)
            if flags[node] & (Node.STARTUP | Node.STARTED):
                self.restarts = True
            if flags[node] & Node.STARTUP:
                continue
            pending += (n for n in census["references"][node] if flags[n] & Node.OF_A_FUNCTION)
            pending += (n for n in census["references"][node] if self._is_own_table(n, node))
            if flags[node] & (Node.OF_A_FUNCTION | Node.NUMBERED | Node.UNNAMED):
                pending += census["referrers"][node]
            elif self._is_optimized:
                pending += self._informed_by(node)
            is_table = flags[node] & Node.STRONG and names.is_class_table(census["names"][node])
            if flags[node] & Node.EXPORTED or is_table:
                pending += self._emitters(node)

    def add_sharers_of_constants(self, old: Found, new_text: str) -> None:
        """GCC pools some constants. To erase one that an edit removed, the whole pool must go."""
        pools, references = self._census["pools"], self._census["references"]
        for pool in {n for node in self.nodes_of(old) for n in references[node] if n in pools}:
            lost = [c for c in re.findall(_CONSTANT, old.text) if c not in new_text]
            lost = [c for c in lost if c[0] != '"' or len(c) > _TOO_SHORT_TO_TELL]
            texts = (max(re.split(r"\\.", c[1:-1]), key=len) if c[0] == '"' else "" for c in lost)
            if any(text in pools[pool] for text in texts):
                self.add([pool])

    def restart(self) -> None:
        """Fresh start-up code initializes only what the fresh compile defines."""
        self.restarts = True
        self.add(node for node, users, _, _ in self._census["instances"] if users)
        self.add(self._census["started"] if self._is_optimized else ())

    def settle(self) -> None:
        """Find the text to compile. A function that is emitted only if used needs a user."""
        done: set[int] = set()
        while fresh := self.nodes - done:
            done |= fresh
            for node in sorted(fresh):
                if self._flags[node] & Node.STARTUP:
                    continue
                is_defined = self._add_text(node)
                is_variable = is_defined and not self._flags[node] & Node.FUNCTION
                if not (self._flags[node] & Node.STRONG or is_variable):
                    self._add_user(node)

    def _add_user(self, node: int) -> None:
        """Unless it has a stale one that is itself emitted, as those in a cycle are not."""

        def referrers(of: int) -> list[int]:
            """A template's variable is initialized because it is used, not the reverse."""
            found = self._census["referrers"][of]
            is_started = self._flags[of] & Node.STARTED
            return [n for n in found if not (is_started and self._flags[n] & Node.STARTUP)]

        seen, pending = {node}, [node]
        while pending:
            users = self.nodes.intersection(referrers(pending.pop())) - seen
            if any(self._census["depths"][user] == 0 for user in users):
                return
            seen |= users
            pending += users
        if outside := {user for member in seen for user in referrers(member)} - seen:
            self.add([min(outside, key=self._cost_as_user)])

    def _cost_as_user(self, node: int) -> tuple[int, int]:
        return self._census["depths"][node], len(self._census["references"][node])

    def _add_text(self, node: int) -> bool:
        """Whether it has a definition that the compile will now hold."""
        changes, is_defined = self._changes, False
        for place in self._census["homes"][node]:
            if successor := changes.successors.get(place):
                place = successor.place
            elif place[0] not in self._present_blocks:
                continue
            is_defined = True
            block = changes.new.blocks[place[0]]
            is_function = self._flags[node] & Node.FUNCTION
            is_located = any(e.traits & Trait.LOCATED for e in block.walk() if e.start == place[1])
            if block.is_writable and is_function and (block.file == changes.new.main or is_located):
                self.written.add(place[0])
            else:
                self.restored.add(place)
        return is_defined

    @functools.cached_property
    def _present_blocks(self) -> set[int]:
        return self._changes.new.all_blocks()

    def _is_own_table(self, node: int, user: int) -> bool:
        """A table of jumps or handlers, through which a function refers to more."""
        return bool(self._flags[node] & Node.UNNAMED) and self._census["referrers"][node] == (user,)

    def _informed_by(self, node: int) -> list[int]:
        """All that an optimizer may have told about it, also through constant tables."""
        informed, pending = [], [node]
        while pending:
            target = pending.pop()
            for user in self._census["referrers"][target]:
                flags = self._flags[user]
                if (
                    flags & (Node.FUNCTION | Node.INTERNAL | Node.UNNAMED)
                    or self._flags[target] & Node.INTERNAL
                ):
                    informed.append(user)
                elif user not in self._passed:
                    self._passed.add(user)
                    pending.append(user)
        return informed

    def _emitters(self, node: int) -> list[int]:
        """A vtable goes with one of its class's functions. Nothing here asks for the others."""
        name = self._census["names"][node].split()[0]
        if names.is_class_table(name) and (path := names.path("_Z" + name[4:])):
            return [n for n in self.mentioning(path[-1:]) if self._flags[n] & Node.STRONG]
        if names.path(name) is None:
            raise Miss("the edit reaches an explicit instantiation")
        return []
