"""Choose the declarations, and the function bodies, that some code needs.

The rule is all or nothing, by name: if a name is in use, every declaration of it stays, in any
scope, so the code binds as it does against the real headers. The one exception is an overload
or specialization that only a class outside the slice could select. A class template stays
whole, as any member's declaration can fail to instantiate.
"""

from __future__ import annotations

from yalla_lsp.substitute.reading.model import Blocks, Entity, Trait
from yalla_lsp.syntax.kinds import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable

    Place = tuple[int, int]
    """An entity: the number of its block, and where it starts in the block's code."""

    NameIndex = dict[str, list[int]]
    """The blocks to look at once a name is in use. Under "", those to look at always."""

# The language looks these up without their being written. Without the last three, which are
# suffixes, GCC gives them a meaning of its own.
IMPLICIT_NAMES = """
    std begin end get get< tuple_size tuple_element type initializer_list type_info align_val_t
    size_t strong_ordering weak_ordering partial_ordering less equal greater equivalent unordered
    coroutine_traits coroutine_handle promise_type from_address address get_return_object
    get_return_object_on_allocation_failure initial_suspend final_suspend unhandled_exception
    return_void return_value yield_value await_transform await_ready await_suspend await_resume
    nothrow __impl i if il
""".split()
_ALWAYS = (Kind.NAMESPACE, Kind.CLOSING, Kind.USING, Kind.PRAGMA, Kind.ACCESS, Kind.OTHER)


def index_names(blocks: Blocks, numbers: Iterable[int]) -> NameIndex:
    index: NameIndex = {}
    for number in numbers:
        block = blocks[number]
        names = {name for entity in block.entities for name in _triggers(entity)}
        for name in names | ({""} if "\n#pragma " in block.code else set()):
            index.setdefault(name, []).append(number)
    return index


def _triggers(entity: Entity) -> Iterable[str]:
    if entity.kind in _ALWAYS:
        return [""]
    if entity.kind == Kind.ASSERTION:
        return []  # it held in the last whole compile, and declares nothing
    if entity.traits & Trait.NAMELESS:
        return (
            [*entity.needs[:1], *([entity.waiver] if entity.waiver else [])]
            if entity.needs
            else [""]
        )
    return entity.names


class Slice:
    """`keeps_body` says, of a block's number and a function, whether its body stays if in use.

    `stubbed` functions get a stand-in for a dropped body, as an internal one must be defined.
    """

    def __init__(
        self,
        blocks: Blocks,
        index: Callable[[str], Iterable[int]],
        keeps_body: Callable[[int, Entity], bool],
        stubbed: Container[Place],
        whole_classes: bool = False,
    ) -> None:
        self.live: set[str] = set()
        self.selected: set[Entity] = set()
        self.with_body: set[Entity] = set()
        self.written: set[int] = set()
        self.visited: set[int] = set()
        """The blocks that may hold something selected."""
        self.waiting: dict[str, list[tuple[int, Entity]]] = {}
        self._blocks, self._index, self._keeps_body = blocks, index, keeps_body
        self.stubbed, self._whole_classes = stubbed, whole_classes
        self._fresh: list[str] = []
        self.use(["", *IMPLICIT_NAMES])

    def use(self, words: Iterable[str]) -> None:
        self._note(words)
        while self._fresh:
            name = self._fresh.pop()
            for number in self._index(name):
                if number not in self.visited:
                    self.visited.add(number)
                    for entity in self._blocks[number].entities:
                        self._consider(number, entity)
            for number, entity in self.waiting.pop(name, ()):
                self._consider(number, entity)

    def write(self, numbers: Iterable[int]) -> None:
        """Take these blocks whole, with all that they could conflict with."""
        words: set[str] = set()
        for number in numbers:
            self.written.add(number)
            for entity in self._blocks[number].walk():
                words.update(entity.words, entity.body_words, entity.names, entity.needs)
        self.visited |= self.written
        self.use(words)

    def define(self, places: Iterable[Place]) -> None:
        """Take these definitions, whether or not anything names them."""
        for number, start in places:
            block = self._blocks[number]
            outer = next(entity for entity in block.entities if entity.start <= start < entity.end)
            around = [entity for entity in outer.walk() if entity.start <= start < entity.end]
            if outer.kind == Kind.ASSERTION:  # assembly
                self.visited.add(number)
                self.selected.add(outer)
            self.use([word for e in around for word in (*e.names, *e.needs, e.owner)])

    def _note(self, words: Iterable[str]) -> None:
        if not self.live.issuperset(words):
            fresh = set(words) - self.live
            self.live |= fresh
            self._fresh += fresh

    def _consider(self, number: int, entity: Entity) -> None:
        if entity in self.selected:
            self._consider_body(number, entity)
        elif awaited := self._awaited(entity):
            for name in awaited:
                self.waiting.setdefault(name, []).append((number, entity))
        elif self._declares_anything(number, entity):
            self._select(number, entity, self._whole_classes or self._blocks[number].is_writable)

    def _awaited(self, entity: Entity) -> Iterable[str]:
        """Names of which one must come into use before the entity is looked at again."""
        live = self.live
        if entity.kind in _ALWAYS:
            return ()
        if not entity.traits & Trait.NAMELESS and live.isdisjoint(entity.names):
            return entity.names
        if live.issuperset(entity.needs) or (entity.waiver and entity.waiver in live):
            return ()
        missing = next(name for name in entity.needs if name not in live)
        return [missing, entity.waiver] if entity.waiver else [missing]

    def _declares_anything(self, number: int, entity: Entity) -> bool:
        if entity.kind == Kind.ASSERTION:
            return bool(entity.traits & Trait.MEMBER)
        if entity.kind == Kind.INSTANTIATION:  # a definition's code is in the base
            return self._blocks[number].code.startswith("extern", entity.start)
        if entity.repeats_declaration:
            return self._keeps_body(number, entity) or (number, entity.start) in self.stubbed
        return True

    def _select(self, number: int, entity: Entity, is_whole: bool) -> None:
        self.selected.add(entity)
        self._note(entity.words)
        if entity.traits & Trait.DROPPABLE:
            self._consider_body(number, entity)
        elif entity.kind != Kind.CLASS:
            self._keep_columns(number, entity)
        else:
            is_whole = is_whole or bool(entity.traits & Trait.TEMPLATE)
            for member in entity.members:
                if is_whole:
                    self._select(number, member, True)
                else:
                    self._consider(number, member)

    def _keep_columns(self, number: int, entity: Entity) -> None:
        """Code that may record its column is compiled as it was written."""
        is_prototype = entity.kind == Kind.FUNCTION and not entity.is_definition_of_function
        if entity.traits & Trait.KNOWS_COLUMN and not is_prototype:
            is_new = self._blocks[number].is_writable and number not in self.written
            self.write([number] if is_new else [])

    def _consider_body(self, number: int, function: Entity) -> None:
        if not function.traits & Trait.DROPPABLE or function in self.with_body:
            return
        if not self._keeps_body(number, function):
            return
        if function.traits & Trait.NAMELESS or not self.live.isdisjoint(function.names):
            self.with_body.add(function)
            self._note(function.body_words)
            self._keep_columns(number, function)
        else:
            self.waiting.setdefault(function.names[0], []).append((number, function))
