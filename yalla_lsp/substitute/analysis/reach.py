"""Follow changed declarations, by name, to all the project's text that they can affect.

A name is *tainted* if what it means may have changed, and whatever mentions it is affected.
What can be used with no name written, such as a field, an operator or a virtual function,
taints its class. A class is also *outdated* if a library's templates could tell the
difference, which makes every instance over it stale.
"""

from __future__ import annotations

import functools
import re

from yalla_lsp.substitute.analysis.changes import Changes, Found, entities_of, found_at
from yalla_lsp.substitute.analysis.own_text import OwnText, blocks_before
from yalla_lsp.substitute.analysis.pragma_edits import changes_warnings
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.syntax.kinds import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from yalla_lsp.substitute.header.slicing import NameIndex, Place
    from yalla_lsp.substitute.store.snapshot import Names

_FLATTEN = ("flatten", "__flatten__")


class Reach:
    """`is_in_symbols` says whether any of the base's symbols involves an identifier."""

    def __init__(
        self,
        changes: Changes,
        names: Callable[[], Names],
        index: Callable[[], NameIndex],
        is_in_symbols: Callable[[str], bool],
        is_optimized: bool,
        flattens: bool,
    ) -> None:
        self.written = set(changes.rewritten)
        self.affected: list[Found] = []
        """Of the old reading: their code may no longer be right."""
        self.outdated_types: set[str] = set()
        self.outdated_variables: set[str] = set()
        self.defined_functions: set[str] = set()
        """By a header that arrives."""
        self.restarts = False
        self.reason_for_whole_file = ""
        self._changes, self._names, self._is_in_symbols = changes, names, is_in_symbols
        self._index, self._is_optimized = index, is_optimized
        self._tainted_classes: set[str] = set()
        self.tainted: set[str] = set()
        self._folded: set[str] = set()  # definitions that a compiler may use above their place
        self._changes_operators = False
        changed = self._start()
        if self.affected and flattens:  # such a function inlines its callees even unoptimized
            self.tainted.update(_FLATTEN)
        is_all_own = all(map(changes.is_own, [*changes.removed, *changes.added]))
        if moves_includes := bool(changes.reordered) or not is_all_own:
            self._follow_includes()
        if self.tainted or self._changes_operators:
            earlier = set() if moves_includes else blocks_before(changes, changed)
            self._spread(earlier)
            if self._is_folded_into(earlier):
                self._spread(set())

    def follow_inlining(self, stale: Iterable[Place], hidden: Iterable[Place]) -> bool:
        """Follow the calls that an optimizer may have inlined, and that no reference shows.

        The `stale` definitions are optimized afresh. The `hidden` ones have no code of their own.
        Returns whether that affects any more.
        """
        new, size = self._changes.new, len(self.tainted) + len(self.outdated_types)
        changed = [found_at(new, place) for place in stale]
        names = {name for found in changed for name in found.entity.names_in_use}
        for found in (found_at(new, place) for place in hidden):
            is_affected = found.number in self.written and self._was_affected(found)
            if is_affected or not names.isdisjoint(found.entity.body_words):
                changed.append(found)
                self.tainted.update(found.entity.names_in_use)
        for found in changed:
            if found.entity.traits & Trait.VIRTUAL:
                self._taint_virtual(found)
        if is_more := len(self.tainted) + len(self.outdated_types) > size:
            self._spread(set())
        return is_more

    def _was_affected(self, new: Found) -> bool:
        old = self._changes.earlier(new)
        return old is not None and any(found.place == old.place for found in self.affected)

    @functools.cached_property
    def _own(self) -> OwnText:
        return OwnText(self._changes)

    def _start(self) -> list[Found]:
        """Returns the project's declarations that changed."""
        changes = self._changes
        removed, added = (list(filter(changes.is_own, s)) for s in (changes.removed, changes.added))
        edited = [*changes.edited, *self._moved_with_their_line()]
        if changes_warnings(changes):
            self.reason_for_whole_file = "the edit changes which warnings apply"
        present = [*added, *(new for _, new in edited)]
        for found in present:
            if not found.block.is_writable:
                raise Miss(f"the declaration at {found.where} has an #include inside it")
        self.written.update(found.number for found in present)
        self.affected += [*removed, *(old for old, _ in edited)]
        everything = (
            inner for found in [*self.affected, *present] for inner in found.entity.walk()
        )
        self.restarts |= any(entity.traits & Trait.STARTUP for entity in everything)
        replaced = {_identity(found) for found in removed} & {_identity(found) for found in added}
        self.gone = [
            found
            for found in changes.removed
            if not (found.entity.repeats_declaration and _identity(found) in replaced)
        ]
        """What was removed, and not just written another way."""
        for found in [*removed, *added]:
            self._declare(found, is_replaced=_identity(found) in replaced)
        for old, new in edited:
            self._redefine(old, new)
        for found in added:
            self.written.update(rival.number for rival in self._own.contradicted_by(found))
        return [*removed, *present]

    def _moved_with_their_line(self) -> Iterator[tuple[Found, Found]]:
        """In the main file, a line that is only a number in the code is patched there instead."""
        changes = self._changes
        for file, shifts in changes.shifts.items():
            wanted = Trait.SPELLS_LINE if file == changes.new.main else Trait.LOCATED
            for number in changes.new.blocks_of(file) if any(shifts) else ():
                if not any(entity.traits & wanted for entity in changes.new.blocks[number].walk()):
                    continue
                for outer in entities_of(changes.new, number):
                    for new in (inner for inner in outer.walk() if inner.entity.traits & wanted):
                        if old := changes.earlier(new):
                            first, last = old.lines(before_moving=True)
                            yield from [(old, new)] if any(shifts[first : last + 1]) else ()

    def _redefine(self, old: Found, new: Found) -> None:
        """It is declared as before."""
        entity = new.entity
        if not entity.traits & old.entity.traits & Trait.DROPPABLE:
            self._taint(new, is_direct=True)
        elif self._is_optimized and entity.traits & Trait.VIRTUAL:
            self._taint_virtual(new)
        if any(e.traits & Trait.TEMPLATE for e in (entity, *new.parents)):
            self._write_unused_users(
                {*entity.names, entity.owner}
                if entity.traits & Trait.NAMELESS
                else set(entity.names)
            )

    def _taint_virtual(self, function: Found) -> None:
        """Any call on an object of a known class may have been inlined."""
        name = function.entity.names[0]
        if not self._changes.is_own(function):
            self.tainted.add(function.entity.owner)
            return
        is_hook = bool(re.match(r"~|operator\b", name)) or name in self._names()["hooks"]
        self._taint_class(function, outdates=is_hook)
        self.tainted.add(name)

    def _write_unused_users(self, names: set[str]) -> None:
        """A function that is never emitted still instantiates the templates that it calls."""
        for found in self._own.entities:
            is_inline = found.parents or "inline" in found.head
            if is_inline and not names.isdisjoint(found.entity.body_words):
                self.written.add(found.number)

    def _declare(self, found: Found, is_replaced: bool) -> None:
        """It was added or removed."""
        entity = found.entity
        if entity.repeats_declaration and not entity.traits & Trait.TEMPLATE:
            if entity.traits & Trait.VIRTUAL and (self._is_optimized or not is_replaced):
                self._taint_class(found, outdates=True)  # its vtable may now be another file's
            if not re.search(r"inline|__attribute|\[\[", found.head):
                return  # callers know it only by its declaration
        self._taint(found, is_direct=True)
        if self._is_optimized and entity.traits & Trait.DERIVED:
            self.tainted |= self._own.types_named(entity.words)  # calls may have had one target

    def _taint(self, found: Found, is_direct: bool) -> None:
        """What it declares may mean something else: by an edit of its own if `is_direct`."""
        entity = found.entity
        if entity.kind in (Kind.OTHER, Kind.INSTANTIATION):
            raise Miss(f"the edit reaches {found.where}, where it cannot be followed")
        if entity.kind == Kind.USING:
            self._taint_main_file(found)
        if entity.kind == Kind.ASSERTION and any(p.traits & Trait.TEMPLATE for p in found.parents):
            self._taint_class(found, outdates=True)
        if entity.kind == Kind.NAMESPACE:
            self._taint_namespace(found)
        if entity.kind in (Kind.ASSERTION, Kind.PRAGMA, Kind.USING, Kind.NAMESPACE):
            return
        if borrowed := self._own.borrowed(found, self._names()):
            raise Miss(f"a library's header uses {min(borrowed)}, which the edit changes")
        for inner in found.walk() if is_direct else [found]:
            if inner.entity.may_define_variable and not self._has_new_owner(inner):
                self.outdated_variables.update(inner.entity.names)
            self.restarts |= inner.may_run_at_startup
        if (
            self._has_new_owner(found)
            and not entity.traits & Trait.FRIEND
            and not entity.defines_type
        ):
            return
        is_inlined = entity.is_definition_of_function and not entity.traits & Trait.DROPPABLE
        if is_inlined or entity.may_define_variable:
            self._folded.update(entity.names)
        if found.parents or entity.traits & Trait.QUALIFIED:
            self._taint_member(found, is_direct)
        elif self._is_hook(found) and self._taint_hook(found, is_direct):
            return
        self.tainted.update(entity.names)
        if entity.defines_type or (entity.kind == Kind.ALIAS and entity.traits & Trait.TEMPLATE):
            self.outdated_types.update(entity.names)
            self._tainted_classes.update(entity.names)
            self._taint_qualifier(found)

    def _taint_qualifier(self, nested: Found) -> None:
        """A template can reach a type that is defined outside its class through that class."""
        head = nested.text.partition("{")[0]
        for name in self._names()["hooks"].intersection(nested.entity.names[:1]):
            outer = self._own.types_named(re.findall(rf"(\w+)\s*(?:<.*>)?::\s*{name}\b", head))
            self.tainted |= outer
            self.outdated_types |= outer

    def _has_new_owner(self, found: Found) -> bool:
        """Whether its class comes or goes with it. Any use of it must then reach the class."""
        return found.entity.owner in self._passing_classes

    @functools.cached_property
    def _passing_classes(self) -> set[str]:
        changed = filter(self._changes.is_own, [*self._changes.added, *self._changes.removed])
        classes = (f.entity for f in changed if f.entity.kind == Kind.CLASS and not f.parents)
        kinds = Trait.DEFINES | Trait.SPECIALIZATION
        return {e.names[0] for e in classes if e.names and e.traits & kinds == Trait.DEFINES}

    def _is_folded_into(self, blocks: set[int]) -> bool:
        entities = (found.entity for found in self._own.entities if found.number in blocks)
        return any(not self._folded.isdisjoint(e.words + e.body_words) for e in entities)

    def _taint_namespace(self, opening: Found) -> None:
        """What its first opening says holds for every other."""
        changes = self._changes
        is_edited = opening.block.file in changes.old.texts.keys() & changes.new.texts.keys()
        if is_edited and re.search(r"\binline\b|__attribute|\[\[", opening.text):
            raise Miss(f"the edit changes the namespace at {opening.where}")
        self.tainted.update(opening.entity.names)

    def _taint_main_file(self, using: Found) -> None:
        main = self._changes.new.main
        last_run = self._changes.new.runs[-1]
        if using.block.file != main or using.parents or using.lines()[0] < last_run.first:
            raise Miss(f"the edit changes what the using-directive at {using.where} brings in")
        self.reason_for_whole_file = "the edit changes what a using-directive brings in"
        for found in self._own.entities:
            if found.block.file == main and found.entity.kind != Kind.NAMESPACE:
                self.tainted.update(found.entity.words)

    def _taint_member(self, found: Found, is_direct: bool) -> None:
        entity, names = found.entity, self._names()
        is_nameless = entity.traits & (Trait.NAMELESS | Trait.SPECIALIZATION)
        if is_nameless or not names["hooks"].isdisjoint(entity.names):
            self._taint_class(found, outdates=True)
        elif any(parent.traits & Trait.TEMPLATE for parent in found.parents):
            self._taint_class(found, outdates=False)
        is_free_operator = (
            is_nameless and entity.kind == Kind.FUNCTION and entity.traits & Trait.FRIEND
        )
        is_foreign = entity.traits & Trait.QUALIFIED and not self._own.types_named([entity.owner])
        is_librarys = (
            entity.traits & Trait.SPECIALIZATION or entity.owner in names["library_scopes"]
        )
        if is_free_operator or (is_foreign and is_librarys):
            self._taint_hook(found, is_direct)

    def _taint_class(self, member: Found, outdates: bool) -> None:
        named = [parent for parent in member.parents if parent.names]
        if member.parents and not named:
            raise Miss(f"the edit changes a class with no name, at {member.where}")
        for depth, parent in enumerate(member.parents):
            outer = Found(member.number, member.block, parent, member.parents[:depth])
            if (
                parent.traits & Trait.SPECIALIZATION
                and self._taint_hook(outer, is_direct=True)
                and parent is named[-1]
            ):
                return
        names = named[-1].names if named else tuple(self._own.types_named([member.entity.owner]))
        self.tainted.update(names)
        self._tainted_classes.update(names)
        self.outdated_types.update(names if outdates else ())
        if named and outdates:
            self._taint_qualifier(Found(member.number, member.block, named[-1]))
        if named and named[-1].may_define_variable:
            self.outdated_variables.update(names)
            self.restarts = True
        if named and named[-1] is not member.parents[0]:  # it is itself a member
            around = member.parents[: member.parents.index(named[-1])]
            if named[-1].traits & Trait.NAMELESS or not self._names()["hooks"].isdisjoint(names):
                self._taint_class(Found(member.number, member.block, named[-1], around), outdates)

    def _is_hook(self, found: Found) -> bool:
        entity = found.entity
        if entity.traits & (Trait.SPECIALIZATION | Trait.NAMELESS):
            return True
        is_callable = entity.kind == Kind.FUNCTION or re.match(r"using\b[^=]*$", found.text)
        return bool(is_callable) and not self._names()["free_hooks"].isdisjoint(entity.names)

    def _taint_hook(self, found: Found, is_direct: bool) -> bool:
        """An overload or a specialization, which a template can select without naming it.

        True if tainting the types that select it covers its every use.
        """
        entity = found.entity
        if not all(map(self._may_be_in_use, entity.needs)):
            return True
        own = self._own.types_named(found.selectors)
        self.tainted |= own
        self.outdated_types |= own
        if not entity.traits & Trait.SPECIALIZATION:
            self._taint_overload(found, is_direct, has_own_type=bool(own))
            return False
        is_narrow = self._own.always_names_type(found.selecting_text, self._names()["computing"])
        if not is_narrow and not self._own.has_template(found):
            raise Miss(f"the specialization at {found.where} is for a library's own types")
        self.outdated_types.update(() if is_narrow else entity.names)
        return is_narrow

    def _taint_overload(self, found: Found, is_direct: bool, has_own_type: bool) -> None:
        entity, names = found.entity, self._names()
        is_operator = entity.traits & Trait.NAMELESS
        if is_operator and is_direct:
            self.reason_for_whole_file = "the edit adds or removes an operator"
            self._changes_operators = True
        is_librarys = not names["library_scopes"].isdisjoint([*entity.scope.split(), entity.owner])
        is_librarys |= is_direct and not names["library_types"].isdisjoint(found.selectors)
        if not has_own_type and (is_operator or is_librarys):
            raise Miss(f"the overload at {found.where} is for a library's own types")
        self.tainted |= self._own.types if is_direct else self._own.converted_to(found.selectors)
        if is_direct or not has_own_type:  # an argument can be converted to a parameter's type
            self.outdated_types |= self._own.types | (found.selectors & names["library_types"])

    def _may_be_in_use(self, name: str) -> bool:
        is_named = name in self._names()["reached"] or name in self._own.types
        return is_named or self._is_in_symbols(name)

    def _spread(self, earlier: set[int]) -> None:
        """Code in the `earlier` blocks cannot depend on the edit, unless it is a template."""
        affected, spread, followed = set[Found](), set[Found](), set[str]()
        for found in self._own.entities if self._changes_operators else ():
            has_code = found.entity.is_definition_of_function or found.entity.may_define_variable
            if has_code and found.number not in earlier:
                affected.add(found)
                self._affect(found)
        while fresh := self.tainted - followed:
            followed |= fresh
            for found in self._own.entities:
                entity = found.entity
                classes = {name for parent in found.parents for name in parent.names}
                mentioned = fresh.intersection(entity.words)
                redeclared = () if found.parents else entity.names
                if not mentioned and fresh.isdisjoint((*entity.body_words, *classes, *redeclared)):
                    continue
                is_template = any(e.traits & Trait.GENERIC for e in (entity, *found.parents))
                is_reached = is_template or found.number not in earlier
                if is_reached and found not in affected:
                    affected.add(found)
                    self._affect(found)
                # A member that only mentions its own class adds nothing to that.
                own = set() if entity.may_define_variable else classes & self._tainted_classes
                is_news = mentioned - own
                if is_news and found not in spread and _declares(found, is_reached):
                    spread.add(found)
                    self._taint(found, is_direct=False)

    def _affect(self, new: Found) -> None:
        entity = new.entity
        if entity.kind in (Kind.NAMESPACE, Kind.USING):
            return
        self.written.add(new.number)
        self.restarts |= bool(entity.traits & Trait.STARTUP)
        if entity.may_define_variable and not self._has_new_owner(new):
            self.outdated_variables.update(entity.names)
        if (old := self._changes.earlier(new)) and not entity.members:
            self.affected.append(old)

    def _follow_includes(self) -> None:
        from yalla_lsp.substitute.analysis.includes import IncludeChanges

        changes = self._changes
        includes = IncludeChanges(changes, self._names(), self._index())
        self.restarts |= includes.restarts
        self.affected += includes.departed
        self.tainted |= includes.ambiguous
        self.outdated_types.update(filter(self._is_in_symbols, includes.defined_types))
        self.defined_functions = includes.defined_functions
        for found in includes.hooks():
            self._taint_hook(found, is_direct=True)
        for found in includes.departed:
            self.outdated_variables.update(
                found.entity.names if found.entity.may_define_variable else ()
            )
        for found in filter(includes.reaches, self._own.entities):
            self._affect(found)
            if includes.may_change_meaning(found) and _declares(found, is_reached=True):
                self._taint(found, is_direct=False)
        self.written.update(found.number for found in changes.reordered if found.block.is_writable)


def _declares(found: Found, is_reached: bool) -> bool:
    """Whether other code can depend on its head."""
    entity = found.entity
    if entity.kind in (Kind.OTHER, Kind.INSTANTIATION):
        return is_reached and not found.text.startswith("extern")
    is_friend_class = entity.kind == Kind.CLASS and entity.traits & Trait.FRIEND
    return not (
        entity.kind in (Kind.NAMESPACE, Kind.USING) or is_friend_class or entity.repeats_declaration
    )


def _identity(found: Found) -> tuple[str, ...]:
    return found.entity.owner, *found.entity.names
