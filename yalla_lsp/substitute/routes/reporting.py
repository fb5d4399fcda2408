"""The messages that the plain compile would give, from those of the base and of a partial compile.

A warning about text that the edit cannot affect is the base's, with its lines corrected. Any
other comes from a fresh compile of the text that it is about.
"""

from __future__ import annotations

import functools
import os
import re

from yalla_lsp.project.files import path_to_text, text_to_path
from yalla_lsp.substitute.compiler import messages
from yalla_lsp.substitute.compiler.messages import Messages, Remark
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.routes.demands import Demands, RetryError
from yalla_lsp.substitute.routes.edit import Edit
from yalla_lsp.syntax.markers import path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

Group = list[Remark]

# What any part of the file can change, by using something or defining it.
_ABOUT_THE_FILE = (
    r"unused-(?:function|const|private)|defined but not used|never defined|unneeded|undefined-"
)


class Report:
    def __init__(self, edit: Edit, before: str) -> None:
        self._edit, self._before, self._base = edit, before, Messages(before)
        self._redone: list[Group] = []
        self.has_warnings = bool(self._base.groups)

    def blocks_to_compile(self, touched: set[int], affected: set[int]) -> set[int]:
        """The base's blocks that warnings must come from afresh.

        Those that are `touched` are compiled, and some of them as their meaning is `affected`.
        """
        old, wanted = self._edit.old, set[int]()
        self._redone = []
        for group in self._base.groups:
            blocks = {remark: self._block(old, remark, is_old=True) for remark in group}
            about = {
                n
                for r, n in blocks.items()
                if n is not None and (r.is_instantiation or not r.is_note)
            }
            own = {n for r, n in blocks.items() if not (r.is_instantiation or r.is_note)}
            if (
                self._is_about_file(group, old)
                or not (touched.isdisjoint(own) and affected.isdisjoint(about))
                or any(map(self._was_rewritten, group))
            ):
                self._redone.append(group)
                wanted |= about
        return wanted

    def _has_other_paths(self, said: str) -> bool:
        """Whether messages spell one of the project's files another way than the compile does."""
        editable = _editable_paths(self._edit.new)
        names = set(map(os.path.basename, editable))
        paths = {remark.path for group in Messages(said).groups for remark in group}
        return any(os.path.basename(path) in names for path in paths - editable.keys())

    def text(self, said: str, written: set[int], demands: Demands, used_header: bool) -> str:
        """Raises `RetryError` if a greater compile is needed to know."""
        if not (said or self._before):
            return ""
        self._demands = demands
        lacks_body = "never defined" in said and "never defined" not in self._before
        if lacks_body and not (demands.all_bodies and demands.whole_file):
            raise demands.of_bodies("the edit uses a function that has no body here")
        is_altered = used_header and not self._edit.driver.keeps_paths_in_precompiled_header
        if is_altered and ("\x1b" in said or self._has_other_paths(said)):
            demands.no_header = True
            raise RetryError
        base, fresh = self._base, Messages(said)
        fresh.groups = [group for group in fresh.groups if not self._is_kept(group)]
        if unknown := set(fresh.unplaced) - set(base.unplaced):
            raise Miss(f"the compiler said: {min(unknown).strip()}")
        if self._edit.driver.misplaces_format_warnings and "-Wformat" in said.replace("error=", ""):
            raise Miss("a warning about a format string needs the real headers")
        says = (group[0].says for group in self._redone)
        if self._edit.driver.misses_misleading_indentation and any("misleading" in s for s in says):
            raise Miss("a warning about indentation needs the real headers")
        if self._edit.inclusions and not all(
            map(self._is_included_as_before, (r for g in base.groups for r in g))
        ):
            raise Miss("a warning comes through includes that have changed")
        pairs, new, gone = self._pair_up(fresh.groups)
        is_local = all(self._is_local(group, self._edit.old) for group in gone) and all(
            self._is_local(group, self._edit.new) for group in new
        )
        if is_local and not new:
            staying = (group for group in base.groups if group not in gone)
            groups = [self._merged(g, pairs.get(id(g)), written, in_place=True) for g in staying]
        elif demands.whole_file or (is_local and len(self._redone) == len(base.groups)):
            groups = self._with_other_warnings(fresh, written)
        else:
            # A new warning may be one about the file as a whole.
            raise demands.of_whole_file("the edit changes the file's warnings")
        count = messages.count_line(len(groups)) if base.is_counted or fresh.is_counted else ""
        return "".join([*base.unplaced, *groups, count])

    def _pair_up(self, fresh: list[Group]) -> tuple[dict[int, Group], list[Group], list[Group]]:
        """The fresh warnings by the id of the base's that they repeat; the new; and the gone."""
        pairs, new, gone, waiting = {}, [], list[Group](), list(self._redone)
        for group in fresh:
            if _kind(group) not in (kinds := list(map(_kind, waiting))):
                new.append(group)
                continue
            position = kinds.index(_kind(group))
            pairs[id(waiting[position])] = group
            gone, waiting = gone + waiting[:position], waiting[position + 1 :]
        gone += waiting
        is_ambiguous = not set(map(_kind, gone)).isdisjoint(map(_kind, fresh))
        return pairs, fresh if is_ambiguous else new, gone

    def _is_local(self, group: Group, reading: Reading) -> bool:
        """Whether a compile of the main file's block that it is in can tell if it is given."""
        is_plain = not any(remark.is_instantiation for remark in group)
        is_in_main = _editable_paths(reading).get(group[0].path) == reading.main
        return is_plain and is_in_main and not self._is_about_file(group, reading)

    def _is_kept(self, fresh: Group) -> bool:
        """Whether an instantiation that the edit does not affect only repeats its warning."""

        def key(group: Group, moved: Callable[[str], str]) -> list[object]:
            places = (moved(f"{remark.path}:{remark.line}") for remark in group)
            return [*_kind(group), *places, *(r.context.partition(": In ")[2] for r in group)]

        is_instance = any(remark.is_instantiation for remark in fresh)
        kept = (group for group in self._base.groups if is_instance and group not in self._redone)
        return any(key(group, self._moved) == key(fresh, str) for group in kept)

    def _with_other_warnings(self, fresh: Messages, written: set[int]) -> list[str]:
        """Those that are kept are about headers, and must have come before any other."""
        kept = [group for group in self._base.groups if group not in self._redone]
        if kept != self._base.groups[: len(kept)] or any(
            r.is_instantiation for g in kept for r in g
        ):
            raise Miss("the edit changes warnings that are mixed with those of headers")
        paths = _editable_paths(self._edit.old)
        known = {_kind(group): group for group in self._redone}
        for group in known.values():
            if _kind(group) not in map(_kind, fresh.groups) and any(
                r.path not in paths for r in group if not r.is_note
            ):
                raise Miss("the edit may change a warning in a library's template")
        groups = [self._merged(group, None, written, in_place=True) for group in kept]
        return groups + [
            self._merged(known.get(_kind(g)), g, written, in_place=False) for g in fresh.groups
        ]

    def _merged(
        self, old: Group | None, new: Group | None, written: set[int], in_place: bool
    ) -> str:
        """Preprocessed text has other columns than the file, and no includes that lead to it."""
        text = ""
        for index, remark in enumerate(new or old or ()):
            number = self._block(self._edit.new, remark, is_old=False) if new else None
            is_true = new and (
                number in written or (number is not None and self._is_in_macro(remark))
            )
            if is_true and old and in_place:
                is_named = ": In " in remark.context and ": In " in old[index].context
                context = remark.context if is_named else self._moved(old[index].context)
                text += self._moved(old[index].includes) + context + remark.body
            elif is_true:
                text += remark.includes + remark.context + remark.body
            elif old and (not new or (remark.is_note and not remark.is_instantiation)):
                text += self._moved(old[index].includes + old[index].context) + self._moved_body(
                    old[index]
                )
            elif number is not None:
                self._demands.blocks.add(number)
                raise RetryError
            else:
                raise Miss("a new warning points into a library")
        return text

    def _moved(self, text: str) -> str:
        for path, file in _editable_paths(self._edit.old).items():
            if path in text and (shifts := self._edit.changes.shifts.get(file)):
                pattern = rf"(?<![^\sKm]){re.escape(path)}:(\d+)"  # a colour code ends in K or m
                text = re.sub(pattern, lambda m: f"{path}:{int(m[1]) + shifts[int(m[1])]}", text)  # noqa: B023
        return text

    def _moved_body(self, remark: Remark) -> str:
        file = _editable_paths(self._edit.old).get(remark.path, "")
        if not (shifts := self._edit.changes.shifts.get(file)):
            return remark.body
        head, newline, excerpt = remark.body.partition("\n")
        excerpt = re.sub(
            r"(?m)^ *(\d+)(?= \|)",
            lambda m: str(int(m[1]) + shifts[int(m[1])]).rjust(len(m[0])),
            excerpt,
        )
        return self._moved(head) + newline + excerpt

    def _is_included_as_before(self, remark: Remark) -> bool:
        inclusion = self._edit.inclusions.get(text_to_path(remark.path))
        if not inclusion:
            return False
        # Of a line of the main file, GCC may say how the header with its macro was included.
        inclusions = [inclusion] if inclusion.parent else self._edit.inclusions.values()
        now = {f"{path_of(file)}:{line}" for found in inclusions for file, line in found.chain()}
        listed = messages.uncoloured(self._moved(remark.includes)).encode("latin-1")
        return now.issuperset(re.findall(r"from (.*:\d+)", os.fsdecode(listed)))

    def _was_rewritten(self, remark: Remark) -> bool:
        """Even a comment on the line shows in the excerpt."""
        edit = self._edit
        file = _editable_paths(edit.old).get(remark.path, "")
        if not (shifts := edit.changes.shifts.get(file)):
            return file in edit.old.texts and file not in edit.new.texts
        old, new = (reading.texts[file].split("\n") for reading in (edit.old, edit.new))
        line = remark.line + shifts[remark.line]
        return old[remark.line - 1 : remark.line] != new[line - 1 : line]

    def _is_in_macro(self, remark: Remark) -> bool:
        """The project's macros are always compiled as they were written."""
        new = self._edit.new
        directives = new.written(_editable_paths(new)[remark.path]).directives_in(1, remark.line)
        return any(
            last >= remark.line and keyword == "define" for _, last, keyword in directives[-1:]
        )

    def _is_about_file(self, group: Group, reading: Reading) -> bool:
        if any(re.search(_ABOUT_THE_FILE, remark.says) for remark in group):
            return True
        if "unused" not in group[0].says:
            return False
        number = self._block(reading, group[0], is_old=reading is self._edit.old)
        return number is not None and not any(
            entity.is_definition_of_function for entity in reading.blocks[number].walk()
        )

    @staticmethod
    def _block(reading: Reading, remark: Remark, is_old: bool) -> int | None:
        for number in reading.blocks_of(_editable_paths(reading).get(remark.path, "")):
            block = reading.blocks[number]
            first = block.old_line if is_old else block.line
            if block.is_writable and first <= remark.line < first + block.length:
                return number
        return None


def _kind(group: Group) -> tuple[str, ...]:
    return tuple(remark.says for remark in group)


@functools.lru_cache(maxsize=2)
def _editable_paths(reading: Reading) -> dict[str, str]:
    """By their names in messages."""
    return {path_to_text(path_of(file)): file for file in reading.texts}
