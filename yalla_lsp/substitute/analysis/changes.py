"""Compare two readings, declaration by declaration, by their preprocessed tokens."""

from __future__ import annotations

import bisect
import re

from yalla_lsp.substitute.reading.model import LINE_PREFIX, LINE_VALUE, Block, Entity, Run, Trait
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence

    from yalla_lsp.substitute.header.slicing import Place


class Found:
    """An entity, with its block and the classes that it is in."""

    __slots__ = ("access", "block", "entity", "number", "parents")

    def __init__(
        self, number: int, block: Block, entity: Entity, parents: tuple[Entity, ...] = ()
    ) -> None:
        self.number, self.block, self.entity, self.parents = number, block, entity, parents
        self.access = ""

    @property
    def place(self) -> Place:
        return self.number, self.entity.start

    @property
    def text(self) -> str:
        return self.block.code[self.entity.start : self.entity.end]

    @property
    def head(self) -> str:
        return self.block.code[self.entity.start : self.entity.head]

    @property
    def selectors(self) -> set[str]:
        return set(re.findall(r"\w+", self.selecting_text))

    @property
    def selecting_text(self) -> str:
        """The types for which an overload or a specialization is chosen, unless a condition is."""
        entity = self.entity
        head = self.block.code[entity.specifiers : entity.head]
        if entity.kind == Kind.FUNCTION and not entity.traits & Trait.SPECIALIZATION:
            listed = re.split(
                r"=|->", re.sub(r"operator\s*(?:\(\s*\)|[^\w\s(]+)", "", head).partition("(")[2]
            )[0]
            listed = listed if "=" not in head.partition("(")[2] else listed.rpartition(",")[0]
        elif entity.kind == Kind.FUNCTION:
            listed = head[min(head.find("<") % len(head), head.find("(")) :]
        else:
            listed = re.split(r"(?<!:):(?!:)|=|\{", head.partition("<")[2])[0]
            listed = "" if re.search(r"enable_if|void_t|>\s*::|\(", listed) else listed
        return listed

    @property
    def parameter_count(self) -> int:
        """Of a function. One that takes none counts as taking `void`."""
        from yalla_lsp.syntax.lexer import split_arguments

        name = re.escape(self.entity.names[0].removeprefix("operator").strip())
        return len(split_arguments(re.split(rf"{name}\s*\(", self.head, maxsplit=1)[-1]))

    @property
    def where(self) -> str:
        return f"{path_of(self.block.file)}:{self.lines()[0]}"

    @property
    def may_run_at_startup(self) -> bool:
        return any(e.traits & (Trait.STARTUP | Trait.INITIALIZED) for e in self.entity.walk())

    def lines(self, before_moving: bool = False) -> tuple[int, int]:
        line = self.block.old_line if before_moving else self.block.line
        return line + self.entity.first, line + self.entity.last

    def members(self) -> list[Found]:
        found, access = [], ""
        for member in self.entity.members:
            if member.kind == Kind.ACCESS:
                access = self.block.code[member.start : member.start + 4]
                continue
            found.append(Found(self.number, self.block, member, (*self.parents, self.entity)))
            found[-1].access = access
        return found

    def walk(self) -> list[Found]:
        return [self, *(inner for member in self.members() for inner in member.walk())]


def entities_of(reading: Reading, number: int) -> list[Found]:
    block = reading.blocks[number]
    return [Found(number, block, e) for e in block.entities if e.kind != Kind.CLOSING]


def found_at(reading: Reading, place: Place) -> Found:
    block = reading.blocks[place[0]]
    outermost = (Found(place[0], block, entity) for entity in block.entities)
    found = next(f for f in outermost if f.entity.start <= place[1] < f.entity.end)
    return next((inner for inner in found.walk() if inner.place == place), found)


class Changes:
    def __init__(self, old: Reading, new: Reading) -> None:
        self.old, self.new = old, new
        self.removed: list[Found] = []
        self.added: list[Found] = []
        self.edited: list[tuple[Found, Found]] = []
        """Declared as before, but with another body, or written differently."""
        self.reordered: list[Found] = []
        """The same as before, but a header's, and now read earlier or later."""
        self.rewritten: set[int] = set()
        """The new blocks whose text the compiler has not seen."""
        self.successors: dict[Place, Found] = {}
        self.predecessors: dict[Place, Found] = {}
        """Both only for entities in blocks that were read again."""
        self._moves: dict[str, dict[int, int]] = {
            file: {} for file, text in old.texts.items() if new.texts.get(file, text) != text
        }
        self._compare_runs()
        self.shifts = {file: self._shifts(file) for file in self._moves}
        """For each file that changed, how far each of its old lines moved."""

    @property
    def before(self) -> list[Found]:
        """The declarations that were removed or edited, as they were."""
        return [*self.removed, *(old for old, _ in self.edited)]

    @property
    def after(self) -> list[Found]:
        """Those that were added or edited, as they are."""
        return [*self.added, *(new for _, new in self.edited)]

    def is_own(self, found: Found) -> bool:
        return found.block.file in self.old.texts or found.block.file in self.new.texts

    def earlier(self, new: Found) -> Found | None:
        """What it was in the old reading."""
        is_stored = new.number < self.new.blocks.stored_count
        return new if is_stored else self.predecessors.get(new.place)

    def _compare_runs(self) -> None:
        old, new = self.old.runs, self.new.runs
        if len(old) == len(new):  # it is quicker to skip those that stand still, if none is passed
            differing = [(a, b) for a, b in zip(old, new, strict=True) if a.blocks is not b.blocks]
            is_one = sum(a.blocks != b.blocks for a, b in differing) <= 1
            if is_one and all(a.file == b.file and a.is_editable for a, b in differing):
                old, new = [a for a, _ in differing], [b for _, b in differing]
        shared_runs = {id(run.blocks) for run in old} & {id(run.blocks) for run in new}
        numbers = [
            {n for r in runs if id(r.blocks) not in shared_runs for n in r.blocks}
            for runs in (old, new)
        ]
        shared = numbers[0] & numbers[1]
        before = self._items(self.old, old, shared_runs, shared)
        after = self._items(self.new, new, shared_runs, shared)
        for number in shared:
            block = self.new.blocks[number]
            self._moves.get(block.file, {})[block.old_line] = block.shift
        self._align(before, after)
        self._note_other_text(numbers[0] - shared, numbers[1] - shared)

    def _items(
        self, reading: Reading, runs: list[Run], shared_runs: set[int], shared: set[int]
    ) -> list[Found | Run | int]:
        items: list[Found | Run | int] = []
        for run in runs:
            if id(run.blocks) in shared_runs:
                items += [run] if run.blocks else []
                continue
            for number in run.blocks:
                items += [number] if number in shared else entities_of(reading, number)
        return items

    def _align(
        self, before: Sequence[Found | Run | int], after: Sequence[Found | Run | int]
    ) -> None:
        pairs = _pair_up([self._key(item) for item in before], [self._key(item) for item in after])
        in_order = _longest_increasing(pairs)
        for position, item in enumerate(after):
            earlier = before[pairs[position]] if position in pairs else None
            if isinstance(item, Run) and position not in in_order:
                self.reordered += (f for n in item.blocks for f in entities_of(self.new, n))
            elif isinstance(item, int) and position not in in_order:
                self.removed += entities_of(self.old, item)
                self._add(entities_of(self.new, item))
            elif isinstance(item, Found):
                is_free_to_move = not item.parents and item.block.file not in self._moves
                if isinstance(earlier, Found) and (position in in_order or is_free_to_move):
                    self.reordered += [] if position in in_order else [item]
                    self._compare(earlier, item)
                else:
                    pairs.pop(position, None)
                    self._add([item])
        paired = set(pairs.values())
        self.removed += (
            f for n, f in enumerate(before) if n not in paired and isinstance(f, Found)
        )

    def _add(self, found: list[Found]) -> None:
        self.added += found
        self.rewritten.update(item.number for item in found)

    def _key(self, item: Found | Run | int) -> Hashable:
        """Equal for the two versions of a function or a class, if its head is the same."""
        if not isinstance(item, Found):
            return item if isinstance(item, int) else (id(item.blocks),)
        entity, code = item.entity, item.block.code
        if not self.is_own(item):
            return entity.scope, *_spelled(item.text, is_exact='"' in item.text)
        head = code[entity.start : entity.head] + "{}" + code[entity.tail : entity.end]
        return entity.scope, item.access, entity.head == entity.end, *_spelled(head)

    def _compare(self, old: Found, new: Found) -> None:
        self.successors[old.place], self.predecessors[new.place] = new, old
        file = new.block.file
        if old.block.file != file or file not in self.old.texts or file not in self.new.texts:
            for before, after in zip(old.walk()[1:], new.walk()[1:], strict=False):
                self.successors[before.place], self.predecessors[after.place] = after, before
            if old.block.file != file and (
                file in self.new.texts or old.block.file in self.old.texts
            ):
                self.removed.append(old)  # it went to another file
                self._add([new])
            return
        (first, last), (new_first, new_last) = old.lines(), new.lines()
        was, now = self.old.written(file), self.new.written(file)
        lines, new_lines = was.code_lines(first, last), now.code_lines(new_first, new_last)
        looks_alike = [was.lines[n] for n in lines] == [now.lines[n] for n in new_lines]
        moves = self._moves.get(file, {})
        moves.update(
            (a, b - a) for a, b in zip(lines, new_lines, strict=False) if looks_alike or a == first
        )
        if not looks_alike:
            self.rewritten.add(new.number)
        if old.entity.kind == Kind.CLASS:
            self._align(old.members(), new.members())
        elif old.text != new.text and _spelled(old.text) != _spelled(new.text):
            self.edited.append((old, new))
            self.rewritten.add(new.number)
        elif (
            old.entity.kind != Kind.NAMESPACE
            and not looks_alike
            and (
                old.entity.traits & (Trait.LOCATED | Trait.INTERNAL)
                or old.entity.is_definition_of_function
            )
        ):
            self.edited.append((old, new))

    def _note_other_text(self, before: set[int], after: set[int]) -> None:
        """Lines that leave no declaration can still draw a warning."""

        def texts(reading: Reading, number: int) -> set[str]:
            block = reading.blocks[number]
            if not block.is_writable:
                return set()
            written, lines = reading.written(block.file), (block.line, block.last_line)
            found = set(written.mere_conditionals(*lines))
            if all(entity.kind == Kind.CLOSING for entity in block.entities):
                found.add(" ".join(written.code(*lines).split()))
            return found

        known = {""}.union(*(texts(self.old, number) for number in before))
        self.rewritten.update(number for number in after if not texts(self.new, number) <= known)

    def _shifts(self, file: str) -> list[int]:
        moves, shifts = self._moves[file], [0]
        was, now = self.old.written(file), self.new.written(file)
        for new, old in _pair_up(was.acting_texts(), now.acting_texts()).items():
            moves[was.acting[old][0]] = now.acting[new][0] - was.acting[old][0]
        for line in range(1, len(was.lines)):
            shifts.append(moves.get(line, shifts[-1]))
        return shifts


def _spelled(code: str, is_exact: bool = True) -> list[str]:
    from yalla_lsp.syntax.lexer import spelled_tokens

    if not is_exact:
        return code.split()
    tokens = spelled_tokens(re.sub(LINE_VALUE, "0", code) if LINE_PREFIX in code else code)
    if tokens[:1] == ["enum"] and "}" in tokens and tokens[(last := tokens.index("}") - 1)] == ",":
        del tokens[last]
    return tokens


def _pair_up(before: Sequence[Hashable], after: Sequence[Hashable]) -> dict[int, int]:
    """By position in `after`, that of an equal key in `before`: the nearest after the last pair."""
    positions: dict[Hashable, list[int]] = {}
    for position, key in enumerate(before):
        positions.setdefault(key, []).append(position)
    pairs, latest = {}, 0
    for position, key in enumerate(after):
        if candidates := positions.get(key):
            nearest = min(bisect.bisect_left(candidates, latest), len(candidates) - 1)
            latest = pairs[position] = candidates.pop(nearest)
    return pairs


def _longest_increasing(pairs: dict[int, int]) -> set[int]:
    """The most pairs that are in the same order on both sides."""
    ends: list[int] = []
    positions: list[int] = []
    previous: dict[int, int] = {}
    for position, value in pairs.items():
        length = bisect.bisect_left(ends, value)
        ends[length : length + 1], positions[length : length + 1] = [value], [position]
        previous[position] = positions[length - 1] if length else -1
    chosen, position = set(), positions[-1] if positions else -1
    while position >= 0:
        chosen.add(position)
        position = previous[position]
    return chosen
