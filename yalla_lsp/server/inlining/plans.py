"""Each open file's latest inlining plan, so that no request waits for a parse."""

from __future__ import annotations

import bisect
import dataclasses
import functools
from dataclasses import dataclass

from yalla_lsp.flow.inlining.model import Algorithm
from yalla_lsp.inline import actions
from yalla_lsp.inline.model import PlannedCall
from yalla_lsp.inline.packing import PackedPlan, unpack
from yalla_lsp.project.settings import load_settings
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session

Span = tuple[int, int]


@dataclass(frozen=True)
class View:
    """A plan seen from a later text. Calls outside what has changed keep their decisions."""

    plan: PackedPlan
    shows_hints: bool
    planned_text: str
    same_until: int  # in the planned text, as is `same_from`
    same_from: int
    shift: int = 0

    def of(self, text: str) -> View:
        old = self.planned_text
        prefix, suffix = _common_ends(old, text)
        return dataclasses.replace(
            self, same_until=prefix, same_from=len(old) - suffix, shift=len(text) - len(old)
        )

    def calls(
        self, start: int, end: int, only_missed: bool = False
    ) -> list[tuple[PlannedCall, Span]]:
        """Those whose name touches this part of the later text, and where that name now is."""
        found = []
        calls, back = self.plan.missed if only_missed else self.plan.calls, (0, -self.shift)
        low = bisect.bisect_left(calls, start + min(back), key=lambda call: call[1])
        high = bisect.bisect_right(calls, end + max(back), key=lambda call: call[0])
        for first, last, call in calls[low:high]:
            if last > self.same_until:
                if first < self.same_from:
                    continue
                first, last = first + self.shift, last + self.shift
            if first <= end and start <= last:
                found.append((unpack(call), (first, last)))
        return found

    def is_changed(self, start: int, end: int) -> bool:
        has_changes = self.same_until < self.same_from or self.shift
        return bool(has_changes and start <= self.same_from + self.shift and self.same_until <= end)


class Plans:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._views: dict[str, View] = {}

    def update(self, buffer: Buffer, uri: str) -> list[None]:
        session, text = self._session, buffer.text
        command, settings = session.compile_command(uri), load_settings(session.path(uri)).inline
        request = actions.request_for(command, settings, Algorithm.GREEDY)
        plan = actions.packed_plan(session.worker, command, text, request)
        previous = self._views.get(uri)
        # Half-typed code hides calls, so the last good plan says more.
        if plan.summary.first_error and previous and not previous.plan.summary.first_error:
            plan, text = previous.plan, previous.planned_text
        if session.is_open(uri):
            self._views[uri] = View(plan, settings.hints, text, len(text), len(text))
        if settings.hints or (previous and previous.shows_hints):
            session.has_news.set()
        return []

    def view(self, buffer: Buffer, uri: str) -> View | None:
        view = self._views.get(uri)
        return view.of(buffer.text) if view and view.planned_text != buffer.text else view

    def forget(self, uri: str) -> None:
        self._views.pop(uri, None)


@functools.lru_cache(maxsize=4)
def _common_ends(old: str, new: str) -> tuple[int, int]:
    prefix = _common_length(old, new)
    return prefix, _common_length(old[prefix:][::-1], new[prefix:][::-1])


def _common_length(first: str, second: str) -> int:
    """By halving, as comparing slices is far faster than stepping through characters."""
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect.bisect(lengths, False, key=lambda length: not second.startswith(first[:length]))
