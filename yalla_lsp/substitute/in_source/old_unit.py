"""A source file as the user's compiler sees it, split into its preamble and its body.

The preamble runs through the includes, and is what the lightweight header stands
for. The body is the rest: the text that the user edits.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from yalla_lsp.errors import YallaError
from yalla_lsp.graphs import reachable
from yalla_lsp.project import toolchain
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute import flags, split
from yalla_lsp.syntax.declarations import Declaration, Kind, NestingError, scan, walk
from yalla_lsp.syntax.directives import INCLUDE_KEYWORDS, directives
from yalla_lsp.syntax.lexer import UnbalancedError, words
from yalla_lsp.syntax.preprocessed import Macro, Preprocessed

MAX_PREPROCESSED_BYTES = 200_000_000

WHOLE_FILE_MACROS = ("__BASE_FILE__", "__TIMESTAMP__", "__has_include")

_DEFINITION = re.compile(r"(?m)^#define ([^\s(]+)(.*)$")
_ALWAYS_INLINE = re.compile(r"(?:always|gnu)_inline|__enable_if__|\benable_if\(|\btarget_clones\b")
_CLOCK_TEXT = re.compile(
    r'"(?:[A-Z][a-z]{2} [ \d]\d \d{4}|\d\d:\d\d:\d\d|\w{3} \w{3} [ \d]\d [\d: ]+)"'
)


class UnsupportedError(YallaError):
    """The file compiles, but holds something that substitution cannot keep exact."""


class Unit:
    def __init__(self, command: CompileCommand) -> None:
        self.command = command
        self.toolchain = toolchain.identify(command.compiler_path() or command.compiler)
        self.source = read_text(command.source_path)
        preprocess = [command.compiler, *flags.lenient(command), "-w", "-E", command.source]
        with ThreadPoolExecutor() as pool:
            final_macros = pool.submit(toolchain.run, [*preprocess, "-dM"], command.directory)
            done = toolchain.run([*preprocess, "-dD", "-v"], command.directory)
        if len(done.stdout) > MAX_PREPROCESSED_BYTES:
            raise YallaError(
                f"{command.source} is over {MAX_PREPROCESSED_BYTES:,} bytes with its headers"
            )
        self.search_path = toolchain.search_path(os.fsdecode(done.stderr))
        self.search_path += re.findall(r'nonexistent directory "(.*)"', os.fsdecode(done.stderr))
        self.preprocessed = Preprocessed(done.stdout.decode("latin-1"))
        self.text = self.preprocessed.text
        self._final_macros = dict(
            _DEFINITION.findall(final_macros.result().stdout.decode("latin-1"))
        )

        try:
            declarations = self.declarations
        except UnsupportedError:  # `check_split` reports it
            declarations = []
        end, self.open_conditionals = split.find(self.source, self.preprocessed, declarations)
        self.preamble, self.body = self.source[:end], self.source[end:]
        self.first_body_line = self.preamble.count("\n") + 1
        self.body_start = self.preprocessed.offset_of_line(self.first_body_line)

    def check_split(self) -> None:
        """Raise unless the preamble can be compiled once, apart from the body."""
        name = self.command.source
        if re.search(r"\r(?!\n)|(?m:^[ \t]*#[ \t]*(?:line\b|\d))", self.source):
            raise UnsupportedError(f"{name} numbers its own lines, with #line or bare CR line ends")
        if "_macro" in self.body and re.search(r"\b(?:push|pop)_macro\b", self.body):
            raise UnsupportedError(f"{name} uses push_macro or pop_macro below its includes")
        for declaration in self.declarations:
            if declaration.start < self.body_start < declaration.end:
                where = self.preprocessed.place(declaration.start)
                raise UnsupportedError(f"the declaration at {where} has an #include inside it")
        for literal in _CLOCK_TEXT.finditer(self.text):
            is_in_body = literal.start() >= self.body_start
            if is_in_body and self.preprocessed.is_in_main_file(literal.start()):
                continue  # a precompiled header still works
            where = self.preprocessed.place(literal.start())
            if literal[0] not in read_text(self.command.resolve(where.path)):
                raise UnsupportedError(f"{where} uses the date or time of the compile")
        if used := self.macros_that_reach(*WHOLE_FILE_MACROS) & set(words(self.body)):
            raise UnsupportedError(
                f"{name} uses {min(used)}, whose value depends on the whole file"
            )

    @cached_property
    def declarations(self) -> list[Declaration]:
        try:
            return scan(self.text)
        except (UnbalancedError, NestingError) as error:
            raise UnsupportedError(f"cannot outline {self.command.source}: {error}") from None

    @cached_property
    def definitions(self) -> list[Declaration]:
        """Every function that has a body, in order."""
        return [d for d in walk(self.declarations) if d.kind is Kind.FUNCTION and d.body]

    @cached_property
    def has_late_includes(self) -> bool:
        return any(d.keyword in INCLUDE_KEYWORDS for d in directives(self.body))

    def is_in_body(self, declaration: Declaration) -> bool:
        """Whether the user wrote it there: a late include does not count."""
        start = declaration.start
        return start >= self.body_start and self.preprocessed.is_in_main_file(start)

    @property
    def preamble_declarations(self) -> list[Declaration]:
        return [d for d in self.declarations if d.start < self.body_start]

    @property
    def body_declarations(self) -> list[Declaration]:
        return [d for d in self.declarations if d.start >= self.body_start]

    def can_lose_body(self, function: Declaration) -> bool:
        """Whether callers compile to the same calls when they see only a declaration."""
        if function.deduces_return_type or function.keywords & {"constexpr", "consteval"}:
            return False
        if _ALWAYS_INLINE.search(self.text, function.start, function.body):
            return False
        if function.names[0] in self._declared_always_inline and not function.is_member:
            return False
        is_friend = "friend" in function.keywords
        has_defaults = "=" in self.text[slice(*function.parameters)]
        if (is_friend or function.qualifiers) and has_defaults:
            return False
        return not (is_friend and function.is_template)

    @cached_property
    def _declared_always_inline(self) -> set[str]:
        prototypes = (d for d in walk(self.declarations) if d.kind is Kind.FUNCTION and not d.body)
        return {d.names[0] for d in prototypes if _ALWAYS_INLINE.search(self.text, d.start, d.end)}

    @cached_property
    def predefined_macros(self) -> dict[str, Macro]:
        """Those that the compiler and the command line define."""
        return self._macro_table(lambda macro: macro.place.file.startswith("<"))

    @cached_property
    def preamble_macros(self) -> dict[str, Macro]:
        """The macros in force where the body starts."""
        table = self._macro_table(lambda macro: macro.offset < self.body_start)
        touched_later = {m.name for m in self.preprocessed.macros if m.offset >= self.body_start}
        # `-dD` does not show what `pop_macro` restores, while `-dM` does.
        for name, macro in table.items():
            if name not in touched_later and name in self._final_macros:
                table[name] = macro._replace(definition=self._final_macros[name])
            elif name not in touched_later and not macro.place.file.startswith("<"):
                table[name] = macro._replace(definition=None)
        return table

    @cached_property
    def macro_names(self) -> set[str]:
        return {macro.name for macro in self.preprocessed.macros}

    @cached_property
    def counter_macros(self) -> set[str]:
        """The macros that reach `__COUNTER__`, if the body uses any of them."""
        macros = self.macros_that_reach("__COUNTER__")
        return set() if macros.isdisjoint(words(self.body)) else macros

    def counter_after_preamble(self) -> int:
        command = self.command
        options = [*flags.as_if_beside(command), *flags.lenient(command)]
        arguments = [command.compiler, *options, "-E", "-P", "-x", "c++", "-"]
        closing = "#endif\n" * self.open_conditionals
        probe = f"{self.preamble}\n{closing}__COUNTER__\n".encode("latin-1")
        return int(toolchain.run(arguments, command.directory, probe).stdout.split()[-1])

    def _macro_table(self, wanted: Callable[[Macro], bool]) -> dict[str, Macro]:
        return {macro.name: macro for macro in self.preprocessed.macros if wanted(macro)}

    def macros_that_reach(self, *names: str) -> set[str]:
        """`names`, and every macro whose expansion can hold one of them."""
        return reachable(names, lambda name: self._macro_users.get(name, ()))

    @cached_property
    def _macro_users(self) -> dict[str, set[str]]:
        users: dict[str, set[str]] = {}
        for macro in self.preprocessed.macros:
            for word in words(macro.definition or ""):
                users.setdefault(word, set()).add(macro.name)
        return users
