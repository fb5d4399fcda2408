"""Follow changed declarations, by name, to all the project's text that they can affect.

A name is *tainted* if what it means may have changed, and whatever mentions it is affected.
What can be used with no name written, such as a field, an operator or a virtual function,
taints its class. A class is also *outdated* if a library's templates could tell the
difference, which makes every instance over it stale.
"""

from __future__ import annotations

import re

from yalla_lsp.graphs import reachable
from yalla_lsp.substitute.analysis.changes import Changes, Found, entities_of
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import pragmas
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from yalla_lsp.substitute.store.snapshot import Names

_TYPES = (Kind.CLASS, Kind.ENUM)


class Reach:
    """`is_in_symbols` says whether any of the base's symbols involves an identifier."""

    def __init__(
        self,
        changes: Changes,
        names: Callable[[], Names],
        is_in_symbols: Callable[[str], bool],
        is_optimized: bool,
        flattens: bool,
    ) -> None:
        self.written = set(changes.rewritten)
        self.affected: list[Found] = []
        """Of the old reading: their code cannot be kept."""
        self.redefined: list[Found] = []
        """Those of them that may now do something else."""
        self.outdated_types: set[str] = set()
        self.outdated_variables: set[str] = set()
        self.departed: list[Found] = []
        """The declarations of libraries that are no longer included."""
        self.restarts = False
        self.reason_for_whole_file = ""
        self._changes, self._names, self._is_in_symbols = changes, names, is_in_symbols
        self._is_optimized, self._flattens = is_optimized, flattens
        self._tainted: set[str] = set()
        self._fresh: set[str] = set()
        self._entities: list[Found] = []
        self._first_lines: dict[str, int] = {}
        self._start()
        self._spread()

    def _start(self) -> None:
        changes = self._changes
        texts = changes.old.texts.keys() | changes.new.texts.keys()
        removed = [found for found in changes.removed if found.block.file in texts]
        added = [found for found in changes.added if found.block.file in texts]
        edited = [*changes.edited, *self._moved_with_their_line()]
        self._check_pragmas(
            [*changes.removed, *(old for old, _ in edited)],
            [*changes.added, *(new for _, new in edited)],
        )
        for found in [*added, *(new for _, new in edited)]:
            if not found.block.is_writable:
                raise Miss(f"the declaration at {_where(found)} has an #include inside it")
            self._note_line(found.block.file, found.lines()[0])
        replaced = {_identity(found) for found in removed} & {_identity(found) for found in added}
        for found in removed:
            self._retire(found)
            line, shifts = found.lines(before_moving=True)[0], changes.shifts.get(found.block.file)
            self._note_line(found.block.file, min(line, line + shifts[line]) if shifts else line)
        for found in [*removed, *added]:
            self._declare(found, is_replaced=_identity(found) in replaced)
        for old, new in edited:
            self._retire(old)
            self.written.add(new.number)
            self._redefine(old, new)
        if changes.reordered or len(removed) + len(added) < len(changes.removed) + len(
            changes.added
        ):
            self._follow_includes(texts)

    def _moved_with_their_line(self) -> Iterable[tuple[Found, Found]]:
        """In the main file, a line that is only a number in the code is patched there instead."""
        changes = self._changes
        for file, shifts in changes.shifts.items():
            wanted = Trait.SPELLS_LINE if file == changes.new.main else Trait.LOCATED
            for number in changes.new.blocks_of(file) if any(shifts) else ():
                if not any(entity.traits & wanted for entity in changes.new.blocks[number].walk()):
                    continue
                for new in (
                    inner for found in entities_of(changes.new, number) for inner in found.walk()
                ):
                    if (old := self._before(new)) and new.entity.traits & wanted:
                        first, last = old.lines(before_moving=True)
                        yield from [(old, new)] if any(shifts[first : last + 1]) else ()

    def _before(self, new: Found) -> Found | None:
        is_stored = new.number < self._changes.new.blocks.stored_count
        return new if is_stored else self._changes.predecessors.get(new.place)

    def _check_pragmas(self, before: list[Found], after: list[Found]) -> None:
        for found in after:
            if unknown := pragmas.first_unknown(found.text):
                raise Miss(f"#pragma {unknown} is not known to be safe to substitute under")
        texts = self._changes.new.texts.keys() | self._changes.old.texts.keys()
        old, new = (
            [p for found in side if found.block.file in texts for p in pragmas.lasting(found.text)]
            for side in (before, after)
        )
        stands_alone = any(
            f.entity.kind == Kind.PRAGMA and f.block.file in texts for f in [*before, *after]
        )
        if old == new and not (old and stands_alone):
            return
        if other := next((p for p in old + new if not pragmas.is_diagnostic(p)), None):
            raise Miss(f"the edit changes where #pragma {other} applies")
        if any(
            f.block.file != self._changes.new.main and pragmas.lasting(f.text)
            for f in [*before, *after]
            if f.block.file in texts
        ):
            raise Miss("the edit changes which warnings apply to a header")
        self.reason_for_whole_file = "the edit changes which warnings apply"

    def _note_line(self, file: str, line: int) -> None:
        self._first_lines[file] = min(line, self._first_lines.get(file, line))

    def _retire(self, old: Found) -> None:
        self.affected.append(old)
        self.redefined.append(old)
        self.restarts |= bool(old.entity.traits & Trait.STARTUP)

    def _redefine(self, old: Found, new: Found) -> None:
        """It is declared as before."""
        entity = new.entity
        self.restarts |= bool(entity.traits & Trait.STARTUP)
        if not entity.traits & old.entity.traits & Trait.DROPPABLE:
            self._taint(new, is_direct=True)
        elif self._is_optimized and entity.traits & Trait.VIRTUAL:
            # Any call on an object of a known class may have been inlined.
            name = entity.names[0]
            is_hook = bool(re.match(r"~|operator\b", name)) or name in self._names()["hooks"]
            self._taint_class(new, outdates=is_hook)
            self._fresh.add(name)

    def _declare(self, found: Found, is_replaced: bool) -> None:
        """It was added or removed."""
        entity = found.entity
        self.restarts |= any(inner.traits & Trait.STARTUP for inner in entity.walk())
        is_repeated = (
            entity.traits & (Trait.QUALIFIED | Trait.SPECIALIZATION | Trait.TEMPLATE)
            == Trait.QUALIFIED
        )
        if is_repeated and entity.is_definition_of_function and entity.traits & Trait.DROPPABLE:
            if entity.traits & Trait.VIRTUAL and (self._is_optimized or not is_replaced):
                self._taint_class(found, outdates=True)  # its vtable may now be another file's
            if not re.search(
                r"inline|__attribute|\[\[", found.block.code[entity.start : entity.head]
            ):
                return  # callers know it only by its declaration
        self._taint(found, is_direct=True)
        if self._is_optimized and entity.traits & Trait.DERIVED:
            self._fresh |= self._own_types(entity.words)  # calls may have had only one target

    def _taint(self, found: Found, is_direct: bool) -> None:
        """What it declares may mean something else: by an edit of its own if `is_direct`."""
        entity, names = found.entity, self._names()
        if entity.kind in (Kind.OTHER, Kind.INSTANTIATION):
            raise Miss(
                f"the edit reaches the declaration at {_where(found)}, which is not understood well enough"
            )
        if entity.kind == Kind.USING and not found.parents:
            if is_direct and found.block.file != self._changes.new.main:
                raise Miss(
                    f"the edit changes what the using-directive at {_where(found)} brings in"
                )
            self.reason_for_whole_file = "the edit changes what a using-directive brings in"
            self._fresh |= {
                name
                for inner in self._all_entities()
                if inner.block.file == self._changes.new.main
                for name in inner.entity.names
            }
        if entity.kind in (Kind.ASSERTION, Kind.PRAGMA):
            return
        if entity.kind == Kind.VARIABLE and not entity.traits & Trait.NAMELESS:
            self._taint_variable(found)
        if found.parents or entity.traits & Trait.QUALIFIED:
            self._taint_member(found, is_direct)
        elif borrowed := names["borrowed"].intersection(entity.names):
            raise Miss(f"a library's header uses {min(borrowed)}, which the edit changes")
        elif entity.traits & (Trait.SPECIALIZATION | Trait.NAMELESS) or (
            entity.kind == Kind.FUNCTION and not names["free_hooks"].isdisjoint(entity.names)
        ):
            if self._taint_hook(found, is_direct):
                return
        self._fresh.update(entity.names)
        if entity.kind in _TYPES and entity.traits & Trait.DEFINES:
            self.outdated_types.update(
                entity.names[:1] if entity.kind == Kind.ENUM else entity.names
            )
            self.outdated_variables.update(entity.names)
            for inner in found.walk()[1:] if is_direct else ():
                if inner.entity.kind == Kind.VARIABLE and "inline" in inner.text:
                    self._taint_variable(inner)
            if entity.kind == Kind.ENUM or len(entity.names) > 1:  # it may declare variables too
                self.restarts |= (
                    not found.text.rstrip("; \n").endswith("}") and "typedef" not in found.text
                )

    def _taint_variable(self, found: Found) -> None:
        entity = found.entity
        self.outdated_variables.update(entity.names)
        is_constant = not entity.words or "constexpr" in found.text
        is_declaration = found.parents and "inline" not in found.text
        self.restarts |= bool(entity.traits & Trait.DEFINES) and not (is_constant or is_declaration)

    def _taint_member(self, found: Found, is_direct: bool) -> None:
        entity = found.entity
        is_hook = not self._names()["hooks"].isdisjoint(entity.names)
        is_pointer = entity.kind == Kind.VARIABLE and re.fullmatch(
            r"[\w\s:]+[*&][\w\s]+(?:= ?\w+)?;", found.text
        )
        if is_hook or (
            entity.traits & (Trait.NAMELESS | Trait.SPECIALIZATION)
            and (is_direct or not is_pointer)
        ):
            self._taint_class(found, outdates=True)
        elif entity.traits & Trait.NAMELESS or any(
            p.traits & Trait.TEMPLATE for p in found.parents
        ):
            self._taint_class(found, outdates=False)
        if (
            entity.traits & Trait.FRIEND
            and entity.kind == Kind.FUNCTION
            and entity.traits & Trait.NAMELESS
        ):
            self._taint_hook(found, is_direct)
        if entity.traits & Trait.QUALIFIED and not self._own_types([entity.owner]):
            if (
                entity.traits & Trait.SPECIALIZATION
                or entity.owner in self._names()["library_scopes"]
            ):
                self._taint_hook(found, is_direct)

    def _taint_class(self, member: Found, outdates: bool) -> None:
        named = next((p.names for p in reversed(member.parents) if p.names), (member.entity.owner,))
        if member.parents and not any(parent.names for parent in member.parents):
            raise Miss(f"the edit changes a class with no name, at {_where(member)}")
        if member.parents or self._own_types(named):
            self._fresh.update(named)
            self.outdated_types.update(named if outdates else ())
        if len(named) > 1:  # it declares variables too
            self.outdated_variables.update(named)
            self.restarts = True

    def _taint_hook(self, found: Found, is_direct: bool) -> bool:
        """An overload or a specialization, which a template can select by the types in its head.

        True if tainting those covers its every use.
        """
        entity, names = found.entity, self._names()
        if any(
            n not in names["used"]
            and n not in self._fresh
            and not self._is_in_symbols(n)
            and not self._own_types([n])
            for n in entity.needs
        ):
            return True  # it is for a type that nothing here has used
        head = set(re.findall(r"\w+", found.block.code[entity.start : entity.head]))
        own = self._own_types(head - set(entity.names))
        self._fresh |= own
        self.outdated_types |= own
        is_operator = entity.kind == Kind.FUNCTION and bool(entity.traits & Trait.NAMELESS)
        if is_operator and is_direct:
            self.reason_for_whole_file = "the edit adds or removes an operator"
        if own or not is_direct:
            return bool(own and entity.traits & Trait.SPECIALIZATION)
        is_own_template = entity.kind != Kind.FUNCTION and self._own_types(entity.names)
        extends_library = not names["library_scopes"].isdisjoint(
            [*entity.scope.split(), entity.owner]
        )
        if is_own_template or (
            entity.traits & Trait.SPECIALIZATION and self._is_own_function(found)
        ):
            self.outdated_types.update(entity.names)
        elif (
            is_operator
            or extends_library
            or entity.traits & (Trait.SPECIALIZATION | Trait.NAMELESS)
        ):
            raise Miss(
                f"the declaration at {_where(found)} extends a library for the library's own types"
            )
        else:  # an argument can be converted to a parameter's type
            everything = (
                n
                for f in self._all_entities()
                if f.entity.kind in _TYPES
                for n in f.entity.names[:1]
            )
            self.outdated_types.update(everything, head & names["nonstandard_classes"])
        return False

    def _is_own_function(self, found: Found) -> bool:
        names = found.entity.names
        return any(
            f.entity.names == names
            and f.entity.traits & (Trait.TEMPLATE | Trait.SPECIALIZATION) == Trait.TEMPLATE
            for f in self._all_entities()
        )

    def _own_types(self, words: Iterable[str]) -> set[str]:
        """The project's classes and enums that the words name, directly or through its aliases."""
        self._all_entities()
        return reachable(words, lambda word: self._aliases.get(word, ())) & self._types

    def _all_entities(self) -> list[Found]:
        if not self._entities:
            new = self._changes.new
            outermost = (found for n in new.editable_blocks() for found in entities_of(new, n))
            self._entities = [inner for found in outermost for inner in found.walk()]
            self._types, self._aliases = set[str](), dict[str, list[str]]()
            for found in [*self._entities, *self._changes.removed]:
                entity = found.entity
                if entity.kind == Kind.ALIAS and entity.names and found.block.is_writable:
                    self._aliases.setdefault(entity.names[0], []).extend(entity.words)
                elif (
                    entity.kind in _TYPES
                    and entity.traits & (Trait.DEFINES | Trait.SPECIALIZATION) == Trait.DEFINES
                ):
                    self._types.update(entity.names[:1] if found.block.is_writable else ())
        return self._entities

    def _spread(self) -> None:
        if self.redefined and self._flattens:  # such a function inlines even unoptimized
            self._fresh.update(("flatten", "__flatten__"))
        affected: set[Found] = set()
        spread: set[Found] = set()
        earlier = self._blocks_before_any_change() if self._fresh else set()
        while fresh := self._fresh - self._tainted:
            self._tainted |= fresh
            for found in self._all_entities():
                entity = found.entity
                own = (
                    {name for parent in found.parents for name in parent.names}
                    if found.parents
                    else ()
                )
                is_in_interface = not fresh.isdisjoint(entity.words)
                if not (
                    is_in_interface
                    or not fresh.isdisjoint(entity.body_words)
                    or not fresh.isdisjoint(own)
                ):
                    continue
                is_template = any(e.traits & Trait.TEMPLATE for e in (entity, *found.parents))
                if found not in affected and (is_template or found.number not in earlier):
                    affected.add(found)
                    self._affect(found)
                if found not in spread and is_in_interface and self._spreads(found, fresh, earlier):
                    spread.add(found)
                    self._taint(found, is_direct=False)

    def _spreads(self, found: Found, fresh: set[str], earlier: set[int]) -> bool:
        """A member that only mentions its own class, or repeats a declaration, adds nothing."""
        entity = found.entity
        if entity.kind in (Kind.NAMESPACE, Kind.USING) or (
            entity.kind == Kind.CLASS and entity.traits & Trait.FRIEND
        ):
            return False
        if entity.kind in (Kind.OTHER, Kind.INSTANTIATION):
            return found.number not in earlier and not found.text.startswith("extern")
        if (
            entity.traits & (Trait.QUALIFIED | Trait.DROPPABLE | Trait.SPECIALIZATION)
            == Trait.QUALIFIED | Trait.DROPPABLE
        ):
            return False
        own = {name for parent in found.parents for name in parent.names}
        return (
            bool(fresh.intersection(entity.words) - own)
            or entity.kind == Kind.VARIABLE
            and not entity.traits & Trait.NAMELESS
        )

    def _affect(self, new: Found) -> None:
        entity = new.entity
        if entity.kind == Kind.NAMESPACE:
            return
        self.written.add(new.number)
        self.restarts |= bool(entity.traits & Trait.STARTUP)
        if (old := self._before(new)) and not entity.members:
            self.affected.append(old)
            self.redefined.append(old)

    def _blocks_before_any_change(self) -> set[int]:
        """Code there cannot depend on a later declaration, unless it is a template."""
        new, earlier = self._changes.new, set[int]()
        if not self._first_lines.keys() <= new.texts.keys():
            return earlier
        for run in (run for run in new.runs if run.is_editable):
            line = self._first_lines.get(run.file)
            if line is not None and line <= run.last + 1:
                return earlier | {n for n in run.blocks if new.blocks[n].last_line < line}
            earlier.update(run.blocks)
        return set()

    def _follow_includes(self, texts: set[str]) -> None:
        """Headers came, went or changed places.

        A header's definitions mean the same in every file that includes it, so code that was
        compiled from them stays. But the project's text must still compile, and the main file's
        may bind differently.
        """
        changes = self._changes
        files = [{run.file for run in reading.runs} for reading in (changes.old, changes.new)]
        foreign = [
            found for found in [*changes.removed, *changes.added] if found.block.file not in texts
        ]
        for found in foreign:
            is_repeatable = not any(
                e.traits & (Trait.DEFINES | Trait.SPECIALIZATION) for e in found.entity.walk()
            )
            if all(found.block.file in side for side in files) and not is_repeatable:
                raise Miss(f"the edit changes what {path_of(found.block.file)} declares")
        self._check_repeated_declarations(foreign, files)
        for found in [*foreign, *changes.reordered]:
            entity = found.entity
            is_variable = (
                entity.kind == Kind.VARIABLE
                and entity.traits & (Trait.DEFINES | Trait.TEMPLATE) == Trait.DEFINES
            )
            self.restarts |= bool(is_variable and entity.words and "constexpr" not in found.text)
            self.restarts |= any(inner.traits & Trait.STARTUP for inner in entity.walk())
        self.departed = [found for found in changes.removed if found.block.file not in texts]
        self.affected += self.departed
        self.outdated_variables.update(
            n for f in self.departed if f.entity.kind == Kind.VARIABLE for n in f.entity.names
        )
        came_or_went = self._selectable_names(foreign)
        anywhere = came_or_went | self._selectable_names(changes.reordered)
        for found in self._all_entities():
            entity, is_main = found.entity, found.block.file == changes.new.main
            names = came_or_went if is_main else anywhere
            has_code = entity.is_definition_of_function or entity.kind == Kind.VARIABLE
            if not names.isdisjoint((*entity.words, *entity.body_words)) or (
                has_code and "" in names
            ):
                self._affect(found) if is_main else self.written.add(found.number)
        self.written.update(found.number for found in changes.reordered if found.block.is_writable)

    def _check_repeated_declarations(self, foreign: list[Found], files: list[set[str]]) -> None:
        """A prototype or an alias may move between a library's files, but not change."""
        removed = {id(found) for found in self._changes.removed}
        sides: dict[tuple[str, ...], set[bool]] = {}
        for found in foreign:
            if (
                all(found.block.file in side for side in files)
                and found.entity.kind != Kind.NAMESPACE
            ):
                sides.setdefault((found.block.file, *found.entity.names), set()).add(
                    id(found) in removed
                )
        if changed := [key[0] for key, found in sides.items() if len(found) > 1]:
            raise Miss(f"the edit changes what {path_of(changed[0])} declares")

    def _selectable_names(self, declarations: list[Found]) -> set[str]:
        """With "" if one can be selected with no name, or is a class that can be used so."""
        used, names = self._names()["used"], set()
        for found in declarations:
            entity = found.entity
            if entity.kind in (Kind.NAMESPACE, Kind.PRAGMA, Kind.ASSERTION, Kind.INSTANTIATION):
                continue
            if entity.traits & Trait.QUALIFIED or not used.issuperset(entity.needs):
                continue
            names.update(entity.names)
            is_class_in_use = entity.kind == Kind.CLASS and not used.isdisjoint(entity.names)
            if entity.traits & Trait.NAMELESS or (
                is_class_in_use and entity.traits & Trait.DEFINES
            ):
                names.add("")
        return names


def _identity(found: Found) -> tuple[str, ...]:
    return found.entity.owner, *found.entity.names


def _where(found: Found) -> str:
    return f"{path_of(found.block.file)}:{found.lines()[0]}"
