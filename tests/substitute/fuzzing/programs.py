"""A random program of several files, and the edits that people make to one."""

import itertools
import re
from dataclasses import dataclass, field

from tests.substitute.fuzzing import parts

KINDS = parts.KINDS | parts.COSTLY_KINDS
LITERAL = r"literal_\d+_text"
HEADERS = ("detail.hpp", "shared.hpp")
MAIN, OTHER = "main.cpp", "other.cpp"

_ALTERNATIVES = re.compile(r"`(?:([a-z])=)?([^`]*)`")
_HOLE = re.compile(r"@[BKS]")
_OPTIONAL_INCLUDES = ("<plugin.hpp>", '"optional.hpp"', "<stddef.h>", "<limits.h>")
_MAX_PARTS = 10


@dataclass
class Statement:
    text: str
    callee: int = -1


@dataclass
class Part:
    number: int
    kind: str
    home: str  # the file that has its `header`
    is_called: bool = True
    choices: dict = field(default_factory=dict)  # by slot: (the one chosen, how many there are)
    holes: dict = field(default_factory=dict)  # by slot: text, or a list of statements
    trivia: dict = field(default_factory=dict)  # by (section, line): what stands above it

    def template(self, section):
        """With every hole and every set of alternatives numbered."""
        count = itertools.count()
        text = _HOLE.sub(
            lambda m: f"{m[0]}{section}{next(count)}@", getattr(KINDS[self.kind], section)
        )
        return _ALTERNATIVES.sub(lambda m: f"`{m[1] or section + str(next(count))}={m[2]}`", text)


@dataclass
class Program:
    parts: list = field(default_factory=list)
    includes: list = field(default_factory=list)
    tops: dict = field(default_factory=dict)  # by file: what stands above its includes

    def files(self):
        text = {name: [self.tops[name]] if name in self.tops else [] for name in (*HEADERS, MAIN)}
        text["detail.hpp"] += ["#ifndef DETAIL_HPP", "#define DETAIL_HPP", "#include <lib.hpp>"]
        text["shared.hpp"] += ["#pragma once", '#include "detail.hpp"']
        text["shared.hpp"] += ["inline unsigned choose(long) { return 20; }"]
        needed = sorted({f"<{KINDS[p.kind].include}>" for p in self.parts} - {"<>"})
        text[MAIN] += [f"#include {name}" for name in ('"shared.hpp"', *needed, *self.includes)]
        text[OTHER] = ['#include "shared.hpp"']
        visible = {}
        for file in (*HEADERS, MAIN):
            for part in self.parts:
                if part.home == file:
                    text[file] += self._render(part, "header", visible)
                if file == MAIN:
                    text[MAIN] += self._render(part, "source", visible)
                if file == (MAIN if self._is_private(part) else part.home):
                    visible[part.number] = self._render(part, "use", {})[0]
            if file == "shared.hpp":
                shared = dict(visible)
        for part in self.parts:
            text[OTHER] += self._render(part, "other", {})
        calls = [visible[part.number] for part in self.parts if part.is_called]
        text[OTHER] += _caller("unsigned other(unsigned x)", shared.values(), "x")
        text[MAIN] += ["unsigned other(unsigned);"]
        text[MAIN] += _caller("int main()", [*calls, "other(x)"], "0", "  unsigned x = 1;")
        text["detail.hpp"].append("#endif")
        if re.search(r"\b(setting|table|started)\b", "\n".join(text[MAIN])):
            last = max(n for n, line in enumerate(text[MAIN]) if line.startswith("#include"))
            text[MAIN][last + 1 : last + 1] = [
                "static unsigned setting = 3, table[] = {4, 5, 6};",
                "static const unsigned started = lib::bump();",
            ]
        fixed = {"vendor/lib.hpp": parts.LIBRARY, "vendor/plugin.hpp": parts.PLUGIN}
        written = {name: "\n".join(lines) + "\n" for name, lines in text.items()}
        return {**fixed, "optional.hpp": parts.OPTIONAL, **written}

    def _is_private(self, part):
        """Others may call only what is wholly in a header, so that no call is recursive."""
        kind = KINDS[part.kind]
        return bool(kind.source or kind.other)

    def _render(self, part, section, visible):
        def chosen(found):
            return found[2].split("|")[part.choices[found[1]][0]]

        def filled(found):
            if isinstance(hole := part.holes[found[1]], str):
                return hole
            return "\n".join(f"  {s.text}".replace("@C", visible.get(s.callee, "x")) for s in hole)

        template = part.template(section).replace("$", str(part.number))
        lines = []
        for number, line in enumerate(template.splitlines()):
            if (section, number) in part.trivia and not (lines and lines[-1].endswith("\\")):
                lines.append(part.trivia[section, number])
            text = re.sub(r"@(\w+)@", filled, re.sub(r"`(\w+)=([^`]*)`", chosen, line))
            lines += [text] if text.strip() else []
        return lines


def _caller(head, calls, result, *first):
    handler = 'catch (unsigned t) { printf("!%u", t); } printf("[%u]\\n", x);'
    steps = [f"  try {{ x += {call}; }} {handler}" for call in calls]
    return [f"{head} {{", *first, *steps, f"  return {result};", "}"]


class Author:
    """Writes a program, and edits it in place."""

    def __init__(self, random, standard, is_costly=False, is_careful=False):
        self.random, self._is_careful = random, is_careful
        self._kinds = [name for name, kind in parts.KINDS.items() if kind.standard <= standard]
        self._kinds += list(parts.COSTLY_KINDS) * 8 * is_costly
        self._numbers = itertools.count()

    def write(self):
        program = Program()
        for _ in range(self.random.randint(4, 8)):
            self.add_part(program)
        return program

    def edit(self, program):
        """Returns what kind of edit it was."""
        weights = {
            self.change_declaration: 30,
            self.change_body: 22,
            self.change_value: 14,
            self.move_lines: 12,
            self.add_part: 5,
            self.remove_part: 4,
            self.toggle_call: 3,
            self.toggle_include: 3,
            self.reorder: 3,
            self.move_to_another_file: 2,
            self.make_mistake: 3,
        }
        before = program.files()
        while True:
            (edit,) = self.random.choices(list(weights), list(weights.values()))
            edit(program)
            if program.files() != before:
                return edit.__name__.replace("_", " ")

    def change_declaration(self, program):
        if slots := [(part, slot) for part in program.parts for slot in part.choices]:
            part, slot = self.random.choice(slots)
            chosen, count = part.choices[slot]
            part.choices[slot] = (chosen + self.random.randrange(1, count)) % count, count

    def change_body(self, program):
        if found := self._hole(program, "B"):
            part, slot = found
            at = self.random.randint(0, len(part.holes[slot]))
            added = self._statements(program, slot, self.random.randrange(3))
            part.holes[slot][at : at + self.random.randrange(3)] = added

    def change_value(self, program):
        if found := self._hole(program, "KS"):
            part, slot = found
            part.holes[slot] = self._value(slot[0])

    def move_lines(self, program):
        trivia, part = self.random.choice(parts.TRIVIA), self.random.choice(program.parts)
        section = self.random.choice(["header", "source"])
        if self.random.random() < 0.2:
            program.tops[self.random.choice([*HEADERS, MAIN])] = trivia
        elif part.trivia and self.random.random() < 0.4:
            del part.trivia[self.random.choice(list(part.trivia))]
        elif count := len(part.template(section).splitlines()):
            part.trivia[section, self.random.randrange(count)] = trivia

    def add_part(self, program):
        if (count := len(program.parts)) < _MAX_PARTS:
            part = self.new_part(program, self.random.choice(self._kinds))
            program.parts.insert(self.random.randint(count // 2, count), part)

    def new_part(self, program, kind):
        part = Part(next(self._numbers), kind, self._home(kind))
        text = "".join(map(part.template, ("use", "header", "source", "other")))
        for slot, alternatives in re.findall(r"`(\w+)=([^`]*)`", text):
            count = alternatives.count("|") + 1
            part.choices[slot] = self.random.randrange(count), count
        for slot in re.findall(r"@(\w+)@", text):
            size = self.random.choice([0, 1, 1, 2, 5])
            is_body = slot[0] == "B"
            part.holes[slot] = (
                self._statements(program, slot, size) if is_body else self._value(slot[0])
            )
        return part

    def remove_part(self, program):
        if len(program.parts) > 2:
            program.parts.remove(self.random.choice(program.parts))

    def toggle_call(self, program):
        self.random.choice(program.parts).is_called ^= True

    def toggle_include(self, program):
        if (name := self.random.choice(_OPTIONAL_INCLUDES)) in program.includes:
            program.includes.remove(name)
        else:
            program.includes.append(name)

    def reorder(self, program):
        part = program.parts.pop(self.random.randrange(len(program.parts)))
        program.parts.insert(self.random.randint(0, len(program.parts)), part)

    def move_to_another_file(self, program):
        part = self.random.choice(program.parts)
        part.home = self._home(part.kind)

    def make_mistake(self, program):
        if found := self._hole(program, "B"):
            part, slot = found
            part.holes[slot].append(Statement(self.random.choice(parts.ERRORS)))

    def _home(self, kind):
        return self.random.choice(HEADERS if KINDS[kind].other else [*HEADERS, MAIN])

    def _hole(self, program, letters):
        found = [(p, slot) for p in program.parts for slot in p.holes if slot[0] in letters]
        return self.random.choice(found) if found else None

    def _value(self, letter):
        if letter == "K":
            return str(self.random.randint(1, 9))
        return f'"literal_{next(self._numbers)}_text"'

    def _statements(self, program, slot, count):
        pool = parts.SHARED_STATEMENTS + (parts.OWN_STATEMENTS if "source" in slot else [])
        made = []
        for _ in range(count):
            is_sloppy = not self._is_careful and self.random.random() < 0.05
            text = self.random.choice(parts.WARNINGS if is_sloppy else pool)
            callee = self.random.choice(program.parts).number if program.parts else -1
            made.append(Statement(_HOLE.sub(lambda m: self._value(m[0][1]), text), callee))
        return made
