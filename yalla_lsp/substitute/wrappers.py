"""Compile the wrappers: the whole file, once, with every symbol that an edit may call."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from yalla_lsp.objects import elf
from yalla_lsp.project.toolchain import run
from yalla_lsp.substitute import cpp, flags
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.substitute.user_functions import UserFunction

# GCC's front end finds that a body cannot throw before any attribute has a say.
_MAY_THROW = "if (0) yalla_may_throw();"
_MAY_THROW_DECLARATION = "\nvoid yalla_may_throw();\n"


def compile_wrappers(
    unit: Unit, census: Census, functions: list[UserFunction], wrapped: Iterable[str], output: Path
) -> elf.ObjectFile:
    command, is_clang = unit.command, unit.toolchain.is_clang
    forced = [cpp.ForceEmission(name, census.nodes[name].is_function) for name in wrapped]
    source = output.with_suffix(".ii")
    source.write_bytes(_annotated(unit, functions).encode("latin-1") + b"\n" + cpp.render(forced))
    options = [*flags.for_preprocessed(command), *flags.for_splicing(command, is_clang)]
    try:
        run([command.compiler, *options, "-c", str(source), "-o", str(output)], command.directory)
    finally:
        source.unlink()
    wrappers = elf.ObjectFile(output.read_bytes())
    _restore_bindings(wrappers, census)
    output.write_bytes(wrappers.data)
    return wrappers


def _annotated(unit: Unit, functions: list[UserFunction]) -> str:
    is_clang = unit.toolchain.is_clang
    insertions = []
    for function in functions:
        if not function.entries or not function.is_used:
            continue
        attributes = "used"
        if function.is_opaque:
            attributes += ", weak" if is_clang else ", noipa"
        insertions.append((function.definition.specifiers, f" __attribute__(({attributes})) "))
        if function.is_opaque and not is_clang:
            insertions.append((function.definition.body + 1, _MAY_THROW))
    place = unit.preprocessed.place(unit.body_start)
    declaration = cpp.render([cpp.Excerpt(_MAY_THROW_DECLARATION, place), cpp.Excerpt("", place)])
    insertions.append((unit.body_start, "\n" + declaration.decode("latin-1")[:-1]))
    pieces = []
    copied = 0
    for offset, text in sorted(
        insertions, key=lambda item: (item[0], not item[1].startswith("\n"))
    ):
        pieces += [unit.text[copied:offset], text]
        copied = offset
    return "".join(pieces) + unit.text[copied:]


def _restore_bindings(wrappers: elf.ObjectFile, census: Census) -> None:
    """Undo the `weak` that made a function opaque, so that the link treats it as before."""
    table = wrappers.sections[wrappers.symbols_index].offset
    for number, symbol in enumerate(wrappers.symbols):
        node = census.nodes.get(symbol.name)
        if node and symbol.binding == elf.STB_WEAK and node.is_function and not node.is_weak:
            symbol.binding = elf.STB_GLOBAL
            offset = table + number * elf.SYMBOL.size
            wrappers.data[offset : offset + elf.SYMBOL.size] = symbol.pack()
