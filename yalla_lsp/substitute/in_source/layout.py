"""Lay out the two generated files, with the checks that tie them to the build they are for."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator

from yalla_lsp.project.files import path_to_text, project_root
from yalla_lsp.substitute.compiler.flags import REAL_HEADERS
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.in_source import macros, traps
from yalla_lsp.substitute.in_source.copying import Copy
from yalla_lsp.substitute.in_source.files import TITLE, GeneratedFiles

CONFLICT_PREFIX = "macros_changed_so_run_yalla_substitute_in_source_"

_LIBRARY_PART = "YALLA_LIBRARY_PART"
# The first two let each compiler ignore the names that only the other knows.
_OF_WRAPPERS = """
    pragmas unknown-warning-option attribute-alias missing-attributes unused-result unused-function
    deprecated-declarations
""".split()


class Layout:
    """`operands` are those of the includes that the header replaces."""

    def __init__(
        self, generated: GeneratedFiles, copy: Copy, operands: list[str], is_clang: bool
    ) -> None:
        self._is_clang = is_clang
        self._generated, self._copy, self._operands = generated, copy, operands
        self._advice = generated.advice
        root = project_root(str(generated.source.parent))
        name = os.fsencode(os.path.relpath(os.path.realpath(generated.source), root))
        unique = hashlib.sha256(name).hexdigest()[:8]
        self._guard = f"YALLA_HEADER_{unique}"
        # Without this, the linker could mix the code of two configurations of the library.
        self._conflict = cpp.LinkConflict(CONFLICT_PREFIX + unique)
        self._checks = list(self._checks_after_includes())

    def header(self, code: list[cpp.Item], trapped: list[cpp.Item]) -> list[cpp.Item]:
        """All but the title, which depends on the rest."""
        copy = self._copy
        real: list[cpp.Item] = [cpp.Comment("Not the build that this was generated for.")]
        real += map(cpp.Include, self._operands)
        real.append(cpp.Conditional([f"!defined({REAL_HEADERS})"], [self._conflict], []))
        substituted: list[cpp.Item] = [
            *self._dependencies(),
            cpp.Comment("Only the library's part may be a system header, so it is read apart."),
            cpp.Define(_LIBRARY_PART, ""),
            cpp.Include(self._generated.header_operand),
            cpp.Define(_LIBRARY_PART, None),
            *copy.real_includes(),
            *self._checks,
        ]
        library = [cpp.SystemHeader(self._is_clang), *code, *copy.definitions(), *trapped]
        first = [cpp.Define(self._guard, ""), self._choice(copy.macros_before, real, substituted)]
        second = cpp.Conditional([f"defined({_LIBRARY_PART})"], library, [])
        return [
            cpp.Comment(f"What {self._name} uses of its libraries, less most function bodies."),
            cpp.Conditional([f"!defined({self._guard})"], first, [second]),
        ]

    def wrappers(self, uses: list[cpp.Item]) -> list[cpp.Item]:
        copy = self._copy
        items: list[cpp.Item] = [*self._dependencies(), self._conflict, *copy.library_includes()]
        if uses:
            items += (cpp.Pragma(f'GCC diagnostic ignored "-W{name}"') for name in _OF_WRAPPERS)
            items += [cpp.Include("<new>"), cpp.Excerpt(cpp.Use.DECLARATION, "", 0, False), *uses]
        real: list[cpp.Item] = [cpp.Comment("The source reads the real headers.")]
        # The launcher knows a file that it must build with the real headers by this name.
        purpose = f"It defines what {self._generated.header_operand} only declares."
        return [
            cpp.Comment(f"{TITLE}. Link this with {self._name}."),
            cpp.Comment(purpose),
            self._choice(copy.predefined, real, items),
        ]

    @property
    def _name(self) -> str:
        return path_to_text(self._generated.source.name)

    def _choice(
        self, expected: macros.State, real: list[cpp.Item], substituted: list[cpp.Item]
    ) -> cpp.Item:
        names = {*macros.OF_THE_COMPILER, *self._copy.settings} - {REAL_HEADERS}
        other_builds = [f"defined({REAL_HEADERS})", *macros.differences(names, expected)]
        return cpp.Conditional(other_builds, real, substituted)

    def _dependencies(self) -> list[cpp.Item]:
        return [
            cpp.Pragma(f'GCC dependency {operand} "{self._advice}"')
            for operand in self._copy.dependencies()
        ]

    def _checks_after_includes(self) -> Iterator[cpp.Item]:
        """The project's headers come after the copy, too late to configure it."""
        copy = self._copy
        if copy.real_includes() and copy.settings:
            message = f"a macro that the library reads has changed: {self._advice}"
            changed = list(macros.differences(copy.settings, copy.macros_after))
            yield cpp.Conditional(changed, [cpp.Pragma(f'GCC error "{message}"')], [])
        yield from copy.expansion_checks(self._advice)
        if unset := copy.settings_that_must_stay_unset():
            yield cpp.Comment(f"To define one of these for a later include, {self._advice}")
            yield from traps.poison(unset)
