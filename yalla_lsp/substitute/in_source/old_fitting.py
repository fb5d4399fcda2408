"""Build a file's lightweight header and wrappers, and prove that they fit it."""

from __future__ import annotations

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.objects import elf
from yalla_lsp.objects.names import demangle
from yalla_lsp.project.toolchain import run
from yalla_lsp.substitute import cpp, flags, header, recompile, records, user_functions
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.edits import Revision
from yalla_lsp.substitute.heat import Heat
from yalla_lsp.substitute.plan import Plan
from yalla_lsp.substitute.prune import Pruner
from yalla_lsp.substitute.unit import Unit, UnsupportedError
from yalla_lsp.substitute.wrappers import compile_wrappers
from yalla_lsp.syntax.declarations import Declaration, Kind, walk
from yalla_lsp.syntax.lexer import words

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from yalla_lsp.substitute.snapshot import Snapshot, Substitution

MAX_ROUNDS = 12

# What people add while debugging, so that it does not cost a slow compile.
_LIKELY_ADDITIONS = ("printf", "fprintf", "puts", "stdout", "stderr", "cout", "cerr", "endl")
_ERROR_PLACE = re.compile(r"(?m)^(\S.*?):(\d+):(?:\d+:)? (?:fatal )?error: ")


def precompile(unit: Unit, items: list[cpp.Item], options: list[str], path: Path) -> None:
    path.write_bytes(cpp.render(items))
    command, is_clang = unit.command, unit.toolchain.is_clang
    tuning = ["-fpch-instantiate-templates"] if is_clang else []
    target = flags.precompiled_path(str(path), is_clang)
    arguments = [*options, *tuning, "-w", "-x", "c++-header", str(path), "-o", target]
    run([command.compiler, *arguments], command.directory)


def keep_bodies_behind_errors(unit: Unit, plan: Plan, output: str) -> bool:
    """Give back the bodies that the compiler's errors point at; false if there are none.

    The census misses what is instantiated but never emitted, such as a call in a dead branch.
    """
    places = {(file, int(line)) for file, line in _ERROR_PLACE.findall(output)}
    files = {file for file, _ in places}
    names = set()
    for declaration in walk(unit.preamble_declarations):
        if declaration.kind is Kind.FUNCTION:
            first = unit.preprocessed.place(declaration.start)
            if first.path in files:
                last = unit.preprocessed.place(declaration.parameters[1])
                if any((first.path, line) in places for line in range(first.line, last.line + 1)):
                    names.add((declaration.names, _class_of(declaration)))
    bodiless = (d for d in unit.definitions if d.start < unit.body_start and not plan.has_body(d))
    needed = [d for d in bodiless if (d.names, _class_of(d)) in names]
    for definition in needed:
        plan.keep(definition, "the compiler needs it")
    return bool(needed)


def _shadowable_names(unit: Unit) -> Iterator[str]:
    """A new local variable can draw a warning from a declaration that it does not use."""
    for found in walk(unit.preamble_declarations) if unit.command.has("-Wshadow") else ():
        can_be_shadowed = found.kind in (Kind.VARIABLE, Kind.ALIAS) and not found.is_member
        if can_be_shadowed and not unit.preprocessed.place(found.start).is_system:
            yield from found.names


def _class_of(function: Declaration) -> tuple[str, ...]:
    return (
        function.parent.names
        if function.parent and function.is_member
        else function.qualifiers[-1:]
    )


class Fitting:
    def __init__(
        self,
        unit: Unit,
        census: Census,
        snapshot: Snapshot,
        folder: Path,
        progress: Callable[[str], None],
    ) -> None:
        self._unit, self._census, self._snapshot, self._progress = unit, census, snapshot, progress
        self._header, self._wrappers = folder / "lightweight.hpp", folder / "wrappers.o"
        heat = Heat(census)
        self._functions = user_functions.find(unit, census, heat, snapshot["edited"])
        self._records = records.function_records(
            unit, census, self._functions, snapshot["warnings"]
        )
        self._plan = Plan(unit, census, heat)
        self._pruner = Pruner(unit.text, unit.preamble_declarations, self._plan.has_body)
        self._selected: set[Declaration] = set()

    def fit(self) -> Substitution:
        """Raises `UnsupportedError`, `ToolError` or `Miss` if the file cannot be substituted."""
        if not any(function.is_replaceable for function in self._functions):
            raise UnsupportedError(
                f"{self._unit.command.source} has no plain function below its includes"
            )
        self._progress("Compiling the wrappers and the lightweight header")
        forced = self._plan.wrapped
        with ThreadPoolExecutor() as pool:
            building = pool.submit(self._compile_wrappers, forced)
            revision, patch = self._compile_everything()
        substitution = building.result()
        for _ in range(MAX_ROUNDS):
            self._progress("Checking that they fit together")
            try:
                return self._finish(substitution, revision, patch)
            except recompile.MissingSymbolsError as error:
                missing = error.symbols
            if unforced := sorted(set(missing) & self._census.nodes.keys() - set(forced)):
                forced = sorted({*forced, *unforced, *self._plan.wrapped})
                substitution = self._compile_wrappers(forced)
            elif self._keep_bodies_of(missing):
                revision, patch = self._compile_everything()
            else:
                break
        raise UnsupportedError(f"no wrapper could be made for {demangle(missing)[missing[0]]}")

    def _compile_wrappers(self, forced: list[str]) -> Substitution:
        unit, census = self._unit, self._census
        compiled = compile_wrappers(unit, census, self._functions, forced, self._wrappers)
        return records.substitution_record(
            unit, census, self._functions, self._records, compiled, self._snapshot["warnings"]
        )

    def _compile_everything(self) -> tuple[Revision, bytes]:
        """Compile the user's code against the header, as if all of it had been edited."""
        unit = self._unit
        revision = Revision(self._snapshot, self._records, unit.body)
        revision.recompile(n for n, f in enumerate(self._functions) if f.is_replaceable)
        used = {*words(unit.text[unit.body_start :]), *_LIKELY_ADDITIONS, *_shadowable_names(unit)}
        for remaining in reversed(range(MAX_ROUNDS)):
            self._selected = self._pruner.select(used)
            items = header.lightweight(unit, self._plan, self._selected)
            precompile(
                unit, items, flags.for_patch(unit.command, unit.toolchain.is_clang), self._header
            )
            try:
                with recompile.start_patch(
                    unit.command, self._snapshot, str(self._header), revision
                ) as job:
                    return revision, job.finish()[1]
            except recompile.CompileError as error:
                if not remaining or not keep_bodies_behind_errors(unit, self._plan, error.output):
                    raise
        raise AssertionError("the last round returns or raises")

    def _keep_bodies_of(self, symbols: list[str]) -> bool:
        known = [self._census.definition.get(symbol) for symbol in symbols]
        unknown = demangle(
            s for s, definition in zip(symbols, known, strict=True) if not definition
        )
        names = {
            name
            for spelled in unknown.values()
            for name in re.findall(r"(~?\w+)(?:[<(]|$)", spelled)
        }
        by_name = [d for d in self._unit.definitions if d.names[0] in names and d in self._selected]
        needed = [d for d in (*filter(None, known), *by_name) if not self._plan.has_body(d)]
        needed = [d for d in needed if d.start < self._unit.body_start]
        for definition in needed:
            self._plan.keep(definition, "no wrapper could be made for it")
        return bool(needed)

    def _finish(self, substitution: Substitution, revision: Revision, patch: bytes) -> Substitution:
        present = {name for declaration in self._selected for name in declaration.names}
        substitution["header"], substitution["wrappers"] = str(self._header), str(self._wrappers)
        substitution["left_out"] = " ".join(self._pruner.declared_names - present)
        substitution["bodiless"] = {d.names[0] for d in self._unit.definitions} & (
            present | set(words(self._unit.body))
        )
        compiled = elf.ObjectFile(patch)
        substitution["required_effects"] &= recompile.live_effects(substitution, revision, compiled)
        recompile.splice(substitution, revision, bytearray(self._wrappers.read_bytes()), compiled)
        return substitution
