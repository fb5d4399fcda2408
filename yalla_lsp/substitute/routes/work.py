"""Decide what one attempt compiles, and put its text together."""

from __future__ import annotations

import re

from yalla_lsp.substitute.analysis.changes import found_at
from yalla_lsp.substitute.analysis.staleness import Node, Staleness
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.header.assembly import Assembly, opening
from yalla_lsp.substitute.header.slicing import Slice, index_names
from yalla_lsp.substitute.reading.model import Entity, Trait
from yalla_lsp.substitute.routes.demands import Demands
from yalla_lsp.substitute.routes.edit import Edit
from yalla_lsp.substitute.routes.reporting import Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.header.slicing import Place
    from yalla_lsp.substitute.store.snapshot import Precompiled

_QUICK_TO_INDEX = 300  # blocks; of more, the stored index is quicker


class Work:
    def __init__(self, edit: Edit, demands: Demands, report: Report) -> None:
        self._edit, self._demands = edit, demands
        self.stale = stale = Staleness(edit.census, edit.changes, edit.is_optimized)
        self.written = edit.reach.written | demands.blocks
        self._add_edited()
        if demands.whole_file:
            self._add_main_file()
        if demands.restarts or edit.reach.restarts:
            stale.restarts = True
        size = -1
        while size != (size := len(stale.nodes) + len(self.written)):
            if stale.restarts:
                stale.restart()
            stale.settle()
            self.written |= stale.written
            if report.has_warnings:
                for number in report.blocks_to_compile(self._touched(), self._affected()):
                    self._add_blocks_like(number)
            if edit.census["state"]:
                self._add_internal_state()
            while edit.is_optimized and self._add_inlined():
                pass
        if self.written or stale.nodes or stale.restarts:
            self._add_counting()
        self._end = self._last_needed_run() + 1

    @property
    def needs_compiling(self) -> bool:
        return bool(self.written or self.stale.restored or self.stale.restarts)

    def function_count(self) -> int:
        blocks = self._edit.new.blocks
        return sum(e.is_definition_of_function for n in self.written for e in blocks[n].walk())

    def text(self) -> tuple[str, str | None]:
        """And the precompiled header that it goes with, if one fits.

        Raises `RetryError` if the real one fits best, as that gives every body.
        """
        edit, macros = self._edit, self._edit.patching["macros"]
        new = edit.new
        starting = edit.now(edit.patching["startup"]) if self.stale.restarts else set()
        header, path, chosen = self._choose_header(self.stale.restored | starting)
        items = opening(edit.driver, new, macros["predefined"], path)
        items += map(cpp.Pragma, header["pragmas"] if header else ())
        is_counted = header and path != header["path"]  # the real one restores the counter
        items.append(cpp.AdvanceCounter(0 if is_counted else macros["counted"]))
        runs = new.runs[header["cut"] if header else 0 : self._end]
        items += Assembly(edit.driver, new, chosen, edit.unexpanded).items(
            runs, ends_with_macros=False
        )
        return cpp.render(items), path

    def _choose_header(
        self, definitions: set[Place]
    ) -> tuple[Precompiled | None, str | None, Slice]:
        edit, demands = self._edit, self._demands
        for header in (
            () if demands.no_header else filter(self._is_below, edit.patching["precompiled"])
        ):
            first = edit.new.runs[header["cut"]]
            follows_preamble = (
                first.file == edit.new.main and first.first - 1 <= edit.preamble_lines <= first.last
            )
            real = edit.real_header if follows_preamble else None
            if demands.all_bodies and not real:
                continue
            if chosen := self._slice_below(header, definitions):
                is_light = not (real and demands.all_bodies)
                return (
                    header,
                    header["path"] if is_light else edit.driver.precompiled_path(real or ""),
                    chosen,
                )
            if real:
                raise demands.of_bodies("the edit needs more of its headers")
        if self._end == len(edit.new.runs):
            return None, None, self._slice(edit.name_index(), definitions)
        inside = {number for run in edit.new.runs[: self._end] for number in run.blocks}
        return None, None, self._slice(self._index_of(inside), definitions)

    def _index_of(self, numbers: set[int]) -> dict[str, list[int]]:
        index = self._edit.name_index().items()
        listed = ((name, [n for n in found if n in numbers]) for name, found in index)
        return {name: found for name, found in listed if found}

    def _add_edited(self) -> None:
        edit, stale = self._edit, self.stale
        reach, removed = edit.reach, set(edit.reach.gone)
        for found in reach.affected:
            stale.add_redefined(stale.nodes_of(found), are_removed=found in removed)
        present = "".join(f.text for f in edit.changes.after)
        for old in edit.changes.before:
            stale.add_sharers_of_constants(old, present)
        stale.add_handlers_of(reach.outdated_types)
        stale.add(stale.importers_of(reach.defined_functions))
        stale.add_variables(reach.outdated_variables)
        stale.add_instances_over(reach.tainted)
        stale.add([*edit.lines.stale_nodes, *self._demands.nodes])
        stale.restored |= edit.rivals

    def _touched(self) -> set[int]:
        """The base's blocks whose text is compiled again, or is gone."""
        edit = self._edit
        changes, homes = edit.changes, edit.census["homes"]
        renewed = (old for place, old in changes.predecessors.items() if place[0] in self.written)
        touched = {found.number for found in (*renewed, *changes.removed)}
        return touched | self.written | {n for node in self.stale.nodes for n, _ in homes[node]}

    def _affected(self) -> set[int]:
        """Those of them that may mean something else. If it is the whole file, any may."""
        edit = self._edit
        if self._demands.whole_file:
            return self._touched()
        renewed = (
            old
            for place, old in edit.changes.predecessors.items()
            if place[0] in edit.reach.written
        )
        return edit.reach.written | {found.number for found in (*renewed, *edit.reach.affected)}

    def _add_blocks_like(self, old: int) -> None:
        """Compile the block that stands where that one of the base did."""
        edit = self._edit
        self.stale.add(node for _, node in edit.census["by_block"].get(old, ()))
        places = edit.now((old, entity.start) for entity in edit.old.blocks[old].entities)
        self.written.update(number for number, _ in places)

    def _add_main_file(self) -> None:
        edit = self._edit
        for number in edit.old.blocks_of(edit.old.main):
            self.stale.add(node for _, node in edit.census["by_block"].get(number, ()))
        cut = max((header["cut"] for header in edit.patching["precompiled"]), default=0)
        above = {number for run in edit.new.runs[:cut] for number in run.blocks}
        for number in edit.new.blocks_of(edit.new.main):
            defines = any(
                entity.traits & Trait.DEFINES for entity in edit.new.blocks[number].entities
            )
            self.written.update([number] if defines or number not in above else [])
        # A library's templates may have variables to start, which only their bodies lead to.
        self.stale.restarts |= edit.driver.instruments or not edit.census["instances"]

    def _add_inlined(self) -> bool:
        edit, homes = self._edit, self._edit.census["homes"]
        places = edit.now(place for node in self.stale.nodes for place in homes[node])
        own = (place for place in places if edit.new.blocks[place[0]].is_writable)
        members = (found_at(edit.new, place).entity.owner for place in own)
        self.stale.add(self.stale.importers_of(set(members) - {""}, only_instances=True))
        if is_more := edit.reach.follow_inlining(places, edit.now(edit.patching["hidden_callees"])):
            self.written |= edit.reach.written
            self.stale.restarts |= edit.reach.restarts
            self._add_edited()
        return is_more

    def _add_internal_state(self) -> None:
        """An optimizer must see every use of it, so its users are all compiled, or none is."""
        edit = self._edit
        blocks, words = edit.new.blocks, {"operator"}
        entities = [entity for number in self.written for entity in blocks[number].walk()]
        entities += (
            e for n, start in self.stale.restored for e in blocks[n].walk() if e.start == start
        )
        for entity in entities:
            words.update(entity.words, entity.body_words, entity.names)
        flags, referrers = edit.census["flags"], edit.census["referrers"]
        for node, triggers in edit.census["state"] if entities else ():
            is_used = any(not flags[user] & Node.STARTUP for user in referrers[node])
            if not triggers.isdisjoint(words) or (self._demands.all_bodies and is_used):
                self.stale.add([node])

    def _add_counting(self) -> None:
        """`__COUNTER__` has its true values only if each use of it is compiled."""
        new, counting = self._edit.new, self._edit.patching["macros"]["counting"]
        for file in self._edit.files_that_count:
            for number in new.blocks_of(file):
                block = new.blocks[number]
                words = re.findall(r"\w+", new.written(file).code(block.line, block.last_line))
                self.written.update([] if counting.isdisjoint(words) else [number])

    def _last_needed_run(self) -> int:
        """If no code is to come of it, the compile need not go past the text that it proves."""
        edit, stale = self._edit, self.stale
        runs, blocks = edit.new.runs, edit.new.blocks
        if stale.nodes or stale.restarts or stale.restored or edit.emits_new_code:
            return len(runs) - 1
        last = max(
            (n for n, r in enumerate(runs) if not self.written.isdisjoint(r.blocks)), default=0
        )
        ends = (n for n in range(last, len(runs)) if runs[n].blocks)
        return next((n for n in ends if not blocks[runs[n].blocks[-1]].scopes[1]), len(runs) - 1)

    def _is_below(self, header: Precompiled) -> bool:
        """Whether all that is compiled comes after the header, and all before is as it was."""
        edit, cut = self._edit, header["cut"]
        below = {number for run in edit.new.runs[cut:] for number in run.blocks}
        if len(edit.new.runs) <= cut or not below >= self.written:
            return False
        for old, new in zip(edit.old.runs[:cut], edit.new.runs, strict=False):
            if old.blocks is not new.blocks:
                blocks = [edit.new.blocks[number] for number in new.blocks]
                if old.blocks != new.blocks or any(
                    b.shift and (b.entities or b.macros) for b in blocks
                ):
                    return False
        return True

    def _slice_below(self, header: Precompiled, definitions: set[Place]) -> Slice | None:
        """None if the text needs more than the lightweight header has, and that is to be used."""
        new, is_real = self._edit.new, self._demands.all_bodies
        runs = new.runs[header["cut"] : self._end]
        below = [number for run in runs for number in run.blocks]
        inside = set(below)
        if len(below) < _QUICK_TO_INDEX or all(run.is_editable for run in runs):
            index = index_names(new.blocks, below)
        else:
            index = self._index_of(inside)
        above = {place for place in self.stale.restored if place[0] not in inside}
        if not (is_real or above <= header["with_body"]):
            return None
        chosen = self._slice(index, {place for place in definitions if place[0] in inside})
        mentioned = (
            self._edit.part("names")["hooks"] | header["mentioned"]
            if is_real
            else header["mentioned"]
        )
        chosen.live |= mentioned - index.keys() - chosen.waiting.keys()
        chosen.use(mentioned - chosen.live)
        return chosen if is_real or header["left_out"].isdisjoint(chosen.live) else None

    def _slice(self, index: dict[str, list[int]], definitions: set[Place]) -> Slice:
        edit, all_bodies = self._edit, self._demands.all_bodies
        kept, strong = (
            edit.now(edit.patching["kept"]) | definitions,
            edit.now(edit.patching["strong"]),
        )
        stubbed = edit.now(edit.patching["stubbed"])
        stored, predecessors = edit.new.blocks.stored_count, edit.changes.predecessors

        def keeps_body(number: int, function: Entity) -> bool:
            place = number, function.start
            if place in kept or (number >= stored and place not in predecessors):
                return True
            return all_bodies and place not in strong and place not in stubbed

        chosen = Slice(edit.new.blocks, lambda name: index.get(name, ()), keeps_body, stubbed)
        chosen.write(self.written)
        chosen.define(definitions | edit.arrived)
        return chosen
