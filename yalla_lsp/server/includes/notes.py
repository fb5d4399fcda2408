"""What is worth saying beside a file's includes, whichever way the editor shows it.

That is the state of its builds, once. Until it has one, it is the cost of each costly include.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lsprotocol import types

from yalla_lsp.server.includes import text
from yalla_lsp.server.includes.facts import IncludeFacts, IncludeFactsCache
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.substitution import names
from yalla_lsp.server.substitution.views import EditorKind, View, Views
from yalla_lsp.substitute import marking
from yalla_lsp.substitute.status import Kind, Readiness
from yalla_lsp.syntax.directives import Directive

COST = "expensive-include"
STATE = "build-state"


@dataclass(frozen=True)
class Note:
    include: Directive
    code: str
    brief: str  # for a hint, which VS Code cuts at 43 characters
    line: str  # for a lens
    message: str  # for a diagnostic
    commands: list[types.Command]  # the most wanted first
    is_mild: bool  # nothing is wrong, and nothing is to be gained


class Notes:
    def __init__(self, session: Session, costs: IncludeFactsCache, views: Views) -> None:
        self._session, self.costs, self.views = session, costs, views

    def all(self, buffer: Buffer, uri: str) -> list[Note]:
        state = self.about_state(buffer, uri)
        is_every_cost_wanted = self._session.settings.show_all_costs
        costs = [
            self._about_cost(buffer, uri, facts, is_worth_it=facts.is_expensive and not state)
            for facts in self.costs.facts(buffer, uri)
            if is_every_cost_wanted or (facts.is_expensive and not state)
        ]
        return [state, *costs] if state else costs

    def about_state(self, buffer: Buffer, uri: str) -> Note | None:
        view = self.views.get(uri)
        if not view or view.is_quiet or not buffer.includes:
            return None
        marked = next(self.substituted(buffer, uri), None)
        costly = next((f.include for f in self.costs.facts(buffer, uri) if f.is_expensive), None)
        include = marked[0] if marked else costly or buffer.includes[0]
        commands = list(self.commands(uri, view))
        if not marked and costly and _could_start_now(view):
            commands.append(_substitute(buffer, uri, costly))
        if marked and view.kind is Kind.IN_SOURCE_STALE:
            again, arguments = names.SUBSTITUTE_IN_SOURCE, [uri, marked[1]]
            commands.insert(
                0, types.Command(title="Regenerate", command=again, arguments=arguments)
            )
        is_mild = view.kind in (Kind.FAST, Kind.NOT_BUILT, Kind.IN_SOURCE, EditorKind.WORKING)
        sentences = text.sentences(view)
        line = text.shortened(sentences[-1] if view.kind is Kind.NOT_IN_BUILD else sentences[0])
        return Note(include, STATE, view.label, line, "\n".join(sentences), commands, is_mild)

    def substituted(self, buffer: Buffer, uri: str) -> Iterator[tuple[Directive, str]]:
        """Each marked header, with the include that names it or leads to where it is named."""
        for include in buffer.includes:
            if marking.is_substituted(buffer.text, include):
                yield include, marking.real_header(buffer.text, include)
        view = self.views.get(uri)
        for path, headers in view.marks_in_headers.items() if view else ():
            if headers and (leading := self.costs.include_leading_to(buffer, uri, path)):
                yield leading, headers[0]

    def commands(self, uri: str, view: View) -> Iterator[types.Command]:
        usage = view.state and view.state.usage
        if view.system_to_set_up:
            title = f"Set the project up (runs {view.system_to_set_up})"
            yield types.Command(title=title, command=names.SET_UP, arguments=[uri])
        elif usage and usage.build_line and self._session.has_extension("build"):
            yield types.Command(title="Build", command=names.BUILD, arguments=usage.build_line)
        for name in view.files:
            arguments = [uri, name]
            yield types.Command(
                title=name.capitalize(), command=names.SHOW_GENERATED, arguments=arguments
            )

    def _about_cost(self, buffer: Buffer, uri: str, facts: IncludeFacts, is_worth_it: bool) -> Note:
        commands = [_substitute(buffer, uri, facts.include)] if is_worth_it else []
        wordings = text.brief(facts), text.label(facts), text.message(facts)
        return Note(facts.include, COST, *wordings, commands, is_mild=not is_worth_it)


def _could_start_now(view: View) -> bool:
    """The launcher would get to it by itself, but only after some slow builds."""
    return bool(view.state and view.state.outlook.readiness is Readiness.MISSING)


def _substitute(buffer: Buffer, uri: str, include: Directive) -> types.Command:
    arguments = [uri, marking.real_header(buffer.text, include)]
    return types.Command(title="Substitute", command=names.SUBSTITUTE, arguments=arguments)
