"""Read a file from the preprocessor's whole output, outlining only what is new in it."""

from __future__ import annotations

import os
import re

from yalla_lsp.project.files import project_root, read_text
from yalla_lsp.substitute.compiler.driver import CLOCK, Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.model import LINE_BASE, LINE_VALUE, Blocks, Run
from yalla_lsp.substitute.reading.outline import Outliner, macros_of, without_macros
from yalla_lsp.substitute.reading.pieces import Inclusion, Piece
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.stream import Stream, check_repeatable
from yalla_lsp.substitute.reading.vocabulary import Vocabulary
from yalla_lsp.syntax.declarations import NestingError
from yalla_lsp.syntax.lexer import QUOTED, UnbalancedError, spelled_tokens
from yalla_lsp.syntax.markers import path_of
from yalla_lsp.syntax.written import INCLUDES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class WholeReader:
    """`texts` has the editable files that were read before, as they are now."""

    def __init__(
        self,
        driver: Driver,
        cut: tuple[str, list[Piece]],
        earlier: Reading | None,
        texts: dict[str, str],
    ) -> None:
        self._driver, self._earlier = driver, earlier
        predefined, self.pieces = cut
        self.predefined = "".join(p for p in predefined.splitlines(True) if CLOCK not in p)
        self.counted = 0
        self._root = project_root(os.path.dirname(driver.command.source_path)) + os.sep
        self._known = texts
        self._is_editable: dict[str, bool] = {}
        self._is_own: dict[Inclusion, bool] = {}
        main = self.pieces[-1].inclusion.file
        self.reading = Reading(earlier.blocks if earlier else Blocks(), [], {}, main)
        self._stored: dict[bytes, list[Run]] = {}
        for run in earlier.runs if earlier else ():
            self._stored.setdefault(run.digests[0], []).append(run)

    def read(self, vocabulary: Vocabulary, counted: int | None, max_bytes: float = 0) -> Reading:
        """`counted` is as `Stream` takes it. It is known unless this is for a new snapshot.

        If it is, no more than `max_bytes` of a library may be new.
        """
        if not self._can_edit(self.pieces[-1].inclusion):
            raise Miss(self._why_main_is_not_editable)
        self.counted = counted or 0
        matches = self._match_stored()
        if counted is not None:
            matched = {
                n for start, run in matches.items() for n in range(start, start + len(run.digests))
            }
            unread = (
                piece
                for n, piece in enumerate(self.pieces)
                if n not in matched and not self._can_edit(piece.inclusion)
            )
            if sum(len(piece.text) for piece in unread) > max_bytes:
                raise Miss("the edit brings in too much of a library")
        expanded = self._expand_editable(matches, may_count=counted is None)
        outliner, blocks = Outliner(vocabulary), self.reading.blocks
        position = 0
        while position < len(self.pieces):
            piece, stored = self.pieces[position], matches.get(position)
            if stored and (
                not stored.blocks or blocks[stored.blocks[0]].scopes[0] == outliner.scopes
            ):
                run = Run(stored.fields())
                if self._is_edited(run.file):  # a list of its own has its lines' moves noted
                    run.blocks = list(run.blocks)
                if run.blocks:
                    outliner.scopes = blocks[run.blocks[-1]].scopes[1]
            else:
                run = self._outline(outliner, position, expanded.get(position))
            run.chain = piece.inclusion.chain() if run.is_editable else ()  # only those are entered
            self.reading.runs.append(run)
            position += len(run.digests)
        return self.reading

    def _match_stored(self) -> dict[int, Run]:
        matches: dict[int, Run] = {}
        for position, piece in enumerate(self.pieces):
            for run in self._stored.get(piece.digest, ()):
                following = self.pieces[position : position + len(run.digests)]
                if run.digests == tuple(p.digest for p in following) and self._is_as_stored(
                    run, piece
                ):
                    matches[position] = run
                    self._stored[piece.digest].remove(run)
                    break
        return matches

    def _is_as_stored(self, run: Run, piece: Piece) -> bool:
        if not self._can_edit(piece.inclusion):
            return not run.is_editable
        if not (self._earlier and run.is_editable and run.file in self._earlier.texts):
            return False
        if not self._is_edited(run.file):
            return True
        was, now = (side.written(run.file).lines for side in (self._earlier, self.reading))
        lines = slice(run.first, run.last + 1)
        is_in_place = len(run.digests) == 1 and self._lines(piece) == (run.first, run.last)
        return is_in_place and was[lines] == now[lines]

    def _is_edited(self, file: str) -> bool:
        return not self._earlier or self._earlier.texts.get(file) != self.reading.texts.get(file)

    def _expand_editable(self, matches: dict[int, Run], may_count: bool) -> dict[int, str]:
        """Their text again, with lines that can be moved. It must be what the file gave."""
        wanted = [
            position
            for position, piece in enumerate(self.pieces)
            if position not in matches
            and self._can_edit(piece.inclusion)
            and self.reading.written(piece.inclusion.file).closes_its_parentheses(
                *self._lines(piece)
            )
        ]
        stream, chosen = Stream(self.counted), set(wanted)
        for position, piece in enumerate(self.pieces[: max(wanted, default=0) + 1]):
            if position in chosen:
                file = piece.inclusion.file
                stream.add_lines(file, self.reading.written(file), *self._lines(piece))
            elif (run := matches.get(position)) and not run.is_editable and len(run.digests) == 1:
                stream.add_macros(run.macros)
            else:
                stream.add_macros(macros_of(piece.text))
        expanded = dict(zip(wanted, stream.start(self._driver).outputs(), strict=True))
        for position, text in expanded.items():
            ours = _code(re.sub(LINE_VALUE, lambda m: str(int(m[0]) - LINE_BASE), text))
            theirs = _code(self.pieces[position].text)
            if ours == theirs or spelled_tokens(ours) == spelled_tokens(theirs):
                continue
            if may_count and (difference := _first_numeric_difference(ours, theirs)) > 0:
                self.counted = difference
                return self._expand_editable(matches, may_count=False)
            name = path_of(self.pieces[position].inclusion.file)
            raise Miss(f"{name} cannot be preprocessed apart from its includes")
        return expanded

    def _outline(self, outliner: Outliner, position: int, expanded: str | None) -> Run:
        """One piece, or as many as it takes to finish a declaration that has an include in it."""
        first, scopes = self.pieces[position], outliner.scopes
        is_editable = self._can_edit(first.inclusion)
        check_repeatable(first.text)
        text = expanded or first.text
        end = position + 1
        while True:
            pieces = self.pieces[position:end]
            lines = self._lines(first)[0], self._lines(pieces[-1])[1] if is_editable else 0
            try:
                if is_editable:
                    written = self.reading.written(first.inclusion.file)
                    fields = outliner.editable_blocks(text, written, *lines)
                else:
                    fields = outliner.library_blocks(text, first.inclusion.is_system)
                break
            except NestingError as error:
                raise Miss(str(error)) from None
            except UnbalancedError:
                outliner.scopes = scopes
            later = range(end, len(self.pieces))
            end = next((n + 1 for n in later if self.pieces[n].inclusion is first.inclusion), 0)
            if not end:
                raise Miss(f"{path_of(first.inclusion.file)} ends inside a declaration")
            text = first.text + "".join(
                _entered(piece) for piece in self.pieces[position + 1 : end]
            )
        blocks = [self.reading.blocks.add(block) for block in fields]
        macros = "" if is_editable else macros_of(text)
        digests = tuple(piece.digest for piece in pieces)
        return Run((first.inclusion.file, (), *lines, is_editable, blocks, macros, digests))

    def _lines(self, piece: Piece) -> tuple[int, int]:
        """Up to the include that ends it."""
        if not self._can_edit(piece.inclusion):
            return piece.line, 0
        written = self.reading.written(piece.inclusion.file)
        if not piece.resumes:
            return piece.line, len(written.lines) - 1
        found = written.directives_in(piece.line, max(piece.resumes - 1, piece.line))
        includes = [first for first, _, keyword in found if keyword in INCLUDES]
        if not includes:
            raise Miss(f"an include of {path_of(piece.inclusion.file)} is not plainly written")
        return piece.line, includes[-1] - 1

    def _can_edit(self, inclusion: Inclusion) -> bool:
        if not self._is_the_projects(inclusion):
            return False
        file = inclusion.file
        if file not in self._is_editable:
            text = self._known.get(file)
            path = self._driver.command.resolve(path_of(file))
            self.reading.texts[file] = read_text(path) if text is None else text
            reason = self.reading.why_not_editable(file) if self._is_edited(file) else None
            self._is_editable[file] = not reason
            if reason:
                del self.reading.texts[file]
                self._why_main_is_not_editable = f"{path_of(file)} cannot be taken apart: {reason}"
        return self._is_editable[file]

    def _is_the_projects(self, inclusion: Inclusion) -> bool:
        """What a library includes is the library's, even if it is the project's file."""
        if inclusion not in self._is_own:
            parent, file = inclusion.parent, inclusion.file
            is_own = not inclusion.is_system and (not parent or self._is_the_projects(parent))
            if is_own and parent and not file.startswith("<") and file not in self._known:
                path = self._driver.command.resolve(path_of(file))
                is_own = os.path.realpath(path).startswith(self._root)
            self._is_own[inclusion] = is_own or file.startswith("<")
        return self._is_own[inclusion]


def _entered(piece: Piece) -> str:
    """The piece's text, with a marker that shows that another file is being read."""
    head, _, body = piece.text.partition("\n")
    return f"{head.removesuffix(' 3')} 1\n{body}"


def _code(output: str) -> str:
    return re.sub(r"(?m)^# \d.*\n?", "", without_macros(output)).strip()


def _first_numeric_difference(ours: str, theirs: str) -> int:
    """How far `__COUNTER__` is ahead, if that is the cause."""
    numbers = zip(*(re.findall(r"\d+", side) for side in (ours, theirs)), strict=False)
    return next((int(b) - int(a) for a, b in numbers if a != b), 0)


def unexpanded_macros(reading: Reading, predefined: str, numbers: Iterable[int]) -> set[str]:
    """The macros that those blocks' code has as words, where a second pass could expand them."""
    editable = (reading.blocks[n].macros for n in reading.editable_blocks())
    directives = "".join([predefined, *(run.macros for run in reading.runs), *editable])
    defined = set(re.findall(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)\b(?! \1$)", directives))
    code = "\n".join(reading.blocks[number].code for number in numbers)
    return defined.intersection(re.findall(r"\w+", re.sub(QUOTED, "", code)))


def macros_added(old: Reading, new: Reading) -> set[str]:
    """Those that only the new reading defines. Older code may have their names as words."""
    known = {id(run.macros) for run in old.runs}
    blocks = (new.blocks[n] for n in new.editable_blocks() if n >= new.blocks.stored_count)
    directives = "".join(
        [*(r.macros for r in new.runs if id(r.macros) not in known), *(b.macros for b in blocks)]
    )
    return set(re.findall(r"(?m)^[ \t]*#[ \t]*define[ \t]+([a-z]\w*|[A-Z]\w{0,9})\b", directives))


def files_read(pieces: list[Piece]) -> dict[str, bool]:
    """With whether each is a system's."""
    inclusions = {piece.inclusion for piece in pieces}
    return {path_of(i.file): i.is_system for i in sorted(inclusions, key=lambda i: -i.is_system)}
