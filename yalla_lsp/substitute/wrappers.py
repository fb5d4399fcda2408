"""Compile the wrappers: the whole file, once, with every symbol that an edit may call."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from yalla_lsp.objects import elf
from yalla_lsp.project.toolchain import run
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.substitute import cpp, flags
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.substitute.user_functions import UserFunction

# GCC's front end finds that a body cannot throw before any attribute has a say.
_MAY_THROW = "if (0) { void (*yalla_call)() = 0; yalla_call(); }"
# Clang cannot make a `static` function weak, so the function must seem to do anything.
_MAY_CALL_ANYTHING = "{ void (*yalla_call)() = 0; if (yalla_call) yalla_call(); }"
_MAY_DO_ANYTHING = (
    "{ void (*volatile yalla_call)(const volatile void*) = 0;"
    " if (yalla_call) return yalla_call(%s); }"
)


def compile_wrappers(
    unit: Unit, census: Census, functions: list[UserFunction], wrapped: Iterable[str], output: Path
) -> elf.ObjectFile:
    command, is_clang = unit.command, unit.toolchain.is_clang
    forced = [cpp.ForceEmission(name, census.nodes[name].is_function) for name in wrapped]
    source = output.with_suffix(".ii")
    source.write_bytes(
        _annotated(unit, census, functions).encode("latin-1") + b"\n" + cpp.render(forced)
    )
    options = [*flags.for_preprocessed(command), *flags.for_splicing(command, is_clang)]
    try:
        run([command.compiler, *options, "-c", str(source), "-o", str(output)], command.directory)
    finally:
        source.unlink()
    wrappers = elf.ObjectFile(output.read_bytes())
    _restore_bindings(wrappers, census)
    output.write_bytes(wrappers.data)
    return wrappers


def _annotated(unit: Unit, census: Census, functions: list[UserFunction]) -> str:
    edits = []
    for function in functions:
        if function.preserved:
            attributes, barrier = _opacity(unit, census, function)
            start, body = function.definition.specifiers, function.definition.body + 1
            edits.append(Edit(start, start, f" __attribute__((used{attributes})) "))
            edits.append(Edit(body, body, barrier))
    return apply_edits(unit.text, edits)


def _opacity(unit: Unit, census: Census, function: UserFunction) -> tuple[str, str]:
    """The attributes and first statement that keep callers from learning about a function."""
    if not function.is_opaque:
        return "", ""
    if not unit.toolchain.is_clang:
        return ", noipa", _MAY_THROW
    if not census.nodes[function.entries[0]].is_local:
        return ", weak", ""
    if not unit.command.optimizes:
        return "", _MAY_CALL_ANYTHING
    has_object = function.definition.is_member or function.definition.qualifiers
    is_method = has_object and "static" not in function.definition.keywords
    return ", noinline", _MAY_DO_ANYTHING % ("this" if is_method else "0")


def _restore_bindings(wrappers: elf.ObjectFile, census: Census) -> None:
    """Undo the `weak` that made a function opaque, so that the link treats it as before."""
    table = wrappers.sections[wrappers.symbols_index].offset
    for number, symbol in enumerate(wrappers.symbols):
        node = census.nodes.get(symbol.name)
        if node and symbol.binding == elf.STB_WEAK and node.is_function and not node.is_weak:
            symbol.binding = elf.STB_GLOBAL
            offset = table + number * elf.SYMBOL.size
            wrappers.data[offset : offset + elf.SYMBOL.size] = symbol.pack()
