"""Generate `<stem>.yalla.hpp` and `<stem>.yalla.cpp`, and verify them with the user's compiler."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.elf import ObjectFile, UnsupportedObjectError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import path_to_text, read_text
from yalla_lsp.project.toolchain import ToolError, run
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import FileChange
from yalla_lsp.substitute import marking
from yalla_lsp.substitute.compiler import flags, messages
from yalla_lsp.substitute.compiler.process import Job
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.generation.census import Census, list_unoptimized
from yalla_lsp.substitute.generation.generate import Progress, checked
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.in_source.contents import Contents
from yalla_lsp.substitute.in_source.copying import Copy
from yalla_lsp.substitute.in_source.files import GeneratedFiles, own_texts, restored
from yalla_lsp.substitute.in_source.layout import CONFLICT_PREFIX, Layout
from yalla_lsp.substitute.in_source.library import Library, include_at
from yalla_lsp.substitute.in_source.trial import Trial
from yalla_lsp.substitute.reading import pieces
from yalla_lsp.substitute.reading.outline import without_macros
from yalla_lsp.substitute.reading.vocabulary import Vocabulary
from yalla_lsp.substitute.reading.whole import WholeReader, unexpanded_macros
from yalla_lsp.syntax.directives import Directive, includes
from yalla_lsp.syntax.lexer import LineIndex, spelled_tokens, words

_MAX_ROUNDS = 36
_NOTHING_COPIED = (
    "Nothing was substituted: the project's own headers are never copied. If one is a library, "
    "name its folder with -isystem."
)


@dataclass(frozen=True)
class InSource:
    header: str
    wrappers: str
    change: FileChange
    plain_seconds: float
    fast_seconds: float
    notes: list[str]


def generate_in_source(
    command: CompileCommand, headers: Collection[str], progress: Progress
) -> InSource | None:
    """None if the files that are there still serve. The caller saves and applies the result."""
    if reason := flags.why_unsupported(command):
        raise YallaError(f"cannot speed up {command.source}: {reason}")
    generated = GeneratedFiles(Path(command.source_path))
    generated.check_ours()
    with tempfile.TemporaryDirectory(prefix="yalla-") as scratch:
        generation = _Generation(command, generated, Trial(command, Path(scratch)), progress)
        try:
            return None if generation.is_needless(headers) else generation.run(headers)
        except (Miss, ToolError, UnsupportedObjectError) as error:
            reason = str(error).replace(scratch + os.sep, "")
            raise YallaError(
                f"cannot substitute in the source of {command.source}: {reason}. "
                "Substitution through yalla-cc handles more"
            ) from None
        except YallaError as error:
            raise YallaError(str(error).replace(scratch + os.sep, "")) from None


class _Generation:
    def __init__(
        self, command: CompileCommand, generated: GeneratedFiles, trial: Trial, progress: Progress
    ) -> None:
        self._command, self._files, self._trial = command, generated, trial
        self._progress = progress
        self._text = text = read_text(generated.source)
        self._already = [i for i in includes(text) if marking.is_replaced(text, i)]

    def is_needless(self, headers: Collection[str]) -> bool:
        """Only a compiler can tell if an edited body calls a function that has no wrapper."""
        files, trial, text = self._files, self._trial, self._text
        named = {marking.real_header(text, include) for include in self._already}
        if not named.issuperset(headers) or not files.are_current(self._command, text):
            return False
        self._progress("Checking the generated files")
        trial.write(files.source, text)
        trial.write(files.header, read_text(files.header))
        if trial.compile(files.source, "-w").status:
            return False
        defined, needed = trial.symbols(files.source)
        if any(name.startswith(CONFLICT_PREFIX) for name in defined):
            return False
        needed -= set(re.findall(r'alias\("(.*)"\)', read_text(files.wrappers)))
        if trial.compile(files.source, "-w", "-O0", "-g0", f"-D{flags.REAL_HEADERS}").status:
            return False
        return needed.isdisjoint(trial.symbols(files.source, only_inline=True)[0])

    def run(self, headers: Collection[str]) -> InSource:
        command, files, trial, text = self._command, self._files, self._trial, self._text
        self._progress("Reading the headers")
        trial.write(files.source, restored(command, text))
        plain = checked(trial.compile(files.source), command)
        output = checked(trial.preprocess(), command).output
        reader, vocabulary = WholeReader(trial.driver, pieces.cut(output), None, {}), Vocabulary()
        reading = reader.read(vocabulary, counted=None)
        self._library = library = Library(command, reader)

        replaced = sorted({*self._already, *map(self._include_for, headers)}, key=lambda i: i.start)
        if not replaced:
            raise YallaError(f"name a header of {command.source} to substitute, with --header")
        edits = (edit for i in replaced for edit in marking.replace(text, i, files.header))
        change = FileChange(files.source, text, tuple(edits))
        edited, lines = apply_edits(text, change.edits), LineIndex(text)
        operands = {lines.line(i.end): marking.real_operand(text, i) for i in replaced}

        self._progress("Finding what the file uses")
        listing = list_unoptimized(trial.driver, output, trial.scratch)
        graph = Atoms(ObjectFile((trial.scratch / "census.o").read_bytes()))
        self._census = census = Census(trial.driver, reading, graph)
        trial.write(files.source, edited)
        copy = Copy(reader, library, operands, trial, files)
        written = {word for own in own_texts(command, text) for word in words(own)}
        optimized = listing if command.optimizes else None
        self._contents = Contents(reading, vocabulary, library, copy, census, optimized, written)
        self._layout = Layout(files, copy, list(operands.values()), trial.driver.is_clang)
        copied = [number for run in copy.runs for number in run.blocks]
        self._unexpanded = {
            name
            for name in unexpanded_macros(reading, reader.predefined, copied)
            if copy.macros_before.get(name) is not None
        }

        self._progress("Compiling the wrappers and the lightweight header")
        header, wrappers, fast = self._fit()
        self._check_own_text(reader.pieces)
        title = files.title(command, edited, header, wrappers)
        notes = library.notes or ([] if copy.runs else [_NOTHING_COPIED])
        return InSource(f"{title}\n{header}", wrappers, change, plain.seconds, fast.seconds, notes)

    def _include_for(self, header: str) -> Directive:
        """The source's own include of `header`, or of the project's header that leads to it."""
        text = self._text
        for include in includes(text):
            if marking.real_header(text, include) == header:
                return include
        library, name = self._library, path_to_text(header)
        for run_ in (*library.own, *(entry.runs[0] for entry in library.entries)):
            includer, line = run_.chain[-1] if library.source_line(run_) else ("", 0)
            inner = include_at(library.text(includer), line) if includer else None
            outer = include_at(text, library.source_line(run_))
            if inner and outer and inner.header == name:
                return outer
        raise marking.not_included(self._command, header)

    def _fit(self) -> tuple[str, str, Job]:
        """Give functions their bodies back until the two files compile and link."""
        for _ in range(_MAX_ROUNDS):
            wrappers = self._try_wrappers()
            if wrappers and (compiled := self._try_header()) and self._try_link():
                return compiled[0], wrappers, compiled[1]
        raise Miss("too few of the library's functions can be called from another file")

    def _try_wrappers(self) -> str | None:
        files, uses = self._files, self._contents.uses()
        items: list[cpp.Item] = []
        for number, (symbol, use) in enumerate(uses.items()):
            use.number = number
            items += [use, cpp.ForceEmission(symbol, number)]
        text = cpp.render(self._layout.wrappers(items), with_places=False)
        self._trial.write(files.wrappers, text)
        job = self._trial.compile(files.wrappers)
        if not job.status:
            return text
        lines, symbols = text.split("\n"), list(uses)
        places = (r.line for r in _errors(job) if r.path.endswith(".yalla.cpp"))
        blamed = "\n".join(lines[line - 1] for line in places)
        numbers = re.findall(rf"(?:{cpp.Use.PREFIX}|{cpp.ForceEmission.PREFIX})(\d+)", blamed)
        if not self._contents.keep(symbols[int(number)] for number in numbers):
            raise Miss(f"its wrappers do not compile: {messages.first_error(job.messages)}")
        return None

    def _try_header(self) -> tuple[str, Job] | None:
        files, trial = self._files, self._trial
        items = self._layout.header(
            *self._contents.items(trial.driver, self._unexpanded, files.advice)
        )
        text = cpp.SystemHeader.numbered(cpp.render(items, with_places=False), first_line=2)
        trial.write(files.header, text)
        job = trial.compile(files.source)
        if not job.status:
            return text, job
        trial.write(files.header, cpp.render(items))  # so that the errors name the real headers
        errors = (r for r in _errors(trial.compile(files.source)) if "error: " in r.says)
        if not self._contents.keep_at({(error.path, error.line) for error in errors}):
            raise Miss(f"it does not compile with the copy: {messages.first_error(job.messages)}")
        return None

    def _try_link(self) -> bool:
        """False if the compiler left wrappers out, as clang does with some constructors."""
        files, trial, census = self._files, self._trial, self._census
        joined = Path("joined")
        inputs = (str(trial.object_of(path)) for path in (files.source, files.wrappers))
        run(["ld", "-r", *inputs, "-o", str(trial.object_of(joined))])
        missing = sorted(trial.symbols(joined)[1] & census.node_of.keys())
        if missing and not self._contents.keep(missing):
            raise Miss(f"no wrapper could be made for {census.spelled[missing[0]]}")
        return not missing

    def _check_own_text(self, real: list[pieces.Piece]) -> None:
        """The project's text must come out of the preprocessor as it did, and in its order."""

        def own_tokens(read: list[pieces.Piece]) -> list[str]:
            own = (piece for piece in read if self._library.is_own(piece.inclusion.file))
            kept = (piece for piece in own if not piece.inclusion.file.endswith(".yalla.hpp"))
            return spelled_tokens("".join(without_macros(piece.text) for piece in kept))

        if own_tokens(pieces.cut(self._trial.preprocess().output)[1]) != own_tokens(real):
            raise Miss("the project's text depends on the order of its includes")


def _errors(job: Job) -> list[messages.Remark]:
    """With their notes, and the instantiations that led to them."""
    groups = messages.Messages(job.messages).groups
    return [remark for g in groups if any("error: " in r.says for r in g) for remark in g]
