"""Generate `<stem>.yalla.hpp` and `<stem>.yalla.cpp`, and verify them with the user's compiler."""

from __future__ import annotations

import os
import re
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.objects.elf import ObjectFile
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.toolchain import ToolError, run
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import FileChange
from yalla_lsp.substitute import cpp, flags, marking
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.fitting import MAX_ROUNDS, keep_bodies_behind_errors
from yalla_lsp.substitute.generate import (
    Progress,
    compile_plainly,
    raise_if_disk_is_full,
    read_unit,
)
from yalla_lsp.substitute.header import Outliner
from yalla_lsp.substitute.heat import Heat
from yalla_lsp.substitute.in_source import files
from yalla_lsp.substitute.in_source.conditions import other_builds
from yalla_lsp.substitute.in_source.library import Library
from yalla_lsp.substitute.in_source.uses import use_of
from yalla_lsp.substitute.plan import Plan
from yalla_lsp.substitute.prune import Pruner
from yalla_lsp.substitute.unit import Unit, UnsupportedError
from yalla_lsp.syntax.declarations import Kind, walk
from yalla_lsp.syntax.directives import Directive, includes
from yalla_lsp.syntax.lexer import LineIndex, words


@dataclass(frozen=True)
class InSource:
    header: bytes
    wrappers: bytes
    change: FileChange
    plain_seconds: float
    fast_seconds: float


def generate_in_source(
    command: CompileCommand, headers: Collection[str], progress: Progress = lambda _: None
) -> InSource:
    """Writes nothing that lasts: the caller saves the files and applies the change."""
    if reason := flags.why_unsupported(command):
        raise YallaError(f"cannot speed up {command.source}: {reason}")
    generated = files.GeneratedFiles(Path(command.source_path))
    generated.check_ours()
    progress("Reading the headers")
    with tempfile.TemporaryDirectory(prefix="yalla-") as scratch:
        try:
            return _Generation(command, headers, generated, Path(scratch), progress).run()
        except (ToolError, UnsupportedError) as error:
            raise_if_disk_is_full(error)
            raise YallaError(
                f"cannot substitute in the source of {command.source}: {error}. "
                "Substitution through yalla-cc handles more"
            ) from None


class _Generation:
    def __init__(
        self,
        command: CompileCommand,
        headers: Collection[str],
        generated: files.GeneratedFiles,
        scratch: Path,
        progress: Progress,
    ) -> None:
        self._command, self._generated, self._scratch, self._progress = (
            command,
            generated,
            scratch,
            progress,
        )
        self._real = command.extended(f"-D{flags.REAL_HEADERS}")
        self._unit = unit = read_unit(self._real)
        self._plain_seconds, _ = compile_plainly(self._real, scratch / "plain.o")
        unit.check_split()
        already = [i for i in includes(unit.source) if marking.is_replaced(unit.source, i)]
        named = {*headers, *(marking.real_header(unit.source, include) for include in already)}
        self._library = Library(unit, {os.fsencode(name).decode("latin-1") for name in named})
        self._library.check_unextended()
        self._replaced = sorted(
            {*already, *(self._include_for(name) for name in named)}, key=lambda i: i.start
        )
        self._start = unit.preprocessed.offset_of_line(
            LineIndex(unit.source).line(self._replaced[0].start)
        )
        edits = (
            e for i in self._replaced for e in marking.replace(unit.source, i, generated.header)
        )
        self._change = FileChange(generated.source, unit.source, tuple(edits))
        self._other_builds = list(other_builds(unit, self._start))
        self._edited = apply_edits(unit.source, self._change.edits)

    def run(self) -> InSource:
        self._progress("Finding what the file uses")
        unit = self._unit
        self._census = census = Census(unit, self._scratch)
        bound = self._library.bound_to_this_file(census)
        self._plan = Plan(
            unit,
            census,
            Heat(census),
            lambda name: "it depends on this file" if name in bound else None,
        )
        for definition in unit.definitions:
            if definition.start < self._start or not self._library.declares(definition):
                self._plan.keep(definition, "it is not substituted")
        self._pruner = Pruner(unit.text, unit.preamble_declarations, self._plan.has_body)
        self._progress("Compiling the wrappers and the lightweight header")
        for _ in range(3 * MAX_ROUNDS):
            if (
                (wrappers := self._try_wrappers())
                and (header := self._try_header())
                and self._try_link()
            ):
                self._check_macros()
                return InSource(
                    header, wrappers, self._change, self._plain_seconds, self._fast_seconds
                )
        raise UnsupportedError("too few of the library's functions can be called from another file")

    def _include_for(self, header: str) -> Directive:
        """The source's own include of `header`, or of the user's header that leads to it."""
        source = self._unit.source
        direct = [i for i in includes(source) if marking.real_header(source, i) == header]
        lines = LineIndex(source)
        if direct:
            return direct[0]
        for inclusion, operand in self._library.entry_points:
            if os.fsdecode(operand[1:-1].encode("latin-1")) == header:
                earlier = self._unit.preprocessed.inclusions
                outer = [i for i in earlier if i.depth == 1 and i.offset <= inclusion.offset][-1]
                return min(
                    includes(source), key=lambda i: abs(lines.line(i.start) - outer.includer.line)
                )
        raise marking.not_included(self._command, header)

    def _try_wrappers(self) -> bytes | None:
        """None if some could not be compiled; those functions then keep their bodies."""
        classes = {
            name for d in walk(self._unit.declarations) if d.kind is Kind.CLASS for name in d.names
        }
        items: list[cpp.Item] = []
        numbered = []
        self._wrapped = self._plan.wrapped
        for symbol in self._wrapped:
            definition = self._census.definition[symbol]
            is_method = definition.is_member or not classes.isdisjoint(definition.qualifiers[-1:])
            if not self._census.nodes[symbol].is_weak:
                continue  # the real header defines it there anyway
            if not (use := use_of(self._census.spelling[symbol], definition, is_method)):
                self._plan.keep(definition, "another file cannot call it")
                return self._try_wrappers()
            items += [use, cpp.ForceEmission(symbol)]
            numbered.append(definition)
        text = self._render(
            "Link this with the source: it defines what the lightweight header only declares.",
            [cpp.Comment("The real headers are in use.")],
            [*self._library.configuration(), cpp.Include("<new>"), *items],
        )
        try:
            self._compile(self._generated.wrappers, text, "wrappers.o")
        except ToolError as error:
            lines = text.decode("latin-1").split("\n")
            named = re.findall(rf"{re.escape(self._generated.wrappers.name)}:(\d+)", error.output)
            blamed = "\n".join(lines[int(line) - 1] for line in named)
            if not (failed := set(re.findall(r"yalla_(?:use|wrapper)_(\d+)", blamed))):
                raise
            for number in failed:
                self._plan.keep(numbered[int(number) - 1], "another file cannot call it")
            return None
        return text

    def _try_header(self) -> bytes | None:
        """None if more functions turned out to need their bodies."""
        unit, library = self._unit, self._library
        selected = self._pruner.select([*library.user_words(), *self._started_variables()])
        shown = [
            d for d in unit.preamble_declarations if d.start >= self._start and library.declares(d)
        ]
        operands = [marking.real_operand(unit.source, include) for include in self._replaced]
        of_library = {operand for _, operand in library.entry_points}
        items: list[cpp.Item] = [
            cpp.Pragma("GCC system_header"),
            *Outliner(unit, self._plan, selected).items(shown),
            *self._library_macros(),
        ]
        own = [
            cpp.Include(operand)
            for operand in operands
            if operand not in of_library and self._is_own(operand)
        ]
        purpose = "The library's declarations that the source uses. Exact for that text only."
        real = [cpp.Include(operand) for operand in operands]

        def render(with_places: bool) -> bytes:
            return self._render(purpose, real, items, own, with_places)

        header = self._scratch / self._generated.header.name
        try:
            header.write_bytes(render(with_places=False))
            start = time.perf_counter()
            self._compile(self._generated.source, self._edited.encode("latin-1"), "user.o")
            self._fast_seconds = time.perf_counter() - start
        except ToolError:
            try:  # again, so that the errors name the real headers
                header.write_bytes(render(with_places=True))
                self._compile(self._generated.source, self._edited.encode("latin-1"), "user.o")
            except ToolError as error:
                if keep_bodies_behind_errors(unit, self._plan, error.output):
                    return None
            raise
        return header.read_bytes()

    def _is_own(self, operand: str) -> bool:
        name = os.path.basename(operand[1:-1])
        reached = (
            i.included for i in self._unit.preprocessed.inclusions if i.included.file.endswith(name)
        )
        return not all(map(self._library.has, reached))

    def _library_macros(self) -> Iterator[cpp.Item]:
        earlier = {m.name for m in self._unit.preprocessed.macros if m.offset < self._start}
        for name, macro in self._unit.preamble_macros.items():
            if macro.offset >= self._start and self._library.has(macro.place):
                yield from [cpp.Undefine(name)] if name in earlier else []
                yield from [] if macro.definition is None else [cpp.Define(name, macro.definition)]

    def _started_variables(self) -> list[str]:
        """The user's globals may rely on the library's, such as the one that sets up `cout`."""
        outside_classes = (d for d in walk(self._library.user_declarations) if not d.is_member)
        if not any(
            d.kind is Kind.VARIABLE or "declarator" in d.keywords or d.parameters[1] == d.end - 1
            for d in outside_classes
        ):
            return []
        census = self._census
        touched = {used for name in census.initializers for used in census.nodes[name].references}
        variables = (
            name for name in touched & census.nodes.keys() if census.nodes[name].is_writable
        )
        return [word for name in variables for word in words(census.spelling[name])[-1:]]

    def _render(
        self,
        purpose: str,
        with_real: Sequence[cpp.Item],
        substituted: list[cpp.Item],
        own: list[cpp.Include] | None = None,
        with_places: bool = False,
    ) -> bytes:
        once = [] if own is None else [cpp.Pragma("once")]
        choice = cpp.Conditional(self._other_builds, with_real, [*substituted, *(own or [])])
        items: list[cpp.Item] = [
            files.title(self._command, self._edited),
            cpp.Comment(purpose),
            *once,
            choice,
        ]
        return cpp.render(items, with_places)

    def _compile(self, like: Path, text: bytes, output: str) -> None:
        """Compile `text` as if it were the file `like`."""
        copy = self._scratch / like.name
        copy.write_bytes(text)
        options = [*flags.plain(self._command), "-iquote", str(like.parent)]
        arguments = [
            self._command.compiler,
            *options,
            "-c",
            str(copy),
            "-o",
            str(self._scratch / output),
        ]
        run(arguments, self._command.directory)

    def _try_link(self) -> bool:
        """False if the compiler left wrappers out, as clang does with some constructors."""
        user, wrappers, joined = (self._scratch / f"{n}.o" for n in ("user", "wrappers", "joined"))
        run(["ld", "-r", str(user), str(wrappers), "-o", str(joined)])
        needed = {s.name for s in ObjectFile(joined.read_bytes()).symbols if not s.is_defined}
        missing = sorted(needed & self._census.nodes.keys())
        for symbol in missing:
            definition = self._census.definition.get(symbol)
            if not definition or symbol not in self._wrapped:
                raise UnsupportedError(
                    f"no wrapper could be made for {self._census.spelling[symbol]}"
                )
            self._plan.keep(definition, "no wrapper could be made for it")
        return not missing

    def _check_macros(self) -> None:
        copy = self._scratch / self._generated.source.name
        options = [*flags.plain(self._command), "-iquote", str(self._generated.source.parent)]
        after = Unit(
            CompileCommand(
                [self._command.compiler, *options, "-c", str(copy)], self._command.directory
            )
        )
        if words(after.text[after.body_start :]) != words(self._unit.text[self._unit.body_start :]):
            raise UnsupportedError("the library's macros depend on the order of the includes")
