"""Turn the analysis of a unit into the plain records that the launcher reads."""

from __future__ import annotations

import os
import re
from collections import Counter
from typing import TYPE_CHECKING

from yalla_lsp.objects import elf
from yalla_lsp.objects.names import exported_by
from yalla_lsp.objects.splice import index_base
from yalla_lsp.project.toolchain import run
from yalla_lsp.substitute import diagnostics
from yalla_lsp.substitute.as_written import is_macro_call
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.effects import Effects
from yalla_lsp.substitute.header import EXPAND_AND_DROP, prototype
from yalla_lsp.substitute.positions import Positions
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.substitute.user_functions import UserFunction
from yalla_lsp.syntax.declarations import Declaration, Kind, walk
from yalla_lsp.syntax.lexer import words

if TYPE_CHECKING:
    from yalla_lsp.substitute.snapshot import Function, Substitution


def function_records(
    unit: Unit, census: Census, functions: list[UserFunction], warnings: str
) -> list[Function]:
    numbers = {function: number for number, function in enumerate(functions)}
    positions = Positions(unit, census, functions, warnings)
    records: list[Function] = []
    for function, following in zip(functions, [*functions[1:], None], strict=False):
        written = function.written
        records.append(
            {
                "name": "::".join((*function.definition.qualifiers, function.definition.names[0])),
                "start": written.start,
                "specifiers": -1 if is_macro_call(unit, written) else written.specifiers,
                "body": written.body,
                "end": written.end,
                "prototype": _stand_in(unit, written),
                "is_replaceable": function.is_replaceable,
                "stays_inline": function.stays_inline,
                "knows_its_lines": positions.are_in(function),
                "precedes_pinned_code": positions.are_between(function, following),
                "entries": function.preserved,
                "owned": sorted(function.owned),
                "inliners": [numbers[f] for f in function.inliners if f.is_replaceable],
                "effects": 0,
                "emitted_if": 0,
            }
        )
    return records


def _stand_in(unit: Unit, written: Declaration) -> str:
    """A macro's whole call is left out: the wrappers hold all that it declares."""
    signature = "" if is_macro_call(unit, written) else prototype(unit.body, written)
    dropped = unit.body[written.signature_end if signature else written.start : written.end]
    is_counted = not unit.counter_macros.isdisjoint(words(dropped))
    return f"{signature}\n;" * bool(signature) + f"{EXPAND_AND_DROP}({dropped})" * is_counted


def substitution_record(
    unit: Unit,
    census: Census,
    functions: list[UserFunction],
    records: list[Function],
    wrappers: elf.ObjectFile,
    warnings: str,
) -> Substitution:
    """All but what depends on the header, which generation fills in as that settles."""
    undefined = {symbol.name for symbol in wrappers.symbols if not symbol.is_defined}
    effects = Effects(unit, census, functions, undefined)
    for function, record in zip(functions, records, strict=True):
        record["effects"] = effects.of(function.owned) if function.is_used else 0
        record["emitted_if"] = effects.of_referring.get(function, 0)
    owned = {name for f in functions if f.is_replaceable for name in f.owned}
    symbols = {symbol.name for symbol in wrappers.symbols} - owned
    replaceable = {name for f in functions if f.is_replaceable for name in f.entries}
    index = index_base(wrappers, {name for f in functions for name in f.preserved}, replaceable)
    for function in functions:
        for entry in index["symbols"].keys() & function.entries:
            index["symbols"].setdefault(_as_undefined(entry, function), index["symbols"][entry])
    return {
        "header": "",
        "wrappers": "",
        "index": index,
        "functions": records,
        "external": _external_symbols(unit, census),
        "bodiless": {d.names[0] for d in unit.definitions},
        "left_out": "",
        "warned_if_unused": _warned_if_unused(unit),
        "probing_words": unit.macros_that_reach("requires", "decltype"),
        "lines_behind_warnings": _lines_behind(warnings, unit),
        "variables": {name for name, node in census.nodes.items() if not node.is_function}
        | {symbol.name for symbol in wrappers.symbols if symbol.is_variable},
        "has_numbered_state": bool(census.numbered_state),
        "imports": effects.imports,
        "effects": {name: mask for name in symbols if (mask := effects.of([name]))}
        | {
            name: mask
            for function, mask in effects.of_referring.items()
            for entry in function.entries
            for name in (entry, _as_undefined(entry, function))
        },
        "permanent_effects": effects.permanent,
        "required_effects": effects.initializations,
    }


def _as_undefined(symbol: str, function: UserFunction) -> str:
    """GCC drops the `L` that means `static` from the name of a function it sees no body for."""
    name = function.definition.names[0]
    return re.sub(rf"(?<=^_Z)L|L(?={len(name)}{re.escape(name)})", "", symbol, count=1)


def _external_symbols(unit: Unit, census: Census) -> set[str]:
    command = unit.command
    library = "libc++.so.1" if command.has("-stdlib=libc++") else "libstdc++.so"
    asked = run([command.compiler, f"-print-file-name={library}"], command.directory)
    runtime = exported_by(os.fsdecode(asked.stdout).strip())
    # Only what the preamble can name, or the set would be slow to load.
    runtime = {name for name in runtime if not re.search("Iw|St[0-9]+(?:money|time|num)_", name)}
    return runtime | set(filter(census.is_external, census.referrers))


def _lines_behind(warnings: str, unit: Unit) -> set[str]:
    lines = unit.source.split("\n")
    elsewhere = (w for w in diagnostics.parse(warnings, unit.command.source) if not w.line)
    numbers = {number for warning in elsewhere for number in warning.mentioned_lines}
    return {lines[number - 1] for number in numbers if number >= unit.first_body_line}


def _warned_if_unused(unit: Unit) -> dict[str, int]:
    if not unit.command.has("-W"):
        return {}
    declared = (d for d in walk(unit.body_declarations) if d.kind in (Kind.FUNCTION, Kind.VARIABLE))
    counts = Counter(name for declaration in declared for name in declaration.names)
    for found in unit.definitions:  # calling itself does not make a function used
        if found.start >= unit.body_start and found.names[0] in counts:
            counts[found.names[0]] += words(unit.text[found.body : found.end]).count(found.names[0])
    private = (
        name
        for d in walk(unit.body_declarations)
        if d.keywords & {"static", "const", "constexpr"}
        or any(s.kind is Kind.NAMESPACE and not s.names for s in d.scopes())
        or (d.is_member and d.kind is Kind.VARIABLE and unit.toolchain.is_clang)
        for name in d.names
    )
    return {name: counts[name] for name in private if name in counts}
