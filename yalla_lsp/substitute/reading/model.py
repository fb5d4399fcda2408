"""A reading is runs of blocks, and a block is whole lines that hold whole declarations.

Blocks are stored one by one and unpacked on demand, as an edit touches few of them.
"""

from __future__ import annotations

import marshal
import re

from yalla_lsp.objects.names import overload_name
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import MARKER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# In a file that may be edited, the preprocessor is told that line n is LINE_BASE + n. What
# `__LINE__` gave can then be recognized, and moved with its block.
LINE_BASE = 2_093_000_000
LINE_PREFIX = "2093"  # quicker to look for than the pattern
LINE_VALUE = rf"{LINE_PREFIX}\d{{6}}"


class Trait:
    TEMPLATE = 1
    SPECIALIZATION = 2
    NAMELESS = 4  # can be used with no name written: an operator, a constructor, a field
    VIRTUAL = 8
    DROPPABLE = 16  # callers compile to the same calls if they see only its declaration
    INTERNAL = 32
    STARTUP = 64  # takes effect with no use: its attributes say so, or it is assembly
    LOCATED = 128  # may depend on its line or column
    SPELLS_LINE = 256  # has its line in a name, a string or an assertion
    QUALIFIED = 512
    DEFINES = 1024  # a function, class or variable, and does not only declare it
    MEMBER = 2048
    DERIVED = 4096
    FRIEND = 8192
    VARIABLE = 16384  # may define one that has static storage, whatever its kind
    INITIALIZED = 32768  # and that may take code to initialize or to destroy
    GENERIC = 65536  # is a template, or holds a generic lambda that others can call
    KNOWS_COLUMN = 131072  # which preprocessing does not keep


class Entity:
    """A declaration. Offsets are into its block's code, and lines count from the block's first.

    `head` is where a function's body starts, or a class's members. `tail` is where they end.
    """

    __slots__ = (
        "_members",
        "body_words",
        "end",
        "first",
        "head",
        "kind",
        "last",
        "names",
        "needs",
        "owner",
        "scope",
        "specifiers",
        "start",
        "tail",
        "traits",
        "waiver",
        "words",
    )

    def __init__(self, fields: tuple[Any, ...]) -> None:
        self.kind: int
        self.traits: int
        self.names: tuple[str, ...]
        self.owner: str  # the class or namespace that it is qualified by or written in
        self.scope: str  # the openings of the namespaces that it is written in
        self.kind, self.traits, self.names, self.owner, self.scope = fields[:5]
        self.start: int
        self.specifiers: int
        self.head: int
        self.tail: int
        self.end: int
        self.first: int
        self.last: int
        self.start, self.specifiers, self.head, self.tail, self.end = fields[5:10]
        self.first, self.last = fields[10:12]
        self.words: tuple[str, ...]  # that a use of it depends on
        self.body_words: tuple[str, ...]  # of a body that can be dropped
        self.needs: tuple[str, ...]  # classes without which nothing can select it...
        self.waiver: str  # ...unless this word is in use
        self.words, self.body_words, self.needs, self.waiver = fields[12:16]
        self._members: list[Any] = fields[16]

    @property
    def members(self) -> list[Entity]:
        if self._members and type(self._members[0]) is tuple:
            self._members = [Entity(fields) for fields in self._members]
        return self._members

    def walk(self) -> Iterator[Entity]:
        yield self
        for member in self.members:
            yield from member.walk()

    def all_words(self) -> set[str]:
        """With those of its body and of its members."""
        return {word for entity in self.walk() for word in (*entity.words, *entity.body_words)}

    def definition_keys(self, code: str) -> list[tuple[str, str]]:
        """If its body can be dropped, what `names.overload_key` may give for its symbol.

        A vtable may go with a virtual function, which so has a key for that too.
        """
        if not self.traits & Trait.DROPPABLE:
            return []
        name, owner = self.names[0], "" if self.traits & Trait.FRIEND else self.owner
        head = code[self.start : self.head]
        arities: list[bool | None] = [None]
        arities += [False] if re.search(r"\(\s*(?:void\s*)?\)", head) else []
        arities += [True] if re.search(r"\(\s*(?!void\s*\))[^\s)]", head) else []
        keys = [(owner, overload_name(name, arity)) for arity in arities]
        is_virtual = self.traits & Trait.VIRTUAL and self.traits & Trait.QUALIFIED
        return [*keys, (owner, "virtual")] if is_virtual else keys

    @property
    def names_in_use(self) -> list[str]:
        """Those of which one is written wherever it is used."""
        if self.traits & Trait.NAMELESS:
            return [self.owner, *self.names] if self.owner else ["operator", *self.words]
        return list(self.names)

    @property
    def namespace(self) -> str:
        """The outermost that hides it from global lookup, if any does."""
        found = re.search(r"(?<!inline )namespace (?!__attribute)(\w+)", self.scope)
        return found[1] if found else ""

    @property
    def defines_type(self) -> bool:
        return self.kind == Kind.ENUM or (
            self.kind == Kind.CLASS and bool(self.traits & Trait.DEFINES)
        )

    @property
    def may_define_variable(self) -> bool:
        return bool(self.traits & Trait.VARIABLE)

    @property
    def repeats_declaration(self) -> bool:
        """A function defined outside its class: without its body, nothing is left of it."""
        wanted = Trait.QUALIFIED | Trait.DROPPABLE
        return self.traits & (wanted | Trait.SPECIALIZATION) == wanted

    @property
    def is_definition_of_function(self) -> bool:
        return self.kind == Kind.FUNCTION and bool(self.traits & Trait.DEFINES)


class Block:
    """`code` is preprocessed, and `macros` has the directives that it lost.

    A block `is_writable` if its lines of the written file can be compiled in place of both.
    """

    __slots__ = (
        "code",
        "entities",
        "file",
        "is_system",
        "is_writable",
        "length",
        "line",
        "macros",
        "scopes",
        "shift",
    )

    def __init__(self, fields: tuple[Any, ...]) -> None:
        self.file: str = fields[0]
        self.line: int = fields[1]
        self.length: int = fields[2]
        self.is_system: bool = fields[3]
        self.is_writable: bool = fields[4]
        self.code: str = fields[5]
        self.macros: str = fields[6]
        self.scopes: tuple[tuple[str, ...], tuple[str, ...]] = fields[7]  # before and after it
        self.entities = [Entity(entity) for entity in fields[8]]
        self.shift = 0  # how far it moved since it was preprocessed

    @property
    def old_line(self) -> int:
        """Where it started when it was preprocessed."""
        return self.line - self.shift

    @property
    def last_line(self) -> int:
        return self.line + self.length - 1

    def walk(self) -> Iterator[Entity]:
        for entity in self.entities:
            yield from entity.walk()

    def move_to(self, line: int) -> None:
        self.shift += line - self.line
        self.line = line

    def placed(self, text: str) -> str:
        """Some of its code or macros, with the lines that it now has."""
        if not self.is_writable:
            return text
        if self.shift and "# " in text:
            text = MARKER.sub(lambda m: f'# {int(m[1]) + self.shift} "{m[2]}"{m[3]}', text)
        if LINE_PREFIX not in text:
            return text
        return re.sub(LINE_VALUE, lambda m: str(int(m[0]) - LINE_BASE + self.shift), text)


class Run:
    """A stretch of one file, between two includes that were read.

    If it is editable, `chain` has the file and line of each include that led to it.
    The directives of a run that
    is not `is_editable` are in its `macros`, and those of one that is are in its blocks.
    """

    __slots__ = ("blocks", "chain", "digests", "file", "first", "is_editable", "last", "macros")

    def __init__(self, fields: tuple[Any, ...]) -> None:
        self.file: str = fields[0]
        self.chain: tuple[tuple[str, int], ...] = fields[1]
        self.first: int = fields[2]
        self.last: int = fields[3]
        self.is_editable: bool = fields[4]
        self.blocks: list[int] = fields[5]
        self.macros: str = fields[6]
        self.digests: tuple[bytes, ...] = fields[7]  # of the preprocessor's output for it

    def fields(self) -> tuple[Any, ...]:
        return (
            *(self.file, self.chain, self.first, self.last, self.is_editable),
            *(self.blocks, self.macros, self.digests),
        )


class Blocks:
    """Every block of a snapshot and of an edit to it, by number."""

    def __init__(self, packed: bytes | memoryview = b"", ends: bytes = b"") -> None:
        self._packed, self._ends = packed, memoryview(ends).cast("I")
        self._unpacked: dict[int, Block] = {}
        self.stored_count = len(self._ends)
        self.added: list[tuple[Any, ...]] = []

    def __getitem__(self, number: int) -> Block:
        if (block := self._unpacked.get(number)) is None:
            block = self._unpacked[number] = Block(self.fields(number))
        return block

    def fields(self, number: int) -> tuple[Any, ...]:
        if number >= self.stored_count:
            return self.added[number - self.stored_count]
        start = self._ends[number - 1] if number else 0
        stored: tuple[Any, ...] = marshal.loads(self._packed[start : self._ends[number]])
        return stored

    def __len__(self) -> int:
        return self.stored_count + len(self.added)

    def add(self, fields: tuple[Any, ...]) -> int:
        self.added.append(fields)
        return len(self) - 1
