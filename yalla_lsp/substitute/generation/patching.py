"""Make what the fast routes need: the base, its census, and the lightweight header."""

from __future__ import annotations

import functools
import itertools
import marshal
import re
from array import array
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.objects import base as bases
from yalla_lsp.objects import elf, names
from yalla_lsp.objects.assembly import read_graph
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.demangling import exported_by
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.compiler import messages
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.compiler.process import Job
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.generation import facts
from yalla_lsp.substitute.generation.census import Census, DebugPaths, list_unoptimized
from yalla_lsp.substitute.generation.library_names import library_names
from yalla_lsp.substitute.generation.light_header import LightHeader, cuts
from yalla_lsp.substitute.generation.line_fields import LineFields
from yalla_lsp.substitute.generation.plan import Plan
from yalla_lsp.substitute.generation.record import make_record, nodes_behind
from yalla_lsp.substitute.header import cpp, pragmas
from yalla_lsp.substitute.header.slicing import index_names
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.substitute.reading.vocabulary import Vocabulary
from yalla_lsp.substitute.reading.whole import WholeReader
from yalla_lsp.substitute.store.snapshot import store_part
from yalla_lsp.syntax.markers import path_of

if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Patching


class Preparation:
    """Compiles run beside the work in Python. `close` ends those that are left."""

    def __init__(self, driver: Driver, folder: Path, progress: Callable[[str], None]) -> None:
        self._driver, self._folder, self._progress = driver, folder, progress
        self._paths = DebugPaths(driver)
        self._jobs: list[Job] = []
        self._headers: list[LightHeader] = []
        self._is_optimized = driver.command.optimizes
        self._base_job = (
            None if self._is_optimized else self._compile("base.o", driver.command.source, [])
        )

    def messages(self) -> str | None:
        """Those of the plain compile, if the base's compile gives the same."""
        return (
            self._base_job.wait().messages
            if self._base_job and not self._base_job.wait().status
            else None
        )

    def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        for header in self._headers:
            header.cancel()

    def finish(
        self,
        reader: WholeReader,
        output: str,
        sources: list[str],
        vocabulary: Vocabulary,
        earlier_headers: list[str],
    ) -> Patching:
        driver, folder = self._driver, self._folder
        if self._is_optimized:
            from concurrent.futures import ThreadPoolExecutor

            listing = ThreadPoolExecutor(1).submit(list_unoptimized, driver, output, folder)
        self._reading = reading = reader.read(vocabulary, counted=None)
        reading.compact()
        numbers = range(len(reading.blocks))
        for block in map(reading.blocks.__getitem__, numbers):
            if unknown := pragmas.first_unknown(block.code):
                raise Miss(
                    f"{path_of(block.file)} has #pragma {unknown}, which is not known to be safe"
                )
        macros, index = facts.macros(reader, sources), index_names(reading.blocks, numbers)

        self._progress("Finding what the file uses")
        assembly = listing.result() if self._is_optimized else None
        listed = read_graph(assembly) if assembly else None
        census = Census(
            driver, reading, self._graph("census.o" if assembly else "base.o", self._base_job)
        )
        plan = Plan(
            census,
            filter(census.is_editable, range(len(census.flags))),
            listed,
            driver.can_hide_bodies,
        )
        forced = self._force(plan.wrapped) if assembly else []
        (clones := folder / "clones").touch()
        extra = [*forced, *driver.listing_clones(str(clones))]
        base_job = self._base_job or self._compile("base.o", driver.command.source, extra)
        startup = facts.startup_places(reading, census)
        kept = plan.kept | {p for p in startup if census.entities[p].traits & Trait.STARTUP}
        kept |= census.never_emitted()

        self._progress("Precompiling the lightweight header")
        for cut in cuts(reading):
            self._headers.append(LightHeader(reading, cut, index, kept, plan.stubbed, startup))
            self._headers[-1].start(driver, macros, folder.parent, earlier_headers)
        used = set().union(*(header.used for header in self._headers))
        lines = LineFields(reading)
        moved_job = self._compile_moved(lines, vocabulary, forced)
        graph = self._graph("base.o", base_job) if assembly else census.graph
        record = make_record(reading, census, graph, read_text(clones), self._editable_file)
        clones.unlink()
        constants = facts.internal_constants(reading, census)
        if listed is not None:
            addressed = {
                n for node in listed.values() if node.name[:4] != "_ZTV" for n in node.addresses
            }
            record["state"] += facts.internal_state(census, kept, addressed, constants)
        if moved_job:
            moved = None if moved_job.wait().status else self._graph("moved.o", moved_job)
            record["fields"], pinned = lines.compare(graph, moved)
            folded = lines.without_fields(record["fields"])
            record["pinned"] = sorted(
                nodes_behind(pinned, graph, record).union(
                    node for number in folded for _, node in census.by_block.get(number, ())
                )
            )
        self._store_base(graph, census, set(plan.wrapped if assembly else ()), constants)
        store_part(folder, "census", record)
        store_part(folder, "index", index)
        store_part(folder, "vocabulary", vocabulary.sets)
        store_part(folder, "names", library_names(reading, index, vocabulary, used))
        store_part(
            folder,
            "definitions",
            (
                dict(
                    Counter(
                        key
                        for (number, _), entity in census.entities.items()
                        for key in entity.definition_keys(reading.blocks[number].code)
                    )
                ),
                self._runtime_exports(),
            ),
        )
        packed = [marshal.dumps(fields) for fields in reading.blocks.added]
        (folder / "blocks").write_bytes(b"".join(packed))
        vtables = (name for name in census.node_of if name.startswith("_ZTV"))
        return {
            "folder": str(folder),
            "main": reading.main,
            "runs": [run.fields() for run in reading.runs],
            "block_ends": array("I", itertools.accumulate(map(len, packed))).tobytes(),
            "macros": macros,
            "precompiled": list(filter(None, (header.finish() for header in self._headers))),
            "kept": kept,
            "stubbed": plan.stubbed,
            "strong": {
                p
                for n, f in enumerate(census.flags)
                if f & Node.STRONG
                for p in census.homes[n]
                if census.entities[p].traits & (Trait.MEMBER | Trait.TEMPLATE) == 0
            },
            "startup": startup,
            "hidden_callees": facts.hidden_callees(reading, census) if assembly else set(),
            "flattens": any("flatten" in word for word in used),
            "has_closed_hierarchy": any(map(names.is_closed_class, vtables)),
            "size": sum(len(reading.blocks[number].code) for number in numbers),
        }

    def _compile(self, name: str, source: str, extra: list[str]) -> Job:
        self._jobs.append(self._driver.compile_separably(source, str(self._folder / name), extra))
        return self._jobs[-1]

    def _graph(self, name: str, job: Job | None) -> Atoms:
        if job and job.wait().status:
            raise Miss(
                f"it does not compile into separate sections: {messages.first_error(job.messages)}"
            )
        file = elf.ObjectFile((self._folder / name).read_bytes())
        (self._folder / name).unlink()
        for symbol in file.symbols:
            if cpp.ForceEmission.PREFIX in symbol.name:
                symbol.name, symbol.type, symbol.size = "", elf.STT_SECTION, 0
        return Atoms(file)

    def _force(self, symbols: list[str]) -> list[str]:
        items: list[cpp.Item] = [cpp.Marker(1, "<yalla>", " 3")]
        items += (cpp.ForceEmission(symbol, number) for number, symbol in enumerate(symbols))
        (self._folder / "forced.hpp").write_bytes(cpp.render(items).encode("latin-1"))
        return ["-w", *self._driver.included_first(str(self._folder / "forced.hpp"))]

    def _compile_moved(
        self, lines: LineFields, vocabulary: Vocabulary, forced: list[str]
    ) -> Job | None:
        reading = self._reading
        blocks = [reading.blocks[number] for number in reading.blocks_of(reading.main)]
        is_located = any(
            entity.traits & Trait.LOCATED for block in blocks for entity in block.walk()
        )
        if self._driver.instruments or not (
            is_located
            or any(
                re.match(r"operator\b", n) or n in vocabulary.classes for n in vocabulary.locators
            )
        ):
            return None
        source = self._folder / "moved.cpp"
        source.write_bytes(lines.moved_source().encode("latin-1"))
        return self._compile(
            "moved.o", str(source), ["-w", "-g0", *self._driver.beside_source(), *forced]
        )

    def _store_base(
        self, graph: Atoms, census: Census, forced: set[str], constants: set[str]
    ) -> None:
        has_debug = self._driver.has_debug_information
        image, index = bases.prepare(
            graph,
            census.is_kept_unused,
            self._editable_file if has_debug else None,
        )
        unasked = {atom for atom in index["roots"] for s in graph.named(atom) if s.name in forced}
        index["roots"] -= {a for a in unasked if not census.is_kept_unused(graph.named(a)[0].name)}
        index["constants"] = constants
        (self._folder / "image").write_bytes(image)
        store_part(self._folder, "base", index)

    def _editable_file(self, path: str) -> str | None:
        """Its name in line markers, given the one in an object."""
        return self._editable_files.get(self._paths.of_line_table(path))

    @functools.cached_property
    def _editable_files(self) -> dict[str, str]:
        """Of two names for one file, the first."""
        return {self._paths.of_marker(file): file for file in reversed(self._reading.texts)}

    def _runtime_exports(self) -> str:
        library = "libc++.so.1" if self._driver.command.has("-stdlib=libc++") else "libstdc++.so"
        return "\n".join(["", *exported_by(self._driver.ask(f"-print-file-name={library}")), ""])
