"""The project's files that some configuration of a source file reads."""

from __future__ import annotations

import enum
import os
from dataclasses import dataclass

from yalla_lsp.flow.program import Program
from yalla_lsp.inline import declarations
from yalla_lsp.inline.rewriting.configurations.outline import Group, Outline, outline
from yalla_lsp.inline.rewriting.model import Dialect
from yalla_lsp.project.files import read_text
from yalla_lsp.syntax.directives import Directive

_outlines: dict[str, tuple[int, Outline]] = {}  # by path, with the hash of the text


class Presence(enum.IntEnum):
    REPLACEABLE = 0  # skipped now, or one of several alternatives
    OPTIONAL = 1
    CERTAIN = 2


@dataclass(frozen=True)
class File:
    text: str
    outline: Outline
    presence: Presence
    viewpoint: int = -1  # an `#if` around this offset holds in every configuration that matters

    def open_groups(self) -> list[Group]:
        return [g for g in self.outline.groups if not g.start <= self.viewpoint < g.end]

    def open_group_at(self, offset: int) -> Group | None:
        group = self.outline.group_at(offset)
        return None if not group or group.start <= self.viewpoint < group.end else group

    def is_conditional(self, offset: int) -> bool:
        return self.presence is Presence.REPLACEABLE or bool(self.open_group_at(offset))


def project_files(program: Program, dialect: Dialect, offset: int) -> dict[str, File]:
    """By real path, for the configurations that compile the code at `offset` of the main file."""
    unit = program.unit
    names = [unit.spelling, *(inclusion.include.name for inclusion in unit.get_includes())]
    parsed = {os.path.realpath(name): name for name in names}
    main = os.path.realpath(unit.spelling)
    found: dict[str, File] = {}

    def reach(path: str, presence: Presence) -> None:
        if path in found and found[path].presence >= presence:
            return
        if path != main and declarations.is_installed(path):
            return
        text = program.source(parsed[path]).text if path in parsed else read_text(path)
        presence = presence if path in parsed else Presence.REPLACEABLE
        file = found[path] = File(
            text, _outline(path, text), presence, offset if path == main else -1
        )
        for include in file.outline.includes:
            if header := _find(include, path, dialect):
                reach(header, min(presence, _presence(file.open_group_at(include.start))))

    for root in (main, *map(os.path.realpath, dialect.forced_includes)):
        if root in parsed:
            reach(root, Presence.CERTAIN)
    for path, name in parsed.items():  # those that a macro names
        if path in found or declarations.is_installed(path):
            continue
        if not unit.get_location(name, 0).is_in_system_header:
            reach(path, Presence.REPLACEABLE)
    return found


def _presence(group: Group | None) -> Presence:
    if not group:
        return Presence.CERTAIN
    return Presence.REPLACEABLE if group.has_alternative else Presence.OPTIONAL


def _find(include: Directive, includer: str, dialect: Dialect) -> str | None:
    beside = [os.path.dirname(includer)] * include.operand.startswith('"')
    paths = (os.path.join(folder, include.header) for folder in (*beside, *dialect.include_folders))
    return next((os.path.realpath(path) for path in paths if os.path.isfile(path)), None)


def _outline(path: str, text: str) -> Outline:
    if _outlines.get(path, (None,))[0] != hash(text):
        _outlines[path] = (hash(text), outline(text))
    return _outlines[path][1]
